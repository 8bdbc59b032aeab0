import numpy as np
import pytest

from uav_schemas import InputError


@pytest.mark.parametrize("is_circle", [False, True])
@pytest.mark.parametrize(
    ("inclusion", "box", "passes"),
    [
        (True, (0, 0, 200, 200), True),
        (True, (10, 10, 100, 100), False),
        (False, (100, 60, 140, 100), True),
        (False, (38, 88, 42, 92), False),
    ],
)
def test_a_plan_must_keep_to_its_own_fence(read_plan, item, lat_lon, riverside, is_circle, inclusion, box, passes):
    west, south, east, north = box
    ring = [lat_lon(*corner) for corner in ((west, south), (west, north), (east, north), (east, south))]
    circle = {"center": lat_lon((west + east) / 2, (south + north) / 2), "radius": (east - west) / 2}
    area = {"inclusion": inclusion} | ({"circle": circle} if is_circle else {"polygon": ring})
    record = read_plan(item(16, at=(40, 140, 20)), plan={"geoFence": {"circles" if is_circle else "polygons": [area]}})
    diagnostic, _ = record.plan.verify(riverside)
    assert diagnostic.passed == passes
    assert ("own geofence" in (diagnostic.violated_clause or "")) != passes
    assert any("crosses the plan's own geofence" in note for note in record.notes) != passes


def test_the_command_fails_a_plan_that_leaves_its_fence(read_plan, item, lat_lon, cli, data_dir, tmp_path):
    fence = {"geoFence": {"circles": [{"inclusion": True, "circle": {"center": lat_lon(40, 40), "radius": 50}}]}}
    for y, code in ((80, 0), (140, 1)):
        read_plan(item(16, at=(40, y, 20)), item(20), plan=fence)
        assert cli("verify", tmp_path / "f.plan", "--map", data_dir / "riverside.map.json").code == code


def test_a_survey_is_flown_from_its_stored_items(read_plan, item):
    transects = {"Items": [item(16, at=(90, 40, 20)), item(206, 25), item(16, at=(90, 90, 20))]}
    survey = {"type": "ComplexItem", "complexItemType": "survey", "version": 5, "TransectStyleComplexItem": transects}
    assert read_plan(survey).trajectory[-1, 1:] == pytest.approx([90, 90, 20])
    for change, cause in [
        ({"version": 6}, "version 6 of survey"),
        ({"TransectStyleComplexItem": {}}, "does not store its waypoints"),
        ({"complexItemType": "fwLandingPattern"}, "not one that a multirotor flies"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_plan(survey | change)


def test_a_structure_scan_goes_round_each_layer(read_plan, lat_lon, riverside):
    outline = [lat_lon(*corner) for corner in ((200, 60), (200, 140), (260, 140), (260, 60))]
    scan = {"type": "ComplexItem", "complexItemType": "StructureScan", "version": 3, "polygon": outline, "Layers": 2}
    scan |= {"EntranceAltitude": 20, "ScanBottomAlt": 30, "StructureHeight": 80, "StartFromTop": True}
    wide, near = (
        read_plan(scan | {"CameraCalc": {"DistanceToSurface": off_m, "AdjustedFootprintFrontal": 20}}, by="ardupilot")
        for off_m in (10, 1)
    )
    east_side = wide.trajectory[wide.trajectory[:, 1] > 269.9]
    assert set(np.round(east_side[:, 3])) == {50, 70}
    assert [record.plan.verify(riverside)[0].passed for record in (wide, near)] == [True, False]


def test_an_older_item_keeps_its_position_apart(read_plan, lat_lon):
    old = {"type": "SimpleItem", "command": 16, "frame": 3, "params": [0] * 4, "coordinate": [*lat_lon(90, 40), 25]}
    assert read_plan(old).trajectory[-1, 1:] == pytest.approx([90, 40, 25])


def test_with_no_home_it_starts_under_the_first_position_or_where_told(read_plan, item, lat_lon):
    fields = {"mission": {"plannedHomePosition": [0, 0, 0]}, "takeoff": (50, 60, 20)}
    record = read_plan(**fields)
    assert record.trajectory[0, 1:] == pytest.approx([50, 60, 0])
    assert any("has no home" in note for note in record.notes)
    assert read_plan(**fields, home=lat_lon(30, 30)).trajectory[0, 1:] == pytest.approx([30, 30, 0])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"version": 7}, "mission.version"), ({"vehicleType": 1}, "no multirotor"), ({"items": []}, "no item moves")],
)
def test_a_plan_of_another_kind_is_refused(read_plan, fields, cause):
    with pytest.raises(InputError, match=cause):
        read_plan(mission=fields)
