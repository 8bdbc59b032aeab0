"""Modules as text that both the parser and NuSMV read back to the same tree."""

from textwrap import indent

from uav_agents.skills.smv import syntax as s

_BINDING = {"->": 0, "|": 1, "&": 2, "+": 4, "-": 4, "*": 5, "!": 6}
_COMPARISON = 3


def expression_text(expression: s.Expression, context: int = 0) -> str:
    match expression:
        case s.ConstantValue(value):
            return str(value).upper()
        case s.Name(name):
            return name
        case s.NextAction():
            return f"next({s.ACTION})"
        case s.CaseExpression(arms):
            return "case\n" + "".join(indent(arm_text(arm), "  ") + "\n" for arm in arms) + "esac"
        case s.Operation("!", (operand,)):
            return "!" + expression_text(operand, _BINDING["!"])
    binding = _BINDING.get(expression.operator, _COMPARISON)
    # The spaces matter: to NuSMV, `a-1` is one name.
    text = f" {expression.operator} ".join(expression_text(operand, binding + 1) for operand in expression.operands)
    return f"({text})" if binding < context else text


def arm_text(arm: s.Arm) -> str:
    return f"{expression_text(arm.guard)} : {expression_text(arm.value)};"


def domain_text(domain: s.Domain) -> str:
    if isinstance(domain, range):
        return f"{domain[0]}..{domain[-1]}"
    return "boolean" if domain == s.BOOLEAN else "{" + ", ".join(map(str, domain)) + "}"


def module_text(module: s.Module) -> str:
    sections = {
        "VAR": [f"{name} : {domain_text(domain)};" for name, domain in module.variables.items()],
        "DEFINE": [f"{name} := {expression_text(value)};" for name, value in module.definitions.items()],
        "ASSIGN": [
            f"{moment}({name}) := {expression_text(value)};"
            for moment, assignments in (("init", module.initial), ("next", module.following))
            for name, value in assignments.items()
        ],
    }
    return "".join(f"{title}\n" + indent("\n".join(lines), "  ") + "\n" for title, lines in sections.items() if lines)
