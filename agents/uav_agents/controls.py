"""Controls: what can be scored without understanding a mission. A benchmark that these do well on is too easy."""

import math
from itertools import pairwise

import numpy as np
import shapely

from uav_agents.agent import AgentCard
from uav_agents.grounding import find_mentions
from uav_nl2stl.arrays import Floats
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.planning import plan
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas import AgentInput, Decision, InitialState, Kind, Prediction, TaskIR
from uav_schemas.limits import MAX_VISITS
from uav_schemas.task_ir import Action, Goal, Order

__all__ = ["Hover", "Refuse", "Straight", "Tour"]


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
    """Fly straight to each named place in the order spoken, as fast as the map allows, and dwell there."""

    card = AgentCard(training_regime="none")

    def solve(self, task: AgentInput) -> Prediction:
        world = World.of(task.map)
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

    The tour ends on the last pad named. If the battery would not last, it ends as late as may still pass.
    """

    card = AgentCard(training_regime="none")

    def solve(self, task: AgentInput) -> Prediction:
        world, start = World.of(task.map), task.initial_state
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
    sequence = [Order(before=first.name, after=second.name) for first, second in pairwise(goals)]
    formula = compile_mission(TaskIR(goals=tuple(goals), sequence=tuple(sequence)), world, start).stl
    return plan(formula, world, start.model_copy(update={"endurance_s": None})).trajectory


def _hovering(start: InitialState) -> Floats:
    return np.array([[0.0, *start.position], [1.0, *start.position]])


def _claim(task: AgentInput, flight: Floats) -> Prediction:
    return Prediction(instruction_id=task.instruction_id, decision=Decision.SAT, trajectory=flight.tolist())
