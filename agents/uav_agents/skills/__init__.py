"""VASO: skills whose plans are model-checked, and whose wording is optimised from the counterexamples."""

from uav_agents.skills.author import Author
from uav_agents.skills.checking import verify_plan
from uav_agents.skills.experiment import run_experiment
from uav_agents.skills.export import to_smv
from uav_agents.skills.feasibility import check_rule
from uav_agents.skills.library import load_skill, platform_of, save_skill
from uav_agents.skills.narration import explain_violation
from uav_agents.skills.optimisation import optimise_skill
from uav_agents.skills.plan import Plan, load_plan, parse_plan
from uav_agents.skills.platform import Platform, load_platform
from uav_agents.skills.simulator import completion
from uav_agents.skills.smv.syntax import SmvError
from uav_agents.skills.synthesis import build_controller, generate_rule, synthesise, write_skill
from uav_agents.skills.translation import to_python

__all__ = [
    "Author",
    "Plan",
    "Platform",
    "SmvError",
    "build_controller",
    "check_rule",
    "completion",
    "explain_violation",
    "generate_rule",
    "load_plan",
    "load_platform",
    "load_skill",
    "optimise_skill",
    "parse_plan",
    "platform_of",
    "run_experiment",
    "save_skill",
    "synthesise",
    "to_python",
    "to_smv",
    "verify_plan",
    "write_skill",
]
