"""Everywhere that a flight from the start can be while it keeps to some invariants, or a little more.

Between its vertical legs the drone cruises, and its shadow stays in one connected part of the area that no invariant
closes at all heights. The vertical legs, which have exemptions, lie over the start, pads and the places for landing.
"""

from functools import cached_property
from itertools import pairwise

import shapely

from uav_nl2stl.certificates.areas import (
    ALWAYS,
    NOWHERE,
    Extent,
    Range,
    Shape,
    common,
    hull,
    narrow,
    swept_footprint,
    values_of,
)
from uav_nl2stl.logic import formula as f
from uav_nl2stl.verifier.verify import START_TOLERANCE_M
from uav_nl2stl.verifier.vertical import VERTICAL_TOLERANCE_M
from uav_nl2stl.world import World
from uav_nl2stl.world.world import SURFACE_TOLERANCE_M
from uav_schemas.world import InitialState

SLACK_M = 1.25 * (START_TOLERANCE_M + 3 * VERTICAL_TOLERANCE_M)
"""More than the verifier's tolerances, taken together, can move a flight sideways."""
ON_SURFACE_M = SURFACE_TOLERANCE_M + 2 * VERTICAL_TOLERANCE_M
"""More than a drone at rest can be above or below its surface."""


class ReachableSpace:
    def __init__(
        self,
        invariant: f.Formula,
        world: World,
        start: InitialState,
        *,
        landings: f.Formula = f.FALSE,
        origin: Shape | None = None,
    ) -> None:
        """Both states have their negations pushed. The flight lands only where `landings` holds, or on a pad.

        With `origin`, only the part of the flight from a moment over that area is considered.
        """
        self.invariant, self.world, self.start, self._landings = invariant, world, start, landings
        self._within = shapely.box(-1, -1, world.map.size[0] + 1, world.map.size[1] + 1)
        self._launch = shapely.Point(start.x, start.y).buffer(SLACK_M, quad_segs=2)
        self.origin = self._launch if origin is None else origin
        self._cruising = self._extent_of(invariant, None)
        self.cruising_z = self._cruising.z_over(self._within, world)

    def keeping(self, state: f.Formula, origin: Shape | None = None) -> "ReachableSpace":
        """The space in which one more state holds."""
        invariant = f.all_of([self.invariant, state])
        return ReachableSpace(invariant, self.world, self.start, landings=self._landings, origin=origin)

    def cruising(self, time: Range) -> Extent:
        return self._cruising._replace(time=time)

    def _extent_of(self, state: f.Formula, legs: Shape | None) -> Extent:
        z, altitude = (values_of(signal, state, self.world, legs=legs is not None) for signal in ("z", "altitude"))
        rough = self.world.ground or self._landings != f.FALSE
        return Extent(z, ALWAYS, legs, altitude.meet(Range(-ON_SURFACE_M if rough else -2 * f.TOLERANCE)))

    @cached_property
    def cruising_area(self) -> Shape:
        parts = shapely.get_parts(narrow(self._within, self.invariant, self._cruising, self.world))
        return shapely.MultiPolygon(list(parts[shapely.intersects(parts, self.origin)]))

    @cached_property
    def _legs(self) -> Shape:
        world = self.world
        places = [swept_footprint(pad.id, world) for pad in world.pads]
        places.append(narrow(self._within, self._landings, Extent(Range()), world))
        return shapely.union_all([self._launch, *shapely.buffer(places, SLACK_M, join_style="mitre")])

    def admits_start(self, state: f.Formula) -> bool:
        """Whether the state can be true at t = 0."""
        z = Range(self.start.z - START_TOLERANCE_M, self.start.z + START_TOLERANCE_M)
        altitude = Range()
        if self.world.ground:
            corners_m = self.world.ground_m(*shapely.get_coordinates(self._launch).T)
            spread_m = float(corners_m.max() - corners_m.min()) + SLACK_M
            altitude = z.plus(-corners_m.max() - spread_m, -corners_m.min() + spread_m)
        return not narrow(self._launch, state, Extent(z, Range(0.0, 0.0), self._launch, altitude), self.world).is_empty

    def locate(self, state: f.Formula, *, reachable: bool = True, within: Shape | None = None) -> tuple[Shape, Range]:
        """Over which area and at which heights the state can be true."""
        world, both = self.world, f.all_of([state, self.invariant])
        whole = self._extent_of(both, self._legs)
        outline = narrow(self._within if within is None else within, state, whole, world)
        if outline.is_empty:
            return NOWHERE, whole.z
        cruising, legs = outline, common(outline, self._legs)
        if reachable:
            cruising = common(outline, self.cruising_area)
            if not legs.is_empty and not self.cruising_area.covers(legs):
                edge = common(legs.buffer(2 * SLACK_M), self.cruising_area).buffer(SLACK_M, quad_segs=2)
                legs = common(legs, edge.union(self.origin))
        pieces = [*self._layers(cruising, both, None), *self._layers(legs, both, self._legs)]
        pieces = [(area, heights) for area, heights in pieces if not area.is_empty]
        return shapely.union_all([area for area, _ in pieces]) if pieces else NOWHERE, hull([z for _, z in pieces])

    def _layers(self, area: Shape, state: f.Formula, legs: Shape | None) -> list[tuple[Shape, Range]]:
        """Where in the area the state can be true, layer by layer: stacked zones close a place only together."""
        if area.is_empty:
            return []
        world, extent = self.world, self._extent_of(state, legs)
        # Of "not over A, or below 20 m", only the limit is left over A.
        state = f.all_of(self._possible_operands(part, area, extent) for part in f.conjuncts(state))
        extent = self._extent_of(state, legs)
        if (z := extent.z_over(area, world)).empty:
            return []
        zones = [zone for zone in world.no_fly_zones if world.polygon(zone.id).intersects(area)]
        levels = sorted(level for level in {level for zone in zones for level in zone.z} if z.low < level < z.high)
        layers = map(Range._make, pairwise([z.low, *levels, z.high]))
        return [(narrow(area, state, extent._replace(z=layer), world), layer) for layer in layers]

    def _possible_operands(self, state: f.Formula, area: Shape, extent: Extent) -> f.Formula:
        if not isinstance(state, f.Or) or not _limits_height(state):
            return state
        return f.any_of(part for part in state.operands if not narrow(area, part, extent, self.world).is_empty)


def _limits_height(state: f.Formula) -> bool:
    return any(isinstance(atom, f.Compare) and atom.signal in ("z", "altitude") for atom in f.atoms(state))
