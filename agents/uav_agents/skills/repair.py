"""Symbolic repair of a plan's guards, from its counterexamples. It proposes; the model checker alone accepts.

A counterexample is replayed in the solved game. Its first command that leaves the winning region is to blame, even
when the violation comes steps later, as with lag. The arm that gave it is barred from the widest short condition under
which that command always loses, so the plan falls through to its later arms and keeps the rest of its behaviour. A
loop that never loses and never makes progress is instead moved towards the winning strategy. Where the present state
cannot tell a losing command from a good one, the plan is given the automaton of a rule as memory.
"""

from bisect import bisect_left
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from uav_agents.skills.checking import counterexample
from uav_agents.skills.game import Choice, Game, solved_game
from uav_agents.skills.plan import Plan
from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv import words as w
from uav_agents.skills.smv.printer import expression_text
from uav_agents.skills.smv.syntax import SmvError, Valuation
from uav_nl2stl.logic import formula as f
from uav_schemas.skills import Lasso

MAX_EDITS = 24
_MOST_LITERALS = 3
_OPPOSITES = {"=": "!=", ">=": "<", "<=": ">"}

Condition = tuple[s.Expression, ...]
"""A conjunction of literals."""


class Repair(NamedTuple):
    plan: Plan | None
    """Verified; None when repair gave up."""
    edits: tuple[str, ...]


class _BlamedCommand(NamedTuple):
    state: Valuation
    condition: Condition
    instead: str
    """For when no later arm takes over."""


def repair_plan(plan: Plan, rule: str | None = None) -> Repair:
    edits: list[str] = []
    obligations = plan.platform.obligations(rule).values()
    goal = f.all_of(obligations)
    while lasso := next(filter(None, (counterexample(plan, formula) for formula in obligations)), None):
        game = solved_game(plan.platform, goal)
        blame = _blame(lasso, game) if game.won and len(edits) < MAX_EDITS else None
        if blame is None:
            return Repair(None, tuple(edits))
        action = plan.step(blame.state)[s.ACTION]
        edits.append(f"no {action} when {expression_text(_joined('&', blame.condition))}")
        try:
            plan = _barred(plan, blame, game)
        except SmvError:  # the edit took the plan past a limit
            return Repair(None, tuple(edits))
    return Repair(plan, tuple(edits))


def _blame(lasso: Lasso, game: Game) -> _BlamedCommand | None:
    run = [*lasso.steps, *lasso.steps[lasso.loop_start :], lasso.steps[lasso.loop_start]]
    turns = list(zip(run, run[1:], game.follow(run), strict=False))
    idle = game.platform.spec.idle
    for state, after, choice in turns:
        if (action := str(after[s.ACTION])) not in choice.winning and choice.advised:
            instead = idle if idle in choice.winning else choice.advised[0]
            return _BlamedCommand(state, _losing_condition(game, choice, action), instead)
    # Calm moments first: fairness promises that they come, so progress is owed there.
    for state, after, choice in sorted(turns[lasso.loop_start :], key=lambda turn: game.platform.alarms(turn[0])):
        if choice.advised and after[s.ACTION] not in choice.advised:
            literals = _literals({name: state[name] for name in (*game.platform.calm, s.ACTION)})
            rest = {name: value for name, value in choice.state.items() if name not in game.platform.calm}
            fine = game.advanced_by(str(after[s.ACTION])) | ~game.advanced_by(choice.advised[0])
            fine &= game.turns & game.encoding.exactly({**rest, **choice.memory})
            return _BlamedCommand(state, _widened(game, tuple(literals), fine), choice.advised[0])
    return None


def _losing_condition(game: Game, choice: Choice, action: str) -> Condition:
    """The shortest, and then widest, condition true at `choice` under which `action` never wins."""
    literals, wins = _literals(choice.state), game.won_by(action)
    if (game.encoding.exactly(choice.state) & wins).satisfiable():
        remembered = {name: value for name, value in choice.memory.items() if game.readers[name].size > 1}
        literals += [s.Operation("=", (s.Name(name), s.literal(value))) for name, value in remembered.items()]
    holds = {literal: game.encoding.where(literal) for literal in literals}
    for size in range(_MOST_LITERALS + 1):
        extents = {c: w.conjunction(map(holds.__getitem__, c)) for c in combinations(literals, size)}
        if losing := [condition for condition, extent in extents.items() if not (extent & wins).satisfiable()]:
            widest = max(losing, key=lambda c: (extents[c] & game.turns).sat_count(w.manager().num_vars()))
            return _widened(game, widest, wins)
    # None is short, so drop from the whole state whatever is not needed.
    for literal in reversed(holds):
        fewer = [other for other in literals if other != literal]
        literals = literals if (w.conjunction(map(holds.__getitem__, fewer)) & wins).satisfiable() else fewer
    return _widened(game, tuple(literals), wins)


def _widened(game: Game, condition: Condition, spared: w.Bdd) -> Condition:
    """With each bound moved as far out as it can go and still leave the `spared` turns alone."""
    done: list[s.Expression] = []
    for index, literal in enumerate(condition):
        match literal:
            case s.Operation(">=" | "<=" as sign, (s.Name(name), _)):
                others = w.conjunction(map(game.encoding.where, (*done, *condition[index + 1 :])))
                done += _loosest_bound(game, name, sign, spared & others)
            case _:
                done.append(literal)
    return tuple(done)


def _loosest_bound(game: Game, name: str, sign: str, spared: w.Bdd) -> Condition:
    """The one that just leaves out `spared`; none if that is empty."""
    outwards = game.platform.variables[name][:: 1 if sign == "<=" else -1]

    def bound(end: s.Value) -> s.Expression:
        return s.Operation(sign, (s.Name(name), s.literal(end)))

    ends = bisect_left(outwards, True, key=lambda end: (spared & game.encoding.where(bound(end))).satisfiable())
    return () if ends == len(outwards) else (bound(outwards[ends - 1]),)


def _literals(state: Valuation) -> list[s.Expression]:
    found: list[s.Expression] = []
    for name, value in state.items():
        if isinstance(value, bool):
            found.append(s.Name(name) if value else _negated(s.Name(name)))
        else:
            signs = (">=", "<=") if isinstance(value, int) else ("=",)
            found += [s.Operation(sign, (s.Name(name), s.literal(value))) for sign in signs]
    return found


def _barred(plan: Plan, blame: _BlamedCommand, game: Game) -> Plan:
    arms = list(s.arms_of(plan.module.following[s.ACTION]))
    arms[-1] = s.Arm(s.TRUE, arms[-1].value)  # the same plan, since no case has a gap
    index = next(i for i, arm in enumerate(arms) if plan.scope.term(arm.guard).evaluate(blame.state))
    guard, is_last = arms[index].guard, index == len(arms) - 1
    kept = guard.operands if isinstance(guard, s.Operation) and guard.operator == "&" else (guard,)
    allowed = _joined("|", tuple(map(_negated, blame.condition)))
    narrowed = s.Arm(_joined("&", tuple(part for part in (*kept, allowed) if part != s.TRUE)), arms[index].value)
    arms[index : index + 1] = [narrowed] if blame.condition else []
    if is_last:
        arms.append(s.Arm(s.TRUE, s.Name(blame.instead)))
    following = {**plan.module.following, s.ACTION: s.CaseExpression(tuple(arms))}
    read = {node.name for literal in blame.condition for node in s.walk(literal) if isinstance(node, s.Name)}
    added = {name: reader for name, reader in game.readers.items() if name in read - plan.module.variables.keys()}
    module = replace(
        plan.module,
        variables={**plan.module.variables, **{name: range(reader.size) for name, reader in added.items()}},
        initial={**plan.module.initial, **{name: s.literal(reader.start) for name, reader in added.items()}},
        following=following | {name: reader.update(name) for name, reader in added.items()},
    )
    return Plan(module, plan.platform)


def _negated(literal: s.Expression) -> s.Expression:
    match literal:
        case s.Operation("!", (operand,)):
            return operand
        case s.Operation(sign, operands):
            return s.Operation(_OPPOSITES[sign], operands)
    return s.Operation("!", (literal,))


def _joined(junction: str, parts: tuple[s.Expression, ...]) -> s.Expression:
    return s.Operation(junction, parts) if len(parts) > 1 else parts[0] if parts else s.ConstantValue(junction == "&")
