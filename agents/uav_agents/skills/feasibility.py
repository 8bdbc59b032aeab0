"""Skill-level verification: can any plan keep both the local rule and the global specifications?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from uav_agents.skills.automata import automaton, product
from uav_agents.skills.game import solved_game
from uav_agents.skills.platform import Platform
from uav_agents.skills.smv.words import manager, within_node_limit
from uav_agents.skills.transitions import TransitionSystem
from uav_nl2stl.logic import Formula, to_text
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.spot_bridge import to_spot
from uav_schemas.errors import InputError
from uav_schemas.skills import Feasibility


@lru_cache(maxsize=256)
def check_rule(rule: str, platform: Platform) -> Feasibility:
    """Decide by realizability. Satisfiability asks only for one good trace, such as one in which nobody walks by."""
    local = platform.formula(rule)
    goal = f.all_of([*platform.specifications.values(), local])
    realizable = solved_game(platform, goal).won
    return Feasibility(
        rule=to_text(local),
        satisfiable=realizable or _satisfiable(goal, platform),
        realizable=realizable,
        conflicts=() if realizable else _conflicts(local, platform),
    )


@within_node_limit()
def _satisfiable(goal: Formula, platform: Platform) -> bool:
    """On the paper's universal system: each step gives every variable any one value, whatever the plant does."""
    encoding, free = platform.scope.encoding(), {name: domain[0] for name, domain in platform.variables.items()}
    anything = TransitionSystem(encoding, {}, free, manager().true())
    system, accepting = product(anything, [automaton(part, platform) for part in f.conjuncts(goal)])
    system = replace(system, edges=system.edges & encoding.in_range(free))
    return system.approaches(accepting, manager().true()) is not None


def _conflicts(rule: Formula, platform: Platform) -> tuple[tuple[str, ...], ...]:
    """Minimal sets are taken out one by one, until the rule can live with the specifications that are left."""

    def realizable(names: Sequence[str]) -> bool:
        return solved_game(platform, f.all_of([*(platform.specifications[name] for name in names), rule])).won

    if not realizable([]):
        return ((),)
    if not solved_game(platform, f.all_of(platform.specifications.values())).won:
        raise InputError(f"{platform.name}: no controller can keep its global specifications, whatever the rule")
    found: list[tuple[str, ...]] = [(name,) for name in platform.specifications if not realizable([name])]
    rest = [name for name in platform.specifications if (name,) not in found]
    while not realizable(rest):
        core = rest
        # Liveness goes first: a game without it is far quicker to solve.
        for name in sorted(rest, key=lambda name: to_spot(platform.specifications[name]).is_syntactic_safety()):
            if not realizable(fewer := [other for other in core if other != name]):
                core = fewer
        found.append(tuple(core))
        rest = [name for name in rest if name not in core]
    return tuple(found)
