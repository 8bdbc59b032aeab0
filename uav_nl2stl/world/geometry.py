"""Exact distances between a flight and prisms. Points and trajectories are rows of t, x, y, z.

Signed distances are negative inside. `over` extends the prism upward without end.
"""

import math

import numpy as np

from uav_nl2stl.arrays import Floats, Integers, kernel
from uav_nl2stl.world.prisms import Prisms

_BLOCK = 32


@kernel
def offset_at(track: Floats, t: float) -> tuple[float, float]:
    """How far a prism with this track has moved at time t."""
    if len(track) == 0:
        return 0.0, 0.0
    low, high = 0, len(track) - 1
    if t <= track[low, 0]:
        return track[low, 1], track[low, 2]
    if t >= track[high, 0]:
        return track[high, 1], track[high, 2]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if track[middle, 0] <= t else (low, middle)
    share = (t - track[low, 0]) / (track[high, 0] - track[low, 0])
    return (
        track[low, 1] + share * (track[high, 1] - track[low, 1]),
        track[low, 2] + share * (track[high, 2] - track[low, 2]),
    )


@kernel
def _from_edge(ax: float, ay: float, bx: float, by: float, x: float, y: float) -> tuple[float, bool]:
    """A point's squared distance to an edge, and whether the ray east from it crosses that edge."""
    ex, ey, px, py = bx - ax, by - ay, x - ax, y - ay
    length_squared = ex * ex + ey * ey
    along = min(max((px * ex + py * ey) / length_squared, 0.0), 1.0) if length_squared > 0 else 0.0
    crosses = ((ay > y) != (by > y)) & ((px * ey < py * ex) == (ey > 0))
    return (px - along * ex) ** 2 + (py - along * ey) ** 2, crosses


@kernel
def _with_height(nearest_squared: float, inside: bool, low: float, high: float, z: float) -> float:
    vertical = max(low - z, z - high)
    if vertical > 0 and nearest_squared > 0 and not inside:
        return math.sqrt(nearest_squared + vertical * vertical)
    return max(-math.sqrt(nearest_squared) if inside else math.sqrt(nearest_squared), vertical)


@kernel
def prism_distance(corners: Floats, low: float, high: float, x: float, y: float, z: float) -> float:
    """The signed distance from a point to a prism at rest."""
    nearest, inside = math.inf, False
    ax, ay = corners[-1, 0], corners[-1, 1]
    for corner in range(len(corners)):
        bx, by = corners[corner, 0], corners[corner, 1]
        squared, crosses = _from_edge(ax, ay, bx, by, x, y)
        nearest, inside = min(nearest, squared), inside ^ crosses
        ax, ay = bx, by
    return _with_height(nearest, inside, low, high, z)


@kernel
def _shape(prisms: Prisms, index: int) -> tuple[Floats, Floats]:
    return (
        prisms.vertices[prisms.vertex_start[index] : prisms.vertex_start[index + 1]],
        prisms.track[prisms.track_start[index] : prisms.track_start[index + 1]],
    )


@kernel
def signed_distances(prisms: Prisms, index: int, over: bool, points: Floats) -> Floats:
    corners, track = _shape(prisms, index)
    low, high = prisms.heights[index, 0], math.inf if over else prisms.heights[index, 1]
    xs, ys = points[:, 1].copy(), points[:, 2].copy()
    for row in range(len(points) if len(track) else 0):
        dx, dy = offset_at(track, points[row, 0])
        xs[row], ys[row] = xs[row] - dx, ys[row] - dy
    found, inside = np.full(len(points), math.inf), np.zeros(len(points), np.bool_)
    # Edge by edge, so that the processor takes several points at a time.
    for corner in range(len(corners)):
        ax, ay, bx, by = corners[corner - 1, 0], corners[corner - 1, 1], corners[corner, 0], corners[corner, 1]
        for row in range(len(points)):
            squared, crosses = _from_edge(ax, ay, bx, by, xs[row], ys[row])
            found[row], inside[row] = min(found[row], squared), inside[row] ^ crosses
    for row in range(len(points)):
        found[row] = _with_height(found[row], inside[row], low, high, points[row, 3])
    return found


@kernel
def _extent(points: Floats, first: int, stop: int) -> tuple[float, float, float, float, float, float]:
    x0 = y0 = z0 = math.inf
    x1 = y1 = z1 = -math.inf
    for row in range(first, stop):
        x0, y0, z0 = min(x0, points[row, 1]), min(y0, points[row, 2]), min(z0, points[row, 3])
        x1, y1, z1 = max(x1, points[row, 1]), max(y1, points[row, 2]), max(z1, points[row, 3])
    return x0, y0, z0, x1, y1, z1


@kernel
def _gap(low: float, high: float, other_low: float, other_high: float) -> float:
    return max(low - other_high, other_low - high, 0.0)


@kernel
def clearances(prisms: Prisms, solids: Integers, windows: Floats, points: Floats) -> Floats:
    """Each point's distance to the nearest solid, 0 inside one. Prism i counts only during `windows[i]`."""
    boxes, heights = prisms.boxes, prisms.heights
    result = np.full(len(points), math.inf)
    bounds = np.empty(len(solids))
    for first in range(0, len(points), _BLOCK):
        stop = min(first + _BLOCK, len(points))
        x0, y0, z0, x1, y1, z1 = _extent(points, first, stop)
        closest = 0
        for slot in range(len(solids)):
            index = solids[slot]
            bounds[slot] = (
                _gap(boxes[index, 0], boxes[index, 2], x0, x1) ** 2
                + _gap(boxes[index, 1], boxes[index, 3], y0, y1) ** 2
                + _gap(heights[index, 0], heights[index, 1], z0, z1) ** 2
            )
            if bounds[slot] < bounds[closest]:
                closest = slot
        # The solid with the nearest box goes first, so that most others are ruled out by their box alone.
        worst = math.inf
        for turn in range(len(solids)):
            slot = closest if turn == 0 else 0 if turn == closest else turn
            if bounds[slot] >= worst * worst:
                continue
            index = solids[slot]
            corners, track = _shape(prisms, index)
            worst = 0.0
            for row in range(first, stop):
                t = points[row, 0]
                if windows[index, 0] <= t <= windows[index, 1] and bounds[slot] < result[row] ** 2:
                    dx, dy = offset_at(track, t)
                    x, y, z = points[row, 1] - dx, points[row, 2] - dy, points[row, 3]
                    distance = prism_distance(corners, heights[index, 0], heights[index, 1], x, y, z)
                    result[row] = min(result[row], max(distance, 0.0))
                worst = max(worst, result[row])
    return result


@kernel
def _insert_cut(cuts: Floats, count: int, share: float) -> int:
    if not 0.0 < share < 1.0:
        return count
    place = count
    while cuts[place - 1] > share:
        cuts[place] = cuts[place - 1]
        place -= 1
    cuts[place] = share
    return count + 1


@kernel
def _cut_at_radius(
    cuts: Floats, count: int, radius: float, point: tuple[float, float, float], step: tuple[float, float, float]
) -> int:
    """Add the shares s with |point + s step| = radius. Going by the closest approach keeps tiny radii accurate."""
    step_squared = step[0] ** 2 + step[1] ** 2 + step[2] ** 2
    if step_squared == 0:
        return count
    closest = -(point[0] * step[0] + point[1] * step[1] + point[2] * step[2]) / step_squared
    room = radius * radius
    for axis in range(3):
        room -= (point[axis] + closest * step[axis]) ** 2
    if room < 0:
        return count
    half = math.sqrt(room / step_squared)
    return _insert_cut(cuts, _insert_cut(cuts, count, closest - half), closest + half)


@kernel
def _level_cuts(
    cuts: Floats,
    corners: Floats,
    low: float,
    high: float,
    radius: float,
    start: tuple[float, float, float],
    step: tuple[float, float, float],
) -> int:
    """Fill `cuts` with 0, 1 and, in order, every share of the step at which the surface can be `radius` away.

    The nearest part of the surface is a cap, a wall, an edge or a corner, and the distance to each is a quadratic.
    """
    x, y, z = start
    vx, vy, vz = step
    cuts[0], cuts[1], count = 0.0, 1.0, 2
    for height in (low, high):
        if math.isfinite(height):
            count = _cut_at_radius(cuts, count, radius, (0.0, 0.0, z - height), (0.0, 0.0, vz))
    for corner in range(len(corners)):
        ax, ay, bx, by = corners[corner - 1, 0], corners[corner - 1, 1], corners[corner, 0], corners[corner, 1]
        if (
            _gap(min(ax, bx), max(ax, bx), min(x, x + vx), max(x, x + vx)) > radius
            or _gap(min(ay, by), max(ay, by), min(y, y + vy), max(y, y + vy)) > radius
        ):
            continue
        length = math.hypot(bx - ax, by - ay)
        nx, ny = ((ay - by) / length, (bx - ax) / length) if length > 0 else (0.0, 0.0)
        across, drift = (x - ax) * nx + (y - ay) * ny, vx * nx + vy * ny
        for dz, rise in ((0.0, 0.0), (z - low, vz), (z - high, vz)):
            if math.isfinite(dz):
                count = _cut_at_radius(cuts, count, radius, (across, 0.0, dz), (drift, 0.0, rise))
                count = _cut_at_radius(cuts, count, radius, (x - ax, y - ay, dz), (vx, vy, rise))
    return count


@kernel
def _position(trajectory: Floats, row: int, track: Floats, t: float) -> tuple[float, float, float]:
    """Where segment `row` is at time t, as seen from the moving prism."""
    share = (t - trajectory[row, 0]) / (trajectory[row + 1, 0] - trajectory[row, 0])
    dx, dy = offset_at(track, t)
    return (
        trajectory[row, 1] + share * (trajectory[row + 1, 1] - trajectory[row, 1]) - dx,
        trajectory[row, 2] + share * (trajectory[row + 1, 2] - trajectory[row, 2]) - dy,
        trajectory[row, 3] + share * (trajectory[row + 1, 3] - trajectory[row, 3]),
    )


@kernel
def times_within(
    prisms: Prisms, indices: Integers, windows: Floats, over: bool, level: float, trajectory: Floats
) -> list[tuple[float, float]]:
    """The closed time intervals, unsorted, in which the signed distance to one of the prisms is at most `level`.

    Prism i counts only during `windows[i]`. Between two cuts the distance cannot cross the level, so one point decides.
    """
    found = [(0.0, 0.0)]
    found.pop()
    boxes, radius = prisms.boxes, abs(level)
    cuts = np.empty(6)
    for first in range(0, len(trajectory) - 1, _BLOCK):
        stop = min(first + _BLOCK, len(trajectory) - 1)
        x0, y0, z0, x1, y1, z1 = _extent(trajectory, first, stop + 1)
        for index in indices:
            low, high = prisms.heights[index, 0], math.inf if over else prisms.heights[index, 1]
            left, bottom, right, top = boxes[index, 0], boxes[index, 1], boxes[index, 2], boxes[index, 3]
            if max(_gap(left, right, x0, x1), _gap(bottom, top, y0, y1), _gap(low, high, z0, z1)) > radius:
                continue
            corners, track = _shape(prisms, index)
            if len(cuts) < 12 * len(corners) + 6:
                cuts = np.empty(12 * len(corners) + 6)
            turn = 0
            for row in range(first, stop):
                a0, b0, c0, a1, b1, c1 = _extent(trajectory, row, row + 2)
                if max(_gap(left, right, a0, a1), _gap(bottom, top, b0, b1), _gap(low, high, c0, c1)) > radius:
                    continue
                begin, finish = (
                    max(trajectory[row, 0], windows[index, 0]),
                    min(trajectory[row + 1, 0], windows[index, 1]),
                )
                while begin < finish:
                    while turn < len(track) and track[turn, 0] <= begin:
                        turn += 1
                    end = min(finish, track[turn, 0]) if turn < len(track) else finish
                    x, y, z = _position(trajectory, row, track, begin)
                    ex, ey, ez = _position(trajectory, row, track, end)
                    vx, vy, vz = ex - x, ey - y, ez - z
                    count = _level_cuts(cuts, corners, low, high, radius, (x, y, z), (vx, vy, vz))
                    for cut in range(1, count):
                        middle = (cuts[cut - 1] + cuts[cut]) / 2
                        if (
                            prism_distance(corners, low, high, x + middle * vx, y + middle * vy, z + middle * vz)
                            > level
                        ):
                            continue
                        since = min(begin + cuts[cut - 1] * (end - begin), end)
                        until = end if cut == count - 1 else min(begin + cuts[cut] * (end - begin), end)
                        if len(found) > 0 and found[-1][0] <= since <= found[-1][1]:
                            found[-1] = (found[-1][0], max(until, found[-1][1]))
                        else:
                            found.append((since, until))
                    begin = end
    return found
