"""From a formula to a flight."""

from uav_nl2stl.planning.planner import plan
from uav_nl2stl.planning.result import PlanResult, PlanStatus

__all__ = ["PlanResult", "PlanStatus", "plan"]
