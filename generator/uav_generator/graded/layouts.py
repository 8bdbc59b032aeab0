"""Where a town's lots lie, in each style of map, and the hills beneath them."""

import math
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from uav_schemas.world import Terrain

SIZE_M = 1000.0
LOT_M = 54.0
"""The side of the square, turned any way, that a lot has to itself."""
_PITCH_M, _BORDER_M, _TERRAIN_CELL_M = 82.0, 55.0, 100.0


class TownLot(NamedTuple):
    x: float
    y: float
    turn_rad: float
    row: int
    """Lots of one row share a street."""

    def corners(self, width_m: float, depth_m: float) -> tuple[tuple[float, float], ...]:
        cos, sin = math.cos(self.turn_rad), math.sin(self.turn_rad)
        halves = ((a * width_m / 2, b * depth_m / 2) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1)))
        return tuple((round(self.x + cos * u - sin * v), round(self.y + sin * u + cos * v)) for u, v in halves)


def lots_of(style: str, random: Random) -> list[TownLot]:
    lots: list[TownLot] = []
    for lot in _candidates(style, random):
        inside = min(lot.x, lot.y) >= _BORDER_M and max(lot.x, lot.y) <= SIZE_M - _BORDER_M
        if inside and all(math.dist(lot[:2], other[:2]) > LOT_M * math.sqrt(2) for other in lots):
            lots.append(lot)
    return lots


def _candidates(style: str, random: Random) -> Iterator[TownLot]:
    turn, phase, middle = random.uniform(0.25, 1.3), random.uniform(0, 6), SIZE_M / 2
    if style == "old_town":
        for _ in range(4000):
            x, y = random.uniform(0, SIZE_M), random.uniform(0, SIZE_M)
            yield TownLot(x, y, random.uniform(0, math.pi), int(y // _PITCH_M))
        return
    for row in range(-8, 9):
        if style == "radial":
            count = int(2 * math.pi * row)
            for angle in (phase + 2 * math.pi * step / count for step in range(count)):
                radius_m = row * _PITCH_M
                yield TownLot(middle + radius_m * math.cos(angle), middle + radius_m * math.sin(angle), angle, row)
            continue
        for column in range(-8, 9):
            u, v, heading = column * _PITCH_M + 5 * phase, row * _PITCH_M + 20 * turn, 0.0
            if style == "staggered":
                u += row % 2 * _PITCH_M / 2
            elif style == "avenues":
                u, v = u + 30 * (column // 3), v * 0.96
            elif style == "turned":
                u, v, heading = u * math.cos(turn) - v * math.sin(turn), u * math.sin(turn) + v * math.cos(turn), turn
            elif style == "crescents":
                v, heading = v + 60 * math.sin(u / 160 + phase), math.atan(0.375 * math.cos(u / 160 + phase))
            yield TownLot(middle + u, middle + v, heading, row)


def hills(random: Random) -> Terrain:
    tops = [[random.uniform(*span) for span in ((0, SIZE_M), (0, SIZE_M), (25, 60), (170, 300))] for _ in range(3)]
    posts = [step * _TERRAIN_CELL_M for step in range(round(SIZE_M / _TERRAIN_CELL_M) + 1)]

    def height_m(x: float, y: float) -> float:
        return round(sum(top * math.exp(-((math.hypot(x - a, y - b) / width) ** 2)) for a, b, top, width in tops))

    heights = tuple(tuple(height_m(x, y) for x in posts) for y in posts)
    return Terrain(cell_m=_TERRAIN_CELL_M, heights_m=heights, datum_amsl_m=random.randrange(0, 400, 10))
