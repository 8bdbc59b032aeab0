"""Where a flight starts, from a place, a position in degrees or a point in the map's metres."""

import re

import shapely

from uav_agents.grounding import Referent, find_quantities, ground_phrase
from uav_agents.grounding.listing import describe_place
from uav_agents.grounding.positions import read_coordinates
from uav_nl2stl.world import World
from uav_nl2stl.world.world import SURFACE_TOLERANCE_M
from uav_schemas import InitialState, InputError
from uav_schemas.files import validate
from uav_schemas.task_ir import Doubt, Position
from uav_schemas.world import Entity, Kind

Point = tuple[float, float, float]
_NOWHERE = InitialState(x=0, y=0, z=0)
_NUMBER = r"([-+]?\d+(?:\.\d+)?)"
_NAMED_AXES = re.compile(rf"x[ =:]*{_NUMBER}[ ,]+y[ =:]*{_NUMBER}[ ,]+z[ =:]*{_NUMBER}", re.IGNORECASE)
_WITH_HEIGHT = re.compile(r"(.+?)[ ,]+(?:at )?(\d+(?:\.\d+)? ?(?:m|ft)|(?<=[EW],)\d+(?:\.\d+)?)(?: up| agl)?", re.I)
_NEAR_THE_ORIGIN_DEG = 0.5
_NEARBY_M = 60.0
_ROOM_M = (3.0, 0.2)
_MOST_OFFERED = 6


def read_start(text: str, world: World) -> Point | Entity:
    """A point, or the place that the words name. Three bare numbers are metres, unless they look like degrees."""
    text = text.strip()
    if text in world.index:
        return _launch_place(world.entity(text), world)
    if axes := _NAMED_AXES.fullmatch(text):
        return float(axes[1]), float(axes[2]), float(axes[3])
    if point := _bare_point(text, world):
        return point
    raised = _WITH_HEIGHT.fullmatch(text)
    words = raised[1] if raised else text
    found = ground_phrase(words, world, _NOWHERE)
    if found.doubt or not found.is_single or _counts_from_home(found.position):
        raise InputError(_fault(words, found, world))
    if found.position is None and not raised:
        return _launch_place(world.entity(found.entity_ids[0]), world)
    x, y = found.shape(world, _NOWHERE).representative_point().coords[0]
    height_m = find_quantities(raised[2])[0].value if raised else 0.0
    return x, y, float(world.ground_m(x, y)) + height_m if height_m else world.surface_m(x, y)


def _bare_point(text: str, world: World) -> Point | None:
    try:
        numbers = [float(part) for part in text.strip("()[] ").split(",")]
    except ValueError:
        return None
    origin, position = world.map.origin, read_coordinates(text, world)
    if len(numbers) == 1 or (position and position.lat is not None):
        return None
    if len(numbers) != 3:
        raise InputError(f"the start {text}: a point is X,Y,Z in metres, with a full stop for decimals")
    x, y, z = numbers
    for lat, lon in ((x, y), (y, x)) if origin and (x % 1 or y % 1) else ():
        if origin and max(abs(lat - origin.lat), abs(lon - origin.lon)) < _NEAR_THE_ORIGIN_DEG:
            degrees = f"{abs(lat)}{'NS'[lat < 0]},{abs(lon)}{'EW'[lon < 0]}" + (f",{z:g}m" if z else "")
            raise InputError(
                f"the start {text} looks like degrees, but X,Y,Z is in the map's metres. "
                f"Write {degrees} for degrees, or x={x},y={y},z={z:g} for metres"
            )
    return x, y, z


def _counts_from_home(position: Position | None) -> bool:
    return position is not None and position.x is None and position.lat is None and position.anchor is None


def _fault(words: str, found: Referent, world: World) -> str:
    offered = "; ".join(f"{each}, {describe_place(each, world)}" for each in found.entity_ids[:_MOST_OFFERED])
    if read_coordinates(words, world):
        why = "is off the map; latitude comes first" if world.map.origin else "is in degrees, and the map has no origin"
        return f"the start {words} {why}"
    if found.entity_ids and found.doubt is not Doubt.NO_MATCH:
        return f"the start {words!r} fits several places: {offered}"
    return f"the start: no entity {words!r} on the map" + (f"; the likeliest are {offered}" if offered else "")


def _launch_place(place: Entity, world: World) -> Entity:
    """A building stands for the pad on its roof, if it has one."""
    pads = [pad for pad in world.pads if pad.parent == place.id]
    return pads[0] if len(pads) == 1 else place


def check_start(point: Point, world: World) -> None:
    x, y, z = validate(InitialState, dict(zip("xyz", point, strict=True)), "the start").position
    (east, north), ceiling_m = world.map.size, world.rules.ceiling_m
    ground_m = float(world.ground_m(x, y)) if 0 <= x <= east and 0 <= y <= north else None
    if ground_m is not None and world.ground and z < ground_m - SURFACE_TOLERANCE_M:
        raise InputError(
            f"the start is below the ground, which is at z = {ground_m:.2f} there; x={x:g},y={y:g} is on it"
        )
    if ground_m is None or z < 0 or z > ground_m + ceiling_m:
        raise InputError(f"the start is outside the airspace, which is {east:g} by {north:g} by {ceiling_m:g} m")


def take_off_point(place: Entity, world: World) -> Point | None:
    """The spot nearest its middle with open sky above. A shop, or a place with no room, starts on the ground nearby."""
    if place.kind in (Kind.FACE, Kind.OBSTACLE, Kind.NO_FLY_ZONE) or place.track:
        return None
    footprint = world.polygon(place.id)
    centre = footprint.centroid if footprint.covers(footprint.centroid) else footprint.representative_point()
    on_a_roof = place.kind in (Kind.BUILDING, Kind.PAD, Kind.CHARGER, Kind.STATION)
    level_m = world.surface_m(centre.x, centre.y, place.z[1]) if on_a_roof else -1.0
    own = None if place.kind is Kind.POINT else _clear_spot(footprint.buffer(-0.2), centre, level_m, world)
    if own or place.kind not in (Kind.POINT, Kind.ZONE, Kind.BUILDING) or world.is_blocked(place.id):
        return own
    return _clear_spot(footprint.buffer(_NEARBY_M), centre, -1.0, world)


def _clear_spot(area: shapely.Geometry, centre: shapely.Point, level_m: float, world: World) -> Point | None:
    """Clear of all that is solid or closed above `level_m`, with some room to spare if there is any."""
    area &= shapely.box(0, 0, *world.map.size)
    nearby = shapely.dwithin(world.polygons, area, world.rules.min_clearance_m + max(_ROOM_M))
    entities = (world.map.entities[index] for index in nearby.nonzero()[0])
    barring = (each for each in entities if (each.solid or each.kind is Kind.NO_FLY_ZONE) and each.permanent)
    in_the_way = shapely.union_all([world.polygon(each.id) for each in barring if each.z[1] > level_m + 0.01])
    for room_m in _ROOM_M:
        free = area - in_the_way.buffer(world.rules.min_clearance_m + room_m)
        if not free.is_empty:
            x, y = shapely.shortest_line(free, centre).coords[0]
            return x, y, world.surface_m(x, y)
    return None
