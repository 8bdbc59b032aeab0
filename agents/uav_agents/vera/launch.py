"""One mission on one map, from a point, a position or a place."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from uav_agents.agent import Agent
from uav_agents.vera.start import Point, check_start, read_start, take_off_point
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.preflight import Preflight, preflight_of
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas import AgentInput, Decision, InitialState, InputError, Prediction, TaskIR
from uav_schemas.files import validate
from uav_schemas.task_ir import Bound
from uav_schemas.world import Entity

_SPARE_M = 2.0


@dataclass(frozen=True)
class PlannedMission:
    instruction: str
    start: InitialState
    prediction: Prediction

    @property
    def task_ir(self) -> TaskIR | None:
        return TaskIR.model_validate(self.prediction.task_ir) if self.prediction.task_ir else None

    def preflight(self, world: World) -> Preflight | None:
        """None unless there is a flight, and a TaskIR that it is for."""
        prediction, task_ir = self.prediction, self.task_ir
        if prediction.decision is not Decision.SAT or task_ir is None:
            return None
        rough = ["Not flyable as it stands: it breaks the acceleration or turn limit."] * (prediction.flyable is False)
        cautions = [*filter(None, [prediction.message]), *rough]
        return preflight_of(task_ir, prediction.trajectory, world, self.start, cautions=cautions)


def plan_mission(
    agent: Agent,
    instruction: str,
    world: World,
    start: tuple[float, float, float] | str,
    *,
    endurance_s: float | None = None,
    airborne: bool = False,
) -> PlannedMission:
    """`start` is a point in metres, or words for a position or a place, from whose surface the flight takes off.

    With `airborne`, or where a place has no spot to take off from, it starts in a hover at a height the mission allows.
    """

    def attempt(x: float, y: float, z: float) -> PlannedMission:
        state = {"x": x, "y": y, "z": z, "endurance_s": endurance_s}
        fields = {"natural_language_instruction": instruction, "initial_state": state, "map": world.map}
        task = validate(AgentInput, {"instruction_id": "plan", **fields}, "the mission")
        return PlannedMission(instruction, task.initial_state, agent.solve(task))

    if not instruction.strip():
        raise InputError("the instruction is empty")
    origin = read_start(start, world) if isinstance(start, str) else start
    if not isinstance(origin, Entity):
        check_start(origin, world)
        return attempt(*origin)
    spot = None if airborne else take_off_point(origin, world)
    return attempt(*spot) if spot else _from_a_hover(origin, world, attempt)


def _from_a_hover(
    place: Entity, world: World, attempt: Callable[[float, float, float], PlannedMission]
) -> PlannedMission:
    x, y = world.polygon(place.id).representative_point().coords[0]
    lowest = next(_hovers(place, (x, y), world, ()), None)
    if lowest is None:
        raise InputError(f"no height over {place.id} keeps the map's standing rules; give the start as X,Y,Z")
    first = attempt(*lowest)
    if (task_ir := first.task_ir) is None or task_ir.uncertainty:
        return first
    refusals = []
    bounds = (bound for bound in task_ir.metric_bounds if isinstance(bound, Bound))
    throughout = tuple(bound for bound in bounds if not (bound.scope or bound.over) and bound.at is None)
    for point in _hovers(place, (x, y), world, throughout):
        planned = first if point == lowest else attempt(*point)
        if planned.prediction.decision is not Decision.UNSAT:
            return planned
        refusals.append(planned)
    return refusals[0] if refusals else first


def _hovers(place: Entity, at: tuple[float, float], world: World, bounds: tuple[Bound, ...]) -> Iterator[Point]:
    """Where the rules and the bounds hold: the lattice's layers from the lowest, then just inside the limits."""
    ground_m, heights = float(world.ground_m(*at)), [bound for bound in bounds if bound.signal == "altitude"]
    bottom = max((place.z[1] if place.solid else place.z[0]) - ground_m, 0.0)
    floor = max([bottom, *(bound.min for bound in heights if bound.min is not None)])
    top = min([world.rules.ceiling_m, *(bound.max for bound in heights if bound.max is not None)])
    for altitude in dict.fromkeys(
        (*sorted(world.map.grid.layers_m), floor + _SPARE_M, (floor + top) / 2, top - _SPARE_M)
    ):
        start = InitialState(x=at[0], y=at[1], z=ground_m + altitude)
        stl = compile_mission(TaskIR(metric_bounds=bounds), world, start).stl
        hover = [[0.0, *start.position], [0.1, *start.position]]
        if floor < altitude < top and verify(hover, world, stl, start=start).passed:
            yield start.position
