"""Runs an agent on many tasks, and loses nothing."""

from uav_agents.runner.record import RunRecord, RunSettings, Selection
from uav_agents.runner.run import Run, RunSummary

__all__ = ["Run", "RunRecord", "RunSettings", "RunSummary", "Selection"]
