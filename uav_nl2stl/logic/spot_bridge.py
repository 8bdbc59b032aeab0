"""Formulas handed to Spot as trees. Text never is: Spot would read `F Gate_A` as `F G ate_A`."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.parser import FormulaError
from uav_nl2stl.logic.printer import to_text
from uav_nl2stl.logic.trace import Trace
from uav_schemas.errors import MissingExtraError

_ALIVE = "(alive)"  # no atom prints like this


def spot_available() -> bool:
    # The package named "spot" on PyPI is something else.
    return find_spec("spot") is not None and hasattr(import_module("spot"), "from_ltlf")


def require_spot(feature: str = "This check") -> Any:
    """The `spot` module."""
    if not spot_available():
        raise MissingExtraError(feature, "spot")
    return import_module("spot")


def to_spot(formula: f.Formula, atom_name: Callable[[f.Formula], str] = to_text) -> Any:
    """The same formula in Spot. Spot's X is weak on finite traces, so ours becomes !X!."""
    build = require_spot().formula

    def convert(node: f.Formula) -> Any:
        match node:
            case f.Constant(value):
                return build.tt() if value else build.ff()
            case f.Proposition() | f.Region() | f.Compare():
                return build.ap(atom_name(node))
            case f.Not(operand):
                return build.Not(convert(operand))
            case f.And(operands):
                return build.And([convert(operand) for operand in operands])
            case f.Or(operands):
                return build.Or([convert(operand) for operand in operands])
            case f.Implies(left, right):
                return build.Implies(convert(left), convert(right))
            case f.Next(operand):
                return build.Not(build.X(build.Not(convert(operand))))
            case f.Always(operand, f.UNBOUNDED):
                return build.G(convert(operand))
            case f.Eventually(operand, f.UNBOUNDED):
                return build.F(convert(operand))
            case f.Until(left, right, f.UNBOUNDED):
                return build.U(convert(left), convert(right))
        raise FormulaError("LTL has no time bounds")

    return convert(formula)


def _finite(formula: f.Formula) -> Any:
    return require_spot().from_ltlf(to_spot(formula), _ALIVE)


def equivalent(left: f.Formula, right: f.Formula) -> bool:
    """Whether two LTL formulas accept the same finite traces, with distinct atoms taken as independent."""
    spot = require_spot()
    return bool(to_spot(left) == to_spot(right) or spot.are_equivalent(_finite(left), _finite(right)))


def holds(formula: f.Formula, trace: Trace) -> bool:
    """Spot's own verdict on a finite trace."""
    spot, buddy = require_spot(), import_module("buddy")
    atoms = f.atoms(formula)
    columns = [trace.margins(atom) > 0 for atom in atoms]
    letters = [tuple(bool(column[row]) for column in columns) for row in range(len(trace))]
    if not any(isinstance(node, f.Next) for node in f.walk(formula)):
        # Without X, repeating a letter changes nothing.
        letters = [letter for row, letter in enumerate(letters) if row == 0 or letter != letters[row - 1]]
    word = spot.make_twa_graph(spot._bdd_dict)
    variables = [buddy.bdd_ithvar(word.register_ap(to_text(atom))) for atom in atoms]
    alive = buddy.bdd_ithvar(word.register_ap(_ALIVE))
    word.new_states(len(letters) + 1)
    word.set_init_state(0)
    for state, letter in enumerate(letters):
        label = alive
        for variable, value in zip(variables, letter, strict=True):
            label = label & (variable if value else buddy.bdd_not(variable))
        word.new_edge(state, state + 1, label)
    word.new_edge(len(letters), len(letters), buddy.bdd_not(alive))
    # One automaton for each conjunct: the whole formula's is their product, and far larger.
    return all(spot.ltl_to_tgba_fm(_finite(part), word.get_dict()).intersects(word) for part in f.conjuncts(formula))
