"""A plan, its platform and the specifications as one file that NuSMV can check."""

from uav_agents.skills.plan import Plan
from uav_agents.skills.platform import Platform
from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv.printer import expression_text, module_text
from uav_nl2stl.logic import Formula
from uav_nl2stl.logic import formula as f

_PREFIXES = {f.Not: "!", f.Next: "X", f.Always: "G", f.Eventually: "F"}
_INFIXES = {f.And: "&", f.Or: "|", f.Implies: "->", f.Until: "U"}


def to_smv(plan: Plan, rule: str | None = None) -> str:
    platform, plant, control = plan.platform, plan.platform.plant_module, plan.control
    whole = s.Module(
        variables=plan.scope.variables,
        definitions={**plant.definitions, **control.definitions},
        initial={**plant.initial, **control.initial},
        following={**plant.following, **control.following},
    )
    lines = [f"JUSTICE ({expression_text(condition)});" for condition in platform.recurring]
    lines += [f"-- {name}\nLTLSPEC {_ltl(spec, platform)};" for name, spec in platform.obligations(rule).items()]
    return "MODULE main\n" + module_text(whole) + "\n".join(lines) + "\n"


def _ltl(formula: Formula, platform: Platform) -> str:
    """Fully bracketed, since NuSMV's precedence is not this project's."""
    if not f.is_temporal(formula):
        return f"({expression_text(platform.condition(formula))})"
    parts = [_ltl(child, platform) for child in f.children(formula)]
    if type(formula) in _PREFIXES:
        return f"({_PREFIXES[type(formula)]} {parts[0]})"
    return "(" + f" {_INFIXES[type(formula)]} ".join(parts) + ")"
