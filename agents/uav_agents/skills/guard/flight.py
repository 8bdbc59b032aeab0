"""The two tracks joined: a mission is planned, a verified guard flies it through events, and the verifier judges."""

import math
from collections.abc import Iterator
from pathlib import Path

from uav_agents.skills.checking import verify_plan
from uav_agents.skills.guard.aircraft import COMMANDS, SENSES, GuardedAircraft
from uav_agents.skills.guard.events import empty_at_s, world_with
from uav_agents.skills.narration import arm_words
from uav_agents.skills.plan import Plan
from uav_agents.skills.smv.scope import valuation_text
from uav_agents.skills.smv.syntax import Value
from uav_agents.skills.translation import load_control
from uav_nl2stl.mission import Mission, compile_mission
from uav_nl2stl.planning import fly_mission
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas import Diagnostic, InitialState
from uav_schemas.errors import InputError
from uav_schemas.guard import MAX_GUARD_DELAY_S, GuardedFlight, GuardScenario
from uav_schemas.skills import PlatformSpec
from uav_schemas.vehicle import Vehicle

DEFAULT_GUARD = Path(__file__).with_name("plan.smv")


def guard_flight(
    plan: Plan, scenario: GuardScenario, world: World, rule: str | None = None, *, vehicle: Vehicle | None = None
) -> GuardedFlight:
    """A plan that is not verified does not fly, and a mission needs a flight to guard: either is an InputError.

    The proof says that the guard answers its readings as its rules demand. Whether that saved this flight is for the
    verifier to say.
    """
    _check_calls(plan.platform.spec)
    if violated := verify_plan(plan, rule).violated:
        raise InputError(f"the guard is not verified: it breaks {', '.join(broken.name for broken in violated)}")
    if vehicle and vehicle.endurance_s and vehicle.endurance_s < (scenario.start.endurance_s or math.inf):
        start = scenario.start.model_copy(update={"endurance_s": vehicle.endurance_s})
        scenario = scenario.model_copy(update={"start": start})
    actual = world_with(scenario.events, world)
    mission = compile_mission(scenario.task_ir, world, scenario.start)
    planned = fly_mission(mission, world, scenario.start, vehicle=vehicle)
    if planned.trajectory is None:
        raise InputError(f"there is no flight to guard ({planned.status}): {planned.reason}")
    aircraft = GuardedAircraft(scenario, world, mission, planned.trajectory, vehicle)
    log = tuple(_fly(plan, aircraft, min(empty_at_s(scenario), planned.trajectory[-1, 0] + MAX_GUARD_DELAY_S)))
    owed, start = _with_the_battery_as_it_was(scenario, world)

    def judged(flight: object) -> Diagnostic:
        return verify(flight, actual, owed.stl, ltl=owed.ltl, start=start)

    if not aircraft.arrived:
        aircraft.hold()  # so that a flight cut off just as its battery empties is seen to outlast it
    return GuardedFlight(
        trajectory=tuple((t, x, y, z) for t, x, y, z in aircraft.flown),
        log=log,
        finished=aircraft.arrived,
        mission=judged(aircraft.flown),
        standing_rules=verify(aircraft.flown, actual, start=start, land_anywhere=True),
        unguarded=judged(planned.trajectory),
    )


def guarded_text(flight: GuardedFlight) -> str:
    def verdict(title: str, diagnostic: Diagnostic) -> str:
        fault = next((f"It {violation.text}." for violation in diagnostic.violations), diagnostic.repair_hint)
        return f"{title}: {diagnostic.status}." + f" {fault}" * (not diagnostic.passed)

    end = "ends" if flight.finished else "is cut off, short of the end of its course,"
    return "\n".join(
        [
            *flight.log,
            f"The flight {end} at {flight.trajectory[-1][0]:.1f} s.",
            verdict("Without the guard", flight.unguarded),
            verdict("Standing rules", flight.standing_rules),
            verdict("Mission", flight.mission),
        ]
    )


def _check_calls(spec: PlatformSpec) -> None:
    for calls, offered in ((spec.sensors, SENSES), (spec.actions, COMMANDS), (spec.readings, ())):
        for name, call in calls.items():
            if call.function not in offered or call.arguments:
                senses, commands = ", ".join(SENSES), ", ".join(COMMANDS)
                raise InputError(
                    f"{spec.name} cannot guard a flight, because of {name}: a guard has no plant, senses {senses} and "
                    f"commands {commands}, all without arguments"
                )


def _fly(plan: Plan, aircraft: GuardedAircraft, until_s: float) -> Iterator[str]:
    """The translated controller gives the commands. The plan is stepped beside it, to say which line gave each."""
    actions, core, told = load_control(plan)(aircraft), plan.start, None
    while not aircraft.arrived and aircraft.time_s < until_s:
        t_s, state = aircraft.time_s, core | _readings(plan, aircraft)
        try:
            action = next(actions)
        except ValueError as error:  # a reading outside the platform's types
            raise InputError(f"at {t_s:.0f} s: {error}") from None
        core, arm = plan.step(state), plan.deciding_arm(state)
        if (arm, action) != told or aircraft.remarks:
            sensed = valuation_text({name: state[name] for name in plan.platform.calm})
            yield "; ".join([f"{t_s:4.0f} s: {action}, by {arm_words(arm)}, on {sensed}", *aircraft.remarks])
            aircraft.remarks.clear()
        told = arm, action


def _readings(plan: Plan, aircraft: GuardedAircraft) -> dict[str, Value]:
    readings = {}
    for name, sensor in plan.platform.spec.sensors.items():
        value, domain = getattr(aircraft, sensor.function)(), plan.platform.variables[name]
        readings[name] = min(max(value, domain[0]), domain[-1]) if isinstance(domain, range) else value
    return readings


def _with_the_battery_as_it_was(scenario: GuardScenario, world: World) -> tuple[Mission, InitialState]:
    """A drop brings the end of the endurance forward. A reserve stays a share of the full battery."""
    task_ir, start = scenario.task_ir, scenario.start
    if (full_s := start.endurance_s) is not None:
        windows = tuple(
            window.model_copy(update={"reserve_s": max(window.reserve_s or 0.0, window.reserve_share * full_s)})
            if window.reserve_share
            else window
            for window in task_ir.time_windows
        )
        task_ir = task_ir.model_copy(update={"time_windows": windows})
        start = start.model_copy(update={"endurance_s": empty_at_s(scenario)})
    return compile_mission(task_ir, world, start), start
