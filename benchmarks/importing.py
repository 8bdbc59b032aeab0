"""Importing a city: how time and memory grow with its size, on synthetic OpenStreetMap extracts."""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Measurement

BUILDINGS = (25_000, 250_000)
"""At four people to a building, the larger is a city of a million."""
_PLOT_DEG = 0.0004
_PLOTS_PER_STREET = 25
_OUTLINE = ((0, 0), (4, 0), (4, 2), (2, 2), (2, 4), (0, 4))


def write_extract(path: Path, buildings: int) -> None:
    """Rows of houses with addresses along named streets, with a tree to every fourth and a shop to every tenth."""
    import osmium
    from osmium.osm.mutable import Node, Way

    side, draw = math.isqrt(buildings - 1) + 1, random.Random(0)
    corners = [(7 + plot % side * _PLOT_DEG, 46 + plot // side * _PLOT_DEG) for plot in range(buildings)]
    with osmium.SimpleWriter(str(path)) as writer:
        for plot, (lon, lat) in enumerate(corners):
            for index, (east, north) in enumerate(_OUTLINE):
                at = (lon + (east + 2 + draw.random() / 2) * _PLOT_DEG / 10, lat + (north + 2) * _PLOT_DEG / 10)
                writer.add_node(Node(id=10 * plot + 1 + index, location=at))
            writer.add_node(Node(id=10 * plot + 7, location=(lon, lat)))
            if plot % 4 == 0:
                writer.add_node(Node(id=10 * plot + 8, location=(lon, lat + _PLOT_DEG / 2), tags={"natural": "tree"}))
            if plot % 10 == 0:
                shop = {"shop": "bakery", "name": f"Bakery {plot % 1000}"}
                writer.add_node(Node(id=10 * plot + 9, location=(lon + _PLOT_DEG / 3, lat + _PLOT_DEG / 3), tags=shop))
        for plot in range(buildings):
            row, column = divmod(plot, side)
            street = f"Street {row}-{column // _PLOTS_PER_STREET}"
            tags = {"building": "yes", "addr:street": street, "addr:housenumber": str(column + 1)}
            tags |= {"building:levels": str(draw.randint(1, 9))} if plot % 2 else {}
            writer.add_way(Way(id=2 * plot + 1, nodes=[10 * plot + 1 + index % 6 for index in range(7)], tags=tags))
            if column % 5 == 0 and column + 5 < side and plot + 5 < buildings:
                road = {"highway": "residential", "name": street}
                writer.add_way(Way(id=2 * plot + 2, nodes=[10 * plot + 7, 10 * plot + 57], tags=road))


def _import(folder: Path, buildings: int) -> tuple[float, float, bool]:
    """The command's CPU time and peak memory, and whether every building arrived."""
    extract, out = folder / f"{buildings}.osm.pbf", folder / f"{buildings}.json"
    write_extract(extract, buildings)
    command = [sys.executable, "-m", "uav_eval", "import-map", str(extract), "--out", str(out)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        usage = os.wait4(process.pid, 0)[2]
    kinds = Counter(entity["kind"] for entity in json.loads(out.read_bytes())["entities"])
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return usage.ru_utime + usage.ru_stime, peak_mb, kinds["building"] == buildings


def run() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (_import(Path(folder), buildings) for buildings in BUILDINGS)
    name, other = f"import {BUILDINGS[0]:,} buildings", f"{BUILDINGS[1]:,} buildings"
    agree, most = small[2] and large[2], 1.2 * BUILDINGS[1] / BUILDINGS[0]
    yield Measurement(f"{name}, time", small[0], other, large[0], agree, at_most=most)
    yield Measurement(f"{name}, memory", small[1], other, large[1], agree, at_most=most, unit="MB")
