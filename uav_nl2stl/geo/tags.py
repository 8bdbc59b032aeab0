"""The meaning of OpenStreetMap's tags: what a thing is, what it is called and how tall it stands."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import cache
from importlib.resources import files
from typing import Any

from uav_schemas.units import SI_PER_UNIT
from uav_schemas.world import Kind

Tags = Mapping[str, str]

LEVEL_M = 3.5
ROOF_M = 3.0
_NAME_KEY = re.compile(r"((official|short|alt|loc|int|nat|reg)_)?name(:[a-z]{2,3}([-_][A-Za-z]+)*)?")
_NOT_LANGUAGES = (":ref", ":old")
_NUMBER = r"(\d+(?:\.\d+|,\d{1,2})?)"
_METRES_PER_UNIT = dict.fromkeys(("", "m", "metre", "metres", "meter", "meters"), 1.0) | dict.fromkeys(
    ("ft", "feet", "foot", "'"), SI_PER_UNIT["length"]["ft"]
)


class HeightSource(StrEnum):
    STATED = "stated"
    LEVELS = "from levels"
    GUESSED = "guessed"


@cache
def _catalogue() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("tags.toml").read_text(encoding="utf-8"))


def _first_match(tags: Tags, patterns: Iterable[str]) -> str | None:
    """The first pattern that the tags fit, as "key=value"."""
    for pattern in patterns:
        key, value = pattern.split("=")
        if tags.get(key, "no") != "no" and value in ("*", tags[key]):
            return f"{key}={tags[key]}"
    return None


def stated_kind(tags: Tags) -> Kind | None:
    """A GeoJSON feature may give the map's own `kind`."""
    return next((kind for kind in Kind if kind == re.sub(r"[ -]", "_", tags.get("kind", "").lower())), None)


def solid_kind(tags: Tags) -> Kind | None:
    if (kind := stated_kind(tags)) in (Kind.BUILDING, Kind.OBSTACLE):
        return kind
    if _first_match(tags, ("building=*", "building:part=*")):
        return Kind.BUILDING
    return Kind.OBSTACLE if _first_match(tags, _catalogue()["obstacle_radius_m"]) else None


def point_radius_m(tags: Tags) -> float:
    """The radius of a solid that is mapped as a point."""
    radii = _catalogue()["obstacle_radius_m"]
    return float(radii.get(_first_match(tags, radii), 10))


def standing_category(tags: Tags) -> str | None:
    """The category of a place that matters with or without a name: a hospital, a school, a helipad."""
    categories: dict[str, str] = _catalogue()["always"]
    return categories.get(_first_match(tags, categories) or "")


def category(tags: Tags, *, is_point: bool = False) -> str | None:
    patterns = [*_catalogue()["named"]["points" if is_point else "areas"], *_catalogue()["obstacle_radius_m"]]
    key, _, value = (_first_match(tags, patterns) or "").partition("=")
    general = key if value == "yes" else value
    return tags.get("category") or standing_category(tags) or general.replace("_", " ") or None


def is_wanted(tags: Tags, *, is_point: bool) -> bool:
    if stated_kind(tags) or solid_kind(tags) or standing_category(tags):
        return True
    return bool(names(tags) and category(tags, is_point=is_point))


def names(tags: Tags) -> tuple[str, ...]:
    """Every name and alias, in any language: the English name first, since missions are in English, then the local."""
    others = sorted(key for key in tags if _NAME_KEY.fullmatch(key) and not key.endswith(_NOT_LANGUAGES))
    values = (tags.get(key, "") for key in ("name:en", "name", *others))
    return tuple(dict.fromkeys(name for value in values for part in value.split(";") if (name := part.strip())))


def height_m(tags: Tags) -> tuple[float, HeightSource] | None:
    """The height of the top, if the tags tell it."""
    if stated := _largest(tags.get("height") or tags.get("building:height", ""), _METRES_PER_UNIT):
        return stated, HeightSource.STATED
    if levels := _largest(tags.get("building:levels") or tags.get("levels", ""), {"": 1.0}):
        roof_levels = _largest(tags.get("roof:levels", ""), {"": 1.0})
        roof_m = max(ROOF_M, roof_levels * LEVEL_M, _largest(tags.get("roof:height", ""), _METRES_PER_UNIT))
        return levels * LEVEL_M + roof_m, HeightSource.LEVELS
    return None


def _largest(text: str, units: Mapping[str, float]) -> float:
    """The greatest value in "12", "12,5 m", "40 ft", "10;14", "3-5" or 7'4"; 0 if any part cannot be read."""
    text = re.sub(r"(\d+)'\s*(\d+)\"", lambda match: f"{int(match[1]) + int(match[2]) / 12}'", text[:100].lower())
    values = []
    for part in re.split(r"[;-]", text):
        match = re.fullmatch(rf"\s*{_NUMBER}\s*([a-z']*)\s*", part)
        if match is None or match[2] not in units:
            return 0.0
        values.append(float(match[1].replace(",", ".")) * units[match[2]])
    return max(values)
