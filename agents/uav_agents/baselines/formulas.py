"""What the baselines that write formulas share: reading one, weakening one, and flying one."""

import math
from collections.abc import Collection
from contextlib import suppress

from uav_agents.baselines.dialogue import Dialogue
from uav_agents.baselines.outcome import flown
from uav_agents.budget import Budget
from uav_agents.chat import ReplyError
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import parse
from uav_nl2stl.logic.fragment import UnsupportedFormula, push_negations
from uav_nl2stl.verifier import check_formula
from uav_nl2stl.world import World
from uav_schemas import AgentInput, Diagnostic, InputError, Prediction, Stage, Status

_TIMED = frozenset(("time", "speed", "ground_speed", "climb"))


def read_formula(text: str, task: AgentInput) -> f.Formula:
    """A model's text as a formula about the task's map, or a ReplyError."""
    try:
        formula = parse(text.strip("`$. \n"))
        check_formula(formula, World.of(task.map))
    except InputError as error:
        raise ReplyError(str(error)) from None
    return formula


def syntax_failure(error: Exception) -> Diagnostic:
    return Diagnostic(status=Status.FAILED, stage=Stage.SYNTAX, repair_hint=str(error))


def conclude_by_planner(
    dialogue: Dialogue, formula: f.Formula, budget: Budget, source: str | None = None
) -> Prediction:
    outcome = flown(formula, dialogue.task, budget)
    dialogue.end_round(source, trajectory=outcome.trajectory, diagnostic=outcome.diagnostic)
    return dialogue.conclude(outcome.decision, outcome.message, outcome.trajectory)


def untimed(formula: f.Formula) -> f.Formula:
    """What the formula asks of a path, whatever its timing."""
    return _weakened(formula, _TIMED)


def as_ltl(formula: f.Formula) -> f.Formula:
    """What it asks of the order of places alone."""
    return _weakened(formula, _TIMED | {"altitude", "clearance", "dist_over"})


def _weakened(formula: f.Formula, signals: Collection[str]) -> f.Formula:
    """A clause whose negations cannot be moved to its atoms is left out."""
    kept = []
    for clause in f.conjuncts(formula):
        with suppress(UnsupportedFormula):
            kept.append(_without(push_negations(clause), signals))
    return f.all_of(kept)


def _without(formula: f.Formula, signals: Collection[str]) -> f.Formula:
    """A weaker formula with no bounds and none of these signals. Negations must stand on atoms."""
    parts = [_without(part, signals) for part in f.children(formula)]
    match formula:
        case f.Compare("dist_over", ">" | ">=", metres, str(place)) if "dist_over" in signals and metres > 0:
            return f.Not(f.Region("over", place))
        case f.Compare(signal) | f.Not(f.Compare(signal)):
            return f.TRUE if signal in signals else formula
        case f.Region("active") | f.Not(f.Region("active")):
            return f.TRUE
        case f.Not():
            return formula
        case f.And():
            return f.all_of(parts)
        case f.Or() if f.TRUE in parts:
            return f.TRUE
        case f.Always() | f.Eventually() | f.Until() if parts[-1] == f.TRUE:
            return f.TRUE
        case f.Always(_, (low_s, high_s)):
            return f.TRUE if low_s > 0 else parts[0] if high_s < math.inf else f.Always(parts[0])
        case f.Eventually():
            return f.Eventually(parts[0])
        case f.Until():
            return f.Until(parts[0], parts[1])
    return f.with_children(formula, tuple(parts))
