"""From a formula to a flight."""

from uav_nl2stl.planning.flight import fly
from uav_nl2stl.planning.outcome import Attempt, FlightOptions, FlightOutcome, FlightStatus, Planner, Source
from uav_nl2stl.planning.planner import plan
from uav_nl2stl.planning.result import PlanResult, PlanStatus
from uav_nl2stl.planning.smoothing import smooth

__all__ = [
    "Attempt",
    "FlightOptions",
    "FlightOutcome",
    "FlightStatus",
    "PlanResult",
    "PlanStatus",
    "Planner",
    "Source",
    "fly",
    "plan",
    "smooth",
]
