"""The shared planner's outcome, as a baseline reports it."""

from dataclasses import dataclass

from uav_agents.budget import Budget
from uav_nl2stl.logic import Formula
from uav_nl2stl.planning import FlightOptions, FlightStatus, fly
from uav_nl2stl.world import World
from uav_schemas import AgentInput, Decision, Diagnostic, Stage, Status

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


def flown(formula: Formula, task: AgentInput, budget: Budget) -> BaselineAnswer:
    flight = fly(formula, World.of(task.map), task.initial_state, FlightOptions(timeout_s=budget.plan_timeout_s))
    decision, diagnostic = _DECISIONS[flight.status], flight.diagnostic
    if decision is Decision.UNSAT:
        stage = Stage.SATISFIABILITY if flight.certificate else Stage.PLANNING
        diagnostic = Diagnostic(status=Status.FAILED, stage=stage, repair_hint=flight.reason)
    trajectory = None if flight.trajectory is None else flight.trajectory.tolist()
    return BaselineAnswer(decision, flight.reason or None, trajectory, diagnostic)
