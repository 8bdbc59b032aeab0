"""From a mission to a verified flight, or to the reason why there is none."""

from dataclasses import replace

from uav_nl2stl.certificates import Certificate, certify_mission
from uav_nl2stl.mission import Mission, compile_mission
from uav_nl2stl.mission import normal_form as nf
from uav_nl2stl.planning.clock import OutOfBudget, SearchBudget
from uav_nl2stl.planning.flight import fly
from uav_nl2stl.planning.legs.planner import FIRST_TACTICS, LATER_TACTICS, LegPlanner
from uav_nl2stl.planning.outcome import FlightOptions, FlightOutcome, FlightStatus
from uav_nl2stl.world import World
from uav_nl2stl.world.world import SURFACE_TOLERANCE_M
from uav_schemas import InitialState, InputError, TaskIR, WorldMap
from uav_schemas.vehicle import Vehicle

_DEFAULTS = FlightOptions()
_LATTICE_SHARE = 0.7  # of the time, when the lattice goes first
_MOST_LATTICE_CHOICES = 10  # visits in no order: the lattice's work doubles with each
_SETTLED = (FlightStatus.FLOWN, FlightStatus.UNVERIFIED, FlightStatus.IMPOSSIBLE)


def fly_mission(
    mission: TaskIR | Mission,
    world: World | WorldMap,
    start: InitialState,
    options: FlightOptions = _DEFAULTS,
    *,
    vehicle: Vehicle | None = None,
) -> FlightOutcome:
    """Certify, plan and verify a mission. IMPOSSIBLE comes with a certificate, and FLOWN with the verifier's pass.

    With a vehicle, the flight keeps to its limits, and to its cruise height and margins where it can. Without one,
    it is as quick as the planner can make it under the map's rules. An ill-typed TaskIR raises a MissionError.
    """
    if not options.timeout_s >= 0:
        raise InputError(f"timeout_s must be a number from 0 up, not {options.timeout_s}")
    world = World.of(world) if isinstance(world, WorldMap) else world
    if world.ground and start.z < (ground_m := float(world.ground_m(start.x, start.y))) - SURFACE_TOLERANCE_M:
        raise InputError(f"the start is below the ground, which is at z = {ground_m:.2f} there")
    start = with_endurance_of(vehicle, start)
    mission = compile_mission(mission, world, start) if isinstance(mission, TaskIR) else mission
    with SearchBudget(options.timeout_s) as budget:
        on_lattice = None
        if vehicle is None and _suits_the_lattice(mission.form, world):
            share = replace(options, timeout_s=options.timeout_s * _LATTICE_SHARE)
            on_lattice = fly(mission.stl, world, start, share, ltl=mission.ltl)
            if on_lattice.status in _SETTLED:
                return on_lattice
        elif certificate := certify_mission(mission.form, world, start, detours=False):
            return _impossible(certificate)
        legs = LegPlanner(mission, world, start, vehicle or Vehicle(assumed=True).quickest(), options, budget)
        try:
            outcome = legs.fly(FIRST_TACTICS) or _refuted(mission, world, start, vehicle) or legs.fly(LATER_TACTICS)
        except OutOfBudget as error:
            outcome, legs.reason = None, str(error)
        wanting = outcome is None or (outcome.trajectory is not None and not outcome.flyable)
        if wanting and vehicle and _suits_the_lattice(mission.form, world):
            second = _on_the_lattice(mission, world, start, replace(options, timeout_s=budget.left_s()), vehicle)
            outcome = second if outcome is None or (second and second.flyable) else outcome
    if outcome is None and on_lattice and on_lattice.status is FlightStatus.IMPOSSIBLE_ON_LATTICE:
        return on_lattice
    reason = f"no flight was found, and no proof that there is none: {legs.reason}"
    return outcome or FlightOutcome(FlightStatus.TIMEOUT, attempts=tuple(legs.attempts), reason=reason)


def with_endurance_of(vehicle: Vehicle | None, start: InitialState) -> InitialState:
    """The start with the shorter of its own endurance and the vehicle's."""
    if vehicle is None or vehicle.endurance_s is None:
        return start
    return start.model_copy(update={"endurance_s": min(vehicle.endurance_s, start.endurance_s or vehicle.endurance_s)})


def _refuted(mission: Mission, world: World, start: InitialState, vehicle: Vehicle | None) -> FlightOutcome | None:
    """The thorough search for a proof: under the map's rules, and then for this vehicle."""
    if certificate := certify_mission(mission.form, world, start):
        return _impossible(certificate)
    if vehicle is None:
        return None
    slower = limited_to(world, vehicle, max(vehicle.climb_mps, vehicle.descent_mps))
    if slower is world or not (certificate := certify_mission(mission.form, slower, start)):
        return None
    rates = f"{slower.rules.max_speed_mps:g} m/s and climbs at {slower.rules.max_climb_mps:g} m/s"
    return _impossible(replace(certificate, reason=f"{certificate.reason}, for a vehicle that flies at {rates}"))


def _impossible(certificate: Certificate) -> FlightOutcome:
    return FlightOutcome(FlightStatus.IMPOSSIBLE, certificate=certificate, reason=certificate.reason)


def _on_the_lattice(
    mission: Mission, world: World, start: InitialState, options: FlightOptions, vehicle: Vehicle
) -> FlightOutcome | None:
    slower = limited_to(world, vehicle, min(vehicle.climb_mps, vehicle.descent_mps))
    outcome = fly(mission.stl, slower, start, options, ltl=mission.ltl)
    note = "Only the lattice planner found a flight: it keeps no cruise height, margin or depth in a goal."
    return None if outcome.trajectory is None else replace(outcome, notes=(note,))


def limited_to(world: World, vehicle: Vehicle, climb_mps: float) -> World:
    """The same map, with the vehicle's limits among its rules."""
    if vehicle.assumed:
        return world
    limits = {"max_speed_mps": vehicle.top_speed_mps, "max_climb_mps": climb_mps, "max_accel_mps2": vehicle.accel_mps2}
    rules = world.rules.model_copy(update={key: min(limit, getattr(world.rules, key)) for key, limit in limits.items()})
    return world if rules == world.rules else World.of(world.map.model_copy(update={"rules": rules}))


def _suits_the_lattice(form: nf.NormalForm, world: World) -> bool:
    """Whether the mission is one of visits to places, deadlines and plain invariants, over flat ground."""
    areas = [area for visit in form.visits for area in visit.areas]
    for invariant in form.invariants:
        requirement, period = invariant.requirement, invariant.period
        if invariant.where or period.since or period.trigger or isinstance(requirement, nf.Cruise):
            return False
        if not isinstance(requirement, nf.Limit):
            areas.append(requirement.area)
        elif requirement.pace or period.until:
            return False
    stages = max((len(earlier) + 1 for earlier in form.ancestors), default=0)
    return (
        not (world.map.terrain or form.gaps or form.responses or form.entry_limits)
        and all(isinstance(visit.manner, nf.Pass | nf.Leave) for visit in form.visits)
        and all(area.place in world.index and area.nearness is not nf.Nearness.LEVEL for area in areas)
        and len(form.visits) - stages < _MOST_LATTICE_CHOICES
    )
