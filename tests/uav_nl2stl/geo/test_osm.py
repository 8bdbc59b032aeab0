import bz2
import re
import sys

import pytest
import shapely

from uav_nl2stl.geo import import_map
from uav_nl2stl.world import World, load_world

osmium = pytest.importorskip("osmium", reason="needs the [geo] extra")

CORNERS = [(0, 0), (40, 0), (40, 40), (0, 40)]
YARD = [(10, 10), (30, 10), (30, 30), (10, 30)]


def tags(pairs):
    return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in pairs.items())


@pytest.fixture
def xml(town):
    """Rings 1 to 4 are 100 m apart, and ring 5 is the yard of ring 2."""

    def make(*, sign=1, nodes_last=False):
        nodes, ways = "", ""
        for ring, (corners, x, order, way_tags) in enumerate(
            [
                (
                    CORNERS,
                    100,
                    [0, 1, 2, 3, 0],
                    {"building": "yes", "height": "50 ft", "name": "Ратуша", "name:en": "Town Hall"},
                ),
                (CORNERS, 200, [0, 1, 2, 3, 0], {}),
                (CORNERS, 300, [0, 2, 1, 3], {"building": "yes"}),
                (CORNERS, 400, [0, 1, 2, 3, 9, 0], {"building": "yes"}),
                (YARD, 200, [0, 1, 2, 3, 0], {}),
            ],
            start=1,
        ):
            for index, (lon, lat) in enumerate(town.frame.to_degrees([(x + dx, 100 + dy) for dx, dy in corners])):
                nodes += f'<node id="{sign * (10 * ring + index)}" lat="{lat:.7f}" lon="{lon:.7f}"/>'
            refs = "".join(f'<nd ref="{sign * (10 * ring + index)}"/>' for index in order)
            ways += f'<way id="{sign * ring}">{refs}{tags(way_tags)}</way>'
        relations = "".join(
            f'<relation id="{sign * number}"><member type="way" ref="{sign * outer}" role="outer"/>'
            f'<member type="way" ref="{sign * inner}" role="inner"/>'
            f"{tags({'type': 'multipolygon', 'building': 'yes', 'building:levels': 4})}</relation>"
            for number, outer, inner in [(1, 2, 5), (2, 77, 78)]
        )
        body = ways + relations + nodes if nodes_last else nodes + ways + relations
        return f'<osm version="0.6"><bounds minlat="46" minlon="7" maxlat="46.009" maxlon="7.013"/>{body}</osm>'

    return make


def heights_along_the_street(world):
    """The height of the solid that covers each of the four plots."""
    plots = [shapely.box(x, 100, x + 40, 140) for x in (100, 200, 300, 400)]
    return [entity.z[1] for plot in plots for entity in world.map.entities if world.polygon(entity.id).covers(plot)]


@pytest.mark.parametrize("name", ["town.osm", "TOWN.OSM", "town.osm.bz2", "town.osm.pbf"])
def test_every_building_arrives_even_a_broken_one(cli, xml, tmp_path, name):
    source, data = tmp_path / name, xml().encode()
    if name.endswith("pbf"):
        with osmium.SimpleWriter(str(source)) as writer:
            for item in osmium.FileProcessor(osmium.io.FileBuffer(data, "osm")):
                writer.add(item)
    else:
        source.write_bytes(bz2.compress(data) if name.endswith("bz2") else data)
    finished = cli("import-map", source, "--out", tmp_path / "map.json", "--bbox", "7,46,7.013,46.009")
    world = load_world(tmp_path / "map.json")
    assert heights_along_the_street(world) == pytest.approx([15.24, 17, 30, 30])
    assert world.entity("building_w1").names == ("Town Hall", "Ратуша")
    assert (world.map.origin.lat, world.map.origin.lon, world.map.size) == (46, 7, (1007, 1000))
    assert "OpenStreetMap contributors" in world.map.attribution
    assert "SOLIDS whose coordinates are not in the file: 1 (r2)" in finished.out


@pytest.mark.parametrize("options", [{"sign": -1}, {"nodes_last": True}])
def test_files_from_editors_and_overpass_lose_no_building(xml, tmp_path, options):
    (tmp_path / "town.osm").write_text(xml(**options), encoding="utf-8")
    assert heights_along_the_street(World(import_map(tmp_path / "town.osm").map)) == pytest.approx([15.24, 17, 30, 30])


def test_a_box_beyond_the_data_is_warned_of(xml, tmp_path):
    (tmp_path / "town.osm").write_text(xml(), encoding="utf-8")
    assert "beyond the file's bounds" in import_map(tmp_path / "town.osm", bbox=(7, 46, 7.1, 46.1)).warnings[-1]


@pytest.mark.parametrize(
    ("name", "length", "options", "cause"),
    [
        ("town.osm", 500, (), "not a readable OpenStreetMap file"),
        ("town.osm.pbf", None, (), "not a readable OpenStreetMap file"),
        ("town.shp", None, (), "must end in"),
        ("town.osm", None, ("--bbox", "7,46,7.1"), "four numbers"),
        ("town.osm", None, ("--bbox", "7.1,46,7,46.1"), "west below east"),
        ("town.osm", None, ("--bbox", "6,45,8,47"), "50 km"),
        ("town.osm", None, ("--default-height", "nan"), "default height"),
    ],
)
def test_bad_input_writes_nothing(cli, xml, tmp_path, name, length, options, cause):
    (tmp_path / name).write_text(xml()[:length], encoding="utf-8")
    finished = cli("import-map", tmp_path / name, "--out", tmp_path / "map.json", *options)
    assert (finished.code, (tmp_path / "map.json").exists()) == (2, False)
    assert cause in finished.err


def test_the_input_is_never_overwritten(cli, town):
    source = town.file(((0, 0, 9, 9), {"building": "yes"}))
    assert "would overwrite" in cli("import-map", source, "--out", source).err


def test_the_missing_extra_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "osmium", None)
    (tmp_path / "town.osm").write_text("<osm/>", encoding="utf-8")
    assert "[geo]" in cli("import-map", tmp_path / "town.osm", "--out", tmp_path / "map.json").err


def test_ways_that_carry_their_own_positions_are_read(xml, tmp_path):
    text = xml()
    for node, position in re.findall(r'<node id="(\d+)"([^/]*)/>', text):
        text = text.replace(f'<nd ref="{node}"', f'<nd ref="{node}"{position}')
    (tmp_path / "town.osm").write_text(re.sub("<node[^>]*>", "", text), encoding="utf-8")
    assert heights_along_the_street(World(import_map(tmp_path / "town.osm").map)) == pytest.approx([15.24, 17, 30, 30])


def test_each_long_stage_reports_its_progress(xml, tmp_path):
    (tmp_path / "town.osm").write_text(xml(), encoding="utf-8")
    stages = []
    import_map(tmp_path / "town.osm", track=lambda items, stage: stages.append(stage) or items)
    assert stages[:2] == ["Reading", "Raising buildings"]
