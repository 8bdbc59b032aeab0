"""A drone that takes one command at a time, for the methods that act step by step.

Its navigation is the shared planner, one leg at a time: it keeps the standing rules and the limits that it has been
set. It knows nothing of the mission.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from graphlib import TopologicalSorter

from shapely import Point, Polygon

from uav_agents.examples import Example
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.printer import number_text
from uav_nl2stl.mission import lower, resolve
from uav_nl2stl.mission.compiler import presence
from uav_nl2stl.mission.normal_form import Leave
from uav_nl2stl.planning import plan
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas import AgentInput, Decision, Entity, InitialState, InputError, Label
from uav_schemas.task_ir import Span, StayWithin


class Verb(StrEnum):
    GO_TO = "go_to"
    HOLD = "hold"
    WAIT_UNTIL = "wait_until"
    AVOID = "avoid"
    ALLOW = "allow"
    STAY_WITHIN = "stay_within"
    MIN_ALTITUDE = "min_altitude"
    MAX_ALTITUDE = "max_altitude"
    MAX_SPEED = "max_speed"
    MIN_CLEARANCE = "min_clearance"
    FINISH = "finish"
    REFUSE = "refuse"
    ASK = "ask"


LIMITS: dict[Verb, tuple[str, f.Comparison]] = {
    Verb.MIN_ALTITUDE: ("altitude", ">="),
    Verb.MAX_ALTITUDE: ("altitude", "<="),
    Verb.MAX_SPEED: ("speed", "<="),
    Verb.MIN_CLEARANCE: ("clearance", ">="),
}
ENDINGS = {Verb.FINISH: Decision.SAT, Verb.REFUSE: Decision.UNSAT, Verb.ASK: Decision.NEED_CLARIFICATION}
_SAMPLE_S = 0.1


@dataclass(frozen=True)
class DroneCommand:
    verb: Verb
    place: str | None = None
    value: float | None = None

    def __str__(self) -> str:
        amount = number_text(round(self.value, 2)) if self.value else None
        return " ".join(filter(None, (self.verb, self.place, amount)))


class CommandFailed(Exception):
    """The drone cannot do that from where it is. The message is what it reports."""


@dataclass(frozen=True)
class Drone:
    task: AgentInput
    plan_timeout_s: float
    flight: tuple[tuple[float, float, float, float], ...]
    limits: tuple[DroneCommand, ...] = ()

    @classmethod
    def at_start(cls, task: AgentInput, plan_timeout_s: float) -> "Drone":
        return cls(task, plan_timeout_s, ((0.0, *task.initial_state.position),))

    def __str__(self) -> str:
        t, x, y, z = self.flight[-1]
        return f"At {x:.0f},{y:.0f},{z:.0f}, t={t:.0f} s."

    def after(self, command: DroneCommand) -> "Drone":
        """The drone once it has carried out the command, or CommandFailed."""
        try:
            match command:
                case DroneCommand(Verb.GO_TO, str(place)):
                    return self._go_to(place)
                case DroneCommand(Verb.HOLD, _, seconds):
                    return self._hover(seconds or self.task.map.rules.dwell_s)
                case DroneCommand(Verb.WAIT_UNTIL, _, until_s) if until_s is not None:
                    return self._hover(until_s - self.flight[-1][0])
                case DroneCommand(Verb.ALLOW, str(place)):
                    kept = tuple(limit for limit in self.limits if (limit.verb, limit.place) != (Verb.AVOID, place))
                    return replace(self, limits=kept)
            self._invariant(command)
        except InputError as error:
            raise CommandFailed(str(error)) from None
        return replace(self, limits=tuple(dict.fromkeys((*self.limits, command))))

    def _invariant(self, limit: DroneCommand) -> f.Formula:
        world = World.of(self.task.map)
        match limit:
            case DroneCommand(Verb.AVOID, str(place), margin_m):
                world.entity(place)
                return f.Compare("dist_over", ">=", margin_m, place) if margin_m else f.Not(f.Region("over", place))
            case DroneCommand(Verb.STAY_WITHIN, str(place)):
                return presence(place, world)
            case DroneCommand(verb, _, value) if verb in LIMITS and value is not None:
                return f.Compare(*LIMITS[verb], value)
        raise CommandFailed(f"{limit.verb} needs a {'value' if limit.verb in {*LIMITS, Verb.WAIT_UNTIL} else 'place'}")

    def _go_to(self, place: str) -> "Drone":
        now_s, x, y, z = self.flight[-1]
        entities = tuple(_seen_from(now_s, entity) for entity in self.task.map.entities)
        world = World.of(self.task.map.model_copy(update={"entities": entities}))
        battery_s = self.task.initial_state.endurance_s
        here = InitialState(x=x, y=y, z=z, endurance_s=battery_s and max(battery_s - now_s, _SAMPLE_S))
        leg = f.all_of([f.Eventually(presence(place, world)), *(f.Always(self._invariant(c)) for c in self.limits)])
        result = plan(leg, world, here, timeout_s=self.plan_timeout_s)
        if result.trajectory is None:
            blocked = " It is blocked." if world.is_blocked(place) else ""
            raise CommandFailed(f"no route to {place} within the limits and the battery.{blocked}")
        points = ((now_s + t, x, y, z) for t, x, y, z in result.trajectory[1:].tolist())
        return replace(self, flight=(*self.flight, *points))

    def _hover(self, seconds: float) -> "Drone":
        if seconds <= 0:
            return self
        now_s, x, y, z = self.flight[-1]
        # One sample more, so that the stay is as long on the samples as it is on the clock.
        flight = (*self.flight, (now_s + seconds + _SAMPLE_S, x, y, z))
        diagnostic = verify(flight, self.task.map, start=self.task.initial_state)
        if not diagnostic.passed:
            raise CommandFailed(f"cannot stay here so long: {diagnostic.violated_clause}")
        return replace(self, flight=flight)


def _seen_from(now_s: float, entity: Entity) -> Entity:
    """The entity on a clock that starts now, as the planner's does."""
    if entity.track:
        entity = entity.model_copy(update={"track": tuple((t - now_s, dx, dy) for t, dx, dy in entity.track)})
    if entity.active and not entity.permanent:
        begins_s, ends_s = entity.active
        active = (begins_s - now_s, None if ends_s is None else ends_s - now_s)
        entity = entity.model_copy(update={"active": active})
    return entity


def _least_flight_s(task: AgentInput, places: Iterable[str]) -> float:
    """No flight from the start is at any of the places sooner."""
    world, rules, start = World.of(task.map), task.map.rules, Point(task.initial_state.position[:2])
    entities = map(world.entity, places)
    spans_m = (Polygon(entity.footprint).distance(start) - rules.approach_m * entity.solid for entity in entities)
    return max(min(spans_m, default=0.0), 0.0) / rules.max_speed_mps


def commands_of(example: Example) -> Iterator[tuple[DroneCommand, Span | None]]:
    """The commands that carry out an example, each with the words that call for it."""
    if example.label is not Label.SAT:
        yield DroneCommand(Verb.REFUSE if example.label is Label.UNSAT else Verb.ASK), None
        return
    world = World.of(example.input.map)
    task_ir = resolve(example.task_ir, world, example.input.initial_state)
    for avoid in task_ir.avoid:
        yield DroneCommand(Verb.AVOID, avoid.target, avoid.margin_m or None), avoid.span
    for bound in task_ir.metric_bounds:
        if isinstance(bound, StayWithin):
            yield DroneCommand(Verb.STAY_WITHIN, bound.target), bound.span
            continue
        for verb, (signal, op) in LIMITS.items():
            if signal == bound.signal and (value := bound.min if op == ">=" else bound.max) is not None:
                yield DroneCommand(verb, value=value), bound.span
    for window in task_ir.time_windows:
        # Waiting out the whole time at the start would add the flight to it, and could miss a deadline.
        targets = next((goal.targets for goal in task_ir.goals if goal.name == window.goal), ())
        if (until_s := (window.earliest_s or 0) - _least_flight_s(example.input, targets)) > 0:
            yield DroneCommand(Verb.WAIT_UNTIL, value=math.ceil(until_s)), window.span
    form = lower(task_ir, world, example.input.initial_state)
    order = TopologicalSorter({index: visit.after for index, visit in enumerate(form.visits)}).static_order()
    visits = [form.visits[index] for index in order if not isinstance(form.visits[index].manner, Leave)]
    names = {f"goals.{number}": goal.name for number, goal in enumerate(task_ir.goals)}
    for done, visit in enumerate(visits, start=1):
        places, said = [str(area.place) for area in visit.areas], visit.citation
        place = next((place for place in places if not world.is_blocked(place)), places[0])
        yield DroneCommand(Verb.GO_TO, place), said.span
        if visit.dwell_s:
            yield DroneCommand(Verb.HOLD, value=visit.dwell_s), said.span
        if all(later.citation.field != said.field for later in visits[done:]):
            lifted = (avoid for avoid in task_ir.avoid if avoid.until == names[said.field])
            yield from ((DroneCommand(Verb.ALLOW, avoid.target), avoid.span) for avoid in lifted)
    yield DroneCommand(Verb.FINISH), None
