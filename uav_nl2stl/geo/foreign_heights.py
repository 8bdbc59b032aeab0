"""Heights under a publisher's own keys, as OpenStreetMap's tags. Metres are the taller reading of a number."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import Literal

from uav_nl2stl.geo import tags as osm
from uav_nl2stl.geo.features import Tally
from uav_nl2stl.geo.lengths import FOOT_M, length_m
from uav_nl2stl.geo.structures import HEIGHT_KEYS, LEVEL_KEYS, TALLEST_M, height_m, structure_of

SizeRole = Literal["height", "eaves", "levels", "top", "foot"]
"""`top` and `foot` are the elevations of the roof and of the ground; `eaves` is any height that may be a part's."""

OPEN_GROUND = ("leisure", "natural", "place", "highway", "aeroway", "boundary", "waterway")
_HEIGHT = re.compile(
    r"height|hgt|hght|hauteur|h(oe|ö|o)he|hoogte|altura|altezza|korkeus|wysoko|vyska|高|extrusion"
    r"|(^|_)(ht?|agl|(max|avg|bldg|roof)ht|relh(2|max)|ttlh)(_|$)"
)
_LEVELS = re.compile(r"floors|flrs|stor(ie|ey)s|levels|etages|geschoss|plantas|kerro|bouwlagen|num_?floor")
_ELEVATION = re.compile(
    r"elev(?!ator)|altitud|(^|_)z(_|$)|^z(min|max)|h_(dak|maaiveld)|^b3_h_|amsl|_msl|absolut|^absh|kote|(^|_)cota|標高"
)
_GROUND = re.compile(
    r"ground|gnd|grd|base|(^|_)(sol|d[egt]m)|maaiveld|terrain|gel(ae|ä)nde|boden|地盤"
    r"|^z_?min|^min_?z|min_?elev|abs(h|olute)min|^[tu]_kote"
)
_BELOW_THE_TOP = re.compile(r"eave|trauf|gutter|goot|(^|_)min|relh2")
# Only a key made of these words is trusted to be the whole height. Any other can raise the guess, and never lower it.
_WHOLE_HEIGHT = re.compile(
    rf"(_|{_HEIGHT.pattern}|build(ing)?|bldg?|bui|struct(ure)?|geb(ae|ä|o)u[dw]e?|bat(iment)?|edifici?o|obj(ect|ekt)?|ridge|first"
    r"|top|peak|total|max(imum)?|mean|avg|average|median|measured|est(imated)?|render|lidar|rel(ative)?|above_?ground"
    r"|agl|in|m(et(er|re)s?)?|cm|ft|feet|(?<=height)_?roof|t(?=_ttlh))+"
)
_OTHER_NAMESPACE = re.compile(r"^\w+:(?=measuredheight|storeysaboveground|h(oe|ö|o)he|hoogte|hauteur|altura|altezza)")
_FEET = re.compile(r"(^|_)(ft|feet)(_|$)|heightft|^height_?roof$")  # the last is New York's
_NO_SIZE = re.compile(
    r":|^maxheight$|^min_height$|source|date|year|accura|confid|precision|under|below|_id$"
    r"|cells|std|class|rank|code|limit"
)
_NO_DATA = re.compile(r"9{4,}(\.\d*)?")
_KIND_KEY = re.compile(r"type|kind|class|categor|nature")
_TURBINE = re.compile(r"wind[ _]?(turbine|mill|kraft|energie)|[eé]olienne", re.IGNORECASE)
_TURBINE_SIZES = {"t_hh": "height:hub", "t_rd": "rotor:diameter"}  # the US Wind Turbine Database


@lru_cache(maxsize=4096)
def size_role(key: str) -> SizeRole | None:
    """What a property that is not OpenStreetMap's tells of a solid's size."""
    key = _OTHER_NAMESPACE.sub("", key)
    if key in HEIGHT_KEYS or key in LEVEL_KEYS or _NO_SIZE.search(key):
        return None
    key = re.sub(r"\W+", "_", key)
    is_ground = _GROUND.search(key) and "above" not in key
    if _ELEVATION.search(key) or (_HEIGHT.search(key) and is_ground):
        return "foot" if is_ground else "top"
    if _LEVELS.search(key):
        return "levels"
    if not _HEIGHT.search(key):
        return None
    return "height" if _WHOLE_HEIGHT.fullmatch(key) and not _BELOW_THE_TOP.search(key) else "eaves"


def with_foreign_size(
    tags: dict[str, str], has_area: bool, z_range: tuple[float, float] | None, default_m: float, ref: str, tally: Tally
) -> dict[str, str]:
    """The tags with the greatest height that any property gives, since publishers often measure to the eaves."""
    tags = tags if has_area else _turbine_tags(tags) | tags
    found = _sizes(tags)
    if z_range and z_range[1] > 0:
        low_m, high_m = z_range
        found.setdefault("top", []).append((high_m, "z"))
        if low_m < high_m:
            found.setdefault("foot", []).append((low_m, "z"))
    if "levels" in found:
        tags = {"building:levels": str(max(found["levels"])[0])} | tags
    stated_m = max(length_m(tags.get(key)) for key in HEIGHT_KEYS)
    known_m = 0.0 if "height" in found and not stated_m else (height_m(tags) or (default_m,))[0]
    readings = [
        (metres, f"heights read from the property {key[:40]}, in {_unit_name(key)}")
        for metres, key in found.get("height", []) + found.get("eaves", [])
    ]
    is_open = not has_area or osm.category(tags) or any(key in tags for key in OPEN_GROUND)
    is_solid = stated_m or "height" in found or osm.says(tags, "building") or not is_open
    # With no ground to count from, an elevation may be the ground's own, and says less than any height.
    if "top" in found and is_solid and ("foot" in found or not ("height" in found or height_m(tags))):
        (top_m, key), foot_m = max(found["top"]), min(found.get("foot", [(0.0, "")]))[0]
        doubt = "less that of the ground" if "foot" in found else "though it may count from sea level"
        readings.append((top_m - foot_m, f"heights taken from the elevation {key[:40]}, {doubt}"))
    if "eaves" in found and "height" not in found and not (height_m(tags) or structure_of(tags)):
        key, known_m = max(found["eaves"])[1], 0.0
        readings.append(
            (default_m, f"heights under {key[:40]}, which may be a part's, raised to the default (--height-key)")
        )
    top_m, reason = max(readings, key=lambda reading: reading[0], default=(0.0, ""))
    if top_m <= known_m:
        return tags
    tally.assume(reason, ref)
    return tags | {"height": f"{min(top_m, TALLEST_M):.4f}"}


def _sizes(tags: dict[str, str]) -> dict[SizeRole, list[tuple[float, str]]]:
    """Each role's values in metres, with their keys."""
    roles = {key: role for key in tags if (role := size_role(key)) and not _NO_DATA.fullmatch(tags[key])}
    is_in_feet = any(role == "height" and _is_in_feet(key) for key, role in roles.items())
    found: dict[SizeRole, list[tuple[float, str]]] = defaultdict(list)
    for key, role in roles.items():
        is_like_the_height = is_in_feet and role in ("top", "foot") and not re.search(r"_c?m$", key)
        unit_m = FOOT_M if _is_in_feet(key) or is_like_the_height else 0.01 if key.endswith("cm") else 1.0
        if value := length_m(tags[key], unit_m):
            found[role].append((value, key))
        elif role == "foot" and re.fullmatch(r"0(\.0*)?|-[1-4]?\d{1,2}(\.\d*)?", tags[key]):  # at or below the sea
            found[role].append((float(tags[key]) * unit_m, key))
    return dict(found)


def _is_in_feet(key: str) -> bool:
    return bool(_FEET.search(re.sub(r"\W+", "_", key)))


def _unit_name(key: str) -> str:
    return "feet" if _is_in_feet(key) else "metres unless it says otherwise"


def _turbine_tags(tags: dict[str, str]) -> dict[str, str]:
    """A list of obstacles gives a turbine as a point, but its blades reach far from there."""
    is_listed = {"t_cap", "t_manu", "t_ttlh", *_TURBINE_SIZES} & tags.keys()
    if not (is_listed or any(_KIND_KEY.search(key) and _TURBINE.search(text) for key, text in tags.items())):
        return {}
    return {"generator:source": "wind"} | {tag: tags[key] for key, tag in _TURBINE_SIZES.items() if key in tags}
