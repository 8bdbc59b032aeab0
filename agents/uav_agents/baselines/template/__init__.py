"""The NL2LTL-style baseline: templates mined from the train split, and no model."""

from uav_agents.baselines.template.agent import Template as build

__all__ = ["build"]
