import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from uav_nl2stl.geo import add_place, import_map
from uav_nl2stl.geo.footprints import covering_footprints, repaired, widened
from uav_nl2stl.geo.structures import height_m
from uav_nl2stl.geo.tags import names
from uav_nl2stl.world import World
from uav_schemas import InputError

METRES = st.integers(0, 30_000).map(lambda millimetres: millimetres / 1000)


def named(imported):
    return [(entity, shapely.Polygon(entity.footprint)) for entity in imported.map.entities if entity.names]


@pytest.mark.parametrize(
    ("tags", "expected_m"),
    [
        ({"height": "12"}, 12),
        ({"height": "12,5 m"}, 12.5),
        ({"height": "100 FT"}, 30.48),
        ({"height": "10'6\""}, 3.2004),
        ({"height": "10; 14"}, 14),
        ({"height": "20", "building:levels": "8"}, 20),
        ({"height": "9", "building:levels": "8"}, 31),
        *(
            ({"height": text}, 45)
            for text in ("45m", "45 Meters", "~45", "ca. 45 m", "45 м", "4500 cm", "40–45", "45.")
        ),
        *(({"height": text}, 365.76) for text in ("1,200 ft", "1200′", "1200 feet", "400 yd")),
        ({"est_height": "45"}, 45),
        ({"height": "10", "min_height": "60"}, 70),
        ({"building:levels": "2", "building:min_level": "20"}, 80),
        ({"height": "tall", "building:levels": "3-4"}, 17),
        ({"building:levels": "2", "roof:levels": "2"}, 14),
        *(({"height": text}, None) for text in ("0", "-5", "nan", "1,200", "3 floors")),
    ],
)
def test_heights(tags, expected_m):
    assert (height_m(tags) or [None])[0] == pytest.approx(expected_m)


def test_names_come_in_every_script_english_first():
    tags = {
        "name": "Gare",
        "name:ja": "駅",
        "name:en": "Station",
        "alt_name": "A; Gare",
        "name:etymology": "x",
        "old_name": "y",
    }
    assert names(tags) == ("Station", "Gare", "A", "駅")
    assert names({"name": "Gare\xa0du\nNord\x00"}) == ("Gare du Nord",)


@given(st.lists(st.tuples(METRES, METRES), min_size=3, max_size=12, unique=True))
def test_footprints_are_simple_and_cover_any_outline(corners):
    outline = repaired(shapely.Polygon(corners))
    polygons = [shapely.Polygon(footprint) for footprint in covering_footprints(outline)]
    assert all(polygon.is_valid for polygon in polygons)
    assert shapely.union_all(polygons).covers(shapely.MultiPoint(corners))
    assert outline.difference(shapely.union_all(polygons)).area < 1e-9


def test_a_circle_is_drawn_around_the_true_one():
    assert widened(shapely.Point(0, 0), 1000).exterior.distance(shapely.Point(0, 0)) == pytest.approx(1000)


def test_a_courtyard_is_filled_and_little_else_is_added(town):
    (building,) = town.load(
        (shapely.box(100, 100, 160, 160) - shapely.box(120, 120, 140, 140), {"building": "yes"})
    ).map.entities
    assert shapely.Polygon(building.footprint).area == pytest.approx(60.5**2, abs=2)


def test_guessed_heights_and_skipped_features_are_reported(town):
    imported = town.load(
        ((0, 0, 9, 9), {"Height": 12}),
        ((20, 0, 29, 9), {"building": True, "building:levels": 2.0, "height": None}),
        ((40, 0, 49, 9), {"building": "yes", "height": "high"}),
        (shapely.Point(200, 200), {"man_made": "crane"}),
        (shapely.LineString([(0, 50), (90, 50)]), {"highway": "path"}),
        ((5000, 0, 5009, 9), {"building": "yes"}),
        default_height_m=25,
    )
    assert [entity.z[1] for entity in imported.map.entities if entity.solid] == [12, 10, 25, 50]
    report = "\n".join(imported.lines())
    for part in (
        "1 stated, 1 from levels, 2 guessed",
        "could not be read",
        "named places: 1 (5)",
        "outside the map: 1 (6)",
        "flat",
    ):
        assert part in report


def test_a_hospital_of_several_buildings_is_one_named_zone(town):
    imported = town.load(
        ((100, 100, 140, 140), {"amenity": "hospital", "building": "yes", "name": "Hôpital Nord"}),
        (
            (160, 100, 190, 140),
            {"amenity": "hospital", "building": "yes", "name": "Hôpital Nord", "name:en": "North Hospital"},
        ),
        ((100, 160, 120, 180), {"building": "hospital"}),
        (shapely.Point(110, 110), {"amenity": "hospital"}),
    )
    ((zone, outline),) = named(imported)
    assert (zone.kind, zone.category, set(zone.names), zone.z) == (
        "zone",
        "hospital",
        {"Hôpital Nord", "North Hospital"},
        (0, 120),
    )
    assert outline.covers(shapely.MultiPoint([(100, 100), (190, 140), (100, 180)]))
    assert [entity.kind for entity in imported.map.entities] == ["building"] * 3 + ["zone"]


def test_neighbouring_schools_stay_apart(town):
    imported = town.load(*(((x, 0, x + 20, 20), {"amenity": "school", "name": f"School {x}"}) for x in (0, 30)))
    assert [entity.names for entity, _ in named(imported)] == [("School 0",), ("School 30",)]


def test_a_name_on_a_building_in_pieces_covers_them_all(town):
    pieces = shapely.MultiPolygon([shapely.box(0, 0, 20, 20), shapely.box(200, 0, 220, 20)])
    ((_, outline),) = named(town.load((pieces, {"building": "yes", "name": "Twin Towers"})))
    assert outline.covers(pieces)
    assert outline.area < 1200


def test_a_place_mapped_as_a_point_takes_its_building(town):
    imported = town.load(
        ((0, 0, 80, 80), {"building": "yes", "name": "Museo"}),
        (shapely.Point(5, 5), {"tourism": "museum", "name": "Museo"}),
    )
    ((zone, outline),) = named(imported)
    assert zone.category == "museum"
    assert outline.covers(shapely.box(0, 0, 80, 80))


def test_a_helipad_on_a_roof_stands_on_it_and_is_not_enlarged(town):
    roof, pad = town.load(
        ((0, 0, 80, 80), {"height": 40}), ((10, 10, 30, 30), {"aeroway": "helipad", "name": "2"})
    ).map.entities
    assert (pad.kind, pad.names, pad.parent, pad.z) == ("pad", ("helipad 2",), roof.id, (43, 120))
    assert shapely.Polygon(pad.footprint).area == pytest.approx(400)


@pytest.mark.parametrize(
    "tags", [{"name": "Ritz", "category": "hotel", "height": 40}, {"building": "yes", "kind": "station"}, {}]
)
def test_no_other_property_makes_a_building_free_space(town, tags):
    assert town.load(((0, 0, 80, 80), tags)).map.entities[0].solid


def test_a_file_of_unknown_properties_is_not_an_empty_sky(town):
    with pytest.raises(InputError, match="says what it is"):
        town.load((shapely.Point(9, 9), {"STRUCT": 40}))


def test_a_stated_no_fly_zone_forbids_every_piece(town):
    pieces = shapely.MultiPolygon([shapely.box(0, 0, 20, 20), shapely.box(50, 0, 70, 20)])
    world = World(town.load((pieces, {"kind": "No-fly zone"})).map)
    assert world.polygon(world.no_fly_zones[0].id).covers(pieces)


@pytest.mark.parametrize(
    ("geometry", "cause"),
    [
        ({"type": "Polygon", "coordinates": [[[7, 46]]]}, "feature 1: not a GeoJSON geometry"),
        ({"type": "Point", "coordinates": [2600000, 1200000]}, "in degrees"),
        ({"type": "Point", "coordinates": [46, 7]}, "nothing in it lies in the box"),
        ({"type": "Point", "coordinates": [7, 46], "layer": {}}, "after --zones"),
    ],
)
def test_bad_geojson_is_refused(town, geometry, cause):
    path = town.write("bad.geojson", {"type": "Feature", "geometry": geometry, "properties": {"building": "yes"}})
    with pytest.raises(InputError, match=cause):
        import_map(path, bbox=town.bbox)


def test_shops_addresses_and_streets_can_be_named(town):
    on_main = {"addr:street": "Main Street"}
    imported = town.load(
        ((100, 100, 140, 140), {"building": "yes", "addr:housenumber": "12"} | on_main),
        (shapely.Point(101, 120), {"addr:housenumber": "12"} | on_main),
        (shapely.Point(110, 110), {"amenity": "cafe", "name": "Café du Coin", "name:en": "Corner Cafe"} | on_main),
        (shapely.Point(112, 110), {"amenity": "cafe", "name": "Café du Coin"}),
        (shapely.Point(800, 800), {"shop": "bakery", "name": "Café du Coin"}),
        (shapely.Point(200, 110), {"addr:housenumber": "14"} | on_main),
        (shapely.Point(120, 95), {"highway": "bus_stop", "name": "Main Street"}),
        *(
            (shapely.LineString([(x, 90), (x + 100, 90)]), {"highway": "primary", "name": "Main Street"})
            for x in (0, 150)
        ),
        ((300, 300, 400, 360), {"leisure": "pitch"}),
    )
    assert {(entity.kind, entity.category, entity.names, entity.address) for entity in imported.map.entities} == {
        ("building", None, (), "12 Main Street"),
        ("point", "cafe", ("Corner Cafe", "Café du Coin"), "Main Street"),
        ("point", "bakery", ("Café du Coin",), None),
        ("point", "address", (), "14 Main Street"),
        ("point", "bus stop", ("Main Street bus stop",), None),
        ("corridor", "street", ("Main Street",), None),
        ("zone", "pitch", (), None),
    }
    assert len(imported.map.entities) == 7
    street = next(outline for entity, outline in named(imported) if entity.kind == "corridor")
    assert street.covers(shapely.box(0, 82, 250, 98))  # also across the junction, where it has another name


def test_a_ring_road_is_not_the_land_within_it(town):
    ring = shapely.LineString(shapely.box(100, 100, 500, 500).exterior.coords)
    ((_, outline),) = named(town.load((ring, {"highway": "primary", "name": "Ring"})))
    assert outline.is_valid
    assert not outline.intersects(shapely.box(120, 120, 480, 480))
    assert ring.difference(outline).length < 1


def test_a_place_of_ones_own_is_added_where_it_is_said(town):
    world_map = town.load(((0, 0, 9, 9), {"height": 9})).map
    ((lon, lat),) = town.frame.to_degrees([(200, 300)])
    world_map = add_place(add_place(world_map, "Gate", lat=lat, lon=lon), "Well", lat=lat, lon=lon)
    assert [(entity.id, entity.names) for entity in world_map.entities[1:]] == [
        ("point_own1", ("Gate",)),
        ("point_own1.2", ("Well",)),
    ]
    assert World(world_map).polygon("point_own1").centroid.coords[0] == pytest.approx((200, 300))
    with pytest.raises(InputError, match="outside the map"):
        add_place(world_map, "Gate", lat=lon, lon=lat)


def test_a_map_without_a_box_has_room_round_a_rotor_and_ends_before_a_long_road_does(town):
    turbine = shapely.Point(0, 0), {"generator:source": "wind", "height:hub": 90, "rotor:diameter": 120}
    road = shapely.LineString([(0, 0), (90_000, 0)]), {"highway": "trunk", "name": "A1"}
    assert town.load(turbine, bbox=None).map.size == pytest.approx((221, 221), abs=1)
    assert town.load(turbine, road, bbox=None).map.size[0] == pytest.approx(2221, abs=10)
