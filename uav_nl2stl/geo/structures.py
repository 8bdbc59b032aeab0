"""Which tags make a solid, and how wide and tall it is. What the tags leave open is guessed on the high side."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from typing import Literal

from uav_nl2stl.geo.lengths import length_m
from uav_nl2stl.geo.tags import Tags, catalogue, first_match, says, stated_kind
from uav_schemas.world import Kind

DEFAULT_HEIGHT_M = 30.0
LEVEL_M = 3.5
ROOF_M = 3.0
TALLEST_M = 1_000.0
HEIGHT_KEYS = ("height", "building:height", "est_height", "height:total", "tower:height", "seamark:landmark:height")
LEVEL_KEYS = ("building:levels", "levels", "building:levels:aboveground")
_UNDERSIDE_KEYS = (
    "min_height",
    "building:min_height",
    "maxheight:marine",  # the room for ships beneath a bridge or a wire, as are the rest
    *(f"seamark:bridge:clearance_height{state}" for state in ("", "_closed", "_safe")),
    *(
        f"seamark:cable_overhead:{key}"
        for key in ("clearance_height", "clearance_height_safe", "vertical_clearance_safe")
    ),
)
_LOWEST_LEVEL_M = 2.0
_LOWEST_STRUCTURE_M = 3.0
_LOW_TYPE_M = 25.0
_LARGEST_HUB_M, _LARGEST_ROTOR_M = 170.0, 175.0
_ROTOR_OVERHANG_M = 10.0
_LANE_M = 3.5
_WIDEST_M = 100.0
_GUY_REACH = 0.8
"""How far out a mast's guy wires are anchored, as a share of its height."""
_STILL_STANDING = ("disused:", "abandoned:", "construction:", "ruins:")
_HUNG_BRIDGES = ("suspension", "cable-stayed", "arch", "truss")


class HeightSource(StrEnum):
    STATED = "stated"
    LEVELS = "from levels"
    GUESSED = "guessed"


@dataclass(frozen=True)
class Structure:
    """A type of solid. tags.toml explains the fields."""

    kind: Kind = Kind.OBSTACLE
    category: str | None = None
    radius_m: float = 10.0
    height_m: float | None = None
    tall: bool = False
    mounts: bool = False
    sweeps: bool = False
    form: Literal["block", "wire", "deck", "turbine", "canopy"] = "block"


@cache
def _listed(pattern: str, value: str, kind: Kind) -> Structure:
    return Structure(**{"kind": kind, "category": value} | catalogue()["structures"][pattern])


_BUILDING = Structure(Kind.BUILDING)


def structure_of(tags: Tags) -> Structure | None:
    """The type of solid that the tags describe, if any."""
    if any(key.startswith(_STILL_STANDING) for key in tags):
        tags = {key.partition(":")[2]: value for key, value in tags.items() if key.startswith(_STILL_STANDING)} | {
            **tags
        }
    stated = stated_kind(tags)
    is_building = stated is Kind.BUILDING or says(tags, "building") or says(tags, "building:part")
    kind = Kind.BUILDING if is_building and stated is not Kind.OBSTACLE else Kind.OBSTACLE
    is_overhead = tags.get("location") == "overhead"
    if tags.get("man_made") in catalogue()["open"]["man_made"]:
        tags = {**tags, "man_made": "pipe_bridge" if tags["man_made"] == "pipeline" and is_overhead else "no"}
    match = first_match(tags, "structures")
    listed = _listed(*match, kind) if match else None
    if kind is Kind.BUILDING and not (listed and listed.form == "turbine"):
        # A building is never less solid or lower for its other tags.
        return listed if listed and (listed.height_m or 0) > _LOW_TYPE_M and listed.form == "block" else _BUILDING
    if listed or stated is Kind.OBSTACLE:
        return listed or Structure(tall=True)
    if tags.get("power") == "cable" and is_overhead:
        return _listed("power=minor_line", "", kind)
    if stated is None and _top_m(tags) >= _LOWEST_STRUCTURE_M and not first_match(tags, "open.tags"):
        return Structure(radius_m=3.0, form="wire" if "barrier" in tags or "highway" in tags else "block")
    return None


def is_buried(tags: Tags) -> bool:
    return tags.get("location") in ("underground", "underwater", "indoor")


def _greatest(tags: Tags, *keys: str) -> float:
    """The greatest length under these keys, or 0. One past belief is still taken as large."""
    metres = 0.0
    for key in keys:
        if key in tags:
            metres = max(metres, min(length_m(tags[key]), TALLEST_M))
    return metres


def _top_m(tags: Tags) -> float:
    return max(_greatest(tags, *HEIGHT_KEYS), _base_m(tags))


def _base_m(tags: Tags) -> float:
    """Where a part that starts above the ground has its underside."""
    return _greatest(tags, *_UNDERSIDE_KEYS) or LEVEL_M * _greatest(tags, "building:min_level")


def height_m(tags: Tags) -> tuple[float, HeightSource] | None:
    """The height of the top, if the tags tell it."""
    stated_m, levels, base_m = _greatest(tags, *HEIGHT_KEYS), _greatest(tags, *LEVEL_KEYS), _base_m(tags)
    if stated_m and stated_m >= levels * _LOWEST_LEVEL_M:
        top_m, source = stated_m, HeightSource.STATED
    elif levels:
        roof_m = max(ROOF_M, _greatest(tags, "roof:levels") * LEVEL_M, _greatest(tags, "roof:height"))
        top_m, source = levels * LEVEL_M + roof_m, HeightSource.LEVELS
        if levels <= _greatest(tags, "building:min_level"):
            return top_m + base_m, source
    else:
        return None
    # A top that is not above the underside was measured from the underside.
    return top_m + (base_m if top_m <= _greatest(tags, *_UNDERSIDE_KEYS) else 0.0), source


def measured(structure: Structure, tags: Tags, extent_m: float, default_m: float) -> tuple[Structure, HeightSource]:
    """The structure with this feature's own radius and height. `extent_m` is the diagonal of its outline."""
    if structure.form == "turbine":
        return _turbine(structure, tags)
    guess_m = _bridge_guess_m(tags, extent_m) if structure.form == "deck" else structure.height_m or default_m
    if structure.tall:
        guess_m = max(guess_m, 2 * default_m)
    elif structure.kind is Kind.BUILDING:
        guess_m = max(guess_m, default_m)
    known = height_m(tags)
    if known is None or (structure.tall and known[1] is HeightSource.LEVELS and known[0] < guess_m):
        known = _base_m(tags) + max(guess_m, _greatest(tags, "roof:height")), HeightSource.GUESSED
    elif known[1] is HeightSource.LEVELS and first_match(tags, "halls.tags"):
        known = max(known[0], default_m), known[1]
    radius_m = max(
        _deck_width_m(tags) / 2 if structure.form == "deck" else structure.radius_m,
        min(_greatest(tags, "width", "diameter", "diameter_crown") / 2, _WIDEST_M),
        _greatest(tags, "radius", "crane:jib_length", "crane:maxradius"),
        known[0] * _GUY_REACH if "guyed" in tags.get("tower:construction", "") else 0.0,
    )
    if (radius_m, known[0]) != (structure.radius_m, structure.height_m):
        structure = replace(structure, radius_m=radius_m, height_m=known[0])
    return structure, known[1]


def _turbine(structure: Structure, tags: Tags) -> tuple[Structure, HeightSource]:
    """All that the blades sweep, whichever way the rotor faces."""
    stated_m = _greatest(tags, *HEIGHT_KEYS)
    hub_m = _greatest(tags, "height:hub", "hub:height", "hub_height", "est_height:hub")
    rotor_m = _greatest(tags, "rotor:diameter", "diameter:rotor", "rotor_diameter", "est_rotor:diameter")
    if hub_m and not rotor_m and stated_m > hub_m:
        rotor_m = 2 * (stated_m - hub_m)
    source = HeightSource.STATED if hub_m and rotor_m else HeightSource.GUESSED
    # Mappers put either the tip or the hub under `height`. Alone, it is taken as the hub.
    hub_m = hub_m or stated_m or max(_LARGEST_HUB_M, rotor_m)
    rotor_m = rotor_m or min(1.6 * hub_m, _LARGEST_ROTOR_M)
    radius_m = math.hypot(rotor_m / 2, min(_ROTOR_OVERHANG_M, rotor_m / 4))
    return replace(structure, sweeps=True, radius_m=radius_m, height_m=max(stated_m, hub_m + rotor_m / 2)), source


def _bridge_guess_m(tags: Tags, span_m: float) -> float:
    """Longer bridges stand higher, and towers, arches and trusses rise above the deck."""
    deck_m = max(8.0 * max(_greatest(tags, "layer"), 1.0), min(span_m / 8, 70.0))
    is_hung = any(word in tags.get("bridge:structure", "") + tags.get("bridge", "") for word in _HUNG_BRIDGES)
    return deck_m + (min(span_m / 4, 230.0) if is_hung else 0.0)


def _deck_width_m(tags: Tags) -> float:
    if tags.get("highway") in ("footway", "path", "cycleway", "steps"):
        return 4.0
    return 4.0 + _LANE_M * min(max(_greatest(tags, "lanes", "tracks"), 2.0), 20.0)
