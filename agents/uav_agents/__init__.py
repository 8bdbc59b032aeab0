"""Methods that turn an instruction into a flight, the model back ends that they use, and the runner."""

from uav_agents.agent import Agent, AgentCard, Settings
from uav_agents.budget import Budget
from uav_agents.examples import Example
from uav_agents.registry import BUILT_IN, build_agent

__all__ = ["BUILT_IN", "Agent", "AgentCard", "Budget", "Example", "Settings", "build_agent"]
