"""Buildings and obstacles as prisms that reach from the ground to their top."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import shapely

from uav_nl2stl.geo import tags as osm
from uav_nl2stl.geo.features import Feature, Tally
from uav_nl2stl.geo.footprints import Footprint, footprints_of, polygons_of, widened, without_holes
from uav_nl2stl.geo.relief import Relief
from uav_nl2stl.geo.structures import HEIGHT_KEYS, HeightSource, Structure, is_buried, measured, structure_of
from uav_schemas.world import Entity, Kind

_ROOF_MAST_M = 15.0
_BATCH = 5_000


@dataclass(slots=True)
class Labelled:
    """What a place is called, whatever its shape."""

    ref: str
    kind: Kind
    outline: Any
    category: str | None = None
    names: tuple[str, ...] = ()
    address: str | None = None

    @property
    def id(self) -> str:
        word = self.category if self.category and self.kind is not Kind.BUILDING else self.kind
        return f"{re.sub(r'[^a-z0-9]+', '_', word.lower())[:40].strip('_') or self.kind}_{self.ref}"

    def shares_a_name(self, other: "Labelled") -> bool:
        return not {name.casefold() for name in self.names}.isdisjoint(name.casefold() for name in other.names)

    def adopt_names(self, other: "Labelled") -> None:
        self.names, other.names = tuple(dict.fromkeys(self.names + other.names)), ()
        self.address = self.address or other.address

    def entity(self, footprint: Footprint, z: tuple[float, float], parent: str | None = None) -> Entity:
        labels = {"names": self.names, "category": self.category, "address": self.address}
        return Entity.model_validate(
            labels | {"id": self.id, "kind": self.kind, "footprint": footprint, "z": z, "parent": parent}
        )


@dataclass(slots=True)
class Solid(Labelled):
    height_m: float = 0.0
    ground_m: tuple[float, float] = (0.0, 0.0)
    """The lowest and the highest ground under it."""
    footprints: list[Footprint] = field(default_factory=list)

    @property
    def top_m(self) -> float:
        return round(self.ground_m[1] + self.height_m, 4)

    def entities(self) -> list[Entity]:
        return [self.entity(footprint, (self.ground_m[0], self.top_m)) for footprint in self.footprints]


class SolidBuilder:
    """Takes features one by one, and then settles what depends on neighbours: masts on roofs, wires on pylons."""

    def __init__(
        self, area: Any, relief: Relief, default_m: float, trees: bool, tally: Tally, standing: Sequence[Solid] = ()
    ) -> None:
        """`standing` are the solids that a map already has."""
        self.heights: Counter[HeightSource] = Counter()
        self.standing = standing
        self._area, self._relief, self._tally = area, relief, tally
        self._default_m, self._trees = default_m, trees
        self._solids: list[Solid] = []
        self._placed = 0
        self._mounted: list[tuple[Solid, float]] = []
        self._wires: list[Solid] = []
        self._decks: list[list[Solid]] = []

    def add(self, feature: Feature) -> bool:
        """Whether the feature is a solid that carries its own names. Otherwise they are left for a place to take."""
        tags = feature.tags
        structure = structure_of(tags)
        if structure is None or (structure.form == "canopy" and not self._trees):
            return False
        if is_buried(tags):
            self._tally.skip("structures underground or indoors", feature.ref)
            return False
        structure, source = self._measured(structure, feature)
        pieces = [
            Solid(feature.ref + (f"_{number}" if number > 1 else ""), structure.kind, outline, structure.category)
            for number, outline in enumerate(self._outlines(feature.geometry, structure), start=1)
        ]
        for piece in pieces:
            piece.height_m = structure.height_m or self._default_m
            if structure.mounts or tags.get("location") in ("roof", "rooftop"):
                self._mounted.append((piece, _ROOF_MAST_M if source is HeightSource.GUESSED else piece.height_m))
        if structure.form == "wire":
            self._wires += pieces
        elif structure.form == "deck":
            self._decks.append(pieces)
        self._solids += pieces
        if len(self._solids) - self._placed >= _BATCH:
            self._place()
        # A name on several pieces goes to a zone over them all, or "avoid it" would avoid one piece.
        is_place = osm.standing_category(tags) or osm.stated_kind(tags) not in (None, structure.kind)
        is_wood = structure.form == "canopy" and feature.geometry.area > 0
        if len(pieces) != 1 or is_place or is_wood or "highway" in tags or "railway" in tags:
            return False
        pieces[0].names = osm.names(tags) or tuple(filter(None, [tags.get("addr:housename")]))
        pieces[0].address = osm.address(tags)
        pieces[0].category = osm.category(tags) or structure.category
        return True

    def _measured(self, structure: Structure, feature: Feature) -> tuple[Structure, HeightSource]:
        west, south, east, north = feature.geometry.bounds if structure.form == "deck" else (0, 0, 0, 0)
        structure, source = measured(structure, feature.tags, math.hypot(east - west, north - south), self._default_m)
        self.heights[source] += 1
        if structure.form == "turbine" and source is HeightSource.GUESSED:
            self._tally.assume("wind turbines without hub height or rotor size, taken as large", feature.ref)
        elif source is not HeightSource.STATED and any(key in feature.tags for key in HEIGHT_KEYS):
            self._tally.assume("heights that could not be read or believed, taken from levels or guessed", feature.ref)
        if structure.form in ("wire", "deck") or "min_height" in feature.tags or "building:min_level" in feature.tags:
            self._tally.assume("wires, bridges and raised parts, taken as solid down to the ground", feature.ref)
        return structure, source

    def _outlines(self, geometry: Any, structure: Structure) -> Iterator[Any]:
        if isinstance(geometry, shapely.Point) or (structure.sweeps and not hasattr(geometry, "geoms")):
            yield widened(geometry, structure.radius_m)
        elif isinstance(geometry, shapely.LineString) and structure.kind is Kind.BUILDING:
            yield geometry.convex_hull
        elif isinstance(geometry, shapely.LineString):
            # Span by span: each has its own ground, and a loop must not fill.
            spans = map(shapely.LineString, pairwise(geometry.simplify(0.05).coords))
            yield from (widened(span, structure.radius_m) for span in spans if self._area.intersects(span))
        elif not isinstance(geometry, shapely.Polygon):
            for part in geometry.geoms:
                yield from self._outlines(part, structure)
        elif structure.form == "canopy":
            for piece in without_holes(geometry & self._area):
                yield from self._relief.steps(piece)
        else:
            yield from polygons_of(geometry)

    def _place(self) -> None:
        batch, self._placed = self._solids[self._placed :], len(self._solids)
        outlines = [solid.outline for solid in batch]
        grounds = self._relief.ranges_m(shapely.buffer(outlines, 0.5, quad_segs=1) if self._relief.upper else outlines)
        for solid, footprints, ground_m in zip(batch, footprints_of(outlines), grounds, strict=True):
            solid.footprints, solid.ground_m = footprints, ground_m

    def finish(self) -> list[Solid]:
        self._place()
        solids = [*self._solids, *self.standing]
        index = shapely.STRtree([solid.outline for solid in solids])

        def beside(solid: Solid) -> Iterable[Solid]:
            return (solids[i] for i in index.query(solid.outline, "intersects") if solids[i] is not solid)

        for solid, rise_m in self._mounted:
            centre = solid.outline.representative_point()
            roofs = (roof for roof in beside(solid) if roof.kind is Kind.BUILDING and roof.outline.intersects(centre))
            if roof_m := max((roof.top_m for roof in roofs), default=0.0):
                _reach(solid, roof_m + rise_m)
        for wire in self._wires:
            _reach(wire, max((pylon.top_m for pylon in beside(wire) if pylon.category == "pylon"), default=0.0))
        for pieces in self._decks:  # a deck keeps the level of its ends across a valley
            top_m = max((piece.top_m for piece in pieces), default=0.0)
            for piece in pieces:
                _reach(piece, top_m)
        return self._solids


def _reach(solid: Solid, top_m: float) -> None:
    solid.height_m = max(solid.height_m, top_m - solid.ground_m[1])
