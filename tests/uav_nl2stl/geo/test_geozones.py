import pytest
import shapely

from uav_nl2stl.verifier import verify
from uav_schemas import InputError


def ed269(projection, restriction="PROHIBITED", **limits):
    volume = {"uomDimensions": "M", "lowerVerticalReference": "AGL", "upperVerticalReference": "AGL"} | limits
    zone = {"identifier": "Z 1", "name": "Airfield", "type": "COMMON", "restriction": restriction}
    return zone | {"applicability": [{"permanent": "YES"}], "geometry": [volume | {"horizontalProjection": projection}]}


def ed318(geometry, **properties):
    name = [{"text": "Flugplatz", "lang": "de-CH"}, {"text": "Airfield", "lang": "en-GB"}]
    return {
        "type": "Feature",
        "geometry": geometry,
        "properties": {"identifier": "Z2", "name": name, "type": "PROHIBITED"} | properties,
    }


@pytest.fixture
def load(town):
    return lambda *zones, key="features", **options: town.load(
        zones=[town.write("zones.json", {key: zones})], **options
    )


@pytest.mark.parametrize("key", ["features", "UASZoneList"])
def test_a_circle_forbids_up_to_its_radius_and_between_its_limits(town, load, key):
    circle = {"type": "Circle", "center": town.geometry(shapely.Point(500, 500))["coordinates"], "radius": 200}
    world_map = load(ed269(circle, lowerLimit="30", upperLimit=60), key=key).map
    passes = [verify([[0, x, 500, z]], world_map).passed for x, z in [(699.9, 50), (701, 50), (500, 29), (500, 61)]]
    assert passes == [False, True, True, True]


def test_feet_and_sea_level_are_converted(town, load):
    zone = ed269(
        town.geometry((0, 0, 99, 99)),
        uomDimensions="FT",
        lowerLimit=100,
        upperLimit=2000,
        upperVerticalReference="AMSL",
    )
    assert load(zone, ground_elevation_m=500).map.entities[0].z == pytest.approx((30.48, 109.6))
    unknown = load(zone)
    assert unknown.map.entities[0].z[1] > 10_000
    assert any("--ground-elevation" in note for note in unknown.map.assumptions)


def test_ed318_layers_circles_and_names(town, load):
    layer = {"lower": 0, "lowerReference": "AGL", "upper": 100, "upperReference": "AGL", "uom": "ft"}
    circle = town.geometry(shapely.Point(500, 500)) | {"extent": {"subType": "Circle", "radius": 50}, "layer": layer}
    both = {"type": "GeometryCollection", "geometries": [circle, town.geometry((0, 0, 99, 99))]}
    imported = load(ed318(both, type="CONDITIONAL", limitedApplicability=[{"endDateTime": "2020-01-01T00:00:00Z"}]))
    first, second = imported.map.entities
    assert (first.names, first.z, second.z[1] > 10_000) == (("Airfield", "Flugplatz", "Z2"), (0, 30.48), True)
    assert shapely.Polygon(first.footprint).bounds == pytest.approx((450, 450, 550, 550), abs=0.8)
    for reason, words in zip(imported.assumed, ("always active", "taken as forbidden", "state no limits"), strict=True):
        assert words in reason


@pytest.mark.parametrize(
    ("properties", "radius_m"),
    [
        ({"radius": 0.2, "radiusUnit": "km"}, 200),
        ({"radius": "0.1", "radius_uom": "NM", "uom": "FT"}, 185.2),
        ({"radius": 0.1, "uom": "NM"}, 185.2),
        ({"radius_nm": 0.1}, 185.2),
        ({"radius": "0.1 NM"}, 185.2),
        ({"radius": 200, "uom": "FT"}, 200),
    ],
)
def test_a_radius_keeps_its_unit(town, load, properties, radius_m):
    imported = load(ed318(town.geometry(shapely.Point(500, 500)), **properties))
    assert town.allows(imported, (499 + radius_m, 500, 50), (502 + radius_m, 500, 50)) == [False, True]


def test_a_radius_in_an_unknown_unit_is_refused(town, load):
    with pytest.raises(InputError, match="2 leagues"):
        load(ed318(town.geometry(shapely.Point(500, 500)), radius=2, radiusUnit="leagues"))


@pytest.mark.parametrize(("key", "feet", "ground", "sea"), [("Limit", 1, 0, 1), ("Ceiling", "FT", "GND", "MSL")])
def test_openaip_limits_are_read(town, load, key, feet, ground, sea):
    limits = {
        f"lower{key}": {"value": 100, "unit": feet, "referenceDatum": ground},
        f"upper{key}": {"value": 2000, "unit": feet, "referenceDatum": sea},
    }
    (zone,) = load(ed318(town.geometry((0, 0, 99, 99)), **limits), ground_elevation_m=500).map.entities
    assert zone.z == pytest.approx((30.48, 109.6))


def test_a_zone_far_larger_than_the_map_covers_it(load):
    country = {"type": "Polygon", "coordinates": [[[-170, -80], [170, -80], [170, 80], [-170, 80], [-170, -80]]]}
    assert not verify([[0, 500, 500, 50]], load(ed269(country)).map).passed


def test_zones_elsewhere_or_without_restriction_are_reported_and_need_no_elevation(town, load):
    far = ed269(town.geometry((9000, 0, 9099, 99)), upperLimit=900, upperVerticalReference="AMSL")
    imported = load(far, ed269(town.geometry((0, 0, 99, 99)), "NO_RESTRICTION"))
    assert imported.map.entities == ()
    assert list(imported.skipped) == ["zones outside the map", "zones with no restriction"]


SQUARE = (100, 100, 300, 300)
ENDLESS = 100_000


@pytest.mark.parametrize(
    ("limits", "z", "doubt"),
    [
        ({"upperLimit": 450, "upperVerticalReference": "WGS84"}, (0, 160), "ellipsoid"),
        ({"lowerLimit": 550, "lowerVerticalReference": "WGS84"}, (40, ENDLESS), "ellipsoid"),
        ({"upperLimit": 9, "upperVerticalReference": None}, (0, ENDLESS), "count from"),
        ({"lowerLimit": 50, "upperLimit": 90, "uomDimensions": None}, (15.24, 90), "no unit"),
        ({"upperLimit": 10, "uomDimensions": "FL"}, (0, 504.8), "standard pressure"),
        ({"upperLimit": "see NOTAM"}, (0, ENDLESS), "cannot be read"),
        ({"upperLimit": "1.500"}, (0, 1500), "thousands"),
        ({"upperLimit": 0}, (0, ENDLESS), "cannot be read"),
        ({"upperLimit": 9, "lowerLimit": 50}, (0, ENDLESS), "not below"),
    ],
)
def test_a_doubtful_limit_forbids_more_and_the_map_says_so(town, load, limits, z, doubt):
    world_map = load(ed269(town.geometry(SQUARE), **limits), ground_elevation_m=400).map
    assert world_map.entities[0].z == pytest.approx(z)
    assert any(doubt in note for note in world_map.assumptions)


def test_a_floor_above_sea_level_needs_the_ground(town, load):
    zone = ed269(town.geometry(SQUARE), lowerLimit=450, lowerVerticalReference="AMSL")
    assert town.allows(load(zone, ground_elevation_m=400), (200, 200, 49), (200, 200, 51)) == [True, False]
    with pytest.raises(InputError, match=r"zone Z 1: its floor.*--terrain"):
        load(zone)


def test_each_volume_has_its_own_unit(town, load):
    zone = ed269(town.geometry(SQUARE), upperLimit=100)
    zone["geometry"] += ed269(town.geometry((500, 500, 600, 600)), upperLimit=100, uomDimensions="FT")["geometry"]
    assert town.allows(load(zone), (200, 200, 50), (550, 550, 50), (550, 550, 30)) == [False, True, False]


@pytest.mark.parametrize(
    ("properties", "z"),
    [
        ({"lower": 100, "upper": 300, "uom": "ft", "lowerReference": "AGL", "upperReference": "AGL"}, (30.48, 91.44)),
        ({"geometry": {"uomDimensions": "M", "lowerLimit": 30, "lowerVerticalReference": "AGL"}}, (30, ENDLESS)),
        ({"lower": "SFC", "upper": "2,000 ft AMSL"}, (0, 209.6)),
        ({"lower": "50 m AGL", "upper": "UNL"}, (50, ENDLESS)),
        (
            {"lower_limit_altitude": 100, "lower_limit_unit": "ft", "lower_limit_alt_ref": "GND"}
            | {"upper_limit_altitude": 500, "upper_limit_unit": "m", "upper_limit_alt_ref": "MSL"},
            (30.48, 100),
        ),
        (
            {"LOWER_VAL": 0, "LOWER_CODE": "SFC", "UPPER_VAL": -9998, "UPPER_UOM": "FT", "UPPER_CODE": "MSL"},
            (0, ENDLESS),
        ),
        ({"CEILING": 200, "UNIT": "Feet", "APT1_FAAID": "XYZ"}, (60.96, ENDLESS)),
        ({"CEILING": 0, "UNIT": "Feet", "APT1_FAAID": "XYZ"}, (0, ENDLESS)),
        ({"CEILING": None, "UNIT": "Feet", "APT1_FAAID": "XYZ"}, (0, ENDLESS)),
        ({"Facility": "Base", "Floor": "Surface", "Ceiling": "400' AGL"}, (0, 121.92)),
        ({"ceiling": "60 m AGL"}, (0, ENDLESS)),
        ({}, (0, ENDLESS)),
    ],
)
def test_limits_as_publishers_write_them(town, load, properties, z):
    feature = {"type": "Feature", "geometry": town.geometry(SQUARE), "properties": properties}
    assert [entity.z for entity in load(feature, ground_elevation_m=400).map.entities] == [pytest.approx(z)]


def test_holes_stay_open_and_all_else_closed(town, load):
    holes = shapely.MultiPolygon([shapely.box(200, 200, 300, 300), shapely.box(400, 250, 500, 500)])
    outline = shapely.box(100, 100, 600, 600) - holes
    imported = load(ed269(town.geometry(outline)))
    closed = shapely.union_all([shapely.Polygon(entity.footprint) for entity in imported.map.entities])
    assert closed.covers(outline)
    assert town.allows(imported, (250, 250, 50), (450, 400, 50), (250, 150, 50)) == [True, True, False]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda zone: [zone],
        lambda zone: zone,
        lambda zone: {"uasZones": {"type": "FeatureCollection", "features": [zone]}},
        lambda zone: {"features": [zone | {"geometry": zone["geometry"][0], "applicability": {"permanent": "YES"}}]},
    ],
)
def test_a_zone_is_found_in_any_wrapper(town, wrap):
    path = town.write("zones.json", wrap(ed269(town.geometry(SQUARE), upperLimit=60)))
    assert [entity.z for entity in town.load(zones=[path]).map.entities] == [(0, 60)]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"features": [], "properties": {"exceededTransferLimit": True}}, "cut the list short"),
        ({"error": {"code": 400}}, "error message"),
        ({"mission": []}, "not GeoJSON"),
        ({"features": [{"type": "Feature", "geometry": None}]}, "no geometry"),
        ({"features": [{"type": "Feature", "geometry": {"type": "Point", "coordinates": [7, 46]}}]}, "no radius"),
    ],
)
def test_a_file_that_would_lose_a_zone_is_refused(town, document, cause):
    with pytest.raises(InputError, match=cause):
        town.load(zones=[town.write("zones.json", document)])


def test_a_file_that_closes_nothing_is_warned_of(town, load):
    assert "none of the 1 zones" in load(ed269(town.geometry((9000, 0, 9099, 99)))).warnings[-1]
