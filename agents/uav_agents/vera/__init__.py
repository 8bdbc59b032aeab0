"""VERA-UAV: a sentence and a map in; a verified flight, a reasoned UNSAT or a question out. See docs/vera.md."""

from uav_agents.vera.agent import Vera
from uav_agents.vera.dialogue.mission_dialogue import MissionDialogue
from uav_agents.vera.dialogue.question import OfferedChoice, Question
from uav_agents.vera.launch import PlannedMission, plan_mission
from uav_agents.vera.options import Options
from uav_agents.vera.proposer import Draft, Feedback, Proposal, Proposer
from uav_agents.vera.questions import with_answer
from uav_agents.vera.reading import read_back

__all__ = [
    "Draft",
    "Feedback",
    "MissionDialogue",
    "OfferedChoice",
    "Options",
    "PlannedMission",
    "Proposal",
    "Proposer",
    "Question",
    "Vera",
    "plan_mission",
    "read_back",
    "with_answer",
]
