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
    with pytest.raises(InputError, match=r"zone Z 1: a limit is above sea level.*--ground-elevation"):
        load(zone)


def test_ed318_layers_circles_and_names(town, load):
    layer = {"lower": 0, "lowerReference": "AGL", "upper": 100, "upperReference": "AGL", "uom": "ft"}
    circle = town.geometry(shapely.Point(500, 500)) | {"extent": {"subType": "Circle", "radius": 50}, "layer": layer}
    both = {"type": "GeometryCollection", "geometries": [circle, town.geometry((0, 0, 99, 99))]}
    imported = load(ed318(both, type="CONDITIONAL", limitedApplicability=[{"endDateTime": "2020-01-01T00:00:00Z"}]))
    first, second = imported.map.entities
    assert (first.names, first.z, second.z[1] > 10_000) == (("Airfield", "Flugplatz", "Z2"), (0, 30.48), True)
    assert shapely.Polygon(first.footprint).bounds == pytest.approx((450, 450, 550, 550), abs=0.5)
    assert ["always active" in reason or "taken as forbidden" in reason for reason in imported.assumed] == [True, True]


def test_a_zone_far_larger_than_the_map_covers_it(load):
    country = {"type": "Polygon", "coordinates": [[[-170, -80], [170, -80], [170, 80], [-170, 80], [-170, -80]]]}
    assert not verify([[0, 500, 500, 50]], load(ed269(country)).map).passed


def test_zones_elsewhere_or_without_restriction_are_reported_and_need_no_elevation(town, load):
    far = ed269(town.geometry((9000, 0, 9099, 99)), upperLimit=900, upperVerticalReference="AMSL")
    imported = load(far, ed269(town.geometry((0, 0, 99, 99)), "NO_RESTRICTION"))
    assert imported.map.entities == ()
    assert list(imported.skipped) == ["zones outside the map", "zones with no restriction"]


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ({"upperLimit": 9, "upperVerticalReference": "WGS84"}, "ellipsoid"),
        ({"upperLimit": 9, "upperVerticalReference": None}, "unstated level"),
        ({"upperLimit": 9, "uomDimensions": None}, "metres or feet"),
        ({"upperLimit": 9, "uomDimensions": "FL"}, "uomDimensions"),
        ({"upperLimit": 9, "lowerLimit": 50}, "not below"),
    ],
)
def test_a_limit_is_never_guessed(town, load, limits, cause):
    with pytest.raises(InputError, match=cause):
        load(ed269(town.geometry((0, 0, 99, 99)), **limits))
