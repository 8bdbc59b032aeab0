import zipfile

import pytest
import shapely

from uav_nl2stl.world import load_world
from uav_schemas import InputError


def coordinates(town, shape, height=0):
    corners = town.frame.to_degrees(shapely.get_coordinates(shape))
    return "<coordinates>" + "\n".join(f"{lon}, {lat},{height}" for lon, lat in corners) + "</coordinates>"


def polygon(town, settings="", height=0):
    outer, inner = (
        coordinates(town, shapely.box(*box), height) for box in [(100, 100, 500, 500), (200, 200, 300, 300)]
    )
    return (
        f"<Polygon>{settings}<outerBoundaryIs><LinearRing>{outer}</LinearRing></outerBoundaryIs>"
        f"<innerBoundaryIs><LinearRing>{inner}</LinearRing></innerBoundaryIs></Polygon>"
    )


def write(town, *placemarks, name="zones.kml", extra=""):
    body = "".join(f"<Placemark>{placemark}</Placemark>" for placemark in placemarks)
    text = f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{extra}<Folder>{body}</Folder></Document></kml>'
    if name.endswith("kmz"):
        with zipfile.ZipFile(town.folder / name, "w") as archive:
            archive.writestr("doc.kml", text)
    else:
        (town.folder / name).write_text(text, encoding="utf-8")
    return town.folder / name


def test_a_prefix_that_arcgis_leaves_undeclared_is_let_pass(town):
    path = write(town, polygon(town), extra='<Folder xsi:schemaLocation="http://www.opengis.net/kml/2.2 a.xsd"/>')
    assert town.allows(town.load(zones=[path]), (150, 150, 50), (50, 50, 50)) == [False, True]


@pytest.mark.parametrize("name", ["zones.kml", "zones.kmz"])
def test_an_outline_on_the_ground_is_closed_at_every_height_but_for_its_hole(town, name):
    pin = f"<Point>{coordinates(town, shapely.Point(150, 150))}</Point>"
    path = write(town, f"<name>Prison</name><MultiGeometry>{pin}{polygon(town)}</MultiGeometry>", name=name)
    imported = town.load(zones=[path])
    assert town.allows(imported, (400, 400, 900), (250, 250, 50), (600, 600, 50)) == [False, True, True]
    assert imported.map.entities[0].names == ("Prison",)


@pytest.mark.parametrize(("extrude", "allowed"), [(1, [False, True]), (0, [False, False])])
def test_only_an_extruded_shape_has_a_top(town, extrude, allowed):
    settings = f"<extrude>{extrude}</extrude><altitudeMode>relativeToGround</altitudeMode>"
    imported = town.load(zones=[write(town, polygon(town, settings, 60))])
    assert town.allows(imported, (400, 400, 50), (400, 400, 70)) == allowed


def test_a_facility_map_keeps_its_meaning_in_kml(town):
    data = '<SimpleData name="CEILING">100</SimpleData><SimpleData name="UNIT">Feet</SimpleData>'
    path = write(town, f"<ExtendedData><SchemaData>{data}</SchemaData></ExtendedData>{polygon(town)}")
    assert town.allows(town.load(zones=[path]), (400, 400, 30), (400, 400, 31)) == [True, False]


def test_a_link_to_further_zones_is_refused(town):
    path = write(town, polygon(town), extra="<NetworkLink><Link><href>more.kml</href></Link></NetworkLink>")
    with pytest.raises(InputError, match="links to data"):
        town.load(zones=[path])


@pytest.mark.parametrize(("name", "cause"), [("zones.kml", "not valid KML"), ("zones.kmz", "not a readable KMZ")])
def test_half_a_file_is_refused(town, name, cause):
    path = write(town, polygon(town), name=name)
    path.write_bytes(path.read_bytes()[:400])
    with pytest.raises(InputError, match=cause):
        town.load(zones=[path])


def test_own_places_join_a_map_on_import_or_later(cli, town):
    gate = f"<name>Gate</name><Point>{coordinates(town, shapely.Point(700, 50))}</Point>"
    kind = '<ExtendedData><Data name="kind"><value>pad</value></Data></ExtendedData>'
    pad = f"<name>Roof pad</name>{kind}<Point>{coordinates(town, shapely.Point(30, 30))}</Point>"
    places = write(town, gate, pad, f"<name>Orchard</name>{polygon(town)}")
    source, first, second = town.file(((0, 0, 60, 60), {"height": 20})), town.folder / "a.json", town.folder / "b.json"
    cli("import-map", source, "--bbox", "7,46,7.013,46.009", "--out", first, "--places", places)
    cli("import-map", source, "--bbox", "7,46,7.013,46.009", "--out", second)
    assert "point point_own1: Gate" in cli("add-places", places, "--map", second, "--out", second).out
    assert first.read_bytes() == second.read_bytes()
    found = {entity.names: (entity.kind, entity.parent) for entity in load_world(first).map.entities if entity.names}
    assert found == {("Gate",): ("point", None), ("Roof pad",): ("pad", "building_1"), ("Orchard",): ("zone", None)}
    with pytest.raises(InputError, match="--places"):
        town.load(zones=[write(town, gate)])
