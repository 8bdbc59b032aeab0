"""The syntax tree of the NuSMV subset. Nodes are frozen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from uav_schemas.errors import InputError

Value = bool | int | str
Domain = range | tuple[bool, ...] | tuple[str, ...]
Valuation = Mapping[str, Value]
BOOLEAN = (False, True)


class SmvError(InputError):
    """Text that is not a plan or a plant. It is an error, and never a verdict."""


@dataclass(frozen=True, slots=True)
class ConstantValue:
    value: bool | int


@dataclass(frozen=True, slots=True)
class Name:
    """A variable, a definition or the value of an enumeration."""

    name: str


@dataclass(frozen=True, slots=True)
class NextAction:
    """`next(act)`: the command being issued, for a plant that follows it without lag."""


@dataclass(frozen=True, slots=True)
class Operation:
    """One operand for `!`, two for comparisons, `+`, `-`, `*` and `->`, and two or more for `&` and `|`."""

    operator: str
    operands: tuple["Expression", ...]


@dataclass(frozen=True, slots=True)
class Arm:
    guard: "Expression"
    value: "Expression"
    line: int | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class CaseExpression:
    """The value of the first arm whose guard holds."""

    arms: tuple[Arm, ...]


Expression = ConstantValue | Name | NextAction | Operation | CaseExpression

ACTION = "act"
NEXT_ACTION = f"next({ACTION})"
"""The key under which a valuation holds the command being issued."""
TRUE = ConstantValue(True)


@dataclass(frozen=True)
class Module:
    variables: Mapping[str, Domain] = field(default_factory=dict)
    definitions: Mapping[str, Expression] = field(default_factory=dict)
    initial: Mapping[str, Expression] = field(default_factory=dict)
    following: Mapping[str, Expression] = field(default_factory=dict)
    lines: Mapping[str, int | None] = field(default_factory=dict, compare=False)
    """Where each `next` stands in the text."""


def children(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Operation(_, operands):
            return operands
        case CaseExpression(arms):
            return tuple(part for arm in arms for part in (arm.guard, arm.value))
    return ()


def levels(expression: Expression) -> Iterator[list[Expression]]:
    """The nodes at each depth. Without recursion, so that it can measure a tree too deep to recurse into."""
    level = [expression]
    while level:
        yield level
        level = [child for node in level for child in children(node)]


def walk(expression: Expression) -> Iterator[Expression]:
    return (node for level in levels(expression) for node in level)


def literal(value: Value) -> Expression:
    return Name(value) if isinstance(value, str) else ConstantValue(value)


def arms_of(expression: Expression) -> tuple[Arm, ...]:
    return expression.arms if isinstance(expression, CaseExpression) else (Arm(TRUE, expression),)
