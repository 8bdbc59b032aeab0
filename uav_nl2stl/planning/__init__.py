"""From a formula to a flight."""

from uav_nl2stl.planning.explanation.conflict import Conflict, explain_conflict
from uav_nl2stl.planning.explanation.relaxation import Relaxation
from uav_nl2stl.planning.flight import fly
from uav_nl2stl.planning.mission_flight import fly_mission
from uav_nl2stl.planning.outcome import (
    Attempt,
    FlightOptions,
    FlightOutcome,
    FlightSource,
    FlightStatus,
    LegKind,
    Planner,
    Waypoint,
)
from uav_nl2stl.planning.search.planner import plan
from uav_nl2stl.planning.search.result import PlanResult, PlanStatus
from uav_nl2stl.planning.smoothing.smoother import smooth

Source = FlightSource

__all__ = [
    "Attempt",
    "Conflict",
    "FlightOptions",
    "FlightOutcome",
    "FlightSource",
    "FlightStatus",
    "LegKind",
    "PlanResult",
    "PlanStatus",
    "Planner",
    "Relaxation",
    "Source",
    "Waypoint",
    "explain_conflict",
    "fly",
    "fly_mission",
    "plan",
    "smooth",
]
