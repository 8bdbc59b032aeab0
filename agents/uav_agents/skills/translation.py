"""The fixed translation of a plan into Python.

It is written from the syntax tree, and no text of the plan is copied. A name from the plan appears only as a quoted
string or behind a prefix, so it can be no keyword, builtin or attribute.
"""

import ast
from collections.abc import Callable, Iterator
from textwrap import indent
from typing import Any

from uav_agents.skills.plan import Plan
from uav_agents.skills.smv import syntax as s
from uav_schemas.skills import Call

Control = Callable[[Any], Iterator[str]]

_OPERATORS = {"&": "and", "|": "or", "=": "=="}
_BUILTINS: tuple[Callable[..., object], ...] = (max, min, round, Exception, ValueError)


def to_python(plan: Plan) -> str:
    """A generator `control(robot)`. Each `next()` senses, issues one command, and yields the action's name.

    Nothing was proved of a reading that the model lacks, such as a sensor's None. On that, as on any error of the
    robot's API, the controller issues the idle command and raises.
    """
    spec, control = plan.platform.spec, plan.control
    definitions = {**plan.platform.plant_module.definitions, **control.definitions}
    writer = _PythonWriter({*plan.scope.variables, *definitions})
    readings = {**spec.sensors, **spec.readings}
    loop = [line for name, call in readings.items() for line in _reading(name, call, plan.scope.variables[name])]
    loop += [f"v_{name} = {writer.expression(value)}" for name, value in definitions.items()]
    for name in control.variables:
        arms = s.arms_of(control.following[name])
        loop += _branches(
            [(writer.expression(arm.guard), f"next_{name} = {writer.expression(arm.value)}") for arm in arms]
        )
    loop += [f"v_{name} = next_{name}" for name in control.variables]
    loop += _branches([(f"v_{s.ACTION} == {action!r}", _call(call)) for action, call in spec.actions.items()])
    loop.append(f"yield v_{s.ACTION}")
    body = [
        '"""Advance this generator once in each control period."""',
        *(f"v_{name} = {value!r}" for name, value in plan.machine.start.items()),
        "try:",
        "    while True:",
        indent("\n".join(loop), "        "),
        "except Exception:",
        f"    {_call(spec.actions[spec.idle])}",
        "    raise",
    ]
    # Unparsing drops the needless brackets.
    return ast.unparse(ast.parse("def control(robot):\n" + indent("\n".join(body), "    "))) + "\n"


def load_control(plan: Plan) -> Control:
    """The translation as a function. It takes a Plan, and never source, so that nothing else can be run."""
    namespace: dict[str, Any] = {"__builtins__": {used.__name__: used for used in _BUILTINS}}
    exec(compile(to_python(plan), "<plan>", "exec"), namespace)
    control: Control = namespace["control"]
    return control


class _PythonWriter:
    def __init__(self, variables: set[str]) -> None:
        self.variables = variables

    def expression(self, node: s.Expression) -> str:
        match node:
            case s.ConstantValue(value):
                return f"({value!r})"
            case s.Name(name):
                return f"v_{name}" if name in self.variables else repr(name)
            case s.NextAction():
                return f"next_{s.ACTION}"
            case s.CaseExpression(arms):
                # No case has a gap, so the last guard holds whenever it is reached.
                tested = "".join(f"{self.expression(a.value)} if {self.expression(a.guard)} else " for a in arms[:-1])
                return f"({tested}{self.expression(arms[-1].value)})"
            case s.Operation("!", (operand,)):
                return f"(not {self.expression(operand)})"
            case s.Operation("->", (left, right)):
                return f"(not {self.expression(left)} or {self.expression(right)})"
        return "(" + f" {_OPERATORS.get(node.operator, node.operator)} ".join(map(self.expression, node.operands)) + ")"


def _branches(branches: list[tuple[str, str]]) -> list[str]:
    """An if-elif-else over conditions of which one always holds."""
    *tested, (_, otherwise) = branches
    lines = [f"{'elif' if index else 'if'} {test}: {statement}" for index, (test, statement) in enumerate(tested)]
    return [*lines, f"else: {otherwise}" if tested else otherwise]


def _call(call: Call) -> str:
    return f"robot.{call.function}({', '.join(map(repr, call.arguments))})"


def _reading(name: str, call: Call, domain: s.Domain) -> list[str]:
    if isinstance(domain, range):
        return [f"v_{name} = min(max(round({_call(call)}), {domain[0]}), {domain[-1]})"]
    refusal = f"{name} has a value outside the verified model"
    return [f"v_{name} = {_call(call)}", f"if v_{name} not in {domain!r}: raise ValueError({refusal!r})"]
