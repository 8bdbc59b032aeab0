"""Formulas: their tree, parser and printer, and their meaning on sampled traces."""

from uav_nl2stl.logic.formula import Formula
from uav_nl2stl.logic.parser import FormulaError, parse
from uav_nl2stl.logic.printer import to_text

__all__ = ["Formula", "FormulaError", "parse", "to_text"]
