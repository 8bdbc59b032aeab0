"""Everywhere that a flight from the start can be while it keeps to some invariants, or a little more.

Between take-off and touchdown the drone cruises, and its shadow stays in one connected part of the area that no
invariant closes at all heights. The two vertical legs, which have exemptions, lie over the start and over pads.
"""

from functools import cached_property
from itertools import pairwise

import shapely

from uav_nl2stl.certificates.areas import ALWAYS, NOWHERE, Area, HeightsAndTimes, Range, common, hull, narrow, values_of
from uav_nl2stl.logic import formula as f
from uav_nl2stl.verifier.verify import START_TOLERANCE_M
from uav_nl2stl.verifier.vertical import VERTICAL_TOLERANCE_M
from uav_nl2stl.world import World
from uav_schemas.world import InitialState

SLACK_M = 1.25 * (START_TOLERANCE_M + 3 * VERTICAL_TOLERANCE_M)
"""More than the verifier's tolerances, taken together, can move a flight sideways."""

_ABOVE_GROUND = Range(-2 * f.TOLERANCE)


class ReachableSpace:
    def __init__(self, invariant: f.Formula, world: World, start: InitialState, time: Range = ALWAYS) -> None:
        """`invariant` has its negations pushed. Only the part of a flight during `time` is considered."""
        self.invariant, self.world, self.start, self._time = invariant, world, start, time
        self._within = shapely.box(-1, -1, world.map.size[0] + 1, world.map.size[1] + 1)
        self.origin = shapely.Point(start.x, start.y).buffer(SLACK_M, quad_segs=2)
        self.cruising_z = values_of("z", invariant, world, legs=False).meet(_ABOVE_GROUND)

    @cached_property
    def cruising_area(self) -> Area:
        parts = shapely.get_parts(
            narrow(self._within, self.invariant, HeightsAndTimes(self.cruising_z, self._time), self.world)
        )
        return shapely.MultiPolygon(list(parts[shapely.intersects(parts, self.origin)]))

    @cached_property
    def _legs(self) -> Area:
        pads = [
            shapely.box(*self.world.prisms.boxes[self.world.index[pad.id]]) if pad.track else self.world.polygon(pad.id)
            for pad in self.world.pads
        ]
        return shapely.union_all([self.origin, *shapely.buffer(pads, SLACK_M, join_style="mitre")])

    def admits_start(self, state: f.Formula) -> bool:
        """Whether the state can be true at t = 0."""
        z = Range(self.start.z - START_TOLERANCE_M, self.start.z + START_TOLERANCE_M)
        return not narrow(self.origin, state, HeightsAndTimes(z, Range(0.0, 0.0), self.origin), self.world).is_empty

    def locate(self, state: f.Formula, *, reachable: bool = True) -> tuple[Area, Range]:
        """Over which area and at which heights the state can be true."""
        world, both = self.world, f.all_of([state, self.invariant])
        z = values_of("z", both, world).meet(_ABOVE_GROUND)
        outline = narrow(self._within, state, HeightsAndTimes(z, self._time, self._legs), world)
        if outline.is_empty:
            return NOWHERE, z
        cruising, legs = outline, common(outline, self._legs)
        if reachable:
            cruising = common(outline, self.cruising_area)
            if not legs.is_empty and not self.cruising_area.covers(legs):
                edge = common(legs.buffer(2 * SLACK_M), self.cruising_area).buffer(SLACK_M, quad_segs=2)
                legs = common(legs, edge.union(self.origin))

        # Zones stacked on one another close a place only together.
        zones = [zone for zone in world.no_fly_zones if world.polygon(zone.id).intersects(outline)]
        levels = sorted({*z, *(level for zone in zones for level in zone.z if z.low < level < z.high)})
        pieces = [
            (narrow(area, both, slab, world), slab.z)
            for storey in map(Range._make, pairwise(levels))
            for area, slab in (
                (cruising, HeightsAndTimes(storey.meet(self.cruising_z), self._time)),
                (legs, HeightsAndTimes(storey, self._time, self._legs)),
            )
        ]
        pieces = [(area, heights) for area, heights in pieces if not area.is_empty]
        return shapely.union_all([area for area, _ in pieces]) if pieces else NOWHERE, hull([z for _, z in pieces])
