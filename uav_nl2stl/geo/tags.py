"""The meaning of OpenStreetMap's tags: what a thing is and what it is called."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from uav_schemas.world import Kind

Tags = Mapping[str, str]

_NAME_KEY = re.compile(r"((official|short|alt|loc|int|nat|reg)_)?name(:[a-z]{2,3}([-_][A-Za-z]+)*)?")
_BLANKS = re.compile(r"(?:\x1b\[[\d;]*m|[\s\x00-\x1f\x7f-\x9f\ud800-\udfff])+")
_NOT_LANGUAGES = (":ref", ":old")
_NOT_STREETS = ("bus_stop", "platform", "proposed", "elevator", "corridor", "services", "rest_area")


@cache
def catalogue() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("tags.toml").read_text(encoding="utf-8"))


@cache
def _ranks(section: str) -> dict[str, dict[str, int]]:
    table: Any = catalogue()
    for name in section.split("."):
        table = table[name]
    ranks: dict[str, dict[str, int]] = {}
    for rank, pattern in enumerate(table):
        key, value = pattern.split("=")
        ranks.setdefault(key, {})[value] = rank
    return ranks


def first_match(tags: Tags, section: str) -> tuple[str, str] | None:
    """The first pattern of a section of tags.toml that the tags fit, and the tag's value in words."""
    ranks = _ranks(section)
    matches = [
        (ranks[key][pattern], f"{key}={pattern}", key if value == "yes" else value)
        for key in ranks.keys() & tags.keys()
        for value in map(str.strip, tags[key].lower().split(";"))
        for pattern in (value, "*")
        if value != "no" and pattern in ranks[key]
    ]
    if not matches:
        return None
    _, pattern, value = min(matches)
    return pattern, value.replace("_", " ")


def says(tags: Tags, key: str) -> bool:
    return tags.get(key, "no") != "no"


def stated_kind(tags: Tags) -> Kind | None:
    """A GeoJSON or KML feature may give the map's own `kind`."""
    word = re.sub(r"[ -]", "_", tags["kind"].lower()) if "kind" in tags else None
    return Kind(word) if word and word in tuple(Kind) else None


def standing_category(tags: Tags) -> str | None:
    """The category of a place that matters with or without a name: a hospital, a school, a helipad."""
    match = first_match(tags, "always")
    return str(catalogue()["always"][match[0]]) if match else None


def category(tags: Tags) -> str | None:
    match = first_match(tags, "named.places")
    return tags.get("category") or standing_category(tags) or (match[1] if match else None)


def is_street(tags: Tags) -> bool:
    return "name" in tags and tags.get("highway", _NOT_STREETS[0]) not in _NOT_STREETS


@lru_cache(maxsize=4096)
def _is_name_key(key: str) -> bool:
    return bool(_NAME_KEY.fullmatch(key)) and not key.endswith(_NOT_LANGUAGES)


def one_line(text: str) -> str:
    """With plain spaces for line breaks, no-break spaces and control codes, as someone would type it."""
    return _BLANKS.sub(" ", text).strip()


def names(tags: Tags) -> tuple[str, ...]:
    """Every name and alias, in any language: the English name first, since missions are in English, then the local."""
    keys = sorted(filter(_is_name_key, tags))
    if not keys and "brand" not in tags:
        return ()
    values = (tags.get(key, "") for key in ("name:en", "name", *keys, "brand"))
    return tuple(dict.fromkeys(name for value in values for part in value.split(";") if (name := one_line(part))))


def address(tags: Tags) -> str | None:
    """The number and then the street, whatever order the country writes them in; or the street alone."""
    street = tags.get("addr:street") or tags.get("addr:place")
    text = f"{tags.get('addr:housenumber', '')} {street}" if street else tags.get("addr:full") or tags.get("address")
    return one_line(text) if text else None
