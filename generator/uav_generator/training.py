"""Instructions with their TaskIR, by the ten thousand: train wordings on train-style cities, and no planning.

Whether such a mission can be flown is left open. They teach reading, not flying.
"""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from uav_generator.bank import load_bank
from uav_generator.brief import Brief, BriefLimit, BriefStep
from uav_generator.city import build_city
from uav_generator.composer import compose
from uav_generator.gazetteer import RANKS, Form, PlaceCatalogue, Reference
from uav_generator.holdouts import unseen_combination
from uav_generator.quantities import Amount, draw_unit, rounded_to
from uav_schemas.submission import AgentInput
from uav_schemas.task_ir import TaskIR
from uav_schemas.units import Dimension
from uav_schemas.world import InitialState

_PER_CITY = 500
_VERBS = {"reach": 10, "inspect": 8, "deliver": 6, "hold": 2, "hold_for": 4, "via": 4, "reach_all": 3, "inspect_all": 3}
_VERBS |= {"reach_either": 3, "patrol": 3, "patrol_ordered": 3, "patrol_laps": 3, "patrol_ordered_laps": 3}
_LIMITS = {"avoid": 6, "avoid_two": 2, "avoid_by": 3, "avoid_until": 3, "stay_within": 3, "altitude_min": 4}
_LIMITS |= {"altitude_max": 4, "altitude_band": 3, "speed_max": 2, "clearance_min": 3, "flight_time": 3}
_AMOUNTS: dict[str, Dimension] = {"speed_max": "speed", "flight_time": "time"}
_AMOUNTS |= dict.fromkeys(("avoid_by", "altitude_min", "altitude_max", "clearance_min"), "length")


def training_examples(count: int, seed: int = 0) -> Iterator[tuple[AgentInput, TaskIR]]:
    rng, bank = Random(f"training {seed}"), load_bank("train")
    for number in range(count):
        if number % _PER_CITY == 0:
            gazetteer = PlaceCatalogue(build_city(rng, "train", "training", cells=50).plain)
            start = InitialState(x=rng.uniform(20, 480), y=rng.uniform(20, 480), z=110)
        brief = _Drawing(gazetteer, start, rng).brief()
        while unseen_combination(brief):
            brief = _Drawing(gazetteer, start, rng).brief()
        composed = compose(brief, bank, rng)
        task = AgentInput(
            instruction_id=f"training-{number}",
            natural_language_instruction=composed.text,
            initial_state=start,
            map=gazetteer.map,
        )
        yield task, composed.task_ir


class _Drawing:
    def __init__(self, gazetteer: PlaceCatalogue, start: InitialState, rng: Random) -> None:
        self.gazetteer, self.start, self.rng = gazetteer, start, rng
        self.taken: set[str] = set()

    def brief(self) -> Brief:
        rng = self.rng
        count = rng.choices(range(8), (3, 38, 32, 17, 6, 2, 1, 1))[0]
        steps = [self.step(last=index == count - 1) for index in range(count)]
        limits = [
            self.limit(key, steps) for key in self.weighted(_LIMITS, rng.choices(range(5), (18, 38, 30, 11, 3))[0])
        ]
        match rng.randrange(25):
            case 0:
                limits.append(BriefLimit("missing_number"))
            case 1:
                steps.insert(rng.randint(0, max(count - 1, min(count, 1))), BriefStep("unsupported"))
            case 2 if steps and rng.random() < 0.7:
                index = rng.randrange(count)
                places = list(steps[index].places)
                places[rng.randrange(len(places))] = Reference(Form.VAGUE, "", ())
                steps[index] = replace(steps[index], places=tuple(places))
            case 2:
                limits.append(BriefLimit("avoid", (Reference(Form.VAGUE, "", ()),)))
        bystander = self.place() if rng.random() < 0.2 else None
        lands = bool(steps) and steps[-1].verb.startswith("land")
        return Brief(tuple(steps), tuple(limits), bystander, emergency=lands and rng.random() < 0.25)

    def weighted(self, weights: dict[str, int], count: int) -> list[str]:
        return list(dict.fromkeys(self.rng.choices(list(weights), list(weights.values()), k=count)))

    def place(self, *, plural: bool = False) -> Reference:
        while not (reference := self._any_place(plural)) or self.taken & set(reference.ids):
            plural = False
        self.taken |= set(reference.ids)
        return reference

    def _any_place(self, plural: bool) -> Reference | None:
        rng, gazetteer = self.rng, self.gazetteer
        noun = rng.choice([noun for noun, ids in gazetteer.groups.items() if len(ids) > 1])
        named = rng.choice(gazetteer.ways[rng.choice(list(gazetteer.ways))])
        if plural and len(gazetteer.groups[noun]) <= 3:
            return Reference(Form.PLURAL, noun, gazetteer.groups[noun])
        if rng.random() > 0.06:
            return named
        rank = rng.choice(RANKS)
        anchor = named if rank == "nearest_to" else None
        winner = gazetteer.winner(rank, noun, self.start, anchor.ids[0] if anchor else None)
        return Reference(Form.DESCRIPTION, noun, (winner,), rank, anchor) if winner else None

    def amount(self, dimension: Dimension) -> Amount:
        si = self.rng.uniform(*{"length": (5, 110), "time": (8, 240), "speed": (3, 15)}[dimension])
        return rounded_to(si, draw_unit(dimension, self.rng, si))

    def range(self, dimension: Dimension) -> tuple[Amount, Amount]:
        low = self.amount(dimension)
        return low, Amount(low.value + (1 if low.unit == "min" else 25), low.unit)

    def step(self, *, last: bool) -> BriefStep:
        rng = self.rng
        verb = (
            rng.choice(("land",) * 5 + ("land_either",)) if last and rng.random() < 0.4 else self.weighted(_VERBS, 1)[0]
        )
        if verb.endswith("_all") or verb.startswith("patrol"):
            first = self.place(plural="ordered" not in verb and rng.random() < 0.2)
            more = 0 if first.form is Form.PLURAL else rng.choice((1, 1, 2, 2, 3))
            return BriefStep(
                verb, (first, *(self.place() for _ in range(more))), laps=rng.randint(2, 4) if "laps" in verb else 1
            )
        if verb == "via" or verb.endswith("either"):
            return BriefStep(verb, (self.place(), self.place()))
        step = BriefStep(verb, (self.place(),), dwell=self.amount("time") if verb == "hold_for" else None)
        way = rng.random()
        if way < 0.22:
            return replace(step, latest=self.amount("time"))
        if way < 0.3:
            return replace(step, earliest=self.amount("time"))
        if way < 0.36:
            earliest, latest = self.range("time")
            return replace(step, earliest=earliest, latest=latest)
        return replace(step, fallback=self.place()) if way < {"land": 0.56, "reach": 0.46}.get(verb, 0) else step

    def limit(self, key: str, steps: list[BriefStep]) -> BriefLimit:
        goals = [step.places[0] for step in steps if step.single and not step.verb.startswith("patrol")]
        if key == "avoid_until" and goals:
            return BriefLimit(key, (self.place(),), until=self.rng.choice(goals))
        if key == "altitude_band":
            return BriefLimit(key, amounts=self.range("length"))
        key = "avoid" if key == "avoid_until" else key
        count = 2 if key == "avoid_two" else int(key.startswith(("avoid", "stay")))
        places = tuple(self.place(plural=key == "avoid" and self.rng.random() < 0.15) for _ in range(count))
        if places and goals and self.rng.random() < 0.05:
            places = (self.rng.choice(goals), *places[1:])  # a contradiction is to be read as it was said
        return BriefLimit(key, places, (self.amount(_AMOUNTS[key]),) if key in _AMOUNTS else ())
