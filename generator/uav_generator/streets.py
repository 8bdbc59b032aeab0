"""The ground plan of a city: an uneven street grid, cut by a river and an avenue into blocks and lots."""

from dataclasses import dataclass
from itertools import pairwise, product
from random import Random

import shapely
from shapely import LineString, Polygon, box

CELL_M = 10
STREET_M = 20
SMALLEST_LOT_M2 = 500


@dataclass(frozen=True)
class StreetPlan:
    size_m: tuple[int, int]
    streets_m: tuple[tuple[int, ...], tuple[int, ...]]  # the x of each north-south street, the y of each other one
    river: Polygon
    blocks: tuple[Polygon, ...]

    def along_street(self, rng: Random, axis: int, width_m: float) -> Polygon:
        """A strip over some two thirds of an inner street."""
        across = rng.choice(self.streets_m[axis][1:-1])
        length = self.size_m[1 - axis]
        begin = rng.uniform(0.12, 0.22) * length
        ends = [(across, begin), (across, begin + rng.uniform(0.55, 0.66) * length)]
        return rounded(LineString([_turned(end, axis) for end in ends]).buffer(width_m / 2, cap_style="flat"))

    def dogleg(self, rng: Random) -> Polygon:
        """A wide L or U along the streets: the straight way between its arms leaves it."""
        xs, ys = (streets[1:-1] for streets in self.streets_m)
        west, east = rng.choice(xs[:1] if len(xs) < 5 else xs[:2]), rng.choice(xs[-1:] if len(xs) < 5 else xs[-2:])
        ring = [(west, ys[0]), (east, ys[0]), (east, ys[-1]), (west, ys[-1])] * 2
        first = rng.randrange(4)
        line = LineString(ring[first : first + rng.choice((3, 3, 4))])
        return rounded(line.buffer(rng.choice((50, 60, 70)), cap_style="square", join_style="mitre"))


def draw_streets(rng: Random, size_m: tuple[int, int]) -> StreetPlan:
    xs, ys = (_street_lines(rng, length) for length in size_m)
    river = _river(rng, size_m)
    width, height = size_m
    avenue = LineString([(0, rng.uniform(0, height)), (rng.uniform(0.5, 1) * width, rng.choice((0, height)))])
    cuts = river.buffer(8) | avenue.buffer(STREET_M / 2)
    half = STREET_M / 2
    blocks = [
        piece
        for (west, east), (south, north) in product(pairwise(xs), pairwise(ys))
        for piece in _pieces(box(west + half, south + half, east - half, north - half) - cuts)
    ]
    return StreetPlan(size_m, (xs, ys), river, tuple(blocks))


def lots_of(block: Polygon, rng: Random) -> list[Polygon]:
    """The block, cut across its longer side by an alley."""
    west, south, east, north = block.bounds
    if max(east - west, north - south) < 70:
        return [block]
    share = rng.uniform(0.42, 0.58)
    if east - west > north - south:
        x = _on_grid(west + share * (east - west))
        return _pieces(block - box(x - 3, south, x + 3, north))
    y = _on_grid(south + share * (north - south))
    return _pieces(block - box(west, y - 3, east, y + 3))


def building_on(lot: Polygon, rng: Random) -> Polygon:
    """A footprint set back from the lot's edge: plain, L-shaped, or round a courtyard."""
    plain = lot.buffer(-rng.choice((2, 3, 4)), join_style="mitre")
    west, south, east, north = plain.bounds
    x, y = rng.choice([*product((west, east), (south, north)), ((west + east) / 2, north), (west, (south + north) / 2)])
    reach_x, reach_y = ((east - west) * (0.5 if x in (west, east) else 0.2), (north - south) * 0.2)
    reach_y *= 2.5 if y in (south, north) else 1
    notched = _pieces(plain - box(x - reach_x, y - reach_y, x + reach_x, y + reach_y))
    return notched[0] if len(notched) == 1 and rng.random() < 0.45 else rounded(plain)


def square_in(lot: Polygon, side_m: int) -> Polygon | None:
    """A square on the cell grid near the middle of the lot, if one fits."""
    x, y = (_on_grid(value - side_m / 2) for value in lot.centroid.coords[0])
    square = box(x, y, x + side_m, y + side_m)
    return square if lot.buffer(3.5).contains(square) else None


def rounded(polygon: Polygon) -> Polygon:
    """With corners on whole metres, and none that it can do without."""
    return shapely.set_precision(shapely.set_precision(polygon.simplify(1.5), 1), 0).normalize()


def _street_lines(rng: Random, length_m: int) -> tuple[int, ...]:
    count = 5 if length_m < 700 else 6 if length_m < 900 else 7
    inner = (_on_grid((index + rng.uniform(-0.14, 0.14)) * length_m / count) for index in range(1, count))
    return (0, *inner, length_m)


def _river(rng: Random, size_m: tuple[int, int]) -> Polygon:
    axis = rng.randrange(2)
    across, length = size_m[axis], size_m[1 - axis]
    middle = rng.choice((0.25, 0.75))
    bends = [(across * (middle + rng.uniform(-0.08, 0.08)), length * (step - 0.2) / 3.6) for step in range(5)]
    water = LineString([_turned(bend, axis) for bend in bends]).buffer(rng.uniform(11, 16), join_style="mitre")
    # It runs past the edge of the airspace, so that no flight slips round its end.
    return rounded(water & box(-CELL_M, -CELL_M, size_m[0] + CELL_M, size_m[1] + CELL_M))


def _pieces(shape: shapely.Geometry) -> list[Polygon]:
    parts = [rounded(part) for part in shapely.get_parts(shape) if part.area >= SMALLEST_LOT_M2]
    return [part for part in parts if isinstance(part, Polygon) and _is_roomy(part)]


def _is_roomy(polygon: Polygon) -> bool:
    core = polygon.buffer(-8, join_style="mitre")
    return isinstance(core, Polygon) and not core.is_empty and not polygon.interiors


def _turned(point: tuple[float, float], axis: int) -> tuple[float, float]:
    return point if axis == 0 else (point[1], point[0])


def _on_grid(value_m: float) -> int:
    return round(value_m / CELL_M) * CELL_M
