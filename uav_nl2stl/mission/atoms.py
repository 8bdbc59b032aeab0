"""The normal form's areas and requirements as state formulas."""

from uav_nl2stl.logic import formula as f
from uav_nl2stl.mission.normal_form import (
    CRUISE_TOLERANCE_M,
    THROUGHOUT,
    Area,
    Cruise,
    Invariant,
    KeepIn,
    KeepOut,
    Limit,
    Nearness,
)
from uav_nl2stl.world.world import EVERY

VERTICAL_LEGS = (f.Proposition("takeoff"), f.Proposition("touchdown"))
LANDING, LANDED = f.Proposition("landing"), f.Proposition("landed")
SURVEY_TURNING_ROOM_M = 60.0
"""A survey is one stay within this of the ground that its lines reach."""
_EDGE_M = 0.01
_ON_THE_SPOT_MPS = 0.05
_DISTANCES = {Nearness.INSIDE: "dist", Nearness.NEAR: "dist", Nearness.OVER: "dist_over", Nearness.LEVEL: "dist_xy"}


def distance(signal: str, place: str | f.Point, op: f.Comparison, value_m: float) -> f.Compare:
    value_m = round(value_m, 6)
    return (
        f.Compare(signal, op, value_m, place) if isinstance(place, str) else f.Compare(signal, op, value_m, None, place)
    )


def _region(area: Area) -> f.Region | None:
    """The atom with a signed distance, where the area has one."""
    if area.reach_m or not isinstance(area.place, str) or area.place.startswith(EVERY):
        return None
    return {Nearness.INSIDE: f.Region("in", area.place), Nearness.OVER: f.Region("over", area.place)}.get(area.nearness)


def inside(area: Area) -> f.Formula:
    return _region(area) or distance(_DISTANCES[area.nearness], area.place, "<=", area.reach_m)


def outside(area: Area) -> f.Formula:
    if area.nearness in (Nearness.INSIDE, Nearness.NEAR) or _region(area):
        return f.Not(inside(area))
    return distance(_DISTANCES[area.nearness], area.place, ">=" if area.reach_m else ">", area.reach_m)


def not_yet_left(area: Area) -> f.Formula:
    """A little more than `inside`, since on the very edge neither that nor its negation holds."""
    return distance(_DISTANCES[area.nearness], area.place, "<=", area.reach_m + _EDGE_M)


def manoeuvre_band_m(atom: f.Manoeuvre) -> tuple[float, float]:
    """The level distances from its place that a manoeuvre keeps between."""
    if "orbit" in atom.name:
        return atom.numbers[0], atom.numbers[1]
    return 0.0, atom.numbers[0] / 2 + SURVEY_TURNING_ROOM_M


def at_height(height_m: float) -> f.Formula:
    low_m, high_m = (round(height_m + side * CRUISE_TOLERANCE_M, 6) for side in (-1, 1))
    return f.And((f.Compare("altitude", ">=", low_m), f.Compare("altitude", "<=", high_m)))


def state_of(invariant: Invariant, *, lands: bool, timed: bool = True) -> f.Formula:
    """What holds at each moment of the invariant's period. Untimed, margins and limits are left out."""
    landing = (LANDING,) if lands else ()
    match invariant.requirement:
        case KeepOut(area):
            state = outside(area if timed or area.nearness is not Nearness.OVER else Area(area.nearness, area.place))
        case KeepIn(area):
            state = inside(area)
        case _ if not timed:
            return f.TRUE
        case Limit(signal, "max", value):
            state = f.Compare(signal, "<=", value)
        case Limit(signal, _, value):
            spared = {"altitude": (*VERTICAL_LEGS, *landing), "speed": landing}.get(signal, ())
            state = f.any_of([f.Compare(signal, ">=", value), *spared])
        case Cruise(height_m):
            band = at_height(height_m)
            changing = () if invariant.period == THROUGHOUT else (f.Compare("ground_speed", "<=", _ON_THE_SPOT_MPS),)
            state = f.Or((band, f.Proposition("first_climb"), f.Proposition("last_descent"), *landing, *changing))
    if invariant.where is None:
        return state
    return f.Implies(inside(invariant.where), state)
