"""SayCan's skills: the commands, filled in with the places of the map and the numbers of the instruction."""

import re
from collections.abc import Iterator
from itertools import product

from uav_agents.baselines.commands import BOUNDS, ENDINGS, LIMITS, MOVES, WIDE_VERBS, DroneCommand, Verb
from uav_agents.grounding import find_mentions, find_quantities
from uav_agents.map_description import by_relevance
from uav_nl2stl.world import World
from uav_nl2stl.world.world import EVERY
from uav_schemas import AgentInput
from uav_schemas.task_ir import HOME

_BEARING = re.compile(r"\W*(?:due |to the )?(north|south|east|west)\b", re.IGNORECASE)
_COORDINATES = re.compile(r"\bx\W{0,3}(\d+)\W+y\W{0,3}(\d+)", re.IGNORECASE)
_STEPS = {"north": (0, 1), "south": (0, -1), "east": (1, 0), "west": (-1, 0)}


class SkillMenu:
    """Too many to list at once, so they form a tree: the verb, the place, the numbers. Likelier choices come first."""

    def __init__(self, task: AgentInput, *, wide: bool) -> None:
        self._task, self._wide, world = task, wide, World.of(task.map)
        text = task.natural_language_instruction
        mentions = find_mentions(text, world, task.initial_state)
        self._amounts = find_quantities(text, outside=[mention.span for mention in mentions], shares=True)
        named = [place for mention in mentions for place in mention.entity_ids]
        sorts = dict.fromkeys(sort for each in task.map.entities for sort in (each.category, each.kind) if sort)
        self._groups = [f"{EVERY}{sort}" for sort in sorts if sort.replace("_", " ")[:-1] in text.casefold()]
        positions = [HOME, *self._positions(named, world)] if wide else []
        self._places = list(dict.fromkeys([*named[:24], *positions, *(entity.id for entity in by_relevance(task))]))

    def verbs(self) -> list[DroneCommand]:
        offered = (verb for verb in Verb if self._wide or verb not in WIDE_VERBS)
        return [DroneCommand(verb) for verb in offered if self.with_numbers(DroneCommand(verb))]

    def with_place(self, skill: DroneCommand, done: tuple[DroneCommand, ...]) -> list[DroneCommand]:
        verb = skill.verb
        places: list[str | None] = list(self._places)
        if verb in (*ENDINGS, Verb.HOLD, Verb.FINISH_BY) or (
            not self._wide and verb in (*BOUNDS, Verb.BY, Verb.NOT_BEFORE)
        ):
            places = [None]
        elif verb in BOUNDS:
            places = [None, *places]
        elif verb in (Verb.BY, Verb.NOT_BEFORE):
            places = [None, *[command.place for command in done if command.verb in MOVES][:-1]]
        elif verb is Verb.LIFT:
            places = [each.verb if each.verb in BOUNDS else each.place for each in done if each.verb in LIMITS]
        elif verb is Verb.AVOID:
            places = [*self._groups, *places]
        return [DroneCommand(verb, place) for place in dict.fromkeys(places)]

    def with_numbers(self, skill: DroneCommand) -> list[DroneCommand]:
        lengths, times, battery_s = self._of("length"), self._of("time"), self._task.initial_state.endurance_s
        reserves = [*times, *(share * battery_s for share in self._of("share"))] if battery_s else []
        values: dict[Verb, list[float | None]] = {
            **{verb: list(lengths) for verb in BOUNDS},
            **{verb: [None, *lengths] for verb in (Verb.AVOID, Verb.STAY_WITHIN, Verb.ORBIT, Verb.SURVEY)},
            **{verb: list(times) for verb in (Verb.BY, Verb.NOT_BEFORE)},
            Verb.MAX_SPEED: list(self._of("speed")),
            Verb.HOLD: [self._task.map.rules.dwell_s, *times],
            Verb.FINISH_BY: [*times, *(battery_s - each for each in reserves if battery_s and each < battery_s)],
        }
        extras = (
            [2.0, 3.0, *self._of(None)]
            if skill.verb is Verb.ORBIT
            else lengths
            if skill.verb in BOUNDS and skill.place
            else []
        )
        pairs = product(values.get(skill.verb, [None]), [None, *extras])
        return [DroneCommand(skill.verb, skill.place, value, extra) for value, extra in dict.fromkeys(pairs)]

    def _of(self, dimension: str | None) -> list[float]:
        return [amount.value for amount in self._amounts if amount.dimension == dimension]

    def _positions(self, named: list[str], world: World) -> Iterator[str]:
        """The coordinates that are said, and each offset that is, from each named place and from home."""
        text, start = self._task.natural_language_instruction, self._task.initial_state
        anchors = [*(world.polygon(place).centroid.coords[0] for place in named[:8]), (start.x, start.y)]
        yield from (f"{x},{y}" for x, y in _COORDINATES.findall(text))
        for amount in self._amounts:
            if amount.dimension == "length" and (bearing := _BEARING.match(text, amount.span[1])):
                east, north = _STEPS[bearing[1].casefold()]
                yield from (f"{x + east * amount.value:.0f},{y + north * amount.value:.0f}" for x, y in anchors)
