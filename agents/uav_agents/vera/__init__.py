"""VERA-UAV: a sentence and a map in; a verified flight, a reasoned UNSAT or a question out. See docs/vera.md."""

from uav_agents.vera.agent import Vera
from uav_agents.vera.options import Options
from uav_agents.vera.proposer import Draft, Feedback, Proposal, Proposer

__all__ = ["Draft", "Feedback", "Options", "Proposal", "Proposer", "Vera"]
