"""VERA's exact-meaning accuracy on data/validation.jsonl of github.com/SANIS-HITSZ/UAV-NL2STL (Ping et al., CC BY 4.0).

That set has no maps, so each sentence gets a small one with its gold's places. A timestep is a second. Its traces end
at the last deadline, so that is the deadline of a goal with none, and an avoid up to then is an avoid throughout.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from pathlib import Path

from pydantic import BaseModel

from uav_agents.vera import Vera
from uav_nl2stl.mission import lower
from uav_nl2stl.mission import normal_form as nf
from uav_nl2stl.world import World
from uav_schemas import InitialState, InputError, WorldMap
from uav_schemas.files import read_json_lines, validate

_ATOM = r"\(~?([^()~]+)\)"
_SHAPES = {
    "reach, avoid": "(?:G{t}{a}&)+F{t}{a}",
    "stay at either, reach, avoid (gold adds a deadline)": r"F{t}\(G{t}{a}\|G{t}{a}\)&F{t}{a}&G{t}{a}",
    "keep out until both": "{a}U{t}{a}&{a}U{t}{a}&F{t}{a}",
    "either before the goal (gold omits the order)": r"F{t}{a}&\(F{t}{a}\|F{t}{a}\)&G{t}{a}",
}
_RULES = {"ceiling_m": 50, "min_clearance_m": 1, "max_speed_mps": 15, "max_climb_mps": 5, "max_accel_mps2": 4}
_START = InitialState(x=45, y=5, z=20)
Facts = frozenset[tuple[Hashable, ...]]


class Pair(BaseModel):
    sentence: str
    stl: str


def gold_facts(stl: str) -> tuple[str, Facts]:
    """The formula's shape, and what it demands. An omitted order is put back; an unsaid deadline is not."""
    shapes = (name for name, shape in _SHAPES.items() if re.fullmatch(shape.format(a=_ATOM, t=r"\[0:\d+]"), stl))
    if (shape := next(shapes, None)) is None:
        raise InputError(f"a formula of an unknown shape: {stl[:200]}")
    places, times = [_id(name) for name in re.findall(_ATOM, stl)], list(map(float, re.findall(r"\[0:(\d+)]", stl)))

    def visit(*numbers: int, stay_s: float = 0.0) -> Hashable:
        return frozenset(places[number] for number in numbers), stay_s

    facts: list[tuple[Hashable, ...]]
    match list(_SHAPES).index(shape):
        case 0:
            facts = [("by", visit(-1), times[-1]), *(("avoid", place, None) for place in places[:-1])]
        case 1:
            facts = [("by", visit(0, 1, stay_s=times[1]), times[3]), ("by", visit(2), times[3])]
            facts.append(("avoid", places[3], None))
        case 2:
            facts = [("by", visit(number), times[0]) for number in (0, 1, 3)]
            facts += [fact for n in (1, 3) for fact in (("avoid", places[0], visit(n)), ("order", visit(n), visit(0)))]
        case _:
            facts = [("by", visit(0), times[0]), ("by", visit(1, 2), times[0]), ("order", visit(1, 2), visit(0))]
            facts.append(("avoid", places[3], None))
    return shape, frozenset(facts)


def read_facts(form: nf.NormalForm) -> Facts:
    """What a mission demands, with the orders and deadlines that follow from the others."""
    visits = [(frozenset(area.place for area in visit.areas), visit.dwell_s) for visit in form.visits]
    earlier = [set(before) for before in form.ancestors]
    facts: set[tuple[Hashable, ...]] = set()
    ends_s: list[float | None] = []
    for invariant in form.invariants:
        requirement, until = invariant.requirement, invariant.period.until
        if isinstance(requirement, nf.KeepOut) and invariant.period == nf.Period(
            (), until, invariant.period.through_stay
        ):
            ends: list[Hashable] = [visits[at] for at in until]
            facts |= {("avoid", requirement.area.place, visit) for visit in ends or [None]}
            for at, (places, _) in enumerate(visits):
                earlier[at] |= set(until) if places == {requirement.area.place} else set()
        elif isinstance(requirement, nf.Limit) and requirement.signal == "time":
            ends_s.append(requirement.value)
        else:
            facts.add(("more",))
    facts |= {("order", visits[a], visits[b]) for b, before in enumerate(earlier) for a in before}
    horizon_s = max(filter(None, [*ends_s, *(visit.latest_s for visit in form.visits)]), default=None)
    for at, visit in enumerate(visits):
        binding = [other.latest_s for index, other in enumerate(form.visits) if index == at or at in earlier[index]]
        facts.add(("by", visit, min(filter(None, [*binding, *ends_s]), default=horizon_s)))
    unusual = any(visit.final or visit.manner != nf.Pass() for visit in form.visits)
    return frozenset(facts | ({("more",)} if unusual or form.gaps or form.responses or form.entry_limits else set()))


def _id(name: str) -> str:
    return re.sub(r"\W", "_", name)


def _world(names: list[str]) -> World:
    entities = [
        {"id": _id(name), "kind": "zone", "names": [name], "z": [0, 50]}
        | {"footprint": [[x, 20], [x + 10, 20], [x + 10, 30], [x, 30]]}
        for name, x in zip(sorted(set(names)), range(10, 100, 20), strict=False)
    ]
    layout = {"map_id": "row", "size": [100, 50], "grid": {"cell_m": 10, "layers_m": [20]}, "entities": entities}
    return World(validate(WorldMap, layout | {"rules": _RULES | {"dwell_s": 3, "approach_m": 5}}, "the map"))


def _outcome(read: Facts, gold: Facts) -> str:
    if read == gold:
        return "exact"
    if read > gold and all(fact[0] == "order" for fact in read - gold):
        return "adds the spoken order"
    if read < gold and all(fact[0] == "avoid" and fact[2] for fact in gold - read):
        return "order, but no keep-out"
    return "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.hitsz", description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="read every Nth sentence")
    arguments, agent = parser.parse_args(), Vera()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for place, value in list(read_json_lines(arguments.file))[:: arguments.every]:
        pair = validate(Pair, value, place)
        (shape, gold), world = gold_facts(pair.stl), _world(re.findall(_ATOM, pair.stl))
        sentence = re.sub(r"\btime[- ]?step(s?)\b", r"second\1", pair.sentence, flags=re.IGNORECASE)
        read = agent.read(sentence, world, _START)
        counts[shape]["asks" if read.uncertainty else _outcome(read_facts(lower(read, world, _START)), gold)] += 1
    outcomes = ("exact", "adds the spoken order", "order, but no keep-out", "asks", "wrong")
    print(f"| Shape | Sentences | {' | '.join(outcomes)} |\n{'|---' * 7}|")
    for shape in _SHAPES:
        print(f"| {shape} | {counts[shape].total()} | {' | '.join(str(counts[shape][each]) for each in outcomes)} |")


if __name__ == "__main__":
    main()
