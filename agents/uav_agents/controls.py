"""Controls: what can be scored without understanding a mission. A benchmark that these do well on is too easy."""

import math
from contextlib import suppress
from itertools import pairwise

import numpy as np
import shapely

from uav_agents.agent import AgentCard, Settings
from uav_agents.baselines.autopilot import RouteStop, fly_through
from uav_agents.grounding import find_mentions
from uav_nl2stl.arrays import Floats
from uav_nl2stl.mission import MissionError, compile_mission
from uav_nl2stl.planning import fly_mission, plan
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas import AgentInput, Decision, InitialState, Kind, Prediction, TaskIR
from uav_schemas.limits import MAX_VISITS
from uav_schemas.task_ir import HOME, Action, Goal, Order

__all__ = ["Hover", "Refuse", "Straight", "Tour"]

_LOW_FLIGHT_M = 30.0


class Refuse:
    """Every mission is impossible."""

    card = AgentCard(training_regime="none")

    def solve(self, task: AgentInput) -> Prediction:
        return Prediction(instruction_id=task.instruction_id, decision=Decision.UNSAT)


class Hover:
    """Stay at the start, which breaks no rule."""

    card = AgentCard(training_regime="none")

    def solve(self, task: AgentInput) -> Prediction:
        return _claim(task, _hovering(task.initial_state))


class Straight:
    """Fly straight to each named place in the order spoken, as fast as the map allows, and dwell there.

    Where landings are real, it ends with one: on the last place if that is a pad, and else at home.
    """

    card = AgentCard(training_regime="none")

    def __init__(self, settings: Settings | None = None) -> None:
        self._wide = _is_wide(settings)

    def solve(self, task: AgentInput) -> Prediction:
        world = World.of(task.map)
        if self._wide or task.map.terrain:
            return _claim(task, np.array(fly_through(_straight_stops(task, world), task, braking=False)))
        rules, points = world.rules, [(0.0, *task.initial_state.position)]
        for place in _named_places(task, world):
            time_s, *here = points[-1]
            there = _point_at(place, here, world)
            leg_s = max(math.dist(here, there) / rules.max_speed_mps, abs(there[2] - here[2]) / rules.max_climb_mps)
            arrival_s = time_s + leg_s + 0.01  # time must rise, even between two names for one spot
            points += [(arrival_s, *there), (arrival_s + rules.dwell_s + 0.1, *there)]
        return _claim(task, np.array(points))


class Tour:
    """Dwell at each named place twice, around solids and no-fly zones: that does any two of them in either order.

    The tour ends on the last pad named. If the battery would not last, it ends as late as may still pass. Where
    landings are real, it lands on that pad or else at home, and makes one lap if the battery allows no more.
    """

    card = AgentCard(training_regime="none")

    def __init__(self, settings: Settings | None = None) -> None:
        self._wide = _is_wide(settings)

    def solve(self, task: AgentInput) -> Prediction:
        world, start = World.of(task.map), task.initial_state
        if self._wide or task.map.terrain:
            return _claim(task, _tour_with_landing(_named_places(task, world), world, start))
        lap = [place for place in _named_places(task, world) if _quickest([place], world, start) is not None]
        lap = lap[: (MAX_VISITS - 1) // 2]
        last_pad = [place for place in lap if world.entity(place).kind is Kind.PAD][-1:]
        flight = _quickest([*lap, *lap, *last_pad], world, start) if lap else None
        if flight is None:
            return _claim(task, _hovering(start))
        if start.endurance_s is not None and flight[-1, 0] > start.endurance_s:
            flight = np.vstack(
                [flight[flight[:, 0] < start.endurance_s], positions_at(flight, np.array([start.endurance_s]))]
            )
            for pad in last_pad:
                over_pad = np.flatnonzero(shapely.contains_xy(world.polygon(pad), flight[:, 1], flight[:, 2]))
                flight = flight[: over_pad[-1] + 1] if len(over_pad) else flight
        return _claim(task, flight)


def _is_wide(settings: Settings | None) -> bool:
    return settings is not None and bool(settings.data_version or settings.examples) and settings.wide_language


def _straight_stops(task: AgentInput, world: World) -> list[RouteStop]:
    start, places = task.initial_state, _named_places(task, world)
    stops = [RouteStop(start.x, start.y, max(start.z, world.surface_m(start.x, start.y) + _LOW_FLIGHT_M))]
    for place in places:
        x, y, z = _point_at(place, list(stops[-1][:3]), world)
        stops.append(
            RouteStop(x, y, max(z, world.surface_m(x, y) + 2 * world.rules.min_clearance_m), world.rules.dwell_s)
        )
    x, y = stops[-1 if places and world.entity(places[-1]).kind is Kind.PAD else 0][:2]
    return [*stops, RouteStop(x, y, world.surface_m(x, y))]


def _tour_with_landing(places: list[str], world: World, start: InitialState) -> Floats:
    lap = places[: (MAX_VISITS - 1) // 2]
    pads = [place for place in lap if world.entity(place).kind is Kind.PAD]
    end = Goal(name="end", action=Action.TOUCH_DOWN if pads else Action.REACH, targets=(pads[-1] if pads else HOME,))
    for laps in (2, 1):
        holds = [
            Goal(name=str(number), action=Action.HOLD, targets=(place,)) for number, place in enumerate(lap * laps)
        ]
        with suppress(MissionError):
            if (flight := fly_mission(_in_order([*holds, end]), world, start).trajectory) is not None:
                return flight
    return _hovering(start)


def _in_order(goals: list[Goal]) -> TaskIR:
    sequence = [Order(before=first.name, after=second.name) for first, second in pairwise(goals)]
    return TaskIR(goals=tuple(goals), sequence=tuple(sequence))


def _named_places(task: AgentInput, world: World) -> list[str]:
    """In the order spoken, less those that the map alone shows to be no destination."""
    mentions = find_mentions(task.natural_language_instruction, world, task.initial_state)
    places = dict.fromkeys(place for mention in mentions for place in mention.entity_ids)
    hazards = (Kind.NO_FLY_ZONE, Kind.OBSTACLE)
    return [place for place in places if world.entity(place).kind not in hazards and not world.is_blocked(place)]


def _point_at(place: str, here: list[float], world: World) -> tuple[float, float, float]:
    """The nearest point a little inside a place, or near enough to a solid."""
    entity, footprint = world.entity(place), world.polygon(place)
    inner = footprint.buffer(0.9 * world.rules.approach_m if entity.solid else -0.5)
    x, y = shapely.shortest_line(footprint if inner.is_empty else inner, shapely.Point(here[:2])).coords[0]
    return x, y, min(max(here[2], entity.z[0] + 0.5), entity.z[1] - 0.5)


def _quickest(places: list[str], world: World, start: InitialState) -> Floats | None:
    goals = [Goal(name=str(number), action=Action.HOLD, targets=(place,)) for number, place in enumerate(places)]
    formula = compile_mission(_in_order(goals), world, start).stl
    return plan(formula, world, start.model_copy(update={"endurance_s": None})).trajectory


def _hovering(start: InitialState) -> Floats:
    return np.array([[0.0, *start.position], [1.0, *start.position]])


def _claim(task: AgentInput, flight: Floats) -> Prediction:
    return Prediction(instruction_id=task.instruction_id, decision=Decision.SAT, trajectory=flight.tolist())
