"""Another import path for `uav_nl2stl.logic.fragment`."""

from uav_nl2stl.logic.fragment import Branch, Hold, UnsupportedFormula, Witness, decompose, negation, push_negations
from uav_nl2stl.logic.fragment import GoalStep as Step

__all__ = ["Branch", "Hold", "Step", "UnsupportedFormula", "Witness", "decompose", "negation", "push_negations"]
