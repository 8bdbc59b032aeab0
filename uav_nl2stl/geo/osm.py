"""OpenStreetMap files, read with osmium. Objects may come in any order, as Overpass and editors write them."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import shapely

from uav_nl2stl.geo import tags as osm
from uav_nl2stl.geo.features import Feature, Source, Tally, Tracker
from uav_nl2stl.geo.footprints import repaired
from uav_nl2stl.geo.frame import BoundingBox
from uav_nl2stl.geo.structures import structure_of
from uav_schemas.errors import InputError, MissingExtraError
from uav_schemas.world import Kind

ATTRIBUTION = "© OpenStreetMap contributors, ODbL 1.0 (openstreetmap.org/copyright)"
SUFFIXES = (".osm", ".osm.bz2", ".osm.gz", ".pbf", ".xml")
_AREA_RELATIONS = ("multipolygon", "boundary", "building", "bridge", "site", None)
_BATCH = 10_000
_Line = list[tuple[float, float]]


class OsmFile:
    def __init__(self, path: Path) -> None:
        try:
            import osmium
        except ImportError:
            raise MissingExtraError("Reading OpenStreetMap files", "geo") from None
        self._osmium: Any = osmium
        self._path = path
        # Absolute, because osmium would fetch a name that looks like a URL; and it knows small letters only.
        form = {".pbf": "pbf", ".bz2": "osm.bz2", ".gz": "osm.gz"}.get(path.suffix.lower(), "osm")
        self._file = osmium.io.File(str(path.absolute()), form)
        self._is_plain_xml = form == "osm"

    def bounds(self) -> BoundingBox | None:
        try:
            with self._osmium.io.Reader(self._file, self._osmium.osm.NOTHING) as reader:
                box = reader.header().box()
        except (RuntimeError, ValueError, self._osmium.InvalidLocationError) as error:
            raise self._unreadable(error) from None
        if not box.valid():
            return None
        return BoundingBox(box.bottom_left.lon, box.bottom_left.lat, box.top_right.lon, box.top_right.lat)

    def read(self, vicinity: Any, tally: Tally, track: Tracker) -> Source:
        """The features that touch `vicinity`, a shape in degrees. Others are dropped as they come, to save memory."""
        self._check_complete()
        features: list[Feature] = []
        found = iter(track(self._features(tally), "Reading"))
        try:
            while batch := list(islice(found, _BATCH)):
                near = shapely.intersects(shapely.envelope([feature.geometry for feature in batch]), vicinity)
                features += [feature for feature, is_near in zip(batch, near, strict=True) if is_near]
                for index in (~near).nonzero()[0]:
                    tally.skip("features outside the map", batch[index].ref)
        except (RuntimeError, ValueError, self._osmium.InvalidLocationError) as error:
            raise self._unreadable(error) from None
        return Source(features, ATTRIBUTION)

    def _unreadable(self, error: Exception) -> InputError:
        is_cut = any(sign in str(error) for sign in ("EOF", "truncated", "no element found", "unclosed", "read failed"))
        hint = "; it seems cut short, so download it again" if is_cut else ""
        return InputError(f"{self._path}: not a readable OpenStreetMap file ({error}){hint}")

    def _check_complete(self) -> None:
        """Overpass ends a query that ran out of time or memory with a remark, in a file that is otherwise valid."""
        if self._is_plain_xml:
            with self._path.open("rb") as stream:
                stream.seek(max(self._path.stat().st_size - 1024, 0))
                if b"runtime error" in stream.read().partition(b"<remark>")[2]:
                    raise InputError(f"{self._path}: Overpass gave up before the end; download a smaller area")

    def _objects(self, kind: str, *filters: Any) -> Any:
        processor = self._osmium.FileProcessor(self._file, getattr(self._osmium.osm, kind))
        for each in filters:
            processor.with_filter(each)
        return processor

    def _features(self, tally: Tally) -> Iterator[Feature]:
        tagged = self._osmium.filter.EmptyTagFilter()
        relations = {
            f"r{item.id}": (tags, [(member.ref, member.role) for member in item.members if member.type == "w"])
            for item in self._objects("RELATION", tagged)
            if item.tags.get("type") in _AREA_RELATIONS and _is_wanted_relation(tags := dict(item.tags))
        }
        locations = self._osmium.NodeLocationsForWays(self._osmium.index.create_map("flex_mem"))
        locations.ignore_errors()
        seen = set()
        for node in self._objects("NODE", locations, tagged):
            if node.id not in seen and node.location.valid() and is_wanted(tags := dict(node.tags)):
                seen.add(node.id)
                yield Feature(f"n{node.id}", tags, shapely.Point(node.lon, node.lat))

        members = {way for _, ways in relations.values() for way, _ in ways}
        lines: dict[int, _Line] = {}
        for way_id, tags, line, is_whole in self._ways(locations, members):
            if way_id in members and line:
                lines[way_id] = line
            if tags and (geometry := _way_geometry(f"w{way_id}", tags, line, is_whole, tally)):
                yield Feature(f"w{way_id}", tags, geometry)
        for ref, (tags, ways) in relations.items():
            if geometry := _relation_geometry(ref, tags, ways, lines, tally):
                yield Feature(ref, tags, geometry)

    def _ways(self, locations: Any, members: set[int]) -> Iterator[tuple[int, dict[str, str], _Line, bool]]:
        """Each way that is wanted (or else its tags are empty) or a member, with the nodes that the file has."""
        seen = set()
        partial: dict[int, tuple[dict[str, str], list[tuple[int, tuple[float, float] | None]]]] = {}
        for way in self._objects("WAY", locations):
            tags = dict(way.tags)
            tags = tags if is_wanted(tags) else {}
            if (way.id, bool(tags)) in seen or not (tags or way.id in members):
                continue
            seen.add((way.id, bool(tags)))
            try:
                line = [(node.lon, node.lat) for node in way.nodes]
            except self._osmium.InvalidLocationError:
                partial[way.id] = (tags, [(node.ref, _place(node)) for node in way.nodes])
            else:
                yield way.id, tags, line, True
        if not partial:
            return
        # osmium's index holds neither an editor's negative ids nor the positions that `out geom` writes into a way.
        missing = {ref for _, nodes in partial.values() for ref, place in nodes if place is None}
        places = {node.ref: _place(node) for way in self._objects("WAY") if way.id in partial for node in way.nodes}
        if min(missing) < 0:
            places |= {node.id: _place(node) for node in self._objects("NODE") if node.id in missing}
        for way_id, (tags, nodes) in partial.items():
            line = [known for ref, place in nodes if (known := place or places.get(ref))]
            yield way_id, tags, line, len(line) == len(nodes)


def _place(node: Any) -> tuple[float, float] | None:
    return (node.lon, node.lat) if node.location.valid() else None


def is_wanted(tags: osm.Tags) -> bool:
    if osm.says(tags, "building") or structure_of(tags) or osm.stated_kind(tags) or osm.standing_category(tags):
        return True
    if "addr:housenumber" in tags and osm.address(tags):
        return True
    return osm.is_street(tags) or bool(osm.names(tags) and osm.category(tags))


def _is_wanted_relation(tags: osm.Tags) -> bool:
    """A site of solids, such as a wind farm, is not itself solid: its members are."""
    return is_wanted(tags) and not (tags.get("type") == "site" and structure_of(tags))


def _way_geometry(ref: str, tags: osm.Tags, line: _Line, is_whole: bool, tally: Tally) -> Any:
    structure = structure_of(tags)
    is_building = structure is not None and structure.kind is Kind.BUILDING
    is_line = "highway" in tags or "railway" in tags or (structure is not None and structure.form == "wire")
    is_line &= not (is_building or osm.says(tags, "area") or osm.category(tags))
    is_closed = len(line) > 3 and line[0] == line[-1]
    if is_closed and is_whole and not is_line:
        return repaired(shapely.polygons(line))
    if len(set(line)) > 1 and (is_line or (structure and is_whole and not is_building)):
        if structure and not is_whole:
            tally.assume("lines that lack some of their nodes, drawn through the rest", ref)
        return shapely.linestrings(line)
    return _hull(ref, tags, line, tally)


def _relation_geometry(
    ref: str, tags: osm.Tags, ways: list[tuple[int, str]], lines: dict[int, _Line], tally: Tally
) -> Any:
    known = [(lines[way], role == "inner") for way, role in ways if len(lines.get(way, ())) > 1]
    outer, inner = (
        shapely.MultiLineString([line for line, is_inner in known if is_inner == wanted]) for wanted in (False, True)
    )
    if not outer.is_empty and outer.boundary.is_empty and not (area := _enclosed(outer) - _enclosed(inner)).is_empty:
        if any(way not in lines and role != "inner" for way, role in ways):
            tally.assume("outlines with pieces that are not in the file", ref)
        return area
    return _hull(ref, tags, [point for way, _ in ways for point in lines.get(way, ())], tally)


def _enclosed(lines: Any) -> Any:
    return shapely.union_all(shapely.get_parts(shapely.polygonize([shapely.union_all(lines)])))


def _hull(ref: str, tags: osm.Tags, points: _Line, tally: Tally) -> Any:
    """A building must not vanish because its outline is open or lacks a node."""
    structure = structure_of(tags)
    if not points:
        tally.skip(f"{'SOLIDS' if structure else 'places'} whose coordinates are not in the file", ref, bool(structure))
        return None
    if structure and structure.form == "canopy" and ref.startswith("r"):
        # The hull of a forest that the extract cuts through could cover the whole town.
        tally.skip("WOODS whose outline is not all in the file", ref, True)
        return None
    tally.assume("open or broken outlines replaced by their convex hull", ref)
    return shapely.MultiPoint(points).convex_hull
