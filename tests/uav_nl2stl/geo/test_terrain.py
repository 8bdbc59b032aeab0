import numpy as np
import pytest
import shapely

from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World, load_world
from uav_schemas import InputError


def slope(x, y):
    return 400 + 0.2 * x


def elevation_m(imported, x, y):
    return World(imported.map).ground_m(x, y) + imported.map.terrain.datum_amsl_m


def above_sea(imported, *points):
    return [(x, y, z - imported.map.terrain.datum_amsl_m) for x, y, z in points]


@pytest.mark.parametrize(
    ("per_metre", "settings"),
    [
        (1, {}),
        (1, {"crs": "EPSG:4326", "pixel": 1 / 3600}),
        (1, {"crs": "EPSG:3857", "pixel": 30}),
        (1 / 0.3048, {"units": "ft"}),
        (1 / 0.3048, {"crs": "EPSG:32632+8228"}),
        (50, {"dtype": "uint16", "scales": 0.02}),
    ],
)
def test_an_even_slope_arrives_as_it_is(town, per_metre, settings):
    imported = town.load(terrain=town.dem(lambda x, y: slope(x, y) * per_metre, **settings))
    x = np.array([0, 333, 1000])
    assert elevation_m(imported, x, x) == pytest.approx(slope(x, x), abs=0.1)
    assert not any("flat" in note for note in imported.map.assumptions)


def test_no_sample_stands_above_the_terrain(town):
    heights = {}

    def spiky(x, y):
        return heights.setdefault("m", np.where(np.random.default_rng(1).random(len(x)) < 0.001, 90.0, 10.0))

    imported = town.load(terrain=town.dem(spiky, pixel=2, box=(-20, -20, 1030, 1030)))
    on_map = ((town.samples >= 0) & (town.samples <= 1000)).all(axis=1)
    room_m = elevation_m(imported, *town.samples[on_map].T) - heights["m"][on_map]
    assert room_m.min() > -0.005
    assert np.median(room_m) < 0.05


def test_a_flight_keeps_its_height_over_a_hill_and_fails_when_level(cli, town):
    dem = town.dem(lambda x, y: 200 + np.maximum(100 - 0.25 * abs(x - 500), 0))
    source, out = town.file(((0, 0, 9, 9), {"height": 9})), town.folder / "map.json"
    finished = cli("import-map", source, "--bbox", "7,46,7.013,46.009", "--terrain", dem, "--out", out)
    assert (finished.code, finished.err) == (0, "")
    world = load_world(out)
    over = [[t, x, 500, float(world.ground_m(x, 500)) + 40] for t, x in [(0, 100), (50, 500), (100, 900)]]
    assert [verify(flight, world.map).passed for flight in (over, over[::2])] == [True, False]


def test_an_import_with_no_terrain_says_so(town):
    world_map = town.load(((0, 0, 9, 9), {"height": 9})).map
    assert "taken as flat" in world_map.assumptions[0]
    assert '"terrain"' not in world_map.model_dump_json()


def test_plan_and_verify_repeat_what_the_map_assumes(cli, town):
    world_map = town.load(((0, 0, 50, 50), {"name": "Field"})).map
    goal = {"name": "field", "action": "reach", "targets": [world_map.entities[0].id]}
    options = "--map", town.write("map.json", world_map.model_dump(mode="json"))
    planned = cli("plan", "--task-ir", town.write("ir.json", {"goals": [goal]}), "--start", "99,99,40", *options)
    verified = cli("verify", town.write("flight.json", [[0, 99, 99, 40], [9, 99, 150, 40]]), *options)
    assert ["Map: the terrain is taken as flat" in finished.out for finished in (planned, verified)] == [True, True]


def test_buildings_stand_on_their_highest_ground(town):
    imported = town.load(((500, 500, 550, 550), {"height": 20}), terrain=town.dem(slope))
    assert town.allows(imported, *above_sea(imported, (549, 520, 531), (549, 520, 533))) == [False, True]


def test_a_peak_within_an_outline_counts(town):
    dem = town.dem(lambda x, y: np.maximum(50 - np.hypot(x - 500, y - 500), 0))
    imported = town.load(((400, 400, 600, 600), {"height": 20}), terrain=dem)
    assert imported.map.entities[0].z[1] >= World(imported.map).ground.heights_m.max() + 20


@pytest.mark.parametrize("tags", [{"power": "minor_line"}, {"highway": "path", "bridge": "yes"}])
def test_wires_and_bridges_span_a_valley(town, tags):
    dem = town.dem(lambda x, y: np.minimum(abs(x - 500), 100))
    imported = town.load((shapely.LineString([(350, 500), (650, 500)]), tags), terrain=dem)
    assert town.allows(imported, *above_sea(imported, (500, 500, 105), (500, 500, 150))) == [False, True]


@pytest.mark.parametrize(
    ("limits", "closed_m", "open_m"),
    [
        ({"lower": "50 m AGL"}, lambda x: slope(x, 0) + 50.1, lambda x: slope(x, 0) + 38),
        ({"upper": "50 m AGL"}, lambda x: slope(x, 0) + 49.9, lambda x: slope(x, 0) + 62),
        ({"lower": "600 m AMSL"}, lambda x: 600.1, lambda x: 599.9),
        ({"upper": "600 m AMSL"}, lambda x: 599.9, lambda x: 600.1),
    ],
)
def test_a_zones_limits_follow_the_ground_or_the_sea(town, limits, closed_m, open_m):
    zone = {"type": "Feature", "geometry": town.geometry((100, 400, 900, 600)), "properties": limits}
    imported = town.load(zones=[town.write("zones.json", zone)], terrain=town.dem(slope))
    for height_m, allowed in ((closed_m, False), (open_m, True)):
        points = above_sea(imported, *((x, 500, height_m(x)) for x in (101, 333, 500, 777, 899)))
        assert town.allows(imported, *points) == [allowed] * 5


@pytest.mark.parametrize(
    ("blank", "settings"), [(-32768, {"nodata": -32768}), (-9999, {}), (np.nan, {}), (0, {"nodata": 0})]
)
def test_ground_without_data_is_closed(town, blank, settings):
    dem = town.dem(lambda x, y: np.where(np.hypot(x - 500, y - 500) < 100, blank, 400), **settings)
    imported = town.load(terrain=dem)
    assert town.allows(imported, (500, 500, 50), (590, 500, 50), (650, 500, 50)) == [False, False, True]
    assert imported.map.terrain.datum_amsl_m == 400


def test_a_missing_tile_is_closed_until_it_or_its_elevation_is_given(town):
    west = town.dem(slope, "west.tif", box=(-99, -99, 500, 1099))
    east = town.dem(slope, "east.tif", "EPSG:2056", box=(500, -99, 1099, 1099))
    partial = town.load(terrain=west)
    assert town.allows(partial, (100, 500, 60), (800, 500, 200)) == [True, False]
    assert any("no data for" in note for note in partial.map.assumptions)
    assert elevation_m(town.load(terrain=[west, east]), 800, 500) == pytest.approx(560, abs=0.1)
    assert elevation_m(town.load(terrain=west, ground_elevation_m=0), 800, 500) == pytest.approx(0, abs=0.1)


def test_a_grid_in_feet_needs_the_unit_of_its_heights(town):
    dem = town.dem(lambda x, y: 1000, crs="+proj=utm +zone=32 +datum=WGS84 +units=us-ft", pixel=100)
    with pytest.raises(InputError, match="--terrain-unit"):
        town.load(terrain=dem)
    assert elevation_m(town.load(terrain=dem, terrain_unit="ft"), 0, 0) == pytest.approx(304.8, abs=0.02)


@pytest.mark.parametrize(
    ("settings", "kept", "cause"),
    [
        ({"box": (9000, 9000, 9500, 9500)}, None, "another area"),
        ({"dtype": "uint8"}, None, "a picture"),
        ({"units": "fathom"}, None, "--terrain-unit"),
        ({"crs": "EPSG:4979", "pixel": 1 / 3600}, None, "ellipsoidal"),
        ({}, 30_000, "cut short"),
        ({}, 20, "cut short"),
    ],
)
def test_a_model_that_cannot_be_trusted_gets_one_line(capfd, town, settings, kept, cause):
    dem = town.dem(lambda x, y: 100, **settings)
    dem.write_bytes(dem.read_bytes()[:kept])
    with pytest.raises(InputError, match=cause):
        town.load(terrain=dem)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("name", "driver"), [("dem.asc", "AAIGrid"), ("dem.img", "HFA")])
def test_other_grid_formats_are_read(town, name, driver):
    imported = town.load(terrain=town.dem(slope, name, pixel=50, driver=driver))
    assert elevation_m(imported, 500, 500) == pytest.approx(500, abs=0.1)


def test_an_srtm_tile_is_placed_by_its_name(town):
    pytest.importorskip("rasterio", reason="needs the [geo] extra")
    np.repeat(np.arange(1200, -1, -1), 1201).astype(">i2").tofile(town.folder / "N46E007.hgt")
    imported = town.load(terrain=town.folder / "N46E007.hgt")
    assert elevation_m(imported, 500, 926) == pytest.approx(10, abs=0.1)  # ten rows of three seconds north
