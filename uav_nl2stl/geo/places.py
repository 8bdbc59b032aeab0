"""Features, in metres, as a map's entities. A name ends up on one entity, which covers all that the name means."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import shapely

from uav_nl2stl.geo import streets
from uav_nl2stl.geo import tags as osm
from uav_nl2stl.geo.features import Feature, Tracker
from uav_nl2stl.geo.footprints import covering_footprints, joined, rounded, widened
from uav_nl2stl.geo.relief import Relief
from uav_nl2stl.geo.solids import Labelled, Solid, SolidBuilder
from uav_schemas.world import Entity, Kind, Rules

PAD_RADIUS_M = 8.0
PLACE_RADIUS_M = 15.0
POINT_HALF_SIDE_M = 0.5
CAMPUS_GAP_M = 50.0
"""Pieces of one place lie at most this far apart."""
UNLIMITED_M = 100_000.0
_SAME_POINT_M = 25.0


@dataclass(slots=True)
class _Grounds(Labelled):
    is_wing: bool = False
    """Tagged only as a hospital or school building, so perhaps a part of the one next door."""


def to_entities(
    features: list[Feature],
    builder: SolidBuilder,
    area: Any,
    relief: Relief,
    rules: Rules,
    track: Tracker,
) -> list[Entity]:
    areas: list[_Grounds] = []
    points: list[_Grounds] = []
    ways = []
    for feature in track(features, "Raising buildings"):
        if builder.add(feature):
            continue
        if osm.is_street(feature.tags) and not osm.standing_category(feature.tags):
            ways.append(feature)
        elif place := _place(feature, area):
            (points if place.kind is Kind.POINT else areas).append(place)
    raised = builder.finish()
    solids = [*raised, *builder.standing]
    index = shapely.STRtree([solid.outline for solid in solids])

    for place in areas:
        if place.outline.area < 1:
            place.outline = _spread(place, [solids[i] for i in index.query(place.outline, "within")])
    areas = _merged(areas)
    roofs = {}
    for place in track(areas, "Naming places"):
        beneath = [solids[i] for i in index.query(place.outline, "intersects")]
        for solid in beneath:
            if solid.names and place.shares_a_name(solid):
                place.adopt_names(solid)
                place.outline = place.outline if place.kind is Kind.PAD else place.outline.union(solid.outline)
        if place.kind is Kind.PAD:
            roofs[place.ref] = _roof(place, beneath)
    roads = [
        road for group in track(streets.by_name(ways), "Joining streets") for road in streets.streets_of(group, area)
    ]
    roads = _unless_named_nearby(roads, [place for place in areas if place.category == "square"], 0.0)
    points = _unless_named_nearby(points, [*areas, *raised], _SAME_POINT_M)

    for point in points:
        x, y, half = point.outline.x, point.outline.y, POINT_HALF_SIDE_M
        point.outline = shapely.box(x - half, y - half, x + half, y + half)
    free: list[Labelled] = [*areas, *roads, *points]
    grounds = relief.ranges_m([place.outline for place in free])
    return [
        *(entity for solid in track(raised, "Writing solids") for entity in solid.entities()),
        *(
            _column(place, ground_m, roofs.get(place.ref), rules)
            for place, ground_m in zip(track(free, "Writing places"), grounds, strict=True)
        ),
    ]


def with_distinct_ids(entities: list[Entity]) -> tuple[Entity, ...]:
    """A repeated id gets a number. The first to have it keeps it."""
    taken, repeats, distinct = {entity.id for entity in entities}, Counter[str](), []
    for entity in entities:
        repeats[entity.id] += 1
        if repeats[entity.id] > 1:
            while (numbered := f"{entity.id}.{repeats[entity.id]}") in taken:
                repeats[entity.id] += 1
            entity = entity.model_copy(update={"id": numbered})
        distinct.append(entity)
    return tuple(distinct)


def _place(feature: Feature, area: Any) -> _Grounds | None:
    """A zone, a pad or a point, unless nothing is left to say of the feature."""
    tags, outline = feature.tags, feature.geometry
    names, category, address = osm.names(tags), osm.category(tags), osm.address(tags)
    stated, standing = osm.stated_kind(tags), osm.standing_category(tags)
    if "bridge" in tags and not category:  # the name is that of the road or railway
        names = tuple(filter(None, [tags.get("bridge:name")]))
    if stated not in (None, Kind.BUILDING, Kind.OBSTACLE):
        kind = stated
    elif category == "helipad":
        kind = Kind.PAD
    elif standing or (names and (outline.length or osm.first_match(tags, "named.landmarks"))):
        kind = Kind.ZONE
    elif names or (address and "addr:housenumber" in tags):
        kind, category = Kind.POINT, category or (None if names else "address")
    else:
        return None
    if kind is Kind.PAD:  # "2" or "H1" alone names nothing in a sentence
        names = tuple(f"{category or kind} {name}" if len(name) <= 2 else name for name in names)
    if kind is Kind.POINT:
        outline = outline.representative_point()
        if namesake := osm.first_match(tags, "named.namesakes"):
            word = "sign" if namesake[1] == "information" else namesake[1]
            names = tuple(name if word in name.lower() else f"{name} {word}" for name in names)
    elif outline.length:
        outline = outline if outline.area else outline.buffer(streets.HALF_WIDTH_M, quad_segs=2)
        outline = outline if area.covers(outline) else outline & area
    is_wing = standing is not None and not osm.standing_category({**tags, "building": "no"})
    return None if outline.is_empty else _Grounds(feature.ref, kind, outline, category, names, address, is_wing)


def _spread(point: Labelled, hosts: list[Solid]) -> Any:
    """The outline of a place that is mapped as a point: the building it is in, or else a circle."""
    if point.kind is Kind.PAD:
        return widened(point.outline, PAD_RADIUS_M)
    buildings = [host.outline for host in hosts if host.kind is Kind.BUILDING]
    return shapely.union_all(buildings) if buildings else widened(point.outline, PLACE_RADIUS_M)


def _merged(areas: list[_Grounds]) -> list[_Grounds]:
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


def _is_part(part: _Grounds, whole: _Grounds) -> bool:
    if part.kind is not Kind.ZONE or whole.kind is not Kind.ZONE:
        return False
    if part.shares_a_name(whole):
        return True
    if part.category != whole.category:
        return False
    return part.is_wing or (not part.names and whole.outline.contains(part.outline.representative_point()))


def _unless_named_nearby(places: list[Any], others: Sequence[Labelled], within_m: float) -> list[Any]:
    """The places that are no second mapping of another: one of the same name nearby, or else the same bare address."""
    known: defaultdict[tuple[str, int, int], list[Labelled]] = defaultdict(list)

    def remember(place: Labelled) -> None:
        for label in _labels(place):
            for square in _squares(place.outline, within_m):
                known[label, *square].append(place)

    for other in others:
        remember(other)
    kept = []
    for place in sorted(places, key=lambda place: not place.names):
        labels = [name.casefold() for name in place.names] or _labels(place)
        near = (other for label in labels for at in _squares(place.outline, 0) for other in known.get((label, *at), ()))
        twin = next((other for other in near if shapely.dwithin(other.outline, place.outline, within_m)), None)
        if twin is None:
            remember(place)
            kept.append(place)
        elif place.names:
            twin.category = twin.category or place.category
            twin.adopt_names(place)
    return kept


def _labels(place: Labelled) -> list[str]:
    return [*(name.casefold() for name in place.names), *([f"@{place.address.casefold()}"] if place.address else [])]


def _squares(outline: Any, margin_m: float) -> Iterator[tuple[int, int]]:
    """The square kilometres that an outline touches, so that a chain's branches are not all compared."""
    west, south, east, north = outline.bounds
    for column in range(int((west - margin_m) // 1000), int((east + margin_m) // 1000) + 1):
        for row in range(int((south - margin_m) // 1000), int((north + margin_m) // 1000) + 1):
            yield column, row


def _roof(pad: Labelled, beneath: list[Solid]) -> Solid | None:
    middle = pad.outline.representative_point()
    roofs = [solid for solid in beneath if solid.kind is Kind.BUILDING and solid.outline.contains(middle)]
    return max(roofs, key=lambda solid: solid.top_m, default=None)


def _column(place: Labelled, ground_m: tuple[float, float], roof: Solid | None, rules: Rules) -> Entity:
    """A place that is not solid: all the air over it that may be flown in."""
    # On a slope, the footprint's growth reaches ground a little higher than the outline's.
    top_m = ground_m[1] + rules.ceiling_m + (1.0 if ground_m[1] else 0.0)
    if place.kind is Kind.PAD:  # not enlarged, since a flight may come down anywhere on it
        outline = max(shapely.get_parts(shapely.set_precision(place.outline, 0.01)), key=lambda piece: piece.area)
        low_m = roof.top_m + rules.min_clearance_m + 1 if roof else 0.0
        return place.entity(rounded(outline), (low_m, max(top_m, low_m + 1)), roof.id if roof else None)
    if not isinstance(place, _Grounds) or place.kind is Kind.POINT:  # growing a ring road would close its slit
        footprint = rounded(place.outline)
        if place.kind is Kind.POINT or shapely.Polygon(footprint).is_valid:
            return place.entity(footprint, (0.0, top_m))
    footprint = covering_footprints(joined(place.outline))[0]
    return place.entity(footprint, (0.0, UNLIMITED_M if place.kind is Kind.NO_FLY_ZONE else top_m))
