import pytest

from uav_nl2stl import World
from uav_schemas import WorldMap

RULES = {
    "ceiling_m": 120,
    "min_clearance_m": 3,
    "max_speed_mps": 12,
    "max_climb_mps": 4,
    "max_accel_mps2": 4,
    "dwell_s": 3,
    "approach_m": 15,
}


def box(entity_id, kind, x, y, size=(1, 1), *names, **more):
    (w, h), top = size, 20 if kind == "building" else 120
    corners = [(x, y), (x + w, y), (x + w, y + h), (x, y + h)]
    return {"id": entity_id, "kind": kind, "footprint": corners, "z": (0, top), "names": names, **more}


@pytest.fixture(scope="session")
def port():
    """A town with what imported maps have: chains, addresses, names in other languages, and places mapped twice."""
    dot = (1, 1)
    entities = [
        box("main", "corridor", 0, 490, (600, 20), "Main Street", category="street"),
        box("main.2", "corridor", 620, 490, (300, 20), "Main Street", category="street"),
        box("quay", "corridor", 290, 0, (20, 900), "Rue du Quai", category="street"),
        box("corner_1", "point", 100, 520, dot, "Corner Cafe", category="cafe", address="12 Main Street"),
        box("corner_2", "point", 320, 100, dot, "Corner Cafe", category="cafe", address="4 Rue du Quai"),
        box("terrace", "building", 90, 515, (30, 20), address="12-16 Main Street"),
        box("durand", "point", 700, 520, dot, "Durand", category="pharmacy"),
        box("museum", "building", 500, 700, (60, 40), "Musée Océanique", "Ocean Museum", category="museum"),
        box("museum_point", "point", 520, 720, dot, "Ocean Museum", category="museum"),
        box("museum_stop", "point", 480, 690, dot, "Ocean Museum bus stop", category="bus stop"),
        box("dom", "building", 800, 800, (40, 40), "Cathédrale Saint-Pierre", category="place of worship"),
        box("martin", "building", 100, 800, (20, 20), "Église Saint-Martin", category="place of worship"),
        box("shul", "building", 150, 100, (20, 20), "Old Synagogue", category="place of worship"),
        box("hospital", "zone", 700, 100, (100, 100), "Princess Anne Hospital", category="hospital"),
        box("ward", "building", 710, 110, (30, 30), category="hospital"),
        box("helipad", "pad", 770, 170, (15, 15), category="helipad"),
        box("pad_1", "pad", 20, 900, (15, 15), "helipad 1", category="helipad"),
        box("park", "zone", 400, 200, (100, 80), "Parc Princesse Marie", category="park"),
        box("flats", "building", 600, 20, (20, 20), "Parc Saint Roman"),
        box("lidl", "point", 350, 600, dot, "Lidl", category="supermarket"),
        box("casino_shop", "point", 50, 50, dot, "Casino", category="supermarket"),
        box("casino", "zone", 900, 300, (40, 40), "Grand Casino", category="casino"),
        box("burger", "point", 200, 300, dot, "McDonald's", category="fast food"),
        box("salon", "point", 210, 340, dot, "Point", category="hairdresser"),
        box("tfr", "no_fly_zone", 900, 900, (30, 30), "LF-R 12"),
        box("tfr.2", "no_fly_zone", 950, 950, (30, 30), "LF-R 12"),
    ]
    grid, origin = {"cell_m": 10, "layers_m": [30, 60]}, {"lat": 43.73, "lon": 7.42}
    return World(WorldMap(map_id="port", size=(1000, 1000), grid=grid, origin=origin, rules=RULES, entities=entities))
