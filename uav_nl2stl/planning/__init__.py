"""From a formula to a flight."""

from uav_nl2stl.planning.conflict import Conflict, explain_conflict
from uav_nl2stl.planning.flight import fly
from uav_nl2stl.planning.outcome import Attempt, FlightOptions, FlightOutcome, FlightStatus, Planner, Source
from uav_nl2stl.planning.planner import plan
from uav_nl2stl.planning.relaxation import Relaxation
from uav_nl2stl.planning.result import PlanResult, PlanStatus
from uav_nl2stl.planning.smoothing import smooth

__all__ = [
    "Attempt",
    "Conflict",
    "FlightOptions",
    "FlightOutcome",
    "FlightStatus",
    "PlanResult",
    "PlanStatus",
    "Planner",
    "Relaxation",
    "Source",
    "explain_conflict",
    "fly",
    "plan",
    "smooth",
]
