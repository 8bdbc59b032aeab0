"""Reading the NuSMV subset, with NuSMV's own precedence. What is outside it is refused, with the place."""

from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedInput, UnexpectedToken, v_args

from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv.syntax import SmvError
from uav_schemas.skills import MAX_EXPRESSION_DEPTH, MAX_PLAN_CHARS

_GRAMMAR = r"""
start: ("MODULE" "main")? assignment* section*
?section: "VAR" declaration* -> entries | "DEFINE" definition* -> entries | "ASSIGN" assignment* -> entries
declaration: NAME ":" domain ";"
domain: "boolean" -> boolean | "{" NAME ("," NAME)* "}" -> enumeration | integer ".." integer -> interval
definition: NAME ":=" expression ";"
assignment: "init" "(" NAME ")" ":=" expression ";" -> initial | "next" "(" NAME ")" ":=" expression ";" -> following

?expression: disjunction | disjunction IMPLIES expression -> binary
?disjunction: conjunction ("|" conjunction)*
?conjunction: comparison ("&" comparison)*
?comparison: sum | sum COMPARISON sum -> binary
           | sum "in" "{" sum ("," sum)* "}" -> among
           | sum "in" integer ".." integer -> between
?sum: product | sum (PLUS | MINUS) product -> binary
?product: unary | product TIMES unary -> binary
?unary: "!" unary -> negation
      | "(" expression ")"
      | "case" arm+ "esac" -> case
      | "next" "(" NAME ")" -> next_action
      | "TRUE" -> true
      | "FALSE" -> false
      | integer -> number
      | NAME -> name
arm: expression COLON expression ";"
integer: [MINUS] DIGITS
lone_expression: expression

IMPLIES: "->"
COMPARISON: /<=|>=|!=|[<>=]/
PLUS: "+"
MINUS: "-"
TIMES: "*"
COLON: ":"
DIGITS: /[0-9]{1,9}/
NAME: /[A-Za-z_][A-Za-z0-9_]*/
%ignore /\s+/
%ignore /--[^\n]*/
"""

_Entry = tuple[str, Token, Any]


def _refuse(token: Token, problem: str) -> SmvError:
    return SmvError(f"line {token.line}, column {token.column}: {problem}")


@v_args(inline=True)
class _ModuleBuilder(Transformer[Token, s.Module]):
    def start(self, *sections: list[_Entry]) -> s.Module:
        parts: dict[str, dict[str, Any]] = {"variables": {}, "definitions": {}, "initial": {}, "following": {}}
        lines: dict[str, int | None] = {}
        for part, name, value in (entry for section in sections for entry in section):
            if name in parts[part]:
                raise _refuse(name, f"{name} is given twice")
            if part != "variables" and sum(1 for _ in s.levels(value)) > MAX_EXPRESSION_DEPTH:
                raise _refuse(name, f"nested deeper than the limit of {MAX_EXPRESSION_DEPTH}")
            parts[part][str(name)] = value
            if part == "following":
                lines[str(name)] = name.line
        return s.Module(**parts, lines=lines)

    def lone_expression(self, value: s.Expression) -> s.Expression:
        if sum(1 for _ in s.levels(value)) > MAX_EXPRESSION_DEPTH:
            raise SmvError(f"nested deeper than the limit of {MAX_EXPRESSION_DEPTH}")
        return value

    def entries(self, *lists: list[_Entry]) -> list[_Entry]:
        return [entry for entries in lists for entry in entries]

    def declaration(self, name: Token, domain: s.Domain) -> list[_Entry]:
        return [("variables", name, domain)]

    def definition(self, name: Token, value: s.Expression) -> list[_Entry]:
        return [("definitions", name, value)]

    def initial(self, name: Token, value: s.Expression) -> list[_Entry]:
        return [("initial", name, value)]

    def following(self, name: Token, value: s.Expression) -> list[_Entry]:
        return [("following", name, value)]

    def boolean(self) -> s.Domain:
        return s.BOOLEAN

    def enumeration(self, *names: Token) -> s.Domain:
        return tuple(dict.fromkeys(map(str, names)))

    def interval(self, low: int, high: int) -> s.Domain:
        if low > high:
            raise SmvError(f"the range {low}..{high} is empty")
        return range(low, high + 1)

    def among(self, value: s.Expression, *members: s.Expression) -> s.Expression:
        tests = tuple(s.Operation("=", (value, member)) for member in members)
        return s.Operation("|", tests) if len(tests) > 1 else tests[0]

    def between(self, value: s.Expression, low: int, high: int) -> s.Expression:
        ends = self.interval(low, high)
        bounds = ((">=", ends[0]), ("<=", ends[-1]))
        return s.Operation("&", tuple(s.Operation(sign, (value, s.literal(end))) for sign, end in bounds))

    def integer(self, minus: Token | None, digits: Token) -> int:
        return -int(digits) if minus else int(digits)

    def binary(self, left: s.Expression, operator: Token, right: s.Expression) -> s.Expression:
        return s.Operation(str(operator), (left, right))

    def disjunction(self, *operands: s.Expression) -> s.Expression:
        return s.Operation("|", operands)

    def conjunction(self, *operands: s.Expression) -> s.Expression:
        return s.Operation("&", operands)

    def negation(self, operand: s.Expression) -> s.Expression:
        return s.Operation("!", (operand,))

    def case(self, *arms: s.Arm) -> s.Expression:
        return s.CaseExpression(arms)

    def arm(self, guard: s.Expression, colon: Token, value: s.Expression) -> s.Arm:
        return s.Arm(guard, value, colon.line)

    def next_action(self, name: Token) -> s.Expression:
        if name != s.ACTION:
            raise _refuse(name, f"next({name}) cannot be read; only next({s.ACTION}) can")
        return s.NextAction()

    def true(self) -> s.Expression:
        return s.TRUE

    def false(self) -> s.Expression:
        return s.ConstantValue(False)

    def number(self, value: int) -> s.Expression:
        return s.ConstantValue(value)

    def name(self, name: Token) -> s.Expression:
        return s.Name(str(name))


@cache
def _parser() -> Any:
    # The basic lexer keeps a keyword a keyword wherever it stands.
    starts = ["start", "lone_expression", "domain"]
    return Lark(
        _GRAMMAR, start=starts, parser="lalr", lexer="basic", transformer=_ModuleBuilder(), maybe_placeholders=True
    )


def parse_module(text: str) -> s.Module:
    """The module that `text` spells, or an SmvError. `MODULE main` and a first `ASSIGN` may be left out."""
    module: s.Module = _parse(text, "start")
    return module


def parse_expression(text: str) -> s.Expression:
    expression: s.Expression = _parse(text, "lone_expression")
    return expression


def parse_domain(text: str) -> s.Domain:
    domain: s.Domain = _parse(text, "domain")
    return domain


def _parse(text: str, start: str) -> Any:
    if len(text) > MAX_PLAN_CHARS:
        raise SmvError(f"longer than the limit of {MAX_PLAN_CHARS:,} characters")
    try:
        return _parser().parse(text, start)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedCharacters):
            raise SmvError(f"line {error.line}, column {error.column}: unexpected {error.char!r}") from None
        if isinstance(error, UnexpectedToken) and error.token.type != "$END":
            raise _refuse(error.token, f"unexpected {error.token[:40]!r}") from None
        raise SmvError("it ends too early; is an `esac` or a `;` missing?") from None
