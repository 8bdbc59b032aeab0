"""What the viewer shows of one task's gold, and of one answer to it."""

import json
import math
from typing import Any

import numpy as np
import shapely

from uav_leaderboard.benchmark import MappedTask, flight_or_none
from uav_leaderboard.margins import curves, is_invariant, trace_of
from uav_leaderboard.scene import altitude_limits_m, describe, parts_of
from uav_nl2stl.arrays import Floats
from uav_schemas import Diagnostic, InputError, Prediction, Round, Specification
from uav_schemas.diagnostic import ClauseMargin, Rule
from uav_schemas.result import TaskScore

Json = dict[str, Any]

MOST_CHARACTERS = 3_000
MOST_ROUNDS = 24
MOST_POINTS = 2_000
FLIGHT_TOLERANCE_M = 0.05
CURVE_TOLERANCE = 0.012  # on the viewer's asinh scale


def gold_view(mission: MappedTask) -> Json:
    task = mission.task
    return {
        "start": task.initial_state.model_dump(),
        "flight": _flight(task.reference_trajectory),
        "lines": describe(mission.gold),
        "parts": list(parts_of(mission.gold).items()),
        "berths": [[avoid.target, avoid.margin_m] for avoid in mission.gold.avoid if avoid.margin_m],
        "limits": altitude_limits_m(mission.gold),
        "stl": _clipped(task.gold_stl),
        "defect": task.failure_type,
    }


def answer_view(mission: MappedTask, score: TaskScore, prediction: Prediction | None) -> Json:
    view: Json = {"decision": score.decision, "failure": score.failure, "reason": _clipped(score.reason)}
    if prediction is None:
        return view
    rounds = list(enumerate(prediction.rounds or (), start=1))
    if len(rounds) > MOST_ROUNDS:
        rounds = rounds[: MOST_ROUNDS // 2] + rounds[-MOST_ROUNDS // 2 :]
    view |= _reading(mission, prediction) | {
        "message": _clipped(prediction.message),
        "flight": _flight(prediction.trajectory),
        "rounds": [_round(mission, number, attempt) for number, attempt in rounds],
    }
    flight = flight_or_none(prediction.trajectory)
    if score.diagnostic and flight is not None:
        view |= {"violation": _violation(score.diagnostic), "clauses": _clauses(mission, score.diagnostic, flight)}
    return view


def _reading(mission: MappedTask, specification: Specification) -> Json:
    view: Json = {"stl": _clipped(specification.stl), "ltl": _clipped(specification.ltl)}
    if specification.task_ir is None:
        return view
    try:
        return view | {"lines": describe(mission.read_task_ir(specification.task_ir))}
    except InputError as error:
        return view | {"unreadable": _clipped(str(error)), "raw": _clipped(specification.task_ir)}


def _round(mission: MappedTask, number: int, attempt: Round) -> Json:
    view = _reading(mission, attempt.specification or Specification()) | {
        "number": number,
        "source": _clipped(attempt.source),
        "prompt": _clipped(attempt.prompt),
        "output": _clipped(attempt.output),
        "flight": _flight(attempt.trajectory),
    }
    if claim := attempt.diagnostic:
        view |= {"passed": claim.passed, "stage": claim.stage, "violation": _violation(claim)}
        view |= {"clause": _clipped(claim.violated_clause), "hint": _clipped(claim.repair_hint)}
    return view


def _violation(diagnostic: Diagnostic) -> list[float] | None:
    points = ([point.t, point.x, point.y, point.z] for point in diagnostic.counterexample_trace)
    return next(([round(part, 3) for part in point] for point in points if all(map(math.isfinite, point))), None)


def _clauses(mission: MappedTask, diagnostic: Diagnostic, flight: Floats) -> list[Json]:
    """The evaluator's verdict on each clause, with its curves. Of the no-fly zones that are kept, only the nearest."""
    trace = trace_of(flight, mission.world, [point.t for point in diagnostic.counterexample_trace])
    kept_zones = [clause for clause in diagnostic.clauses if clause.rule is Rule.NO_FLY_ZONE and clause.passed]
    farther = {clause.clause for clause in sorted(kept_zones, key=_margin)[1:]}
    return [
        {
            "text": _clipped(clause.clause),
            "rule": clause.rule,
            "passed": clause.passed,
            "margin": _rounded(clause.margin),
            "slack": _rounded(clause.slack_s),
            "unit": clause.unit,
            "invariant": is_invariant(clause.clause),
            "curves": [
                {"state": curve.state, "runs": _runs(trace.times, curve.values)}
                for curve in curves(clause.clause, clause.unit, trace)
            ],
        }
        for clause in diagnostic.clauses
        if clause.rule is None or clause.clause not in farther
    ]


def _runs(times: Floats, values: Floats) -> list[list[float]]:
    """The finite stretches of a curve as t, v, t, v, ..., thinned but keeping their least and greatest values."""
    edges = np.flatnonzero(np.diff(np.isfinite(values), prepend=False, append=False))
    runs = []
    for first, end in edges.reshape(-1, 2):
        t, v = times[first:end], values[first:end]
        kept = np.union1d(_corners(t, np.arcsinh(v), CURVE_TOLERANCE), [v.argmin(), v.argmax()])
        runs.append([part for at in kept for part in (round(float(t[at]), 2), float(f"{v[at]:.3g}"))])
    return runs


def _flight(trajectory: object) -> list[list[float]] | None:
    """Without the points that a straight line passes anyway."""
    flight = flight_or_none(trajectory)
    if flight is None:
        return None
    flight = np.vstack([flight[: -1 : 1 + len(flight) // MOST_POINTS], flight[-1:]])
    corners = [_corners(flight[:, 0], flight[:, axis], FLIGHT_TOLERANCE_M) for axis in (1, 2, 3)]
    points: list[list[float]] = flight[np.unique(np.concatenate(corners))].round(2).tolist()
    return points


def _corners(times: Floats, values: Floats, tolerance: float) -> np.ndarray[Any, np.dtype[np.intp]]:
    """The indices that Douglas and Peucker's method keeps. Time is stretched, so only errors in value count."""
    if len(times) < 3:
        return np.arange(len(times))
    stretched = times * 1024
    line = shapely.simplify(shapely.linestrings(stretched, values), tolerance, preserve_topology=False)
    kept: Floats = shapely.get_coordinates(line)[:, 0]
    return np.searchsorted(stretched, kept)


def _margin(clause: ClauseMargin) -> float:
    return math.inf if clause.margin is None else clause.margin


def _rounded(value: float | None) -> float | None:
    return None if value is None or not math.isfinite(value) else float(f"{value:.4g}")


def _clipped(value: object) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) <= MOST_CHARACTERS:
        return text
    half = MOST_CHARACTERS // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"
