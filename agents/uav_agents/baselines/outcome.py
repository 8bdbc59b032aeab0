"""The shared planner's outcome, as a baseline reports it."""

from dataclasses import dataclass

from uav_agents.baselines.lifting import lifted
from uav_agents.budget import Budget
from uav_nl2stl.logic import Formula
from uav_nl2stl.logic.formula import TRUE
from uav_nl2stl.mission import Mission
from uav_nl2stl.planning import FlightOptions, FlightOutcome, FlightStatus, fly, fly_mission
from uav_nl2stl.world import World
from uav_schemas import AgentInput, Decision, Diagnostic, InitialState, InputError, Stage, Status

_DECISIONS = {
    FlightStatus.FLOWN: Decision.SAT,
    FlightStatus.IMPOSSIBLE: Decision.UNSAT,
    FlightStatus.IMPOSSIBLE_ON_LATTICE: Decision.UNSAT,
    FlightStatus.TIMEOUT: Decision.TIMEOUT,
    FlightStatus.UNSUPPORTED: Decision.ERROR,
}


@dataclass(frozen=True)
class BaselineAnswer:
    decision: Decision
    message: str | None
    trajectory: list[list[float]] | None
    diagnostic: Diagnostic | None


def flown(specification: Formula | Mission, task: AgentInput, budget: Budget) -> BaselineAnswer:
    world, options = World.of(task.map), FlightOptions(timeout_s=budget.plan_timeout_s)
    return _answer(fly_specification(specification, world, task.initial_state, options))


def fly_specification(
    specification: Formula | Mission, world: World, start: InitialState, options: FlightOptions
) -> FlightOutcome:
    """A formula that the planner for formulas cannot take is flown as the mission that it spells."""
    if isinstance(specification, Mission):
        return fly_mission(specification, world, start, options)
    flight = fly(specification, world, start, options)
    if flight.status is FlightStatus.UNSUPPORTED and (form := lifted(specification, world)).visits:
        try:
            flight = fly_mission(Mission(specification, TRUE, form), world, start, options)
        except InputError as error:
            flight = FlightOutcome(FlightStatus.UNSUPPORTED, reason=str(error))
    return flight


def _answer(flight: FlightOutcome) -> BaselineAnswer:
    decision, diagnostic = _DECISIONS[flight.status], flight.diagnostic
    if decision is Decision.UNSAT:
        stage = Stage.SATISFIABILITY if flight.certificate else Stage.PLANNING
        diagnostic = Diagnostic(status=Status.FAILED, stage=stage, repair_hint=flight.reason)
    trajectory = None if flight.trajectory is None else flight.trajectory.tolist()
    return BaselineAnswer(decision, flight.reason or None, trajectory, diagnostic)
