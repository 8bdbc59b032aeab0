"""A checked module as a deterministic machine, whose inputs are the variables that it does not assign."""

from collections.abc import Collection

from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv.scope import SymbolTable
from uav_agents.skills.smv.syntax import SmvError, Valuation


class Machine:
    """The variables that `module` declares, within `scope`: each has a constant start and one next value."""

    def __init__(self, module: s.Module, scope: SymbolTable) -> None:
        self.start: dict[str, s.Value] = {}
        for name in module.variables:
            if name not in module.initial or name not in module.following:
                raise SmvError(f"{name} needs both init({name}) and next({name})")
            start = scope.assignment(name, module.initial[name])
            if start.reads:
                raise SmvError(f"init({name}) must be a constant")
            self.start[name] = start.evaluate({})
        self.updates = {name: scope.assignment(name, module.following[name]) for name in module.variables}

    def step(self, valuation: Valuation) -> dict[str, s.Value]:
        return {name: update.evaluate(valuation) for name, update in self.updates.items()}

    def cone(self, names: Collection[str]) -> list[str]:
        """Its variables that are among `names` or can ever influence them."""
        needed = set(names)
        while more := {read for name in needed & self.updates.keys() for read in self.updates[name].reads} - needed:
            needed |= more
        return [name for name in self.updates if name in needed]
