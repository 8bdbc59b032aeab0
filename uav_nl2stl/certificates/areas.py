"""Where a state formula can hold, seen from above. Every answer errs on the large side, so an empty one is a proof."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import shapely

from uav_nl2stl.arrays import Floats, Integers
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.trace import threshold
from uav_nl2stl.mission.atoms import LANDED, LANDING, VERTICAL_LEGS
from uav_nl2stl.world import World

Shape: TypeAlias = shapely.Geometry
NOWHERE = shapely.Polygon()
ARC_ERROR = 0.02
"""How far a buffer may be off, as a share of its radius."""

_FAR_M = 1e8
_SLIVER_M = 1e-9  # rounding leaves such seams; the verifier counts a gap a hundred times wider as a touch
_ROOF_SLACK_M = 0.07  # a landing may rest this far below its roof
_ON_A_LEG = (*VERTICAL_LEGS, LANDING, LANDED)


class Range(NamedTuple):
    low: float = -math.inf
    high: float = math.inf

    @property
    def empty(self) -> bool:
        return self.low > self.high

    def meet(self, other: "Range") -> "Range":
        return Range(max(self.low, other.low), min(self.high, other.high))

    def plus(self, low: float, high: float) -> "Range":
        return self if self.empty else Range(self.low + low, self.high + high)


NEVER = Range(math.inf, -math.inf)
ALWAYS = Range(0.0)


class Extent(NamedTuple):
    """The heights and times in question. With `legs`, the drone may be taking off or landing over that area."""

    z: Range
    time: Range = ALWAYS
    legs: Shape | None = None
    altitude: Range = Range()

    def z_over(self, area: Shape, world: World) -> Range:
        return self.z.meet(self.altitude.plus(*world.ground_range_m(area)))

    def altitude_over(self, area: Shape, world: World) -> Range:
        lowest_m, highest_m = world.ground_range_m(area)
        return self.altitude.meet(self.z.plus(-highest_m, -lowest_m))


def hull(ranges: Sequence[Range]) -> Range:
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
            return _heights(world, entity, "dist_over" if relation == "over" else "dist", 0.0)
        case f.Compare() as atom:
            return _compared(signal, atom, _allowed(atom, True), world)
        case f.Not(f.Compare() as atom):
            return _compared(signal, atom, _allowed(atom, False), world)
    return NEVER if state == f.FALSE or (state in _ON_A_LEG and not legs) else Range()


def _allowed(atom: f.Compare, wanted: bool) -> Range:
    return Range(low=threshold(atom)) if (atom.op[0] == ">") == wanted else Range(high=threshold(atom))


def _compared(signal: str, atom: f.Compare, allowed: Range, world: World) -> Range:
    if signal == "z" and atom.entity:
        return _heights(world, atom.entity, atom.signal, allowed.high)
    if signal == "z" and atom.signal == "altitude":
        return allowed.plus(*world.ground_range_m(shapely.box(0, 0, *world.map.size))) if world.ground else allowed
    return allowed if signal == atom.signal else Range()


def _heights(world: World, entity: str, signal: str, reach_m: float) -> Range:
    if signal == "dist_xy" or world.is_group(entity):
        return Range()
    low, high = world.prisms.heights[world.index[entity]].tolist()
    return Range(low - reach_m, math.inf if signal == "dist_over" else high + reach_m)


def narrow(area: Shape, state: f.Formula, extent: Extent, world: World) -> Shape:
    """The part of the area over which the state, negations pushed, may be true somewhere in the extent."""
    if area.is_empty or extent.z.empty or extent.altitude.empty:
        return NOWHERE
    match state:
        case f.And(operands):
            for operand in operands:
                area = narrow(area, operand, extent, world)
            return area
        case f.Or(operands):
            parts = []
            # The operands with no place are quick, and one that may hold anywhere settles the matter.
            for operand in sorted(operands, key=lambda operand: any(map(place_of, f.atoms(operand)))):
                parts.append(narrow(area, operand, extent, world))
                if parts[-1] is area:
                    return area
            return shapely.union_all(parts) if any(not part.is_empty for part in parts) else NOWHERE
        case f.Not(atom):
            return _literal(area, atom, False, extent, world)
    return _literal(area, state, True, extent, world)


def place_of(atom: f.Formula) -> str | f.Point | None:
    return atom.entity if isinstance(atom, f.Region) else atom.place if isinstance(atom, f.Compare) else None


def _literal(area: Shape, atom: f.Formula, wanted: bool, extent: Extent, world: World) -> Shape:
    possible = True
    match atom:
        case f.Constant(value):
            possible = value == wanted
        case f.Proposition():
            possible = not (wanted and atom in _ON_A_LEG and extent.legs is None)
        case f.Region("active", entity):
            active = Range(*world.prisms.active[world.index[entity]])
            possible = not active.meet(extent.time).empty if wanted else active.meet(extent.time) != extent.time
        case f.Region(relation, entity):
            signal = "dist_over" if relation == "over" else "dist"
            if wanted:
                return _near(area, entity, signal, 0.0, extent, world)
            return _clear_of(area, world.members(entity), signal, 0.0, extent, world)
        case f.Compare():
            return _comparison(area, atom, _allowed(atom, wanted), extent, world)
    return area if possible else NOWHERE


def _comparison(area: Shape, atom: f.Compare, allowed: Range, extent: Extent, world: World) -> Shape:
    if atom.place and allowed.high < math.inf:
        return _near(area, atom.place, atom.signal, allowed.high, extent, world) if allowed.high > 0 else NOWHERE
    if atom.point and allowed.low > 0:
        return _without_slivers(area.difference(world.shape(atom.point).buffer(allowed.low, quad_segs=8)))
    if atom.entity and allowed.low >= 0:
        return _clear_of(area, world.members(atom.entity), atom.signal, allowed.low, extent, world)
    if atom.signal == "clearance" and allowed.low >= 0:
        return _clear_of(area, _solids(area, extent, world), "dist", allowed.low, extent, world)
    if atom.signal in ("x", "y"):
        axis, (low, high) = "xy".index(atom.signal), allowed.meet(Range(-_FAR_M, _FAR_M))
        if low <= area.bounds[axis] and area.bounds[axis + 2] <= high:
            return area
        corners = (low, -_FAR_M, high, _FAR_M) if axis == 0 else (-_FAR_M, low, _FAR_M, high)
        return common(area, shapely.box(*corners))
    if atom.signal in ("z", "altitude"):
        known = extent.z_over(area, world) if atom.signal == "z" else extent.altitude_over(area, world)
    else:
        known = extent.time if atom.signal == "time" else Range(0.0)
    return NOWHERE if known.meet(allowed).empty else area


def _solids(area: Shape, extent: Extent, world: World) -> Integers:
    """The solids that count for clearance all through the extent's time."""
    solids, prisms = world.solids, world.prisms
    counts = (prisms.active[solids, 0] <= extent.time.low) & (extent.time.high <= prisms.active[solids, 1])
    if extent.legs is not None:
        beneath = prisms.heights[solids, 1] <= extent.z_over(area, world).high + _ROOF_SLACK_M
        shapely.prepare(extent.legs)
        counts &= ~(beneath & shapely.intersects(extent.legs, world.polygons[solids]))
    return np.asarray(solids[counts])


def _near(area: Shape, place: str | f.Point, signal: str, reach_m: float, extent: Extent, world: World) -> Shape:
    if isinstance(place, f.Point):
        footprint = world.shape(place)
    elif world.is_group(place):
        return area
    elif _heights(world, place, signal, reach_m).meet(extent.z).empty:
        return NOWHERE
    else:
        footprint = swept_footprint(place, world)
    return common(area, footprint.buffer(reach_m * (1 + ARC_ERROR), quad_segs=8) if reach_m else footprint)


def swept_footprint(entity: str, world: World) -> Shape:
    """The footprint or, if it moves, a box around all of its track."""
    moving = world.entity(entity).track
    return shapely.box(*world.prisms.boxes[world.index[entity]]) if moving else world.polygon(entity)


def _clear_of(area: Shape, indices: Integers, signal: str, margin_m: float, extent: Extent, world: World) -> Shape:
    """Take out what lies within the margin of a prism at rest, at every height of the extent."""
    prisms, (west, south, east, north) = world.prisms, area.bounds
    boxes = prisms.boxes[indices] + [-margin_m, -margin_m, margin_m, margin_m]
    at_rest = prisms.track_start[indices] == prisms.track_start[indices + 1]
    nearby = at_rest & (boxes[:, :2] <= (east, north)).all(axis=1) & (boxes[:, 2:] >= (west, south)).all(axis=1)
    indices, boxes = indices[nearby], boxes[nearby]

    def escapes_m(rows: Integers, lowest_m: Floats | float, highest_m: Floats | float) -> Floats:
        """How far above or below each prism the drone can get, over ground between these heights."""
        if signal == "dist_xy":
            return np.zeros(len(rows))
        low, high = prisms.heights[rows].T
        below_m = low - np.maximum(extent.z.low, extent.altitude.low + lowest_m)
        above_m = np.minimum(extent.z.high, extent.altitude.high + highest_m) - high
        return np.asarray(np.maximum(np.maximum(below_m, 0.0 if signal == "dist_over" else above_m), 0.0))

    # The ground at one point rules most prisms out, which spares finding its range under each.
    corners_m = world.ground_m(boxes[:, 0], boxes[:, 1])
    may_block = escapes_m(indices, corners_m, corners_m) <= margin_m
    indices, boxes = indices[may_block], boxes[may_block]
    if not len(indices):
        return area
    grounds_m = np.array([world.ground.range_within(*box) for box in boxes]).T if world.ground else (0.0, 0.0)
    escape_m = escapes_m(indices, *grounds_m)
    if not (blocks := escape_m <= margin_m).any():
        return area
    footprints = world.polygons[indices[blocks]]
    if margin_m > 0:
        radii_m = np.sqrt(margin_m**2 - escape_m[blocks] ** 2) * (1 - ARC_ERROR)
        footprints = shapely.buffer(footprints, radii_m, quad_segs=2 if margin_m < 5 else 4)
    return _without_slivers(area.difference(shapely.union_all(footprints)))


def common(area: Shape, other: Shape) -> Shape:
    return _without_slivers(area.intersection(other))


def _without_slivers(area: Shape) -> Shape:
    if isinstance(area, shapely.Polygon):
        return area if area.area > _SLIVER_M * area.length else NOWHERE
    return shapely.MultiPolygon([part for part in shapely.get_parts(area) if part.area > _SLIVER_M * part.length])
