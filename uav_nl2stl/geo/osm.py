"""OpenStreetMap files, read with osmium."""

from pathlib import Path
from typing import Any

import shapely

from uav_nl2stl.geo.features import Feature, Source, Tally
from uav_nl2stl.geo.frame import BoundingBox
from uav_nl2stl.geo.tags import is_wanted, solid_kind
from uav_schemas.errors import InputError, MissingExtraError

ATTRIBUTION = "© OpenStreetMap contributors, ODbL 1.0 (openstreetmap.org/copyright)"


def read_osm(path: Path, tally: Tally) -> Source:
    try:
        import osmium
    except ImportError:
        raise MissingExtraError("Reading OpenStreetMap files", "geo") from None
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    # Absolute, because osmium would fetch a name that looks like a URL; and it knows suffixes in small letters only.
    suffix = path.suffix.lower()
    file = osmium.io.File(str(path.absolute()), "pbf" if suffix == ".pbf" else "osm" + suffix.removeprefix(".osm"))
    try:
        return Source(_features(file, tally), _bounds(file), ATTRIBUTION)
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        hint = "; sort it with `osmium sort`" if "order" in str(error) else ""
        raise InputError(f"{path}: not a readable OpenStreetMap file ({error}){hint}") from None


def _bounds(file: Any) -> BoundingBox | None:
    import osmium

    with osmium.io.Reader(file, osmium.osm.NOTHING) as reader:
        box = reader.header().box()
    if not box.valid():
        return None
    return BoundingBox(box.bottom_left.lon, box.bottom_left.lat, box.top_right.lon, box.top_right.lat)


def _features(file: Any, tally: Tally) -> list[Feature]:
    import osmium

    found: dict[str, Feature] = {}
    outlines: dict[str, tuple[dict[str, str], list[int]]] = {}
    factory = osmium.geom.WKBFactory()
    processor: Any = osmium.FileProcessor(file).with_areas().with_filter(osmium.filter.EmptyTagFilter())
    for item in processor:
        tags = dict(item.tags)
        if not is_wanted(tags, is_point=item.is_node()):
            continue
        if item.is_node():
            found[f"n{item.id}"] = Feature(f"n{item.id}", tags, shapely.Point(item.lon, item.lat))
        elif item.is_way():
            outlines[f"w{item.id}"] = (tags, [item.id])
        elif item.is_relation():
            outlines[f"r{item.id}"] = (tags, [member.ref for member in item.members if member.type == "w"])
        elif item.num_rings()[0]:
            ref = f"{'w' if item.from_way() else 'r'}{item.orig_id()}"
            found[ref] = Feature(ref, tags, shapely.from_wkb(factory.create_multipolygon(item)))

    # osmium drops an outline that is open, crosses itself or lacks a node. A building must not vanish that way.
    broken = {ref: outline for ref, outline in outlines.items() if ref not in found}
    corners = _corners(file, {way for _, ways in broken.values() for way in ways}) if broken else {}
    for ref, (tags, ways) in broken.items():
        if points := [point for way in ways for point in corners.get(way, ())]:
            found[ref] = Feature(ref, tags, shapely.MultiPoint(points).convex_hull)
            tally.assumed["open or broken outlines replaced by their convex hull"].append(ref)
        else:
            what = "SOLIDS" if solid_kind(tags) else "places"
            tally.skipped[f"{what} whose coordinates are not in the file"].append(ref)
    return list(found.values())


def _corners(file: Any, wanted: set[int]) -> dict[int, list[tuple[float, float]]]:
    """The known nodes of these ways, wherever they stand in the file, and also with an editor's negative ids."""
    import osmium

    ways: Any = osmium.FileProcessor(file, osmium.osm.WAY)
    members = {way.id: [node.ref for node in way.nodes] for way in ways if way.id in wanted}
    needed = {ref for refs in members.values() for ref in refs}
    nodes: Any = osmium.FileProcessor(file, osmium.osm.NODE)
    places = {node.id: (node.lon, node.lat) for node in nodes if node.id in needed and node.location.valid()}
    return {way: [places[ref] for ref in refs if ref in places] for way, refs in members.items()}
