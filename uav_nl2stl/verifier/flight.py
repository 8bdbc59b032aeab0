"""A trajectory on a map: where it is near what, and when each of the flight's own atoms holds."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from uav_nl2stl.arrays import Floats, Integers, kernel
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.trace import SAMPLES_PER_S
from uav_nl2stl.mission.atoms import manoeuvre_band_m
from uav_nl2stl.verifier import periods
from uav_nl2stl.verifier.manoeuvres import manoeuvre_periods
from uav_nl2stl.verifier.periods import Periods
from uav_nl2stl.verifier.trace import COLUMNS, FlightTrace
from uav_nl2stl.verifier.vertical import Landing, find_landings, first_change_of_height_s, points_straight_up
from uav_nl2stl.world import World, geometry
from uav_nl2stl.world.trajectory import positions_at
from uav_nl2stl.world.world import SURFACE_TOLERANCE_M

_NEVER = (math.inf, -math.inf)


class Flight:
    """Unless it `may_land`, a flight has no `landing`, and only its take-off and touchdown may meet a surface."""

    def __init__(self, trajectory: Floats, world: World, may_land: bool = False) -> None:
        self.trajectory = trajectory
        self.world = world
        self.duration_s = float(trajectory[-1, 0])
        self.takeoff_points = self._points_up_from(trajectory)
        touchdown_points = self._points_up_from(trajectory[::-1])
        self.touchdown_points = touchdown_points if touchdown_points and self._ends_over_a_pad() else 0
        self.landings: list[Landing] = find_landings(trajectory, world) if may_land else []
        self.roof_slack_m = SURFACE_TOLERANCE_M if self.landings else 0.0
        """How far below a roof the foot of a vertical leg may read."""
        self._periods: dict[f.Proposition | f.Region, Periods] = {}

    def _points_up_from(self, points: Floats) -> int:
        slack_m = SURFACE_TOLERANCE_M if self.world.ground else f.TOLERANCE
        return points_straight_up(points) if self.altitudes_m(points[:1])[0] >= -slack_m else 0

    def _ends_over_a_pad(self) -> bool:
        world, last = self.world, self.trajectory[-1:]
        return any(
            geometry.signed_distances(world.prisms, world.index[pad.id], True, last)[0] <= 0 for pad in world.pads
        )

    def altitudes_m(self, points: Floats) -> Floats:
        """The height of rows of t, x, y, z above the ground beneath them."""
        ground = self.world.ground
        return points[:, 3] - ground.at(points[:, 1], points[:, 2]) if ground else points[:, 3]

    @cached_property
    def height_profile(self) -> tuple[Floats, Floats]:
        """Times and altitudes, between which the altitude is linear."""
        ground = self.world.ground
        points = positions_at(self.trajectory, ground.cuts(self.trajectory)) if ground else self.trajectory
        return points[:, 0], self.altitudes_m(points)

    def at_corners(self, signal: str) -> Floats:
        """The values that one of the flight's own signals is linear between or, for a rate, has on each segment."""
        if signal in COLUMNS:
            return self.trajectory[:, COLUMNS[signal]]
        return self.height_profile[1] if signal == "altitude" else self.rates[signal]

    def periods_of(self, atom: f.Proposition | f.Region) -> Periods:
        """When `active(id)`, a manoeuvre or one of FLIGHT_PROPOSITIONS holds."""
        if atom not in self._periods:
            self._periods[atom] = periods.merged(self._pieces_of(atom), self.duration_s)
        return self._periods[atom]

    def _pieces_of(self, atom: f.Proposition | f.Region) -> Iterator[tuple[float, float]]:
        points, times, end_s = self.trajectory, self.trajectory[:, 0], self.duration_s
        match atom:
            case f.Region(entity=entity):
                yield tuple(self.world.prisms.active[self.world.index[entity]].tolist())
            case f.Manoeuvre(place=place):
                nearest_m, farthest_m = manoeuvre_band_m(atom)
                too_near = self.periods_near("dist_xy", place, nearest_m - f.TOLERANCE) if nearest_m else []
                near = self.periods_near("dist_xy", place, farthest_m + f.TOLERANCE)
                for stay in periods.intersection(near, periods.complement(too_near, end_s)):
                    yield from manoeuvre_periods(atom, stay, points, self.world)
            case f.Proposition("last"):
                yield end_s, end_s
            case f.Proposition("takeoff") if self.takeoff_points:
                yield 0.0, float(times[self.takeoff_points - 1])
            case f.Proposition("touchdown") if self.touchdown_points:
                yield float(times[-self.touchdown_points]), end_s
            case f.Proposition("landing"):
                yield from ((float(times[each.top]), float(times[each.away])) for each in self.landings)
            case f.Proposition("landed"):
                yield from ((float(times[each.contact]), float(times[each.lift_off])) for each in self.landings)
            case f.Proposition("first_climb"):
                climbed_s = first_change_of_height_s(points, self.altitudes_m(points), either_way=True)
                # One descent from a hover cannot be the last descent and the way to the cruise height as well.
                if all(climbed_s < since for since, _ in self.periods_of(f.Proposition("last_descent"))):
                    yield 0.0, climbed_s
            case f.Proposition("last_descent"):
                back = points[::-1]
                yield end_s - first_change_of_height_s(back, self.altitudes_m(back), either_way=False), end_s

    def periods_near(self, signal: str, place: str | f.Point | None, level: float) -> Periods:
        """When the signed distance behind `clearance` or one of ENTITY_SIGNALS is at most `level`."""
        world, points = self.world, self.trajectory
        if isinstance(place, f.Point):
            return periods.merged(
                _times_near_point(points, float(place.x), float(place.y), float(level)), self.duration_s
            )
        prisms = world.columns if signal == "dist_xy" else world.prisms
        found: Periods = []
        for layer in self.solid_layers if place is None else [(world.members(place), world.at_all_times)]:
            found += geometry.times_within(prisms, *layer, signal == "dist_over", level, points)
        return found and periods.merged(found, self.duration_s)

    @cached_property
    def solid_layers(self) -> list[tuple[Integers, Floats]]:
        """Solids, and when each counts for clearance: while active, less the roof beneath a vertical leg.

        A roof that is spared in mid-flight counts in several periods, and stands in one layer for each.
        """
        world, points = self.world, self.trajectory
        legs = [(each.contact, each.top, each.away) for each in self.landings]
        legs += [(0, 0, self.takeoff_points - 1)] if self.takeoff_points else []
        legs += [(-1, -self.touchdown_points, -1)] if self.touchdown_points else []
        spared: dict[int, Periods] = {}
        for lowest, first, last in legs:
            x, y, z = points[lowest, 1:]
            for roof in world.roofs_beneath(x, y, z + self.roof_slack_m):
                spared.setdefault(roof, []).append((points[first, 0], points[last, 0]))
        others = world.solids
        for roof in spared:
            others = others[others != roof]
        layers = [(others, world.prisms.active)]
        for roof, pieces in spared.items():
            counting = periods.complement(periods.merged(pieces, self.duration_s), self.duration_s)
            for period in periods.intersection(counting, [tuple(world.prisms.active[roof])]):
                windows = np.full_like(world.prisms.active, _NEVER)
                windows[roof] = period
                layers.append((np.array([roof]), windows))
        return layers

    @cached_property
    def rates(self) -> dict[str, Floats]:
        """`speed`, `ground_speed` and `climb` on each segment. A flight of one point is at rest."""
        points = self.trajectory
        steps = points[1:] - points[:-1] if len(points) > 1 else np.array([[1.0, 0.0, 0.0, 0.0]])
        with np.errstate(over="ignore"):
            return {
                "speed": np.sqrt(np.square(steps[:, 1:]).sum(axis=1)) / steps[:, 0],
                "ground_speed": np.hypot(steps[:, 1], steps[:, 2]) / steps[:, 0],
                "climb": np.abs(steps[:, 3]) / steps[:, 0],
            }

    def sampled(self) -> FlightTrace:
        """The trace at 0.1 s. The last point is always a sample."""
        count = math.ceil(self.duration_s * SAMPLES_PER_S - 1e-8)
        return FlightTrace(self, np.append(np.arange(count) / SAMPLES_PER_S, self.duration_s))


@kernel
def _times_near_point(trajectory: Floats, x: float, y: float, radius_m: float) -> Periods:
    """The part of each segment that is within the radius, measured level."""
    found = [(0.0, 0.0)]
    found.pop()
    for row in range(len(trajectory) - 1):
        offset = complex(trajectory[row, 1] - x, trajectory[row, 2] - y)
        step = complex(trajectory[row + 1, 1] - x, trajectory[row + 1, 2] - y) - offset
        if abs(step) < 1e-12:
            first, last = (0.0 if abs(offset) <= radius_m else math.nan), 1.0
        else:
            seen = -offset / step  # where the point is, with the segment as the unit of the real axis
            squared = (radius_m / abs(step)) ** 2 - seen.imag**2
            half = math.sqrt(squared) if squared >= 0 else math.nan
            first, last = seen.real - half, seen.real + half
        if first <= 1 and last >= 0:
            begin, end = trajectory[row, 0], trajectory[row + 1, 0]
            since, until = begin + max(first, 0.0) * (end - begin), begin + last * (end - begin)
            found.append((min(since, end), end if last >= 1 else min(until, end)))
    return found
