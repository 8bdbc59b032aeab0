"""From a mission to a verified flight, or to the reason why there is none."""

from uav_nl2stl.mission import Mission, compile_mission
from uav_nl2stl.planning.flight import fly
from uav_nl2stl.planning.outcome import FlightOptions, FlightOutcome
from uav_nl2stl.world import World
from uav_schemas import InitialState, TaskIR, WorldMap
from uav_schemas.vehicle import Vehicle

_DEFAULTS = FlightOptions()


def fly_mission(
    mission: TaskIR | Mission,
    world: World | WorldMap,
    start: InitialState,
    options: FlightOptions = _DEFAULTS,
    *,
    vehicle: Vehicle | None = None,
) -> FlightOutcome:
    """Certify, plan and verify a mission. Without a vehicle, the flight is the quickest that the map's rules allow."""
    world = World.of(world) if isinstance(world, WorldMap) else world
    mission = compile_mission(mission, world, start) if isinstance(mission, TaskIR) else mission
    return fly(mission.stl, world, start, options, ltl=mission.ltl)
