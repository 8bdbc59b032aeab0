"""The built-in methods by name, and other people's as `module:Class`. Nothing is imported until it is asked for."""

import inspect
import pkgutil
from typing import Any, cast

from uav_agents.agent import Agent, Settings
from uav_schemas import InputError

_BASELINES = ("direct", "react", "saycan", "prompt-only", "template", "ltlcodegen", "t3")
_VERA = (
    "vera",
    "vera-no-repair",
    "vera-llm-repair",
    "vera-no-typed-ir",
    "vera-no-counterexample",
    "vera-no-stl-feedback",
    "vera-one-shot",
    "vera-no-unsat",
    "vera-no-final-check",
)
_CONTROLS = ("refuse", "hover", "straight", "tour")

BUILT_IN: dict[str, str] = {
    **{name: f"uav_agents.baselines.{name.replace('-', '_')}:build" for name in _BASELINES},
    **dict.fromkeys(_VERA, "uav_agents.vera.agent:build"),
    **dict.fromkeys(_CONTROLS, "uav_agents.registry:_build_control"),
}
"""Each name's factory, which is called as `factory(name, settings)`."""


def build_agent(name: str, settings: Settings) -> Agent:
    """A built-in agent, or `module:Class`. A class or factory with a parameter `settings` is given them."""
    if name in BUILT_IN:
        return cast(Agent, pkgutil.resolve_name(BUILT_IN[name])(name, settings))
    factory = _import_factory(name)
    wants_settings = "settings" in inspect.signature(factory).parameters
    agent = factory(settings=settings) if wants_settings else factory()
    if not callable(getattr(agent, "solve", None)):
        raise InputError(f"{name} has no method solve(input)")
    return cast(Agent, agent)


def _build_control(name: str, settings: Settings) -> Agent:
    return build_agent(f"uav_agents.controls:{name.capitalize()}", settings)


def _import_factory(name: str) -> Any:
    if ":" not in name:
        raise InputError(f"unknown agent {name!r}: give module:Class or one of {', '.join(BUILT_IN)}")
    try:
        factory = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import {name}: {error}") from None
    if not callable(factory):
        raise InputError(f"{name} is not a class or a function")
    return factory
