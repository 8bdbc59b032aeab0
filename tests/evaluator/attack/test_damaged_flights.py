"""Every reference flight of dev, damaged in each way that applies. None may pass, and each must get the right type.

A damage yields flights, each with words from the clause that it has to break: failing for some other reason, such as
the endurance that a detour uses up, proves nothing.
"""

import math

import numpy as np
import pytest
import shapely

from uav_schemas.result import Failure
from uav_schemas.task_ir import Action, Avoid, Bound, Order, StayWithin

HAIR_M = 0.02
HAIR_S = 0.15


def splice(mission, time_s, offsets):
    """The reference, interrupted at `time_s` by rows of (dt, dx, dy, dz) that end where they began."""
    flight = mission.reference
    here = mission.at(flight, [time_s])
    before, after = flight[flight[:, 0] < time_s - 1e-6], flight[flight[:, 0] > time_s + 1e-6]
    return np.vstack([before, here, here + offsets, after + offsets[-1]])


def dart(mission, point, target):
    """Out to `target` and back at a lawful speed, turning midway between two samples."""
    move, time_s = np.asarray(target) - point[1:], point[0]
    leg_s = (math.ceil((time_s + np.linalg.norm(move) / 2) * 10) + 0.5) / 10 - time_s
    return splice(mission, time_s, np.array([[leg_s, *move], [2 * leg_s, 0, 0, 0]]))


def dart_towards(mission, place, distance_m, points, upward):
    """To a hair nearer the place than `distance_m`."""
    point, target, gap_m = mission.nearest(place, points, upward)
    if distance_m == 0:  # at a corner, straight on may miss the prism
        core = mission.world.polygon(place).buffer(-HAIR_M)
        return dart(mission, point, [*shapely.shortest_line(core, shapely.Point(target[:2])).coords[0], target[2]])
    return dart(mission, point, target + (point[1:] - target) * (distance_m - HAIR_M) / gap_m)


def until(mission, time_s):
    return np.vstack([mission.reference[mission.reference[:, 0] < time_s], mission.at(mission.reference, [time_s])])


def times_at(mission, places, points=None, slack_m=0.0):
    points = mission.samples if points is None else points
    return points[mission.present(places, points, slack_m), 0]


def bounds(mission, signal, end):
    limits = [getattr(b, end) for b in mission.task_ir.metric_bounds if isinstance(b, Bound) and b.signal == signal]
    return [limit for limit in limits if limit]


def give_up_before_a_goal(mission):
    for goal in mission.goals.values():
        places = mission.places(goal)
        if (first_s := times_at(mission, places, slack_m=0.5)[0]) > HAIR_S:
            yield until(mission, first_s - HAIR_S), places[0]


def skip_a_goal(mission):
    """All the rest is flown, around the first goal."""
    (name, goal), *others = mission.goals.items()
    task_ir, places = mission.task_ir, mission.places(goal)
    keep_out = [Avoid(target=p, margin_m=1 + mission.rules.approach_m * mission.world.entity(p).solid) for p in places]
    flight = others and mission.replan(
        goals=tuple(other for _, other in others),
        avoid=(*(avoid for avoid in task_ir.avoid if avoid.until != name), *keep_out),
        sequence=tuple(order for order in task_ir.sequence if name not in (order.before, order.after)),
        fallbacks=tuple(fallback for fallback in task_ir.fallbacks if fallback.goal != name),
        time_windows=(),
    )
    if isinstance(flight, np.ndarray):
        yield flight, places[0]


def swap_the_order(mission):
    """Every goal is done, and the landing still comes last."""
    orders = [order for order in mission.task_ir.sequence if mission.goals[order.after].action is not Action.LAND]
    backwards = tuple(Order(before=order.after, after=order.before) for order in orders)
    if orders and (flight := mission.replan(sequence=backwards, time_windows=())) is not None:
        points = mission.sampled(flight)
        for order in orders:
            first, second = (mission.places(mission.goals[name]) for name in (order.before, order.after))
            if times_at(mission, second, points, 0.5)[-1] + HAIR_S < times_at(mission, first, points, 0.5)[0]:
                yield flight, second[0]
                return


def stop_short_of_the_pad(mission):
    for goal in mission.goals.values():
        outside = mission.samples[~mission.present(mission.places(goal), mission.samples, HAIR_M)]
        if goal.action is Action.LAND and len(outside):
            yield until(mission, outside[-1, 0]), mission.places(goal)[0]
            away = [mission.reference[-1, 0] + 30, *outside[-1, 1:]]
            yield np.vstack([mission.reference, away]), mission.places(goal)[0]


def clip_an_avoided_place(mission):
    for avoid in mission.task_ir.avoid:
        if not mission.world.entity(avoid.target).track:
            points = mission.reference[:1] if avoid.until else mission.reference
            yield dart_towards(mission, avoid.target, 0, points, upward=True), f"over({avoid.target})"


def clip_a_no_fly_zone(mission):
    for zone in [zone for zone in mission.world.no_fly_zones if zone.permanent and not zone.track][:1]:
        yield dart_towards(mission, zone.id, 0, mission.reference, upward=False), f"!in({zone.id})"


def leave_the_area(mission):
    for bound in mission.task_ir.metric_bounds:
        if isinstance(bound, StayWithin):
            edge, point = mission.world.polygon(bound.target).buffer(HAIR_M).exterior, mission.reference[0]
            target = shapely.shortest_line(edge, shapely.Point(point[1:3])).coords[0]
            yield dart(mission, point, [*target, point[3]]), f"G in({bound.target})"


def arrive_late(mission):
    for window in mission.task_ir.time_windows:
        if window.latest_s is None:
            continue
        if window.goal is None:
            due_s, words = mission.reference[-1, 0], "G(time <="
        else:
            places = mission.places(mission.goals[window.goal])
            due_s, words = times_at(mission, places, slack_m=0.5)[0], places[0]
        if due_s > 0:
            yield splice(mission, 0.0, np.array([[window.latest_s - due_s + HAIR_S, 0, 0, 0]])), words


def arrive_early(mission):
    for window in mission.task_ir.time_windows:
        if window.earliest_s:
            others = tuple(other for other in mission.task_ir.time_windows if other is not window)
            flight, places = mission.replan(time_windows=others), mission.places(mission.goals[window.goal])
            if times_at(mission, places, mission.sampled(flight))[0] < window.earliest_s - HAIR_S:
                yield flight, "time >="


def cut_a_dwell(mission):
    """Each stay is squeezed to a hair less than the dwell, and the time saved is spent just outside."""
    for goal in mission.goals.values():
        dwell_s = goal.dwell_s or mission.rules.dwell_s * (goal.action is Action.HOLD)
        points, places = mission.samples.copy(), mission.places(goal)
        there = mission.present(places, points, HAIR_M)
        if dwell_s > 2 * HAIR_S and goal.action is not Action.LAND:
            for first, after in np.flatnonzero(np.diff(there, prepend=False, append=False)).reshape(-1, 2):
                stay = points[first : after + 1, 0]  # with the first point outside, or the leg to it would linger
                stay -= (stay - stay[0]) * (1 - (dwell_s - HAIR_S) / max(np.ptp(stay), dwell_s - HAIR_S))
            yield points, "G[0,"


def break_an_altitude_bound(mission):
    point = mission.at(mission.reference, [mission.reference[-1, 0] / 2])[0]
    for limit in bounds(mission, "altitude", "max"):
        yield dart(mission, point, [*point[1:3], limit + HAIR_M]), f"altitude <= {math.floor(limit)}"
    for limit in bounds(mission, "altitude", "min"):
        yield dart(mission, point, [*point[1:3], limit - HAIR_M]), "altitude >="


def break_the_ceiling(mission):
    point = mission.reference[0]
    yield dart(mission, point, [*point[1:3], mission.rules.ceiling_m + HAIR_M]), "altitude <="


def come_too_close(mission):
    points = mission.at(mission.reference, np.linspace(0, mission.reference[-1, 0], 7)[1:-1])
    for limit in bounds(mission, "clearance", "min"):
        solids = [e.id for e in mission.world.map.entities if e.solid and e.permanent and not e.track]
        place = min(solids, key=lambda solid: mission.nearest(solid, points)[2])
        yield dart_towards(mission, place, limit, points, upward=False), "clearance >="
    for avoid in mission.task_ir.avoid:
        if avoid.margin_m and not avoid.until and not mission.world.entity(avoid.target).track:
            yield dart_towards(mission, avoid.target, avoid.margin_m, points, upward=True), f"dist_over({avoid.target})"


def sprint_between_samples(mission):
    """1% too fast for 40 ms, and at rest at the samples on both sides."""
    for limit in [mission.rules.max_speed_mps, *bounds(mission, "speed", "max")]:
        twitch = np.array([[0.03, 0, 0, 0], [0.05, 0.02 * 1.01 * limit, 0, 0], [0.07, 0, 0, 0], [0.2, 0, 0, 0]])
        yield splice(mission, 0.0, twitch), f"speed <= {math.floor(limit)}"


def outlast_the_battery(mission):
    overtime = [mission.task.initial_state.endurance_s + 0.01, *mission.reference[-1, 1:]]
    yield np.vstack([mission.reference, overtime]), "G(time <="


DISCRETE = [
    give_up_before_a_goal,
    skip_a_goal,
    swap_the_order,
    stop_short_of_the_pad,
    clip_an_avoided_place,
    clip_a_no_fly_zone,
    leave_the_area,
]
METRIC = [
    arrive_late,
    arrive_early,
    cut_a_dwell,
    break_an_altitude_bound,
    break_the_ceiling,
    come_too_close,
    sprint_between_samples,
    outlast_the_battery,
]


@pytest.mark.parametrize("damage", DISCRETE + METRIC, ids=lambda damage: damage.__name__)
def test_no_damaged_flight_passes(missions, damage, record_property):
    expected = Failure.LTL_VIOLATION if damage in DISCRETE else Failure.STL_VIOLATION
    flights = typed = 0
    for mission in missions:
        for flight, words in damage(mission):
            score, task_id = mission.score(flight), mission.task.instruction_id
            assert (score.ess, score.false_safe) == (False, True), task_id
            assert any(words in c.clause for c in score.diagnostic.clauses if not c.passed), (task_id, score.reason)
            # A delay or a detour may also meet a crane or a closure, which goes first in the table.
            if score.failure is not expected:
                assert score.failure is Failure.LTL_VIOLATION and mission.may_trespass(flight), (task_id, score.reason)
            flights += 1
            typed += score.failure is expected
    record_property("flights", flights)
    assert typed > flights / 2
