"""What a TaskIR means: its type check, its normal form, its formulas and its readback."""

from uav_nl2stl.mission.compiler import Mission, compile_form, compile_mission
from uav_nl2stl.mission.lowering import lower
from uav_nl2stl.mission.normal_form import NormalForm
from uav_nl2stl.mission.readback import read_back
from uav_nl2stl.mission.selection import resolve
from uav_nl2stl.mission.type_check import MissionError, Problem, type_check

__all__ = [
    "Mission",
    "MissionError",
    "NormalForm",
    "Problem",
    "compile_form",
    "compile_mission",
    "lower",
    "read_back",
    "resolve",
    "type_check",
]
