"""Each kind of obstacle fails a flight that touches it, and passes one just clear of it."""

import pytest
import shapely

from uav_nl2stl.geo import import_map

pytest.importorskip("osmium", reason="needs the [geo] extra")

NODE = [(500, 500)]
LINE = [(300, 500), (700, 500)]
RING = [(480, 480), (520, 480), (520, 520), (480, 520), (480, 480)]
LOOP = [(300, 500), (700, 500), (700, 900), (300, 900), (300, 500)]
WIND = "power=generator generator:source=wind"


@pytest.fixture
def load(town):
    def load(*objects, **options):
        body = ""
        for number, (points, words) in enumerate(objects, start=1):
            tags = "".join('<tag k="{}" v="{}"/>'.format(*word.split("=")) for word in words.split())
            ids = [100 * number + points.index(point) for point in points]
            for node, (lon, lat) in dict(zip(ids, town.frame.to_degrees(points), strict=True)).items():
                body += f'<node id="{node}" lat="{lat:.7f}" lon="{lon:.7f}">{tags if len(points) == 1 else ""}</node>'
            if len(points) > 1:
                body += f'<way id="{number}">' + "".join(f'<nd ref="{node}"/>' for node in ids) + f"{tags}</way>"
        (town.folder / "town.osm").write_text(f'<osm version="0.6">{body}</osm>', encoding="utf-8")
        return import_map(town.folder / "town.osm", bbox=town.bbox, **options)

    return load


@pytest.mark.parametrize(
    ("points", "tags", "reach_m", "top_m"),
    [
        (NODE, f"{WIND} height:hub=100 rotor:diameter=180", 90, 190),
        (NODE, f"{WIND} height:hub=100 height=150", 50, 150),
        (NODE, f"{WIND} height=100 rotor:diameter=80", 40, 140),
        (NODE, WIND, 87, 257),
        (RING, f"{WIND} building=yes height:hub=60 rotor:diameter=80", 60, 100),
        (NODE, "man_made=tower tower:type=cooling", 60, 200),
        (RING, "man_made=cooling_tower height=165", 20, 165),
        (RING, "building=yes man_made=chimney building:levels=1", 20, 150),
        (NODE, "man_made=antenna height=300ft", 5, 91),
        (NODE, "man_made=mast tower:construction=guyed_lattice height=250", 200, 250),
        (NODE, "man_made=crane crane:type=tower_crane", 75, 100),
        (RING, "man_made=crane height=45", 60, 45),
        (NODE, "man_made=mast height=1200", 5, 1000),
        (NODE, "disused:man_made=chimney", 8, 150),
        (RING, "abandoned:building=yes", 20, 30),
        (NODE, "power=tower height=85", 10, 85),
        (LINE, "power=line", 15, 60),
        (LOOP, "power=minor_line", 2, 15),
        (LINE, "power=cable location=overhead", 2, 15),
        (LINE, "aerialway=gondola", 10, 60),
        (RING, "man_made=bridge height=70", 20, 70),
        (LINE, "highway=primary bridge=yes lanes=4", 9, 50),
        (LINE, "railway=rail bridge=yes bridge:structure=suspension", 5, 150),
        (LINE, "highway=path bridge=yes seamark:bridge:clearance_height=55", 2, 105),
        (LINE, "power=minor_line seamark:cable_overhead:vertical_clearance_safe=40", 2, 55),
        (NODE, "seamark:landmark:category=windmotor", 87, 257),
        (NODE, "historic=monument height=169 name=Column", 10, 169),
        (RING, "historic=monument", 20, 50),
        (NODE, "tourism=artwork height=40", 3, 40),
        (NODE, "attraction=big_wheel", 50, 120),
        (NODE, "man_made=launch_gantry", 2, 15),
        (RING, "building:part=yes min_height=90", 20, 120),
        (RING, "building:part=yes min_height=90 height=12", 20, 102),
        (RING, "building=cathedral", 20, 120),
        (NODE, "building=yes height=25", 10, 25),
        (NODE, "natural=tree", 3, 20),
        (RING, "landuse=forest name=Copse", 20, 30),
    ],
)
def test_an_obstacle_has_its_whole_size(town, load, points, tags, reach_m, top_m):
    probes = (500, 500 + reach_m, top_m), (500, 500, top_m + 4), (500, 506 + reach_m, top_m / 2)
    assert town.allows(load((points, tags)), *probes) == [False, True, True]


@pytest.mark.parametrize(
    "tags",
    [
        "power=cable location=underground",
        "man_made=pipeline",
        "highway=primary bridge=no",
        "highway=primary tunnel=yes height=4",
        "man_made=pier",
        "demolished:power=line",
        "waterway=waterfall height=40",
    ],
)
def test_what_does_not_stand_in_the_air_is_no_obstacle(load, tags):
    assert not any(entity.solid for entity in load((LINE, tags)).map.entities)


def test_a_mast_on_a_roof_counts_from_it(town, load):
    imported = load((RING, "building=yes height=80"), (NODE, "man_made=antenna height=20"))
    assert town.allows(imported, (500, 500, 100), (500, 500, 103)) == [False, True]


def test_a_wire_hangs_as_high_as_its_pylons(town, load):
    imported = load((LINE, "power=line"), (LINE[:1], "power=tower height=110"))
    assert town.allows(imported, (400, 500, 105), (400, 500, 113)) == [False, True]


def test_a_turbine_beyond_the_edge_reaches_in(town, load):
    imported = load(([(-115, 500)], f"{WIND} height:hub=150 rotor:diameter=240"), (RING, "building=yes"))
    assert town.allows(imported, (3, 500, 150), (10, 500, 150)) == [False, True]


def test_trees_can_be_left_out_and_the_map_says_so(load):
    world_map = load((RING, "natural=wood name=Copse"), trees=False).map
    assert [entity.kind for entity in world_map.entities] == ["zone"]
    assert any("trees" in note for note in world_map.assumptions)


def test_a_bridge_does_not_take_its_streets_name(load):
    entities = load((LINE, "highway=primary bridge=yes name=Broadway")).map.entities
    assert [(entity.category, entity.names) for entity in entities] == [("bridge", ()), ("street", ("Broadway",))]
    assert shapely.Polygon(entities[1].footprint).covers(shapely.LineString(LINE))
