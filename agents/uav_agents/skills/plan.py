"""A plan, checked against its platform and composed with it into a Kripke structure."""

from dataclasses import replace

from uav_agents.skills.platform import Platform, named
from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv.machine import Machine
from uav_agents.skills.smv.parser import parse_module
from uav_agents.skills.smv.printer import module_text
from uav_agents.skills.smv.scope import NEXT_ACTION, SymbolTable, Valuation
from uav_agents.skills.smv.syntax import SmvError
from uav_schemas.files import PathLike, read_text
from uav_schemas.skills import MAX_STATES


class Plan:
    """Only a sound plan can be built: its names are declared, its types agree, and every state has a successor.

    A state is the sensors, the plant, `act` and the plan's own memory. All move at once, as in NuSMV, so a command
    answers the sensors of the step before. The sensors are free: a *core* is a state less the sensors, and state
    `n * len(platform.inputs) + i` is core `n` with input `i`. Core 0 is the start.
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
        self.states: list[Valuation] = []
        self.next_core: list[int] = []
        self._explore()

    @property
    def text(self) -> str:
        return module_text(self.module)

    def step(self, state: Valuation) -> dict[str, s.Value]:
        """The core that follows `state`."""
        issuing = {**state, NEXT_ACTION: self.machine.updates[s.ACTION].evaluate(state)}
        return self.platform.plant.step(issuing) | self.machine.step(issuing)

    def _explore(self) -> None:
        cores = [self.platform.plant.start | self.machine.start]
        numbers = {tuple(cores[0].values()): 0}
        for core in cores:
            if len(cores) * len(self.platform.inputs) > MAX_STATES:
                raise SmvError(f"with its platform, the plan has more than the limit of {MAX_STATES:,} states")
            for sensed in self.platform.inputs:
                self.states.append(sensed | core)
                after = self.step(self.states[-1])
                self.next_core.append(numbers.setdefault(tuple(after.values()), len(cores)))
                if len(numbers) > len(cores):
                    cores.append(after)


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
