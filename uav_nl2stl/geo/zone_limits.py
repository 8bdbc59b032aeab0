"""The vertical limits of a geographical zone. One that cannot be read does not limit, so the zone grows."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from uav_nl2stl.geo.lengths import FOOT_M, METRES_PER_UNIT

Reference = Literal["AGL", "AMSL", "WGS84", "STD"]
Side = Literal["lower", "upper"]

SLACK_M: dict[Reference, float] = {"AGL": 0.0, "AMSL": 0.0, "WGS84": 110.0, "STD": 600.0}
"""How far a level can lie from sea level: the geoid's greatest height, and the pressure of a deep low."""
_WORDS: dict[Reference, str] = {
    "AGL": "agl sfc gnd ground surface asfc height",
    "AMSL": "amsl msl alt asl",
    "WGS84": "wgs84 w84 ellipsoid",
    "STD": "std fl",
}
_REFERENCES = {word: reference for reference, words in _WORDS.items() for word in words.split()}
# The names of ED-318, ED-269, the FAA's airspace layers, Germany's DIPUL and openAIP, with {} for "lower" or "upper".
_VALUE_KEYS = ("{}", "{}limit", "{}val", "{}limitaltitude", "{}ceiling")
_UNIT_KEYS = ("{}uom", "{}unit", "{}limitunit", "uom", "uomdimensions", "unit")
_REFERENCE_KEYS = ("{}reference", "{}verticalreference", "{}ref", "{}code", "{}limitaltref")
_TEXT = re.compile(r"(fl)?\s*(-?\d{1,3}(?:,\d{3})+|-?\d+(?:[.,]\d+)?)\s*(m\b|ft|feet|met(?:er|re)s?|')?\s*\(?(\w*)\)?")
_OPENAIP_UNITS, _OPENAIP_DATUMS = {0: "m", 1: "ft", 6: "fl"}, {0: "gnd", 1: "msl", 2: "std"}
_NOT_SPECIFIED = -999
"""The FAA writes -9998 for a limit that it does not give."""


@dataclass(frozen=True)
class VerticalLimit:
    metres: float
    reference: Reference


@dataclass(frozen=True)
class ZoneLayer:
    lower: VerticalLimit | None = None
    upper: VerticalLimit | None = None
    doubts: tuple[str, ...] = ()
    """What had to be assumed, as the reasons of an import's report."""


def plain_keys(record: Mapping[str, Any]) -> dict[str, Any]:
    """Without case or punctuation, and without the entries that are empty."""
    return {re.sub(r"[\W_]", "", key.lower()): value for key, value in record.items() if value not in (None, "")}


def is_ceiling_grid(fields: Mapping[str, Any]) -> bool:
    """A cell of an FAA facility map, whose ceiling is the height up to which one may fly, not the top of a ban."""
    is_marked = any(key in fields for key in ("unit", "mapeff", "apt1faaid", "apt1name", "apt1laanc", "apt1icao"))
    return is_marked and "ceiling" in fields and not {"floor", "restriction", "lower", "lowerlimit"} & fields.keys()


def layer_of(fields: Mapping[str, Any]) -> ZoneLayer | None:
    """The limits among a record's plain keys, or None if it has none."""
    if is_ceiling_grid(fields):
        doubts = ["facility-map cells, closed above their ceiling; flying below it still needs an authorisation"]
        limit = _limit(fields["ceiling"], fields.get("unit", "ft"), "AGL", "lower", doubts)
        return ZoneLayer(limit, None, tuple(doubts))
    doubts, limits = [], []
    sides: tuple[tuple[Side, str], ...] = (("lower", "floor"), ("upper", "ceiling"))
    for side, synonym in sides:
        value, unit, reference = (
            next((fields[name] for key in keys if (name := key.format(side)) in fields), None)
            for keys in (_VALUE_KEYS, _UNIT_KEYS, _REFERENCE_KEYS)
        )
        # A ceiling with no floor may be the top of a ban or of what is allowed.
        value = fields.get(synonym) if value is None and "floor" in fields else value
        limits.append((value is not None, None if value is None else _limit(value, unit, reference, side, doubts)))
    (has_lower, lower), (has_upper, upper) = limits
    if lower and upper and lower.reference == upper.reference and lower.metres >= upper.metres:
        return ZoneLayer(doubts=("zones whose lower limit is not below the upper, closed at every height",))
    if upper and upper.metres <= 0:
        return ZoneLayer(lower, None, (*doubts, "limits that cannot be read, taken as no limit"))
    return ZoneLayer(lower, upper, tuple(doubts)) if has_lower or has_upper else None


def _limit(value: object, unit: object, reference: object, side: Side, doubts: list[str]) -> VerticalLimit | None:
    if isinstance(value, dict):
        nested = plain_keys(value)
        value, unit = nested.get("value"), nested.get("unit", nested.get("uom", unit))
        reference = nested.get("reference", nested.get("referencedatum", reference))
        if isinstance(unit, int) and isinstance(reference, int):
            unit, reference = _OPENAIP_UNITS.get(unit), _OPENAIP_DATUMS.get(reference)
    text, unit, reference = (re.sub(r"\s+", " ", str(each or 0).lower()).strip() for each in (value, unit, reference))
    if text.startswith("unl") or reference.startswith("unl"):
        return None
    if side == "lower" and _REFERENCES.get(text) == "AGL":
        return VerticalLimit(0.0, "AGL")
    match = _TEXT.fullmatch(text[:100])
    number = float(re.sub(r",(?=\d{3})", "", match[2]).replace(",", ".")) if match else math.nan
    if match is None or not _NOT_SPECIFIED < number < math.inf:
        doubts.append("limits that cannot be read, taken as no limit")
        return None
    if side == "upper" and isinstance(value, str) and re.fullmatch(r"[1-9]\.\d00", match[2]):
        doubts.append("upper limits such as 1.500, read as thousands")
        number *= 1000
    if match[1] or unit == "fl":
        return VerticalLimit(number * 100 * FOOT_M, "STD")
    level = _REFERENCES.get(match[4] or re.sub(r"\W", "", reference))
    if number == 0 and side == "lower":  # whatever it counts from, it is meant as the ground
        return VerticalLimit(0.0, "AGL")
    if level is None:
        doubts.append("limits that do not say what they count from, taken as no limit")
        return None
    unit_m = METRES_PER_UNIT.get(match[3] or unit)
    if unit_m is None:
        doubts.append("limits with no unit, read as feet below and as metres above")
        unit_m = FOOT_M if side == "lower" else 1.0
    return VerticalLimit(number * unit_m, level)
