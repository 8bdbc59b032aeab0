"""The states in a formula as the normal form's areas, visits and invariants."""

import math
from collections.abc import Iterator
from dataclasses import replace

from uav_nl2stl.logic import formula as f
from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.mission.atoms import LANDED
from uav_nl2stl.world import World
from uav_schemas.task_ir import HOME

_NEARNESS = {"dist": n.Nearness.NEAR, "dist_over": n.Nearness.OVER, "dist_xy": n.Nearness.LEVEL}
_Owed = list[f.Formula]


def area_of(state: f.Formula) -> n.Area | None:
    """The area that a state puts the flight in."""
    match state:
        case f.Region("in" | "over" as relation, place):
            return n.Area(n.Nearness.INSIDE if relation == "in" else n.Nearness.OVER, place)
        case f.Compare(signal, "<" | "<=", reach_m) if signal in _NEARNESS and state.place:
            label = HOME if state.point and reach_m == n.HOME_REACH_M else ""
            return n.Area(_NEARNESS[signal], state.place, reach_m, label)
    return None


def _area_left(state: f.Formula) -> n.Area | None:
    """The area that a state keeps the flight out of."""
    match state:
        case f.Not(inner):
            return area_of(inner)
        case f.Compare(_, ">" | ">="):
            return area_of(replace(state, op="<="))
    return None


def invariants_of(state: f.Formula) -> Iterator[n.Invariant]:
    match state:
        case f.And(operands):
            for operand in operands:
                yield from invariants_of(operand)
        case f.Implies(f.Compare("time", "<" | "<=", before_s), rest):
            yield from (replace(each, period=n.Period(before_s=before_s)) for each in invariants_of(rest))
        case f.Implies(condition, f.Compare("time", ">" | ">=") as late):
            yield from invariants_of(f.Or((late, f.Not(condition))))
        case f.Implies(condition, rest) if where := area_of(condition):
            yield from (replace(each, where=where) for each in invariants_of(rest))
        case f.Or(operands):
            yield from _with_exceptions(operands)
        case f.Not(f.Or(operands)):
            yield from invariants_of(f.And(tuple(map(f.Not, operands))))
        case f.Compare("altitude" | "speed" | "clearance" | "time" as signal, op, value):
            yield n.Invariant(n.Limit(signal, "max" if op[0] == "<" else "min", value))
        case _ if area := _area_left(state):
            yield n.Invariant(n.KeepOut(area))
        case _ if area := area_of(state):
            yield n.Invariant(n.KeepIn(area))


def _with_exceptions(cases: tuple[f.Formula, ...]) -> Iterator[n.Invariant]:
    """A requirement that gives way during vertical legs, after some time, or outside some area."""
    binding = [
        case for case in cases if not isinstance(case, f.Proposition) and getattr(case, "signal", "") != "ground_speed"
    ]
    match sorted(binding, key=lambda case: (getattr(case, "signal", "") != "time", _area_left(case) is None)):
        case [f.And((f.Compare("altitude", _, low_m), f.Compare("altitude", _, high_m)))] if (
            abs(high_m - low_m) <= 2 * n.CRUISE_TOLERANCE_M + 0.01
        ):
            yield n.Invariant(n.Cruise(round((low_m + high_m) / 2, 6)))
        case [f.Compare("time", ">" | ">=", before_s), *rest] if rest:
            yield from invariants_of(f.Implies(f.Compare("time", "<", before_s), f.any_of(rest)))
        case [outside, rest] if where := _area_left(outside):
            yield from (replace(each, where=where) for each in invariants_of(rest))
        case [first, *_]:
            yield from invariants_of(first)


def visit_of(operand: f.Formula, world: World) -> tuple[n.Visit | None, _Owed]:
    """The visit that begins when `operand` holds, and what is owed from then on."""
    parts = list(f.conjuncts(operand))
    found = _passage(parts, world) or _stay(parts, world) or _leaving(parts)
    if found is None and isinstance(operand, f.Or):
        return visit_of(operand.operands[0], world)
    if found is None:
        return None, parts
    visit, owed = found
    for part in parts:
        match part:
            case f.Compare("time", "<" | "<=", latest_s):
                visit = replace(visit, latest_s=latest_s)
            case f.Compare("time", _, earliest_s):
                visit = replace(visit, earliest_s=earliest_s)
    return visit, owed


def _passage(parts: list[f.Formula], world: World) -> tuple[n.Visit, _Owed] | None:
    """An orbit, a survey, or the length of a corridor. What is owed stands beside its end."""
    onward = [f.children(part)[-1] for part in parts if isinstance(part, f.Until | f.Eventually)]
    owed = [each for end in onward for each in f.conjuncts(end)]
    for part in parts:
        if isinstance(part, f.Manoeuvre):
            owed = owed if part.name.startswith("will") else parts
            if "orbit" in part.name:
                area = n.Area(n.Nearness.LEVEL, part.place, part.numbers[1])
                return n.Visit((area,), n.Orbit(part.numbers[0], part.numbers[1], math.ceil(part.numbers[2]))), owed
            return n.Visit(
                (n.Area(n.Nearness.LEVEL, part.place, part.numbers[0] / 2),), n.Survey(part.numbers[0])
            ), owed
        at_an_end = any(isinstance(each, f.Compare) and each.point for each in parts)
        if isinstance(part, f.Region) and at_an_end and part in owed:
            return n.Visit((n.Area(n.Nearness.INSIDE, part.entity),), n.Follow()), owed
    return None


def _stay(parts: list[f.Formula], world: World) -> tuple[n.Visit, _Owed] | None:
    """The first part that puts the flight somewhere; for a while or for good, if any does."""
    for part in sorted(parts, key=lambda part: not isinstance(part, f.Always)):
        ways = [_one_way(case) for case in (part.operands if isinstance(part, f.Or) else (part,))]
        if all(ways) and (visits := list(filter(None, ways))):
            areas = [area for visit in visits for area in visit.areas]
            usable = [area for area in areas if area.place not in world.index or not world.is_blocked(str(area.place))]
            manner = n.Land() if LANDED in parts else visits[0].manner
            visit = replace(visits[0], areas=tuple(usable or areas), manner=manner)
            return visit, [each for each in parts if each != part]
    return None


def _one_way(state: f.Formula) -> n.Visit | None:
    held = state.operand if isinstance(state, f.Always) else state
    parts = f.conjuncts(held)
    cases = (part.operands if isinstance(part, f.Or) else (part,) for part in parts)
    areas = next((found for case in cases if (found := tuple(filter(None, map(area_of, case))))), ())
    if not areas or f.is_temporal(held):
        return None
    length_s = state.interval.high_s if isinstance(state, f.Always) else 0.0
    final = length_s == math.inf
    return n.Visit(areas, n.Land() if LANDED in parts else n.Pass(), 0.0 if final else length_s, final)


def _leaving(parts: list[f.Formula]) -> tuple[n.Visit, _Owed] | None:
    areas = tuple(filter(None, map(_area_left, parts)))
    return (n.Visit(areas, n.Leave()), parts) if areas else None
