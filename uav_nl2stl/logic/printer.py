"""Formulas as text that the parser reads back to the same tree."""

from uav_nl2stl.logic import formula as f

_IMPLIES, _OR, _AND, _UNTIL, _COMPARE, _UNARY = range(6)


def to_text(formula: f.Formula) -> str:
    return _text(formula, _IMPLIES)


def number_text(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def signal_text(atom: f.Compare) -> str:
    return f"{atom.signal}({_place_text(atom.place)})" if atom.place else atom.signal


def _place_text(place: str | f.Point) -> str:
    return place if isinstance(place, str) else ", ".join(map(number_text, place))


def _bounds(interval: f.Interval) -> str:
    return "" if interval == f.UNBOUNDED else f"[{number_text(interval.low_s)},{number_text(interval.high_s)}]"


def _prefixed(operator: str, operand: f.Formula) -> str:
    text = _text(operand, _UNARY)
    return operator + text if text.startswith("(") else f"{operator} {text}"


def _text(formula: f.Formula, context: int) -> str:
    binding = _UNARY
    match formula:
        case f.Constant(value):
            text = "true" if value else "false"
        case f.Manoeuvre(name, place, numbers):
            text = f"{name}({', '.join([_place_text(place), *map(number_text, numbers)])})"
        case f.Proposition(name):
            text = name
        case f.Region(relation, entity):
            text = f"{relation}({entity})"
        case f.Compare(_, op, number):
            text, binding = f"{signal_text(formula)} {op} {number_text(number)}", _COMPARE
        case f.Not(operand):
            text = "!" + _text(operand, _UNARY)
        case f.Next(operand):
            text = _prefixed("X", operand)
        case f.Always(operand, interval):
            text = _prefixed("G" + _bounds(interval), operand)
        case f.Eventually(operand, interval):
            text = _prefixed("F" + _bounds(interval), operand)
        case f.Until(left, right, interval):
            text, binding = f"{_text(left, _UNARY)} U{_bounds(interval)} {_text(right, _UNARY)}", _UNTIL
        case f.And(operands):
            text, binding = " & ".join(_text(operand, _COMPARE) for operand in operands), _AND
        case f.Or(operands):
            text, binding = " | ".join(_text(operand, _COMPARE) for operand in operands), _OR
        case f.Implies(left, right):
            text, binding = f"{_text(left, _OR)} -> {_text(right, _IMPLIES)}", _IMPLIES
    return f"({text})" if binding < context else text
