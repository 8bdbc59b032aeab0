"""A plan, checked against its platform and composed with it into a transition system."""

from dataclasses import replace
from functools import cached_property
from math import prod

from uav_agents.skills.platform import Platform, named
from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv import words as w
from uav_agents.skills.smv.encoding import after
from uav_agents.skills.smv.machine import Machine
from uav_agents.skills.smv.parser import parse_module
from uav_agents.skills.smv.printer import module_text
from uav_agents.skills.smv.scope import SymbolTable
from uav_agents.skills.smv.syntax import NEXT_ACTION, SmvError, Valuation
from uav_agents.skills.transitions import TransitionSystem
from uav_schemas.files import PathLike, read_text
from uav_schemas.skills import MAX_STATES


class Plan:
    """Only a sound plan can be built: its names are declared, its types agree, and every state has a successor.

    A state is the sensors, the plant, `act` and the plan's own memory. All move at once, as in NuSMV, so a command
    answers the sensors of the step before. The sensors are free: a *core* is a state less the sensors.
    """

    def __init__(self, module: s.Module, platform: Platform) -> None:
        self.module, self.platform = module, platform
        _check_ownership(module, platform)
        self.scope = SymbolTable(
            {**platform.variables, **module.variables}, {**platform.plant_module.definitions, **module.definitions}
        )
        self.control = replace(
            module,
            variables={s.ACTION: platform.actions, **module.variables},
            initial={s.ACTION: s.Name(platform.spec.idle), **module.initial},
        )
        self.machine = Machine(self.control, self.scope)
        if self.machine.start[s.ACTION] != platform.spec.idle:
            raise SmvError(f"init({s.ACTION}) must be {platform.spec.idle}: nothing has been sensed at the start")
        if NEXT_ACTION in self.machine.updates[s.ACTION].reads:
            raise SmvError(f"{NEXT_ACTION} depends on itself")
        self.start = platform.plant.start | self.machine.start
        with w.within_node_limit():
            self.system = self._system()
            self.reachable = self.system.reachable()
        readings = prod(len(platform.variables[name]) for name in platform.calm)
        self.state_count = self.system.encoding.count(self.reachable, self.start) * readings

    @property
    def text(self) -> str:
        return module_text(self.module)

    def step(self, state: Valuation) -> dict[str, s.Value]:
        """The core that follows `state`."""
        issuing = {**state, NEXT_ACTION: self.machine.updates[s.ACTION].evaluate(state)}
        return self.platform.plant.step(issuing) | self.machine.step(issuing)

    def deciding_arm(self, state: Valuation) -> s.Arm:
        """The innermost arm that gives the command after `state`."""
        arm = s.Arm(s.TRUE, self.module.following[s.ACTION], self.module.lines.get(s.ACTION))
        while isinstance(arm.value, s.CaseExpression):
            arm = next(inner for inner in arm.value.arms if self.scope.term(inner.guard).evaluate(state))
        return arm

    @property
    def states(self) -> list[Valuation]:
        """Found by running a small plan, which no check needs. State `n * len(platform.inputs) + i` is core `n` with
        input `i`, and core 0 is the start.
        """
        return self._listed[0]

    @property
    def next_core(self) -> list[int]:
        """Of each of `states`."""
        return self._listed[1]

    @cached_property
    def _listed(self) -> tuple[list[Valuation], list[int]]:
        if self.state_count > MAX_STATES:
            raise SmvError(f"the plan has more than the limit of {MAX_STATES:,} states that can be listed")
        cores, numbers, states, following = [self.start], {tuple(self.start.values()): 0}, list[Valuation](), []
        for core in cores:
            for sensed in self.platform.inputs:
                states.append(sensed | core)
                successor = self.step(states[-1])
                following.append(numbers.setdefault(tuple(successor.values()), len(cores)))
                if len(numbers) > len(cores):
                    cores.append(successor)
        return states, following

    def _system(self) -> TransitionSystem:
        encoding, edges = self.scope.encoding(), w.manager().true()
        expressions = {**self.platform.plant_module.following, **self.control.following}
        updates = self.platform.plant.updates | self.machine.updates
        # The simplest first, so that a variable that only remembers a sensor gets its bits beside that sensor's.
        for name in sorted(updates, key=lambda name: len(updates[name].reads)):
            bits = encoding.stored(name, expressions[name])
            edges &= w.conjunction(map(w.Bdd.equiv, encoding.bits(after(name)), bits))
        return TransitionSystem(encoding, self.start, self.platform.calm, edges & encoding.in_range(self.platform.calm))


def _check_ownership(module: s.Module, platform: Platform) -> None:
    for name in (*module.variables, *module.definitions):
        if name in platform.variables or name in platform.plant_module.definitions:
            raise SmvError(f"{name} is declared by the platform, and a plan may not declare it again")
    for name in (*module.initial, *module.following):
        if name != s.ACTION and name not in module.variables:
            whose = "belongs to the platform" if name in platform.variables else "is not a declared variable"
            raise SmvError(f"{name} {whose}; a plan assigns only {s.ACTION} and its own variables")
    if s.ACTION not in module.following:
        raise SmvError(f"the plan does not assign {NEXT_ACTION}")


def parse_plan(text: str, platform: Platform) -> Plan:
    """The plan that `text` spells, or an SmvError."""
    return Plan(parse_module(text), platform)


def load_plan(path: PathLike, platform: Platform) -> Plan:
    text = read_text(path)
    with named(path):
        return parse_plan(text, platform)
