import json

import pytest
import shapely

from uav_nl2stl.geo import import_map
from uav_schemas import InputError

PLOT = (100, 100, 140, 140)


@pytest.mark.parametrize(
    ("properties", "top_m"),
    [
        ({"name": "Tower", "BLDG_HT": 80}, 80),
        ({"measuredHeight": "80.0"}, 80),
        ({"HAUTEUR": 80, "PREC_ALTI": 1}, 80),
        ({"MIN_HEIGHT": 10, "AVG_HEIGHT": 60, "MAX_HEIGHT": 80}, 80),
        ({"render_height": 80, "render_min_height": 0}, 80),
        ({"heightroof": "250", "groundelev": "30"}, 76.2),
        ({"height_ft": 250}, 76.2),
        ({"hgt_maxcm": 8000}, 80),
        ({"b3_h_dak_max": 85, "b3_h_maaiveld": 5}, 80),
        ({"b3_h_dak_max": 76, "b3_h_maaiveld": -4}, 80),
        ({"b3_h_70p": 76, "b3_h_maaiveld": -4, "b3_bouwlagen": 2}, 80),
        ({"hauteur": 60, "altitude_minimale_sol": 400, "altitude_maximale_toit": 480}, 80),
        ({"hauteur": 9, "altitude_minimale_sol": 400, "altitude_maximale_toit": 9999}, 9),
        ({"hauteur": 9, "altitude_minimale_sol": -1000, "altitude_maximale_toit": 409}, 9),
        ({"O_KOTE": 92, "T_KOTE": 12, "HOEHE_DGM": 12.5}, 80),
        ({"terrain_height": 4}, 30),
        ({"eave_height": 4}, 30),
        ({"floor_height": 3}, 30),
        ({"height": None, "roof_height": 4}, 30),
        ({"height": -1, "height_rmse": 2.5, "HGT_SRC": 2}, 30),
        ({"wall_height": 80}, 80),
        ({"Building_Height_m": 9}, 9),
        ({"GebaeudeHoehe": 9}, 9),
        ({"bldg:measuredHeight": 80}, 80),
        ({"attributes": {"height": 80}}, 80),
        ({"height": {"value": 250, "unit": "ft"}}, 76.2),
        ({"eave_height": 4, "ridge_height": 9}, 9),
        ({"height": 3, "HGT_AGL": 80}, 80),
        ({"height": 9, "height_year": 2019, "elevation": 400}, 9),
        ({"height_ft": 250, "roof_elev": 280, "ground_elev": 30}, 76.2),
        ({"hgt_maxcm": 900, "hgt_cells50cm": 20000}, 9),
        ({"RelHMax": 80, "RelH2": 70, "AbsHMax": 100, "AbsHMin": 20}, 80),
        ({"structure_extrusion": 80, "footprint_extrusion": 5}, 80),
        ({"building": "hangar", "building:levels": 1}, 30),
        ({"building": "house", "building:levels": 1}, 6.5),
        ({"elevation": 80}, 80),
        ({"elevation": 4}, 30),
        ({"max_elev": 402, "min_elev": 400}, 30),
        ({"num_floors": 22, "height": None, "names": {"primary": "Tower"}}, 80),
        ({"height": -1, "confidence": 0.9}, 30),
        ({"height": None, "name": "Tower"}, 30),
        ({"height": 0, "amenity": "bank", "name": "Bank"}, 30),
        ({"OBJECTID": 7, "name": "Tower", "use": "office"}, 30),
    ],
)
def test_a_building_is_never_air(town, properties, top_m):
    (building,) = town.load((PLOT, properties)).map.entities
    assert (building.kind, building.z) == ("building", (0, pytest.approx(top_m)))


@pytest.mark.parametrize(
    "properties",
    [
        {"leisure": "park", "height": None, "building": None},
        {"leisure": "park", "elevation": 400},
        {"name": "Field", "fill": "#0f0"},
        {"name": "Field", "kind": "zone", "crop": "wheat"},
    ],
)
def test_open_ground_stays_open(town, properties):
    assert [entity.kind for entity in town.load((PLOT, properties)).map.entities] == ["zone"]


@pytest.mark.parametrize("as_places", [False, True])
@pytest.mark.parametrize(
    ("properties", "inside", "outside"),
    [
        ({"t_hh": 100, "t_rd": 120, "t_ttlh": 160}, (555, 500, 155), (570, 500, 155)),
        ({"Type_Code": "WINDMILL", "AGL": 150}, (555, 500, 100), (600, 500, 100)),
        ({"name": "Mast", "antenna_height": 25}, (500, 500, 25), (500, 500, 35)),
        ({"name": "Mast", "Height (m)": 90}, (500, 500, 85), (500, 500, 95)),
    ],
)
def test_a_list_of_obstacles_is_solid(town, as_places, properties, inside, outside):
    point = (shapely.Point(500, 500), properties)
    imported = town.load(places=[town.file(point).rename(town.folder / "own.json")]) if as_places else town.load(point)
    assert town.allows(imported, inside, outside) == [False, True]


def test_a_point_that_could_be_anything_is_named_on_the_map(town):
    for properties, is_named in (({"qx": 90}, True), ({"highway": "crossing"}, False)):
        imported = town.load((PLOT, {"height": 9}), (shapely.Point(500, 500), properties))
        assert any("left out" in note for note in imported.map.assumptions) == is_named


def test_a_model_in_three_dimensions_has_its_height(town):
    ring = town.geometry(PLOT)["coordinates"][0]
    faces = [[[[*corner, z] for corner in ring]] for z in (400, 480)]
    path = town.write("town.json", {"type": "Feature", "geometry": {"type": "MultiPolygon", "coordinates": faces}})
    assert [entity.z for entity in import_map(path).map.entities] == [(0, 80)]


def test_an_unknown_key_is_offered_and_can_be_named(town):
    assert any("qx" in note and "--height-key" in note for note in town.load((PLOT, {"QX": 250})).map.assumptions)
    assert town.load((PLOT, {"QX": 250}), height_key="QX:ft").map.entities[0].z == pytest.approx((0, 76.2))
    with pytest.raises(InputError, match="it has qx"):
        town.load((PLOT, {"QX": 250}), height_key="tall")


@pytest.mark.parametrize("name", ["urn:ogc:def:crs:EPSG::2056", "EPSG:3857", "urn:ogc:def:crs:EPSG::4326"])
def test_a_named_coordinate_system_is_converted(town, name):
    from pyproj import Transformer

    degrees = town.geometry(PLOT)["coordinates"][0]
    ring = list(Transformer.from_crs("EPSG:4326", name, always_xy=True).itransform(degrees))
    feature = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring]}, "properties": {"height": 9}}
    path = town.write("town.json", {"features": [feature], "crs": {"type": "name", "properties": {"name": name}}})
    (building,) = import_map(path, bbox=town.bbox).map.entities
    assert shapely.Polygon(building.footprint).bounds == pytest.approx(PLOT, abs=0.3)


def test_a_feature_to_a_line_is_read(town):
    features = json.loads(town.file((PLOT, {"height": 9}), ((0, 0, 9, 9), {"height": 12})).read_bytes())["features"]
    (town.folder / "town.geojsonl").write_text("\n".join(map(json.dumps, features)), encoding="utf-8")
    assert [entity.z[1] for entity in import_map(town.folder / "town.geojsonl").map.entities] == [9, 12]


@pytest.mark.parametrize("properties", [{"CEILING": 200, "UNIT": "Feet"}, {"name": "A", "restriction": "PROHIBITED"}])
def test_zones_are_not_taken_for_buildings(town, properties):
    with pytest.raises(InputError, match="after --zones"):
        town.load((PLOT, properties))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("city.osm.pbf", b"", "empty"),
        ("city.osm.pbf", b"\n<!DOCTYPE html><title>404</title>", "a web page"),
        ("city.geojson", b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("city.geojson", b"PK\x03\x04", "ZIP"),
        ("city.geojson", b'{"type": "FeatureCollection", "features": [{"ty', "not valid JSON"),
        ("city.json", b'{"elements": [{}]}', "Overpass JSON"),
        ("city.json", b"<osm/>", "XML"),
        ("city.osm", b'<osm version="0.6"><remark> runtime error: Query timed out </remark></osm>', "gave up"),
        ("city.kml", b"<kml/>", "--zones or --places"),
    ],
)
def test_a_broken_download_gets_one_line(cli, town, name, content, cause):
    (town.folder / name).write_bytes(content)
    finished = cli("import-map", town.folder / name, "--out", town.folder / "map.json")
    assert (finished.code, finished.err.count("\n")) == (2, 1)
    assert cause in finished.err
