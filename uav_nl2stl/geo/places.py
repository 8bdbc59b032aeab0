"""Features, in metres, as a map's entities. A name ends up on one entity, which covers all that the name means."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import shapely

from uav_nl2stl.geo import tags as osm
from uav_nl2stl.geo.features import Feature, Tally
from uav_nl2stl.geo.footprints import circle, covering_footprints, joined, rounded
from uav_nl2stl.geo.tags import HeightSource
from uav_schemas.world import Entity, Kind, Rules

PAD_RADIUS_M = 8.0
PLACE_RADIUS_M = 15.0
CAMPUS_GAP_M = 50.0
"""Pieces of one place lie at most this far apart."""
UNLIMITED_M = 100_000.0
_TALLEST_M = 1_000.0


@dataclass
class _Place:
    ref: str
    kind: Kind
    category: str | None
    names: tuple[str, ...]
    outline: Any
    height_m: float = 0.0
    is_wing: bool = False
    """Tagged only as a hospital or school building, so perhaps a part of the one next door."""

    @property
    def id(self) -> str:
        word = self.category if self.category and self.kind is not Kind.BUILDING else self.kind
        return f"{re.sub(r'[^a-z0-9]+', '_', word.lower())[:40].strip('_') or self.kind}_{self.ref}"

    def shares_a_name(self, other: "_Place") -> bool:
        return not {name.casefold() for name in self.names}.isdisjoint(name.casefold() for name in other.names)

    def adopt_names(self, other: "_Place") -> None:
        self.names, other.names = tuple(dict.fromkeys(self.names + other.names)), ()


def to_entities(
    features: list[Feature], rules: Rules, default_height_m: float, tally: Tally
) -> tuple[list[Entity], Counter[HeightSource]]:
    """The entities, and how many solids had their height from each source."""
    heights: Counter[HeightSource] = Counter()
    solids: list[_Place] = []
    areas: list[_Place] = []
    for feature in features:
        tags, geometry = feature.tags, feature.geometry
        kind = osm.solid_kind(tags)
        if kind and tags.get("location") == "underground":
            tally.skipped["underground buildings"].append(feature.ref)
            continue
        is_area = kind is None or osm.standing_category(tags) is not None or osm.stated_kind(tags) not in (None, kind)
        if kind:
            outline = circle(geometry, osm.point_radius_m(tags)) if geometry.length == 0 else geometry
            solid = _Place(feature.ref, kind, osm.category(tags), osm.names(tags), outline)
            solid.height_m, source = _height(feature, kind, default_height_m, tally)
            heights[source] += 1
            solids.append(solid)
            # A name on several pieces goes to a zone over them all, or "avoid it" would avoid one piece.
            is_area |= bool(solid.names) and len(covering_footprints(outline)) > 1
            if is_area:
                solid.names, solid.category = (), None
        if is_area:
            areas.append(_area(feature))

    index = shapely.STRtree([solid.outline for solid in solids])
    for area in areas:
        if area.outline.area < 1:
            area.outline = _spread(area, [solids[i] for i in index.query(area.outline, "within")])
    areas = _merged(areas)
    entities = []
    for area in areas:
        beneath = [solids[i] for i in index.query(area.outline, "intersects")]
        for solid in beneath:
            if area.shares_a_name(solid):
                area.adopt_names(solid)
                area.outline = area.outline if area.kind is Kind.PAD else area.outline.union(solid.outline)
        entities.append(_pad(area, beneath, rules) if area.kind is Kind.PAD else _zone(area, rules))
    return [entity for solid in solids for entity in _pieces(solid)] + entities, heights


def _height(feature: Feature, kind: Kind, default_m: float, tally: Tally) -> tuple[float, HeightSource]:
    known = osm.height_m(feature.tags)
    if known and known[0] > _TALLEST_M:
        known = None
    if "height" in feature.tags and (known is None or known[1] is not HeightSource.STATED):
        tally.assumed["heights that could not be read, taken from levels or the default"].append(feature.ref)
    # Masts, cranes and towers stand out above the roofs around them.
    return known or (default_m * (2 if kind is Kind.OBSTACLE else 1), HeightSource.GUESSED)


def _area(feature: Feature) -> _Place:
    tags, names = feature.tags, osm.names(feature.tags)
    category = osm.category(tags, is_point=feature.geometry.area == 0)
    kind = Kind.PAD if category == "helipad" else Kind.ZONE
    if (stated := osm.stated_kind(tags)) and stated is not osm.solid_kind(tags):
        kind = stated
    if kind is Kind.PAD:  # "2" or "H1" alone names nothing in a sentence
        names = tuple(f"{category or kind} {name}" if len(name) <= 2 else name for name in names)
    is_wing = osm.standing_category(tags) is not None and not osm.standing_category({**tags, "building": "no"})
    return _Place(feature.ref, kind, category, names, feature.geometry, is_wing=is_wing)


def _spread(point: _Place, hosts: list[_Place]) -> Any:
    """The outline of a place that is mapped as a point: the building it is in, or else a circle."""
    if point.kind is Kind.PAD:
        return circle(point.outline, PAD_RADIUS_M)
    buildings = [host.outline for host in hosts if host.kind is Kind.BUILDING]
    return shapely.union_all(buildings) if buildings else circle(point.outline, PLACE_RADIUS_M)


def _merged(areas: list[_Place]) -> list[_Place]:
    """Zones that are one place as one zone: a campus with its wings, or neighbours of the same name."""
    areas = sorted(areas, key=lambda area: (area.is_wing, not area.names, -area.outline.area))
    index = shapely.STRtree([area.outline for area in areas])
    owners = list(areas)
    for number, area in enumerate(areas):
        near = [i for i in index.query(area.outline, "dwithin", CAMPUS_GAP_M) if i < number]
        wholes = [owners[i] for i in sorted(near) if _is_part(area, owners[i])]
        # A wing between two hospitals could belong to either, so both cover it.
        for whole in wholes:
            whole.outline = whole.outline.union(area.outline)
        if wholes:
            owners[number] = min(wholes, key=lambda whole: not whole.shares_a_name(area))
            owners[number].adopt_names(area)
    return [area for area, owner in zip(areas, owners, strict=True) if owner is area]


def _is_part(part: _Place, whole: _Place) -> bool:
    if part.kind is not Kind.ZONE or whole.kind is not Kind.ZONE:
        return False
    if part.shares_a_name(whole):
        return True
    inside = whole.outline.contains(part.outline.representative_point())
    return part.category == whole.category and (inside or part.is_wing) and (part.is_wing or not part.names)


def _pieces(solid: _Place) -> list[Entity]:
    return [
        Entity(
            id=solid.id + (f"_{number}" if number > 1 else ""),
            kind=solid.kind,
            names=solid.names,
            category=solid.category,
            footprint=footprint,
            z=(0, solid.height_m),
        )
        for number, footprint in enumerate(covering_footprints(solid.outline), start=1)
    ]


def _zone(area: _Place, rules: Rules) -> Entity:
    footprint = covering_footprints(joined(area.outline))[0]
    top_m = UNLIMITED_M if area.kind is Kind.NO_FLY_ZONE else rules.ceiling_m
    return Entity(
        id=area.id, kind=area.kind, names=area.names, category=area.category, footprint=footprint, z=(0, top_m)
    )


def _pad(pad: _Place, beneath: list[_Place], rules: Rules) -> Entity:
    """A pad is not enlarged, since a flight may come down anywhere on it."""
    outline = max(shapely.get_parts(shapely.set_precision(pad.outline, 0.01)), key=lambda piece: piece.area)
    roofs = [solid for solid in beneath if solid.outline.contains(outline.representative_point())]
    roof = max(roofs, key=lambda solid: solid.height_m, default=None)
    low_m = roof.height_m + rules.min_clearance_m + 1 if roof else 0.0
    return Entity(
        id=pad.id,
        kind=Kind.PAD,
        names=pad.names,
        category=pad.category,
        footprint=rounded(outline),
        z=(low_m, max(rules.ceiling_m, low_m + 1)),
        parent=roof.id if roof else None,
    )
