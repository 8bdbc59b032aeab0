"""The last resort for a route whose flight is late or cuts a corner too fine: move its points, one at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from uav_nl2stl.flight_files.exporting.pacing import ExportTrial, is_lateness
from uav_nl2stl.flight_files.exporting.route import Route, depths_m, goals_of, is_pinned, meeting_point
from uav_nl2stl.logic import formula as f
from uav_nl2stl.world import World

_STEPS_M = (24.0, 8.0, 2.5, 0.8)
_LEAST_DEPTH_M = 2.0
_LOW_M = 15.0
_LEAST_STANDING_MARGIN_M = 1.0
_WANTED_MARGIN_M = 0.5
_SECONDS_PER_METRE = 10.0
_MOST_FLOWN_S = 40_000  # in all trials together
_LEAST_GAIN = 0.15


def lateness_s(trial: ExportTrial) -> float:
    """The most by which a time limit is missed."""
    return -min(((each.margin if each.unit == "s" else each.slack_s) or 0.0 for each in trial.broken), default=0.0)


def shortfall(trial: ExportTrial) -> float:
    """How far a trial is from passing with some room, in seconds."""
    total = 0.0
    for clause in trial.diagnostic.clauses:
        margin = 0.0 if clause.margin is None else clause.margin
        if not clause.passed and is_lateness(clause):
            total -= margin if clause.unit == "s" else clause.slack_s or 0
        elif not clause.passed:
            total += _SECONDS_PER_METRE * (1 + _WANTED_MARGIN_M - margin)
        elif clause.unit == "m" and clause.margin is not None:
            total += _SECONDS_PER_METRE * max(_WANTED_MARGIN_M - margin, 0)
    return total


def mend(trial: ExportTrial, judge: Callable[[Route], ExportTrial], stl: f.Formula, world: World) -> ExportTrial:
    """A pattern search, with the autopilot's model and the verifier as its measure.

    Goals keep their depth, the standing rules some margin, and waypoints their height where that is low.
    """
    places = list(dict(goals_of(stl)))
    most_trials = _MOST_FLOWN_S // math.ceil(trial.flight.trajectory[-1, 0] + 40)

    def keeps_room(index: int, old: Route, new: Route) -> bool:
        positions = np.array([old[index].position, new[index].position])
        pairs = (depths_m(place, positions, old[index].arrival_s, world) for place in places)
        was_m, now_m = positions[:, 2] - world.ground_m(positions[:, 0], positions[:, 1])
        return now_m >= min(was_m, _LOW_M) and all(
            before <= 0 or after >= min(before, _LEAST_DEPTH_M) for before, after in pairs
        )

    def improved(trial: ExportTrial, steps_m: tuple[float, ...], trials_left: int) -> ExportTrial:
        """Until it passes; or, if it passes already, until it has some room."""
        had_passed = trial.diagnostic.passed
        for step_m in steps_m:
            index = 1
            while index < len(trial.route) and trials_left > 0:
                if trial.diagnostic.passed and not (had_passed and shortfall(trial) > _LEAST_GAIN):
                    return trial
                only_shorter = not had_passed and all(map(is_lateness, trial.broken))
                for route in _changes(trial.route, index, step_m, only_shorter=only_shorter):
                    if len(route) == len(trial.route) and not keeps_room(index, trial.route, route):
                        continue
                    trials_left -= 1
                    if _is_better(other := judge(route), trial):
                        trial = other
                        break
                else:
                    index += 1
        return trial

    trial = improved(trial, (*_STEPS_M, *_STEPS_M[1:]), most_trials)
    return improved(trial, _STEPS_M[2:], most_trials // 2) if trial.diagnostic.passed else trial


def _is_better(new: ExportTrial, old: ExportTrial) -> bool:
    if _standing_margin_m(new) < min(_standing_margin_m(old), _LEAST_STANDING_MARGIN_M):
        return False
    if new.diagnostic.passed != old.diagnostic.passed:
        return new.diagnostic.passed
    return shortfall(new) < shortfall(old) - _LEAST_GAIN


def _standing_margin_m(trial: ExportTrial) -> float:
    standing = (clause.margin for clause in trial.diagnostic.clauses if clause.rule and clause.unit == "m")
    return min(margin for margin in standing if margin is not None)


def _changes(route: Route, index: int, step_m: float, *, only_shorter: bool) -> Iterator[Route]:
    point, before, after = route[index], route[:index], route[index + 1 :]
    for hold_s in (point.hold_s - 1, point.hold_s + 1)[: 1 if only_shorter else 2]:
        if hold_s >= 0 and (point.hold_s or step_m < 1):
            yield [*before, replace(point, hold_s=hold_s), *after]
    if any(other.is_on_surface for other in route[index : index + 2]):
        return
    here = np.array(point.position)
    if is_pinned(route, index):  # the top of a take-off
        directions = [np.array([0, 0, -1.0]), np.array([0, 0, 1.0])]
    else:
        if after and not point.hold_s and step_m > 2:
            yield [*before, *after]
            if after[1:] and not (after[0].hold_s or is_pinned(route, index + 1)):
                corner = meeting_point(route[index - 1 : index + 3])
                yield from [[*before, replace(point, position=corner), *after[1:]]] if corner else ()
        arms = [np.array(other.position) - here for other in (before[-1], *after[:1])]
        arms = [arm / max(math.hypot(*arm), 1e-9) for arm in arms]
        inward = np.sum(arms, axis=0)
        directions = [inward, -inward, *arms, *np.eye(3), *-np.eye(3)]
    for direction in directions:
        moved = [*before, point.at(here + direction * step_m / max(math.hypot(*direction), 1e-9)), *after]
        if not only_shorter or _rough_time_s(moved, index) < _rough_time_s(route, index) - _LEAST_GAIN / 3:
            yield moved


def _rough_time_s(route: Route, index: int) -> float:
    """Of the legs round a point, to pick the moves that are worth flying: climbs are slow, and so are sharp turns."""
    steps = np.diff([point.position for point in route[max(index - 2, 0) : index + 3]], axis=0)
    level_m = np.hypot(steps[:, 0], steps[:, 1])
    headings = steps / np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), 1e-9)
    turns = np.linalg.norm(np.diff(headings, axis=0), axis=1)
    return float(np.maximum(level_m / route[index].speed_mps, np.abs(steps[:, 2]) / 2).sum() + 3 * np.sqrt(turns).sum())
