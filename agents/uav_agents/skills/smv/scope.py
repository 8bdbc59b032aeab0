"""What the names of a module mean: types, the variables an expression reads, and its value in a state."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv.encoding import Encoding
from uav_agents.skills.smv.printer import domain_text, expression_text
from uav_agents.skills.smv.syntax import NEXT_ACTION, SmvError, Valuation
from uav_agents.skills.smv.words import Bdd, within_node_limit
from uav_schemas.skills import MAX_CASE_ARMS, MAX_EXPRESSION_DEPTH, MAX_PLAN_CHARS

_RESERVED = frozenset(
    """MDEFINE CONSTANTS IVAR FROZENVAR INIT TRANS INVAR SPEC CTLSPEC LTLSPEC PSLSPEC COMPUTE NAME INVARSPEC FAIRNESS
    JUSTICE COMPASSION ISA CONSTRAINT SIMPWFF CTLWFF LTLWFF PSLWFF COMPWFF IN MIN MAX MIRROR PRED PREDICATES process
    array of integer real word Word word1 bool signed unsigned extend resize sizeof uwconst swconst toint floor count
    abs max min EX AX EF AF EG AG E F O G H X Y Z A U S V T BU EBF ABF EBG ABG mod union in xor xnor self READ WRITE
    CONSTARRAY typeof""".split()  # noqa: SIM905
)
_KINDS = {bool: "a Boolean", int: "an integer", str: "a value of an enumeration"}
_OPERATORS: dict[str, tuple[Callable[[Any, Any], s.Value], type | None, type]] = {
    "->": (operator.le, bool, bool),
    "=": (operator.eq, None, bool),
    "!=": (operator.ne, None, bool),
    "<": (operator.lt, int, bool),
    "<=": (operator.le, int, bool),
    ">": (operator.gt, int, bool),
    ">=": (operator.ge, int, bool),
    "+": (operator.add, int, int),
    "-": (operator.sub, int, int),
    "*": (operator.mul, int, int),
}
"""The function, the type of the operands (None: any, if the same) and the type of the result."""


class TypedExpression(NamedTuple):
    """A type-checked expression. Its size and depth count definitions as written out."""

    kind: type
    evaluate: Callable[[Valuation], s.Value]
    reads: frozenset[str] = frozenset()
    size: int = 1
    depth: int = 1


class SymbolTable:
    """A definition may use only those before it, which rules out cycles."""

    def __init__(self, variables: Mapping[str, s.Domain], definitions: Mapping[str, s.Expression]) -> None:
        self.variables, self.definitions = variables, definitions
        symbols = [value for domain in variables.values() if isinstance(domain[0], str) for value in map(str, domain)]
        self._terms: dict[str, TypedExpression] = {}
        for symbol in dict.fromkeys(symbols):
            self._declare(symbol, _constant(symbol))
        for name, domain in variables.items():
            self._declare(name, TypedExpression(type(domain[0]), operator.itemgetter(name), frozenset([name])))
        for name, expression in definitions.items():
            term = self.term(expression)
            if NEXT_ACTION in term.reads:
                raise SmvError(f"the definition of {name} may not read {NEXT_ACTION}")
            self._declare(name, term)

    def _declare(self, name: str, term: TypedExpression) -> None:
        if name in _RESERVED:
            raise SmvError(f"{name} is a reserved word of NuSMV; choose another name")
        if name in self._terms:
            raise SmvError(f"the name {name} is already in use")
        self._terms[name] = term

    def term(self, expression: s.Expression, kind: type | None = None) -> TypedExpression:
        term = self._compile(expression)
        if kind and term.kind is not kind:
            raise SmvError(f"{_brief(expression)} is {_KINDS[term.kind]}, where {_KINDS[kind]} is needed")
        return term

    def encoding(self) -> Encoding:
        return Encoding(self.variables, self.definitions)

    def symbols(self, expression: s.Expression) -> set[str]:
        """The values of enumerations that it may have: none if it is a number or a Boolean."""
        match expression:
            case s.CaseExpression(arms):
                return {symbol for arm in arms for symbol in self.symbols(arm.value)}
            case s.Name(name) if name in self.definitions:
                return self.symbols(self.definitions[name])
            case s.Name(name) if self._terms[name].kind is str:
                return set(map(str, self.variables.get(name, (name,))))
        return set()

    def assignment(self, variable: str, expression: s.Expression) -> TypedExpression:
        """Like NuSMV, this refuses a value out of range in any state, reachable or not. So no run can deadlock."""
        domain = self.variables[variable]
        term = self.term(expression, type(domain[0]))
        values = [self.term(arm.value) for arm in s.arms_of(expression)]
        if all(not value.reads and value.evaluate({}) in domain for value in values):
            return term
        if stray := self.example(term.reads, lambda encoding: ~encoding.fits(variable, expression)):
            raise SmvError(f"{variable} would leave its range {domain_text(domain)}{stray}")
        return term

    def _compile(self, expression: s.Expression) -> TypedExpression:
        match expression:
            case s.ConstantValue(value):
                return _constant(value)
            case s.NextAction():
                return TypedExpression(str, operator.itemgetter(NEXT_ACTION), frozenset([NEXT_ACTION]))
            case s.Name(name):
                if name not in self._terms:
                    raise SmvError(f"{name} is not declared")
                return self._terms[name]
            case s.CaseExpression():
                return self._case(expression)
            case s.Operation("!", (operand,)):
                inner = self.term(operand, bool)
                return _combined(bool, lambda valuation: not inner.evaluate(valuation), [inner])
            case s.Operation("&" | "|" as junction, operands):
                parts, join = [self.term(operand, bool) for operand in operands], all if junction == "&" else any
                return _combined(bool, lambda valuation: join(part.evaluate(valuation) for part in parts), parts)
        apply, needs, gives = _OPERATORS[expression.operator]
        left = self.term(expression.operands[0], needs)
        right = self.term(expression.operands[1], left.kind)
        first, second = left.evaluate, right.evaluate
        return _combined(gives, lambda valuation: apply(first(valuation), second(valuation)), [left, right])

    def _case(self, case: s.CaseExpression) -> TypedExpression:
        if sum(len(node.arms) for node in s.walk(case) if isinstance(node, s.CaseExpression)) > MAX_CASE_ARMS:
            raise SmvError(f"a case, with those inside it, has more than the limit of {MAX_CASE_ARMS} arms")
        guards = [self.term(arm.guard, bool) for arm in case.arms]
        values = [self.term(case.arms[0].value)]
        values += [self.term(arm.value, values[0].kind) for arm in case.arms[1:]]
        if all(arm.guard != s.TRUE for arm in case.arms):
            reads = frozenset().union(*(guard.reads for guard in guards))
            covered = s.Operation("|", tuple(arm.guard for arm in case.arms))
            if gap := self.example(reads, lambda encoding: ~encoding.where(covered)):
                raise SmvError(f"a case has a gap: no guard holds{gap}; end it with a TRUE arm")
        arms = [(guard.evaluate, value.evaluate) for guard, value in zip(guards, values, strict=True)]

        def evaluate(valuation: Valuation) -> s.Value:
            return next(value(valuation) for guard, value in arms if guard(valuation))

        return _combined(values[0].kind, evaluate, guards + values)

    @within_node_limit()
    def example(self, reads: frozenset[str], states: Callable[[Encoding], Bdd]) -> str | None:
        """The values of `reads` in one of `states`, in words; None if there is none."""
        encoding, names = self.encoding(), sorted(reads)
        if not (found := states(encoding) & encoding.in_range(names)).satisfiable():
            return None
        return f" when {valuation_text(encoding.example(found, names))}" if names else " in any state"


def valuation_text(valuation: Valuation) -> str:
    return ", ".join(f"{name} = {expression_text(s.literal(value))}" for name, value in valuation.items())


def _constant(value: s.Value) -> TypedExpression:
    return TypedExpression(type(value), lambda _: value)


def _combined(kind: type, evaluate: Callable[[Valuation], s.Value], parts: list[TypedExpression]) -> TypedExpression:
    size, depth = 1 + sum(part.size for part in parts), 1 + max(part.depth for part in parts)
    if size > MAX_PLAN_CHARS or depth > MAX_EXPRESSION_DEPTH:
        limits = f"{MAX_PLAN_CHARS:,} terms or {MAX_EXPRESSION_DEPTH} levels"
        raise SmvError(f"with its definitions written out, an expression passes the limit of {limits}")
    return TypedExpression(kind, evaluate, frozenset().union(*(part.reads for part in parts)), size, depth)


def _brief(expression: s.Expression) -> str:
    return "a case" if isinstance(expression, s.CaseExpression) else " ".join(expression_text(expression).split())[:80]
