"""A flight as the few points that a mission file holds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import formula as f
from uav_nl2stl.verifier import Flight, FlightTrace
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at

_SAME_PLACE_M = 0.02


@dataclass(frozen=True)
class RoutePoint:
    position: tuple[float, float, float]
    arrival_s: float
    departure_s: float
    """Both on the clock of the flight that was planned."""
    is_on_surface: bool = False
    speed_mps: float = 0.0
    """The ground speed to command for the leg that ends here."""
    hold_s: float = 0.0
    """The hold to command."""
    photo_spacing_m: float = 0.0
    """On the leg that ends here."""

    def at(self, position: Floats) -> "RoutePoint":
        return replace(self, position=(float(position[0]), float(position[1]), float(position[2])))


Route = list[RoutePoint]


def route_of(points: Floats, world: World) -> Route:
    route: Route = []
    for t, x, y, z in points.tolist():
        if route and math.dist(route[-1].position, (x, y, z)) < _SAME_PLACE_M:
            route[-1] = replace(route[-1], departure_s=t)
        else:
            route.append(RoutePoint((x, y, z), t, t, world.on_surface(x, y, z)))
    # The verifier lets a take-off or a landing stray by a centimetre; in a file each is exactly vertical.
    for index, other in [*pairwise(range(len(route))), *pairwise(range(len(route) - 1, -1, -1))]:
        if route[index].is_on_surface and math.dist(route[index].position[:2], route[other].position[:2]) < 0.05:
            route[other] = route[other].at(np.array([*route[index].position[:2], route[other].position[2]]))
    return route


def polyline(route: Route) -> Floats:
    """The route as a trajectory, on the planned clock."""
    return np.array([(t, *point.position) for point in route for t in sorted({point.arrival_s, point.departure_s})])


def is_pinned(route: Route, index: int) -> bool:
    """The start, a place on a surface, or the top of a take-off or of a landing."""
    return index == 0 or any(point.is_on_surface for point in route[index - 1 : index + 2])


def with_point_at(route: Route, time_s: float) -> tuple[Route, int]:
    """The same path with a point where it is at a time, and that point's index."""
    index = next(index for index, point in enumerate(route) if point.departure_s >= time_s - 0.05)
    if route[index].arrival_s <= time_s + 0.05:
        return route, index
    _, x, y, z = positions_at(polyline(route), np.array([time_s]))[0].tolist()
    return [*route[:index], RoutePoint((x, y, z), time_s, time_s), *route[index:]], index


def meeting_point(points: Route) -> tuple[float, float, float] | None:
    """Where the legs before and after the middle two points would meet."""
    a, b, c, d = (np.array(point.position) for point in points)
    (onward, backward), *_ = np.linalg.lstsq(np.column_stack([b - a, d - c]), c - b, rcond=1e-6)
    if min(onward, backward) < 0:
        return None
    x, y, z = ((b + onward * (b - a) + c - backward * (d - c)) / 2).tolist()
    return x, y, min(max(z, min(b[2], c[2]) - 2), max(b[2], c[2]) + 2)


def goals_of(
    formula: f.Formula, is_sought: bool = False, dwell_s: float = 0.0
) -> Iterator[tuple[f.Region | f.Compare, float]]:
    """The places that the formula wants the flight to be in at some time, each with how long."""
    match formula:
        case f.Region("in" | "over") | f.Compare("dist" | "dist_xy" | "dist_over", "<" | "<=") if is_sought:
            yield formula, dwell_s
        case f.Eventually(operand) | f.Until(_, operand):
            yield from goals_of(operand, True)
        case f.Always(operand, (_, high_s)):
            yield from goals_of(operand, is_sought, high_s if math.isfinite(high_s) else 0.0)
        case f.Implies(_, right):
            yield from goals_of(right, is_sought, dwell_s)
        case f.And(operands) | f.Or(operands):
            for operand in operands:
                yield from goals_of(operand, is_sought, dwell_s)


def stays_in(trace: FlightTrace, place: f.Region | f.Compare) -> list[slice]:
    """The runs of samples that are in a place."""
    edges = np.flatnonzero(np.diff(trace.margins(place) > 0, prepend=False, append=False))
    return [slice(first, stop) for first, stop in edges.reshape(-1, 2).tolist()]


def depths_m(place: f.Region | f.Compare, positions: Floats, time_s: float, world: World) -> Floats:
    """How far each position is inside a place."""
    points = np.column_stack([time_s + np.arange(len(positions)) * 1e-6, positions])
    return FlightTrace(Flight(points, world), points[:, 0]).margins(place)
