"""A leg's heights along its ground track: a taut string between the floors and tops of the cells that it crosses."""

import math
from itertools import pairwise

import numpy as np

from uav_nl2stl.arrays import Booleans, Floats, Integers, kernel
from uav_nl2stl.planning.legs.height_field import CORNER_CUT_M, LEAST_MARGIN_M, HeightField, heights_z
from uav_nl2stl.planning.smoothing.dynamics import KNOT, Knots, positions
from uav_nl2stl.verifier.vertical import LEAST_LEG_M
from uav_nl2stl.world import World

_TERRAIN_STEP_M = 1.0
_SAG_M = 4.0  # how far a leg may sink below its cruise height over uneven ground, to save waypoints
_CORNER_SPAN_M = 12.0  # the cells this near a corner decide how far it may be rounded
_TIGHT_CUT_M = LEAST_MARGIN_M / 2


class VerticalProfile:
    """The track has a gate wherever it changes cell or direction. Between two gates it is in one cell."""

    def __init__(self, track: Floats, field: HeightField, world: World, cruise_m: float | None) -> None:
        self._field = field
        self._turns_m = np.append(0.0, np.cumsum(np.hypot(*np.diff(track, axis=0).T)))
        self._along_m = _gates_m(track, self._turns_m, field, world.map.terrain is not None)
        self._points = _points_at(track, self._turns_m, self._along_m)
        self._cells = field.raster.cells_at((self._points[1:] + self._points[:-1]) / 2)
        ground_m = world.ground_m(*self._points.T)
        self._allowed = self._gates_z(field.allowed, ground_m)
        low_z, high_z = (np.clip(z, *self._allowed) for z in self._gates_z(field.preferred, ground_m))
        self._low_z, self._high_z = np.minimum(low_z, high_z), np.maximum(low_z, high_z)
        cruise_m = cruise_m if field.aim_m is None else field.aim_m
        self._aim_z = self._low_z if cruise_m is None else np.clip(ground_m + cruise_m, self._low_z, self._high_z)
        self._uneven = world.map.terrain is not None

    def _gates_z(self, band: Floats, ground_m: Floats) -> tuple[Floats, Floats]:
        """A closed cell is crossed only on the short way to or from an open one, whose heights it takes."""
        cells, usable = self._cells, np.flatnonzero(self._field.is_open[self._cells])
        if len(usable):
            cells = cells[usable[np.searchsorted(usable, np.arange(len(cells))).clip(0, len(usable) - 1)]]
        before = heights_z(band[:, np.append(cells[0], cells)], ground_m)
        after = heights_z(band[:, np.append(cells, cells[-1])], ground_m)
        low_z, high_z = np.maximum(before[0], after[0]), np.minimum(before[1], after[1])
        if band is self._field.allowed:
            return np.minimum(low_z, high_z), high_z
        return low_z, high_z

    def knots(self, start_z: float, end_z: float | None, stops: Booleans, cut_m: float) -> Knots:
        """The leg, with a straight climb or descent at an end whose height it cannot leave level.

        `stops` marks the points of the track to rest at. With no `end_z`, the leg ends as high as it happens to be.
        """
        along_m, aim_z, high_z = self._along_m, self._aim_z.copy(), self._high_z
        spare_m = np.minimum((high_z - aim_z) / 2, 1.0) * self._uneven
        top_z = high_z - spare_m
        first_z = self._end_z(0, start_z)
        last_z = self._end_z(-1, first_z if end_z is None else end_z)
        aim_z[[0, -1]] = top_z[[0, -1]] = first_z, last_z
        heights = _taut_string(along_m, aim_z, top_z)
        lowest_z = np.maximum(self._low_z, aim_z - _SAG_M * self._uneven)
        turns = np.searchsorted(along_m, self._turns_m)
        speeds_mps = self._field.speed_mps[self._cells]
        needed = np.union1d(turns, 1 + np.flatnonzero(speeds_mps[1:] != speeds_mps[:-1]))
        gates = np.flatnonzero(_fewest_gates(along_m, heights, lowest_z, high_z, needed))

        knots = np.zeros(len(gates), KNOT)
        knots["x"], knots["y"], knots["z"] = *self._points[gates].T, heights[gates]
        knots["cap_mps"] = speeds_mps[np.maximum(gates - 1, 0)]
        knots["rest"] = np.isin(gates, turns[stops])
        knots["reach_m"] = self._reaches_m(gates, heights, positions(knots), cut_m)
        knots["rest"][[0, -1]] = True
        first, last = knots[:1].copy(), knots[-1:].copy()
        first["z"], last["z"] = start_z, last_z if end_z is None else end_z
        return np.concatenate([first[first["z"] != first_z], knots, last[last["z"] != last_z]])

    def _end_z(self, gate: int, z: float) -> float:
        """Where the level part of the leg meets the vertical through one of its ends."""
        low_z, high_z = self._allowed[0][gate], self._allowed[1][gate]
        wanted_z = min(max(z, self._aim_z[gate]), self._high_z[gate])
        wanted_z = wanted_z if self._field.aim_m is None else self._aim_z[gate]
        if z < low_z:  # it may be on a surface, which is met and left upright
            wanted_z = max(wanted_z, min(z + 1.5 * LEAST_LEG_M, high_z))
        # A few centimetres are not worth a stop.
        return float(z if low_z <= z <= high_z and abs(wanted_z - z) <= CORNER_CUT_M + LEAST_MARGIN_M else wanted_z)

    def _reaches_m(self, gates: Integers, heights: Floats, points: Floats, cut_m: float) -> Floats:
        """How far before each knot its corner may begin. One that begins d before it passes d k / 4 from it."""
        spare_m = np.minimum(heights - self._allowed[0], self._allowed[1] - heights)
        spare_m[1:][self._field.crowding[self._cells] > 0] = 0.0
        near = np.searchsorted(self._along_m, self._along_m[gates, None] + [-_CORNER_SPAN_M, _CORNER_SPAN_M])
        cuts_m = np.array([spare_m[a : b + 1].min() for a, b in near]).clip(_TIGHT_CUT_M, max(cut_m, _TIGHT_CUT_M))
        steps = np.diff(points, axis=0)
        turns = np.linalg.norm(np.diff(steps / np.linalg.norm(steps, axis=1, keepdims=True), axis=0), axis=1)
        reaches_m: Floats = 4 * cuts_m / np.maximum(np.pad(turns, 1), 1e-6)
        return reaches_m


def _points_at(track: Floats, turns_m: Floats, along_m: Floats) -> Floats:
    return np.column_stack([np.interp(along_m, turns_m, axis) for axis in track.T])


def _gates_m(track: Floats, turns_m: Floats, field: HeightField, uneven: bool) -> Floats:
    found = [np.arange(0.0, turns_m[-1], _TERRAIN_STEP_M)] if uneven else [np.empty(0)]
    for (start, end), (since_m, until_m) in zip(pairwise(field.raster.in_cells(track)), pairwise(turns_m), strict=True):
        for a, b in zip(start, end, strict=True):
            lines = np.arange(math.floor(min(a, b)) + 1, math.ceil(max(a, b)))
            found.append(since_m + (until_m - since_m) * (lines - a) / (b - a or 1.0))
    gates_m = np.sort(np.concatenate(found))
    after = np.searchsorted(turns_m, gates_m).clip(1, len(turns_m) - 1)
    apart = np.minimum(gates_m - turns_m[after - 1], turns_m[after] - gates_m) > 1e-3
    return np.union1d(turns_m, gates_m[apart & (np.diff(gates_m, prepend=-1.0) > 1e-3)])


@kernel
def _taut_string(along_m: Floats, low_z: Floats, high_z: Floats) -> Floats:
    """The shortest line through every gate. The first and the last gate are points."""
    heights, here = low_z.copy(), 0
    while here < len(along_m) - 1:
        least, most, on_floor, on_top = -math.inf, math.inf, here, here
        there, z = len(along_m) - 1, low_z[-1]
        for gate in range(here + 1, len(along_m)):
            run = along_m[gate] - along_m[here]
            lower, upper = (low_z[gate] - heights[here]) / run, (high_z[gate] - heights[here]) / run
            if lower > most:
                there, z = on_top, high_z[on_top]
                break
            if upper < least:
                there, z = on_floor, low_z[on_floor]
                break
            if lower >= least:
                least, on_floor = lower, gate
            if upper <= most:
                most, on_top = upper, gate
        slope = (z - heights[here]) / (along_m[there] - along_m[here])
        for gate in range(here + 1, there):
            heights[gate] = heights[here] + slope * (along_m[gate] - along_m[here])
        here, heights[there] = there, z
    return heights


@kernel
def _fewest_gates(along_m: Floats, heights: Floats, low_z: Floats, high_z: Floats, needed: Integers) -> Booleans:
    """The gates to keep, so that straight lines between their heights pass through all the others."""
    keep = np.zeros(len(along_m), np.bool_)
    for gate in needed:
        keep[gate] = True
    here = 0
    while here < len(along_m) - 1:
        least, most, there = -math.inf, math.inf, here + 1
        for gate in range(here + 1, len(along_m)):
            run = along_m[gate] - along_m[here]
            if least <= (heights[gate] - heights[here]) / run <= most:
                there = gate
            least = max(least, (min(low_z[gate], heights[gate]) - 1e-6 - heights[here]) / run)
            most = min(most, (max(high_z[gate], heights[gate]) + 1e-6 - heights[here]) / run)
            if keep[gate] or least > most:
                break
        here, keep[there] = there, True
    return keep
