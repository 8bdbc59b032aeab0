"""The one parser that reads every formula. What it cannot read it refuses, with the column."""

import math
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedInput, UnexpectedToken, v_args

from uav_nl2stl.logic import formula as f
from uav_schemas.errors import InputError
from uav_schemas.limits import MAX_FORMULA_CHARS, MAX_FORMULA_DEPTH
from uav_schemas.world import ID_PATTERN

# Keywords ignore case in ASCII alone (?ai): Unicode folding would let in spellings that _LETTERS lacks.
_GRAMMAR = rf"""
?start: implication
?implication: disjunction | disjunction _IMPLIES implication -> implies
?disjunction: conjunction (_OR conjunction)*
?conjunction: until (_AND until)*
?until: unary | unary _UNTIL [interval] until -> until
?unary: _NOT unary -> negation
      | TEMPORAL [interval] unary -> temporal
      | "(" implication ")"
      | CONSTANT -> constant
      | NAME -> proposition
      | NAME "(" arguments ")" -> region
      | signal COMPARISON NUMBER -> compare
      | NUMBER COMPARISON signal [COMPARISON NUMBER] -> compare_reversed
signal: NAME ["(" arguments ")"]
arguments: ARGUMENT ("," ARGUMENT)*
interval: "[" NUMBER ("," | ":") (NUMBER | INFINITY) "]"

_IMPLIES.2: /->|=>|→|⇒|(?ai:implies)\b/
_OR.2: /\|\|?|∨|(?ai:or)\b/
_AND.2: /&&?|∧|(?ai:and)\b/
_NOT.2: /[!~¬]|(?ai:not)\b/
_UNTIL.2: /U\b|(?ai:until)\b/
TEMPORAL.2: /[GFX]+\b|[□◻◇◊○]|(?ai:always|globally|eventually|finally|next)\b/
CONSTANT.2: /(?ai:true|false)\b|[⊤⊥]/
INFINITY: /\+?(?:(?ai:inf(?:inity)?)\b|∞)/
COMPARISON: /<=|>=|[<>≤≥]/
NUMBER: /[-+−]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?/
NAME: /(?!(?:U|(?ai:until|and|or|implies))\b)[A-Za-z_][A-Za-z0-9_]*/
ARGUMENT: /-?{ID_PATTERN}(?:(?<=[0-9]e)\+[0-9]+)?/
%ignore /\s+/
"""

_LETTERS = {"always": "G", "globally": "G", "□": "G", "◻": "G", "next": "X", "○": "X"} | dict.fromkeys(
    ("eventually", "finally", "◇", "◊"), "F"
)
_COMPARISONS: dict[str, f.Comparison] = {"<": "<", ">": ">", "<=": "<=", ">=": ">=", "≤": "<=", "≥": ">="}
_MIRRORED: dict[f.Comparison, f.Comparison] = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_RELATIONS: dict[str, f.Relation] = {"in": "in", "over": "over", "active": "active"}
_Signal = tuple[str, str | None, f.Point | None]


class FormulaError(InputError):
    """Text that is not a formula. `column` counts characters from 1."""

    def __init__(self, problem: str, column: int | None = None) -> None:
        super().__init__(f"formula: {problem}" if column is None else f"formula, column {column}: {problem}")
        self.column = column


def _refuse(token: Token, problem: str) -> FormulaError:
    return FormulaError(problem, (token.start_pos or 0) + 1)


def _number(token: Token) -> float:
    try:
        value = float(token.replace("−", "-"))
    except ValueError:
        raise _refuse(token, f"expected a number, not {token[:40]!r}") from None
    if not math.isfinite(value):
        raise _refuse(token, "the number is too large")
    return value


def _place(name: Token, arguments: tuple[Token, ...]) -> str | f.Point:
    if len(arguments) == 2:
        return f.Point(*map(_number, arguments))
    if len(arguments) != 1 or arguments[0].startswith("-"):
        raise _refuse(name, f"{name} has the wrong arguments")
    return str(arguments[0])


@v_args(inline=True)
class _Builder(Transformer[Token, f.Formula]):
    def implies(self, left: f.Formula, right: f.Formula) -> f.Formula:
        return f.Implies(left, right)

    def disjunction(self, *operands: f.Formula) -> f.Formula:
        return f.Or(operands)

    def conjunction(self, *operands: f.Formula) -> f.Formula:
        return f.And(operands)

    def until(self, left: f.Formula, interval: f.Interval | None, right: f.Formula) -> f.Formula:
        return f.Until(left, right, interval or f.UNBOUNDED)

    def negation(self, operand: f.Formula) -> f.Formula:
        return f.Not(operand)

    def temporal(self, operator: Token, interval: f.Interval | None, operand: f.Formula) -> f.Formula:
        letters = _LETTERS.get(operator.lower(), operator)
        if interval and letters not in ("G", "F"):
            raise _refuse(operator, f"{operator} takes no time bounds")
        for letter in reversed(letters):
            if letter == "X":
                operand = f.Next(operand)
            else:
                operand = (f.Always if letter == "G" else f.Eventually)(operand, interval or f.UNBOUNDED)
        return operand

    def constant(self, word: Token) -> f.Formula:
        return f.Constant(word.lower() in ("true", "⊤"))

    def proposition(self, name: Token) -> f.Formula:
        return f.Proposition(str(name))

    def arguments(self, *words: Token) -> tuple[Token, ...]:
        return words

    def region(self, name: Token, arguments: tuple[Token, ...]) -> f.Formula:
        if count := f.MANOEUVRES.get(name):
            return f.Manoeuvre(str(name), _place(name, arguments[:-count]), tuple(map(_number, arguments[-count:])))
        entity = _place(name, arguments)
        if name in f.ENTITY_SIGNALS:
            raise _refuse(name, f"{name}({entity}) is a number; compare it, as in {name}({entity}) > 10")
        if name not in _RELATIONS:
            raise _refuse(name, f"unknown atom {name}(...); the atoms on an entity are in, over and active")
        if not isinstance(entity, str):
            raise _refuse(name, f"{name} takes an id; for a position, compare dist_xy(x, y)")
        return f.Region(_RELATIONS[name], entity)

    def signal(self, name: Token, arguments: tuple[Token, ...] | None) -> _Signal:
        entity = _place(name, arguments) if arguments else None
        if name not in (f.ENTITY_SIGNALS if entity else f.FLIGHT_SIGNALS):
            known = ", ".join([*f.FLIGHT_SIGNALS, *(f"{signal}(id)" for signal in f.ENTITY_SIGNALS)])
            raise _refuse(name, f"unknown signal {name}{'(...)' if entity else ''}; the signals are {known}")
        if not isinstance(entity, f.Point):
            return str(name), entity, None
        if name != "dist_xy":
            raise _refuse(name, f"{name} takes an id; for a position, write dist_xy(x, y)")
        return str(name), None, entity

    def compare(self, signal: _Signal, op: Token, number: Token) -> f.Formula:
        return f.Compare(signal[0], _COMPARISONS[op], _number(number), *signal[1:])

    def compare_reversed(
        self, number: Token, op: Token, signal: _Signal, second_op: Token | None, second_number: Token
    ) -> f.Formula:
        first = f.Compare(signal[0], _MIRRORED[_COMPARISONS[op]], _number(number), *signal[1:])
        return f.And((first, self.compare(signal, second_op, second_number))) if second_op else first

    def interval(self, low: Token, high: Token) -> f.Interval:
        interval = f.Interval(_number(low), math.inf if high.type == "INFINITY" else _number(high))
        if not 0 <= interval.low_s <= interval.high_s:
            raise _refuse(low, "time bounds must satisfy 0 <= low <= high")
        return interval


@cache
def _parser() -> Any:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Builder(), maybe_placeholders=True)


@lru_cache(maxsize=4096)
def parse(text: str) -> f.Formula:
    """The formula that `text` spells, or a FormulaError."""
    if len(text) > MAX_FORMULA_CHARS:
        raise FormulaError(f"longer than the limit of {MAX_FORMULA_CHARS:,} characters")
    try:
        formula: f.Formula = _parser().parse(text)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedCharacters):
            raise FormulaError(f"unexpected {error.char!r}", (error.pos_in_stream or 0) + 1) from None
        if isinstance(error, UnexpectedToken) and error.token.type != "$END":
            raise _refuse(error.token, f"unexpected {error.token[:40]!r}") from None
        raise FormulaError("it ends too early", len(text) + 1) from None
    if f.depth(formula) > MAX_FORMULA_DEPTH:
        raise FormulaError(f"nested deeper than the limit of {MAX_FORMULA_DEPTH}")
    return formula
