"""Comparisons in a rule, such as `altitude < 10` or `act in {hover, descend}`, as propositions named by their text."""

import math
import re
from fractions import Fraction
from itertools import count

from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv.parser import parse_expression
from uav_agents.skills.smv.printer import expression_text
from uav_agents.skills.smv.scope import SymbolTable
from uav_agents.skills.smv.syntax import SmvError
from uav_nl2stl.logic import Formula, FormulaError, parse
from uav_nl2stl.logic import formula as f
from uav_schemas.skills import MAX_RULE_CHARS

_OPERAND = r"(?:-?[0-9]+(?:\.[0-9]+)?|(?!(?:[GFX]+|U|always|globally|eventually|finally|next|until|not|and|or|implies)\b)[A-Za-z_]\w*)"  # noqa: E501
_SUM = rf"{_OPERAND}(?:\s*[-+*]\s*{_OPERAND})*"
_SIGN = r"<=|>=|!=|==|=(?!>)|[<>≤≥≠]"
_SET = r"\{[^{}]*\}|-?[0-9]+\s*\.\.\s*-?[0-9]+"
_COMPARISON = re.compile(rf"(?<![\w.]){_SUM}(?:(?:\s*(?:{_SIGN})\s*{_SUM})+|\s+(?:not\s+)?in\s*(?:{_SET}))", re.ASCII)
_SPELLINGS = {"==": "=", "≤": "<=", "≥": ">=", "≠": "!=", "true": "TRUE", "false": "FALSE"}


def parse_rule(text: str, scope: SymbolTable) -> Formula:
    """A formula whose atoms may be comparisons. It prints as text that reads back to the same formula."""
    if len(text) > MAX_RULE_CHARS:
        raise FormulaError(f"longer than the limit of {MAX_RULE_CHARS:,} characters")
    found: dict[Formula, Formula] = {}
    unused = (name for number in count() if (name := f"_{number}") not in text)

    def set_aside(match: re.Match[str]) -> str:
        try:
            found[f.Proposition(name := next(unused))] = _comparisons(match[0], scope)
        except SmvError as error:
            raise FormulaError(f"in {match[0]}: {error}", match.start() + 1) from None
        return name.ljust(len(match[0]))  # so that the parser's columns are the writer's

    def restored(node: Formula) -> Formula:
        return found.get(node) or f.with_children(node, tuple(map(restored, f.children(node))))

    return restored(parse(_COMPARISON.sub(set_aside, text)))


def _comparisons(text: str, scope: SymbolTable) -> Formula:
    """One, or a chain such as `2 <= altitude < 10`."""
    parts = [_SPELLINGS.get(part.strip(), part.strip()) for part in re.split(f"({_SIGN})", text)]
    if len(parts) == 1:
        membership, negations = re.subn(r"\snot\s", " ", text)
        atom = _proposition(membership, scope)
        return f.Not(atom) if negations else atom
    return f.all_of(_proposition(_on_integers(*parts[i : i + 3]), scope) for i in range(0, len(parts) - 2, 2))


def _on_integers(left: str, sign: str, right: str) -> str:
    """Variables are integers, so a bound such as `< 9.5` says exactly what `< 10` does."""
    if "." in left and "." not in right:
        return _on_integers(right, sign.translate(str.maketrans("<>", "><")), left)
    if "." not in right:
        return f"{left} {sign} {right}"
    bound = Fraction(right) if re.fullmatch(r"-?[0-9]{1,9}\.[0-9]{1,9}", right) and "." not in left else None
    if bound is None or (sign in ("=", "!=") and bound.denominator > 1):
        raise SmvError("variables are integers, so a decimal can only be a bound; use a finer unit")
    return f"{left} {sign} {math.ceil(bound) if sign in ('<', '>=') else math.floor(bound)}"


def _proposition(text: str, scope: SymbolTable) -> Formula:
    expression = parse_expression(text)
    scope.term(expression, bool)
    for node in s.walk(expression):
        # NuSMV lets `act = ahead` be false for ever, and a rule about it would hold for no reason.
        if isinstance(node, s.Operation) and node.operator in ("=", "!="):
            left, right = map(scope.symbols, node.operands)
            if left and left.isdisjoint(right):
                raise SmvError(" is never ".join(map(expression_text, node.operands)))
    spelt = re.sub(r"\s*,\s*", ", ", " ".join(text.split())) if re.search(r"\bin\b", text) else None
    return f.Proposition(f"({spelt or expression_text(expression)})")
