import zipfile

import pytest

from uav_nl2stl.flight_files import Finish, PlanOptions, read_flight
from uav_schemas import InputError

STOP, PASS = "toPointAndStopWithDiscontinuityCurvature", "toPointAndPassWithContinuityCurvature"
# Round the north-west corner of building_3, 5 m clear of it.
ROUND_THE_CORNER = [(195, 40, 30), (195, 145, 30), (300, 145, 30)]


def tags(**fields):
    return "".join(f"<wpml:{name}>{value}</wpml:{name}>" for name, value in fields.items())


def document(config, folder):
    names = 'xmlns="http://www.opengis.net/kml/2.2" xmlns:wpml="http://www.dji.com/wpmz/1.0.6"'
    return f"<kml {names}><Document>{tags(missionConfig=tags(**config))}<Folder>{folder}</Folder></Document></kml>"


@pytest.fixture
def read_kmz(riverside, tmp_path, lat_lon):
    def run(points, mode="relativeToStartPoint", turn=STOP, extra="", template=None, world=riverside, **config):
        folder = tags(executeHeightMode=mode, autoFlightSpeed=8)
        for index, (x, y, height_m) in enumerate(points):
            lat, lon = lat_lon(x, y)
            fields = tags(index=index, executeHeight=height_m, waypointTurnParam=tags(waypointTurnMode=turn))
            folder += f"<Placemark><Point><coordinates>\n{lon},{lat}\n</coordinates></Point>{fields}{extra}</Placemark>"
        with zipfile.ZipFile(tmp_path / "f.kmz", "w") as archive:
            archive.writestr("wpmz/waylines.wpml", document({"finishAction": "noAction"} | config, folder))
            if template:
                archive.writestr("wpmz/template.kml", template)
        return read_flight(tmp_path / "f.kmz", world)

    return run


def passes(record, world, stl=None):
    return record.plan.verify(world, stl)[0].passed


def test_a_turn_that_cuts_the_corner_hits_what_a_stop_clears(read_kmz, riverside):
    assert passes(read_kmz(ROUND_THE_CORNER), riverside, "G(speed <= 8)")
    for damping_m, is_clear in ((3, True), (40, False)):
        record = read_kmz(ROUND_THE_CORNER, turn="coordinateTurn", extra=tags(waypointTurnDampingDist=damping_m))
        assert passes(record, riverside) == is_clear


def test_an_unpublished_curve_must_pass_curved_and_straight(read_kmz, riverside):
    record = read_kmz(ROUND_THE_CORNER, turn=PASS)
    assert [flight.manner for flight in record.plan.flights] == ["by DJI on a spline", "by DJI in straight lines"]
    assert not passes(record, riverside, "G(x >= 194)")
    assert passes(read_kmz(ROUND_THE_CORNER, turn=PASS, extra=tags(useStraightLine=1)), riverside, "G(x >= 194)")


def test_the_way_home_is_flown_at_the_return_height(read_kmz, riverside):
    assert not passes(read_kmz(ROUND_THE_CORNER, finishAction="goHome"), riverside)
    over_the_roof = read_kmz(ROUND_THE_CORNER, finishAction="goHome", globalRTHHeight=90)
    assert passes(over_the_roof, riverside)
    assert over_the_roof.trajectory[-1, 1:] == pytest.approx([195, 40, 0])


def test_a_hover_action_holds(read_kmz):
    hover = tags(actionGroup=tags(action=tags(actionActuatorFuncParam=tags(hoverTime=4))))
    ends_s = [read_kmz(ROUND_THE_CORNER, extra=extra).trajectory[-1, 0] for extra in ("", hover)]
    assert ends_s[1] - ends_s[0] == pytest.approx(12)


def test_heights_above_the_ellipsoid_need_the_template(read_kmz, riverside, hill, lat_lon):
    high = [(40, 40, 378), (90, 40, 378)]
    with pytest.raises(InputError, match="above the ellipsoid"):
        read_kmz(high, "WGS84")
    with_geoid = document(
        {}, tags(heightMode="EGM96") + f"<Placemark><Point/>{tags(ellipsoidHeight=378, height=330)}</Placemark>"
    )
    assert read_kmz(high, "WGS84", template=with_geoid, world=hill).trajectory[-1, 3] == pytest.approx(30)
    with_home = document({"takeOffRefPoint": "{},{},353".format(*lat_lon(20, 20))}, "")
    flown = read_kmz(high, "WGS84", template=with_home).trajectory
    assert flown[[0, -1], 1:].ravel() == pytest.approx([20, 20, 0, 90, 40, 25])


@pytest.mark.parametrize("shape", ["<Point/>", "<Polygon/>"])
def test_one_number_under_both_names_tells_no_geoid(read_kmz, hill, lat_lon, tmp_path, shape):
    """Sea level is 40 m below the ellipsoid, and the ground at home 300 m above the sea."""
    folder = tags(heightMode="EGM96") + f"<Placemark>{shape}{tags(ellipsoidHeight=140, height=140)}</Placemark>"

    def read(above_home_m, home_m=260):
        template = document({"takeOffRefPoint": "{},{},{}".format(*lat_lon(20, 20), home_m)}, folder)
        return read_kmz(
            [(40, 40, 260 + above_home_m), (90, 40, 260 + above_home_m)], "WGS84", template=template, world=hill
        )

    with pytest.raises(InputError, match="above the ellipsoid"):
        read(100, home_m=0)
    assert not passes(read(140), hill)
    assert passes(read(100), hill)
    from_the_ridge = read_flight(tmp_path / "f.kmz", hill, plan_options=PlanOptions(home=tuple(lat_lon(250, 40))))
    assert from_the_ridge.trajectory[[0, -1], 3] == pytest.approx([50, 100], abs=0.01)


def test_an_archive_of_another_kind_is_refused(riverside, tmp_path):
    with zipfile.ZipFile(tmp_path / "f.kmz", "w") as archive:
        archive.writestr("doc.kml", "<kml/>")
    with pytest.raises(InputError, match="no DJI mission"):
        read_flight(tmp_path / "f.kmz", riverside)
    (tmp_path / "f.kmz").write_bytes((tmp_path / "f.kmz").read_bytes()[:40])
    with pytest.raises(InputError, match=r"not a whole \.kmz"):
        read_flight(tmp_path / "f.kmz", riverside)


@pytest.fixture
def read_litchi(riverside, tmp_path, lat_lon):
    def run(points, curve=0.2, stay_ms=0, above_ground=0, speed=8, unit="m", saved=str, world=riverside, **options):
        text = (
            f"latitude,longitude,altitude({unit}),curvesize({unit}),actiontype1,actionparam1,altitudemode,speed(m/s)\n"
        )
        for x, y, height in points:
            text += ",".join(map(str, (*lat_lon(x, y), height, curve, 0, stay_ms, above_ground, speed))) + "\n"
        (tmp_path / "f.csv").write_text(saved(text))
        return read_flight(tmp_path / "f.csv", world, plan_options=PlanOptions(**options))

    return run


def test_litchis_curves_cut_corners_and_skip_stays(read_litchi, riverside):
    assert passes(read_litchi(ROUND_THE_CORNER), riverside)
    assert not passes(read_litchi(ROUND_THE_CORNER, curve=40), riverside)
    through, stay = [(40, 45, 30), (125, 45, 30), (125, 140, 30)], "F(G[0,9] in(charger_1) & F[9,inf] true)"
    assert passes(read_litchi(through, stay_ms=9000), riverside, stay)
    assert not passes(read_litchi(through, stay_ms=9000, curve=5), riverside, stay)


def test_a_speed_left_to_the_app_keeps_the_maps_limit_and_no_more(read_litchi, riverside):
    slope = read_litchi([(40, 40, 20), (40, 440, 100)], speed=0)
    assert passes(slope, riverside)
    assert not passes(slope, riverside, "G(speed <= 10)")
    assert not passes(slope, riverside, "F[0,100](y > 430)")


def test_litchi_in_feet_from_a_spreadsheet_lands_where_told(read_litchi):
    def saved(text):
        return "My mission\n\n" + text.replace(",", ";").replace(".", ",")

    flown = read_litchi([(40, 40, 100), (90, 40, 100)], unit="ft", saved=saved, finish=Finish.LAND).trajectory
    assert (flown[:, 3].max(), *flown[-1, 1:]) == pytest.approx((30.48, 90, 40, 0))


def test_litchi_follows_the_ground_at_its_waypoints_alone(read_litchi, hill):
    ends = [(100, 40, 20), (400, 40, 20)]
    assert not passes(read_litchi(ends, above_ground=1, world=hill), hill)
    assert passes(read_litchi([ends[0], (250, 40, 20), ends[1]], above_ground=1, world=hill), hill)
