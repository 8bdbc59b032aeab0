"""Real maps hold one place several times over: a shop's point in its building, a street in pieces."""

from collections.abc import Iterable

from uav_agents.grounding.place_index import PlaceIndex, category_of
from uav_schemas.world import Kind

_WITHIN_M = 10.0
_ADJOINING_M = 40.0
_MOST_COMPARED = 40


def real_places(entity_ids: Iterable[str], index: PlaceIndex) -> list[tuple[str, ...]]:
    """The entities of each real place, largest first. One that lies within another of the same place is left out."""
    world = index.world
    ordered = index.in_map_order(entity_ids)
    if len(ordered) > _MOST_COMPARED and len({index.world.entity(each).names for each in ordered}) > 1:
        return [(each,) for each in ordered]
    places: list[list[str]] = []
    for each in sorted(ordered, key=lambda each: -round(world.polygon(each).area)):
        if len(ordered) <= _MOST_COMPARED and any(_is_within(each, kept, index) for place in places for kept in place):
            continue
        joined = [place for place in places if any(_is_a_piece_of(each, kept, index) for kept in place)]
        places = [place for place in places if place not in joined]
        places.append([*(kept for place in joined for kept in place), each])
    return [tuple(place) for place in places]


def _share_a_name(one: str, other: str, index: PlaceIndex) -> bool:
    return not set(index.names[one]).isdisjoint(index.names[other])


def _is_within(small: str, large: str, index: PlaceIndex) -> bool:
    inner, outer = index.world.entity(small), index.world.entity(large)
    if inner.kind in (Kind.PAD, Kind.NO_FLY_ZONE) or outer.kind not in (Kind.BUILDING, Kind.ZONE):
        return False
    shapes = index.world.polygon(small), index.world.polygon(large)
    if _share_a_name(small, large, index):
        return bool(shapes[1].distance(shapes[0].centroid) <= _WITHIN_M) and (
            inner.kind is not outer.kind or shapes[1].covers(shapes[0].centroid)
        )
    unnamed = not (inner.names and outer.names) and category_of(inner) == category_of(outer) != ""
    housed = outer.kind is Kind.BUILDING and not inner.solid and bool(outer.names)
    return (unnamed or housed) and bool(shapes[1].covers(shapes[0].centroid))


def _is_a_piece_of(one: str, other: str, index: PlaceIndex) -> bool:
    first, second = index.world.entity(one), index.world.entity(other)
    same_door = not first.names and not second.names and first.address and first.address == second.address
    if first.kind is not second.kind or first.kind is Kind.PAD or not (same_door or _share_a_name(one, other, index)):
        return False
    if first.kind is Kind.NO_FLY_ZONE or category_of(first) == category_of(second) == "street":
        reach_m = float("inf") if first.kind is Kind.NO_FLY_ZONE else 10 * _ADJOINING_M
    else:
        reach_m = _ADJOINING_M if first.kind is Kind.POINT else _WITHIN_M / 2
    return bool(index.world.polygon(one).distance(index.world.polygon(other)) <= reach_m)
