"""Where a state formula can hold, seen from above. Every answer errs on the large side, so an empty one is a proof."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
import shapely

from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.trace import threshold
from uav_nl2stl.world import World

Area: TypeAlias = shapely.Geometry
NOWHERE = shapely.Polygon()

_FAR_M = 1e8
_SLIVER_M = 1e-9  # rounding leaves such seams; the verifier counts a gap a hundred times wider as a touch
_ARC_ERROR = 0.02  # how far a buffer may be off, as a share of its radius
_VERTICAL_LEGS = (f.Proposition("takeoff"), f.Proposition("touchdown"))


class Range(NamedTuple):
    low: float = -math.inf
    high: float = math.inf

    @property
    def empty(self) -> bool:
        return self.low > self.high

    def meet(self, other: "Range") -> "Range":
        return Range(max(self.low, other.low), min(self.high, other.high))


NEVER = Range(math.inf, -math.inf)
ALWAYS = Range(0.0)


class HeightsAndTimes(NamedTuple):
    """The heights and times in question. With `legs`, the drone may be taking off or touching down over that area."""

    z: Range
    time: Range = ALWAYS
    legs: Area | None = None


def hull(ranges: list[Range]) -> Range:
    kept = [part for part in ranges if not part.empty]
    return Range(min(part.low for part in kept), max(part.high for part in kept)) if kept else NEVER


def values_of(signal: str, state: f.Formula, world: World, *, legs: bool = True) -> Range:
    """A range that holds every value that the signal can have while the state, negations pushed, is true."""
    match state:
        case f.And(operands):
            lows, highs = zip(*(values_of(signal, part, world, legs=legs) for part in operands), strict=True)
            return Range(max(lows), min(highs))
        case f.Or(operands):
            return hull([values_of(signal, part, world, legs=legs) for part in operands])
        case f.Region("in" | "over" as relation, entity) if signal == "z":
            return _heights(world, entity, relation == "over", 0.0)
        case f.Compare() as atom:
            return _compared(signal, atom, _allowed(atom, True), world)
        case f.Not(f.Compare() as atom):
            return _compared(signal, atom, _allowed(atom, False), world)
    return NEVER if state == f.FALSE or (state in _VERTICAL_LEGS and not legs) else Range()


def _allowed(atom: f.Compare, wanted: bool) -> Range:
    return Range(low=threshold(atom)) if (atom.op[0] == ">") == wanted else Range(high=threshold(atom))


def _compared(signal: str, atom: f.Compare, allowed: Range, world: World) -> Range:
    if signal == "z" and atom.entity:
        return _heights(world, atom.entity, atom.signal == "dist_over", allowed.high)
    return allowed if signal == {"altitude": "z"}.get(atom.signal, atom.signal) else Range()


def _heights(world: World, entity: str, over: bool, reach_m: float) -> Range:
    low, high = world.prisms.heights[world.index[entity]].tolist()
    return Range(low - reach_m, math.inf if over else high + reach_m)


def narrow(area: Area, state: f.Formula, slab: HeightsAndTimes, world: World) -> Area:
    """The part of the area over which the state, negations pushed, may be true somewhere in the slab."""
    if area.is_empty or slab.z.empty:
        return NOWHERE
    match state:
        case f.And(operands):
            for operand in operands:
                area = narrow(area, operand, slab, world)
            return area
        case f.Or(operands):
            parts = []
            for operand in operands:
                parts.append(narrow(area, operand, slab, world))
                if parts[-1] is area:
                    return area
            return shapely.union_all(parts) if any(not part.is_empty for part in parts) else NOWHERE
        case f.Not(atom):
            return _literal(area, atom, False, slab, world)
    return _literal(area, state, True, slab, world)


def _literal(area: Area, atom: f.Formula, wanted: bool, slab: HeightsAndTimes, world: World) -> Area:
    possible = True
    match atom:
        case f.Constant(value):
            possible = value == wanted
        case f.Proposition():
            possible = not (wanted and atom in _VERTICAL_LEGS and slab.legs is None)
        case f.Region("active", entity):
            active = Range(*world.prisms.active[world.index[entity]])
            possible = not active.meet(slab.time).empty if wanted else active.meet(slab.time) != slab.time
        case f.Region(relation, entity):
            if wanted:
                return _near(area, entity, relation == "over", 0.0, slab, world)
            return _clear_of(area, np.array([world.index[entity]]), relation == "over", 0.0, slab, world)
        case f.Compare():
            return _comparison(area, atom, _allowed(atom, wanted), slab, world)
    return area if possible else NOWHERE


def _comparison(area: Area, atom: f.Compare, allowed: Range, slab: HeightsAndTimes, world: World) -> Area:
    over = atom.signal == "dist_over"
    if atom.entity and allowed.high < math.inf:
        return _near(area, atom.entity, over, allowed.high, slab, world) if allowed.high > 0 else NOWHERE
    if atom.entity and allowed.low >= 0:
        return _clear_of(area, np.array([world.index[atom.entity]]), over, allowed.low, slab, world)
    if atom.signal == "clearance" and allowed.low >= 0:
        return _clear_of(area, _solids(slab, world), False, allowed.low, slab, world)
    if atom.signal in ("x", "y"):
        axis, (low, high) = "xy".index(atom.signal), allowed.meet(Range(-_FAR_M, _FAR_M))
        if low <= area.bounds[axis] and area.bounds[axis + 2] <= high:
            return area
        corners = (low, -_FAR_M, high, _FAR_M) if axis == 0 else (-_FAR_M, low, _FAR_M, high)
        return common(area, shapely.box(*corners))
    known = {"z": slab.z, "altitude": slab.z, "time": slab.time}.get(atom.signal, Range(0.0))
    return NOWHERE if known.meet(allowed).empty else area


def _solids(slab: HeightsAndTimes, world: World) -> np.ndarray:
    """The solids that count for clearance all through the slab's time."""
    solids, prisms = world.solids, world.prisms
    counts = (prisms.active[solids, 0] <= slab.time.low) & (slab.time.high <= prisms.active[solids, 1])
    if slab.legs is not None:
        beneath = prisms.heights[solids, 1] <= slab.z.high + 3 * f.TOLERANCE
        counts &= ~(beneath & shapely.intersects(slab.legs, world.polygons[solids]))
    return np.asarray(solids[counts])


def _near(area: Area, entity: str, over: bool, reach_m: float, slab: HeightsAndTimes, world: World) -> Area:
    if _heights(world, entity, over, reach_m).meet(slab.z).empty:
        return NOWHERE
    moving = world.entity(entity).track
    footprint = shapely.box(*world.prisms.boxes[world.index[entity]]) if moving else world.polygon(entity)
    return common(area, footprint.buffer(reach_m * (1 + _ARC_ERROR), quad_segs=8) if reach_m else footprint)


def _clear_of(
    area: Area, indices: np.ndarray, over: bool, margin_m: float, slab: HeightsAndTimes, world: World
) -> Area:
    """Take out what lies within the margin of a prism at rest, at every height of the slab."""
    prisms, (west, south, east, north) = world.prisms, area.bounds
    (low, high), boxes = prisms.heights[indices].T, prisms.boxes[indices]
    escape_m = np.maximum(np.maximum(low - slab.z.low, 0.0 if over else slab.z.high - high), 0.0)
    blocks = (
        (escape_m <= margin_m)
        & (prisms.track_start[indices] == prisms.track_start[indices + 1])
        & (boxes[:, :2] <= (east + margin_m, north + margin_m)).all(axis=1)
        & (boxes[:, 2:] >= (west - margin_m, south - margin_m)).all(axis=1)
    )
    if not blocks.any():
        return area
    footprints = world.polygons[indices[blocks]]
    if margin_m > 0:
        radii_m = np.sqrt(margin_m**2 - escape_m[blocks] ** 2) * (1 - _ARC_ERROR)
        footprints = shapely.buffer(footprints, radii_m, quad_segs=2 if margin_m < 5 else 4)
    return _without_slivers(area.difference(shapely.union_all(footprints)))


def common(area: Area, other: Area) -> Area:
    return _without_slivers(area.intersection(other))


def _without_slivers(area: Area) -> Area:
    if isinstance(area, shapely.Polygon):
        return area if area.area > _SLIVER_M * area.length else NOWHERE
    return shapely.MultiPolygon([part for part in shapely.get_parts(area) if part.area > _SLIVER_M * part.length])
