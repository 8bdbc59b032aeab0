"""What the readers of geographic files produce: outlines with OpenStreetMap's tags."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from uav_nl2stl.geo.frame import BoundingBox


@dataclass(frozen=True)
class Feature:
    ref: str
    """Its name in the file, such as w49209406 for an OpenStreetMap way. It ends the entity's id."""
    tags: Mapping[str, str]
    geometry: Any


@dataclass(frozen=True)
class Source:
    """The features of one file, in longitude and latitude."""

    features: list[Feature]
    bounds: BoundingBox | None = None
    attribution: str | None = None


@dataclass
class Tally:
    """The features that an import left out or changed, listed under the reason."""

    skipped: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    assumed: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
