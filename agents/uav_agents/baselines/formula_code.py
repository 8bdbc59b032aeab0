"""Formulas as Python code. Model-written code is interpreted from its syntax tree, and never executed."""

import ast
import inspect
import math
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, get_args

from uav_agents.baselines.replies import Intent
from uav_agents.chat import ReplyError
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.printer import number_text
from uav_nl2stl.mission.atoms import distance
from uav_nl2stl.mission.compiler import presence
from uav_nl2stl.mission.normal_form import POSITION_REACH_M
from uav_nl2stl.world import World
from uav_schemas import Kind
from uav_schemas.limits import MAX_FORMULA_DEPTH

_MAX_CODE_CHARS = 50_000
_MAX_NODES = 5_000
_CONSTANTS: dict[str, Any] = {"inf": math.inf} | {name: f.Proposition(name) for name in f.FLIGHT_PROPOSITIONS}


@dataclass(frozen=True)
class Declined:
    intent: Intent
    reason: str


def interpret(code: str, world: World) -> f.Formula | Declined:
    """The value that straight-line code returns, or a ReplyError that says what to fix."""
    if len(code) > _MAX_CODE_CHARS:
        raise ReplyError(f"the code is longer than {_MAX_CODE_CHARS:,} characters")
    try:
        statements = ast.parse(textwrap.dedent(code)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ReplyError(f"the code is not Python: {error}") from None
    functions = [statement for statement in statements if isinstance(statement, ast.FunctionDef)]
    library, names = _library(world), dict(_CONSTANTS)
    for statement in functions[-1].body if functions else statements:
        try:
            match statement:
                case ast.Assign(targets=[ast.Name(name)], value=value):
                    names[name] = _value(value, names, library)
                case ast.Return(value=ast.expr() as value):
                    result = _value(value, names, library)
                    return result if isinstance(result, Declined) else _formula(result)
                case ast.Expr(ast.Constant()) | ast.Import() | ast.ImportFrom():
                    pass
                case _:
                    raise ValueError("only assignments and a return are allowed")
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise ReplyError(f"line {statement.lineno}: {error}") from None
    raise ReplyError("the code returns nothing")


def to_code(formula: f.Formula, world: World) -> str:
    """An expression that `interpret` reads as this formula."""
    operands = [to_code(child, world) for child in f.children(formula)]
    match formula:
        case f.Constant(value):
            return str(value)
        case f.Manoeuvre(name, place, numbers):
            return f"{name}({', '.join([_place_code(place), *map(number_text, numbers)])})"
        case f.Proposition(name):
            return name
        case f.Region(entity=place) | f.Compare(entity=str(place)) if place in world.index and formula == presence(
            place, world
        ):
            return f'ap("{place}")'
        case f.Region(relation, place):
            return f'{"inside" if relation == "in" else relation}("{place}")'
        case f.Compare(signal, op, number):
            where = f", {_place_code(formula.place)}" if formula.place else ""
            return f'compare("{signal}", "{op}", {number_text(number)}{where})'
        case f.Always(interval=bounds) | f.Eventually(interval=bounds) | f.Until(interval=bounds):
            operands += map(number_text, bounds if bounds != f.UNBOUNDED else ())
    return f"ltl_{type(formula).__name__.lower()}({', '.join(operands)})"


def _place_code(place: str | f.Point) -> str:
    return f'"{place}"' if isinstance(place, str) else f"({', '.join(map(number_text, place))})"


def _value(node: ast.expr, names: dict[str, Any], library: dict[str, Callable[..., Any]]) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
            return -number
        case ast.Tuple(items) | ast.List(items):
            return tuple(_value(item, names, library) for item in items)
        case ast.Attribute(ast.Name("math"), "inf") | ast.Call(ast.Name("float"), [ast.Constant("inf")]):
            return math.inf
        case ast.Name(name) if name in names:
            return names[name]
        case ast.Call(ast.Name(name), arguments, keywords) if name in library:
            values = [_value(argument, names, library) for argument in arguments]
            named = {keyword.arg or "": _value(keyword.value, names, library) for keyword in keywords}
            inspect.signature(library[name]).bind(*values, **named)
            return library[name](*values, **named)
    raise ValueError(f"{ast.unparse(node)[:60]} is not a constant, a known name or a call of {', '.join(library)}")


def _library(world: World) -> dict[str, Callable[..., Any]]:
    def place_id(place: object) -> str:
        if not isinstance(place, str):
            raise TypeError("expected the id of a place, in quotes")
        return place if world.is_group(place) else world.entity(place).id

    def place_or_point(place: Any) -> str | f.Point:
        return f.Point(*map(float, place)) if isinstance(place, tuple) else place_id(place)

    def at(place: Any) -> f.Formula:
        where = place_or_point(place)
        if isinstance(where, str) and world.entity(where).kind is not Kind.POINT:
            return presence(where, world)
        return distance("dist_xy", f.Point(*world.shape(where).centroid.coords[0]), "<=", POSITION_REACH_M)

    def manoeuvre(name: str, place: Any, *numbers: Any) -> f.Formula:
        if len(numbers) != f.MANOEUVRES[name]:
            raise ValueError(f"{name} takes a place and {f.MANOEUVRES[name]} numbers")
        return f.Manoeuvre(name, place_or_point(place), tuple(map(float, numbers)))

    def compare(signal: Any, op: Any, value: Any, place: object = None) -> f.Formula:
        if signal not in (f.FLIGHT_SIGNALS if place is None else f.ENTITY_SIGNALS) or op not in get_args(f.Comparison):
            raise ValueError("compare takes a signal, one of < <= > >=, a number, and a place for dist or dist_over")
        if place is None:
            return f.Compare(signal, op, float(value))
        return distance(signal, place_or_point(place), op, float(value))

    return {
        "ap": at,
        **{name: partial(manoeuvre, name) for name in f.MANOEUVRES},
        "inside": lambda place: f.Region("in", place_id(place)),
        "over": lambda place: f.Region("over", place_id(place)),
        "compare": compare,
        "ltl_not": lambda a: f.Not(_formula(a)),
        "ltl_next": lambda a: f.Next(_formula(a)),
        "ltl_and": lambda *parts: f.all_of(map(_formula, parts)),
        "ltl_or": lambda *parts: f.any_of(map(_formula, parts)),
        "ltl_implies": lambda a, b: f.Implies(_formula(a), _formula(b)),
        "ltl_always": lambda a, low=0, high=math.inf: f.Always(_formula(a), _interval(low, high)),
        "ltl_eventually": lambda a, low=0, high=math.inf: f.Eventually(_formula(a), _interval(low, high)),
        "ltl_until": lambda a, b, low=0, high=math.inf: f.Until(_formula(a), _formula(b), _interval(low, high)),
        "ask": lambda reason="": Declined("ASK", reason if isinstance(reason, str) else ""),
        "refuse": lambda reason="": Declined("REFUSE", reason if isinstance(reason, str) else ""),
    }


def _formula(value: object) -> f.Formula:
    if isinstance(value, bool):
        return f.Constant(value)
    if not isinstance(value, f.Formula):
        raise TypeError(f"expected a formula, not a {type(value).__name__}")
    # Each line that uses a name twice may double the tree.
    if any(islice(f.walk(value), _MAX_NODES, None)) or f.depth(value) > MAX_FORMULA_DEPTH:
        raise ValueError("the formula is too large")
    return value


def _interval(low: Any, high: Any) -> f.Interval:
    return f.Interval(float(low), math.inf if high is None else float(high))
