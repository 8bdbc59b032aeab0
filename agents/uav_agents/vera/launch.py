"""One mission on one map, from a point or from a place. From a place, the start is any height the mission allows."""

from collections.abc import Iterator
from dataclasses import dataclass

from uav_agents.agent import Agent
from uav_agents.grounding import find_mentions
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas import AgentInput, Decision, InitialState, InputError, Prediction, TaskIR
from uav_schemas.files import validate
from uav_schemas.task_ir import Bound
from uav_schemas.world import Entity, Kind

_SPARE_M = 2.0


@dataclass(frozen=True)
class PlannedMission:
    instruction: str
    start: InitialState
    prediction: Prediction

    @property
    def task_ir(self) -> TaskIR | None:
        return TaskIR.model_validate(self.prediction.task_ir) if self.prediction.task_ir else None


def plan_mission(
    agent: Agent,
    instruction: str,
    world: World,
    start: tuple[float, float, float] | str,
    *,
    endurance_s: float | None = None,
) -> PlannedMission:
    """`start` is a point, or the id or name of a place."""

    def attempt(x: float, y: float, z: float) -> PlannedMission:
        state = {"x": x, "y": y, "z": z, "endurance_s": endurance_s}
        fields = {"natural_language_instruction": instruction, "initial_state": state, "map": world.map}
        task = validate(AgentInput, {"instruction_id": "plan", **fields}, "the mission")
        return PlannedMission(instruction, task.initial_state, agent.solve(task))

    if not instruction.strip():
        raise InputError("the instruction is empty")
    if not isinstance(start, str):
        _check_start(start, world)
        return attempt(*start)
    place = _place_named(start, world)
    centre = world.polygon(place.id).representative_point()
    heights = [z for z in _heights(place, world, TaskIR()) if _may_hover((centre.x, centre.y, z), world, TaskIR())]
    if not heights:
        raise InputError(f"no height over {place.id} keeps the map's standing rules; give the start as X,Y,Z")
    first = attempt(centre.x, centre.y, heights[0])
    if (task_ir := first.task_ir) is None or task_ir.uncertainty:
        return first
    refusals = []
    for z in _heights(place, world, task_ir):
        if _may_hover((centre.x, centre.y, z), world, task_ir):
            planned = first if z == heights[0] else attempt(centre.x, centre.y, z)
            if planned.prediction.decision is not Decision.UNSAT:
                return planned
            refusals.append(planned)
    return refusals[0] if refusals else first


def _check_start(point: tuple[float, float, float], world: World) -> None:
    x, y, z = validate(InitialState, dict(zip("xyz", point, strict=True)), "the start").position
    (east, north), ceiling_m = world.map.size, world.rules.ceiling_m
    if not (0 <= x <= east and 0 <= y <= north and 0 <= z <= ceiling_m):
        raise InputError(f"the start is outside the airspace, which is {east:g} by {north:g} by {ceiling_m:g} m")


def _place_named(words: str, world: World) -> Entity:
    """A building stands for the pad on its roof, if it has one."""
    if words not in world.index:
        mentions = find_mentions(words, world, InitialState(x=0, y=0, z=0))
        fits = [entity_id for mention in mentions for entity_id in mention.entity_ids]
        if len(fits) > 1:
            raise InputError(f"the start {words!r} fits several places: {', '.join(fits[:8])}")
        words = fits[0] if fits else words
    place = world.entity(words)
    pads = [entity for entity in world.map.entities if entity.parent == place.id and entity.kind is Kind.PAD]
    return pads[0] if len(pads) == 1 else place


def _heights(place: Entity, world: World, task_ir: TaskIR) -> Iterator[float]:
    """The lattice's layers from the lowest up, then heights just inside the mission's own limits."""
    bounds = [bound for bound in task_ir.metric_bounds if isinstance(bound, Bound) and bound.signal == "altitude"]
    bottom = place.z[1] if place.solid else place.z[0]
    floor = max([bottom, *(bound.min for bound in bounds if bound.min is not None)])
    top = min([world.rules.ceiling_m, *(bound.max for bound in bounds if bound.max is not None)])
    heights = (*sorted(world.map.grid.layers_m), floor + _SPARE_M, (floor + top) / 2, top - _SPARE_M)
    return (z for z in dict.fromkeys(heights) if floor < z < top)


def _may_hover(point: tuple[float, float, float], world: World, task_ir: TaskIR) -> bool:
    """Whether the standing rules, and the mission's bounds, hold at the point."""
    x, y, z = point
    start = InitialState(x=x, y=y, z=z)
    bounds = compile_mission(TaskIR(metric_bounds=task_ir.metric_bounds), world, start).stl
    return verify([[0.0, *point], [0.1, *point]], world, bounds, start=start).passed
