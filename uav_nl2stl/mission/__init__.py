"""What a TaskIR means: its type check and its formulas."""

from uav_nl2stl.mission.compiler import Mission, compile_mission
from uav_nl2stl.mission.selection import resolve
from uav_nl2stl.mission.type_check import MissionError, Problem, type_check

__all__ = ["Mission", "MissionError", "Problem", "compile_mission", "resolve", "type_check"]
