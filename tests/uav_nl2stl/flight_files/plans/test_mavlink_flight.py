import numpy as np
import pytest
import shapely

from uav_nl2stl.flight_files import Autopilot
from uav_nl2stl.verifier import Flight
from uav_schemas import InputError


@pytest.fixture
def passes(riverside):
    return lambda record, stl=None, world=riverside: record.plan.verify(world, stl)[0].passed


def fastest_mps(record, world):
    return Flight(record.trajectory, world).rates["ground_speed"].max()


def test_only_px4_flies_to_the_position_of_a_take_off(read_plan, passes):
    goal, takeoff = "F in(charger_1)", (125, 45, 20)
    assert passes(read_plan(by="px4", takeoff=takeoff), goal)
    assert not passes(read_plan(by="ardupilot", takeoff=takeoff), goal)
    assert not passes(read_plan(by="px4", takeoff=takeoff, autopilot=Autopilot.ARDUPILOT), goal)


def test_a_plan_that_names_no_autopilot_must_pass_with_both(read_plan, item, riverside, passes):
    diagnostic, flight = read_plan(takeoff=(125, 45, 20)).plan.verify(riverside, "F in(charger_1)")
    assert (diagnostic.passed, flight.manner) == (False, "by ArduCopter")
    assert "It passes flown by PX4" in diagnostic.repair_hint
    assert passes(read_plan(item(16, at=(125, 45, 20))), "F in(charger_1)")


def test_hover_speed_is_not_a_command(read_plan, item, passes):
    leg = item(16, at=(40, 140, 20))
    assert not passes(read_plan(leg, by="ardupilot", mission={"hoverSpeed": 4}), "G(speed <= 6)")
    assert passes(read_plan(item(178, 1, 4), leg, by="ardupilot"), "G(speed <= 6)")
    assert not passes(read_plan(leg, by="px4", mission={"hoverSpeed": 12, "cruiseSpeed": 12}), "F[0,27](y > 135)")
    assert passes(read_plan(item(178, 1, 12), leg, by="px4"), "F[0,27](y > 135)")


@pytest.mark.parametrize(
    ("changes", "ardupilot_mps", "px4_mps"),
    [([], 10, 5), ([(1, 14)], 14, 12), ([(1, 8), (1, -1)], 8, 5), ([(1, 8), (2, 2)], 8, 2)],
)
def test_each_autopilot_reads_speed_items_its_own_way(read_plan, item, riverside, changes, ardupilot_mps, px4_mps):
    items = [*(item(178, *change) for change in changes), item(16, at=(40, 440, 20))]
    speeds = [fastest_mps(read_plan(*items, by=by), riverside) for by in ("ardupilot", "px4")]
    assert speeds == pytest.approx([ardupilot_mps, px4_mps])


def test_a_speed_that_is_not_set_passes_on_a_slope(read_plan, item, passes):
    assert passes(read_plan(item(16, at=(40, 440, 100)), item(16, at=(40, 100, 20))))


def test_an_altitude_of_zero_is_the_present_one_to_arducopter_alone(read_plan, item, passes):
    items = [item(16, at=(40, 140, 0)), item(16, at=(90, 140, 20))]
    assert read_plan(*items, by="ardupilot").trajectory[-50:, 3] == pytest.approx(20)
    floor = "G(altitude >= 15 | takeoff)"
    assert passes(read_plan(*items, by="ardupilot"), floor)
    assert not passes(read_plan(*items, by="px4"), floor)


def test_a_condition_delay_stops_px4_and_only_puts_off_arducopters_commands(read_plan, item, passes):
    items = [item(16, at=(125, 45, 20)), item(112, 20), item(178, 1, 2), item(16, at=(125, 145, 20))]
    assert passes(read_plan(*items, by="px4"), "F G[0,20] in(charger_1) & F G(speed <= 2.1 & y > 70 | last)")
    arducopter = read_plan(*items, by="ardupilot")
    assert not passes(arducopter, "F G[0,20] in(charger_1)")
    assert passes(arducopter, "F(speed > 5 & y > 100)")


def test_arducopter_drops_the_fraction_of_a_hold(read_plan, item):
    ends_s = [read_plan(item(19, hold_s, at=(90, 40, 20)), by="ardupilot").trajectory[-1, 0] for hold_s in (2, 2.9, 3)]
    assert np.diff(ends_s) == pytest.approx([0, 1])


def test_a_goal_that_the_waypoint_barely_enters_is_missed(read_plan, item, passes):
    for by in ("ardupilot", "px4"):
        barely, deep = ([item(16, at=(x, 45, 20)), item(16, at=(40, 45, 20))] for x in (110.3, 113))
        assert not passes(read_plan(*barely, by=by), "F in(charger_1)")
        assert passes(read_plan(*deep, by=by), "F in(charger_1)")


def test_a_spline_bulges_where_straight_legs_would_pass(read_plan, item, passes):
    corners = [(190, 50, 20), (190, 150, 20), (40, 150, 20)]
    assert passes(read_plan(*(item(16, at=corner) for corner in corners), by="ardupilot"))
    splines = read_plan(*(item(82, at=corner) for corner in corners))
    assert not passes(splines)
    assert any("PX4 would not accept it" in note for note in splines.notes)
    assert shapely.LineString(splines.trajectory[:, 1:3]).distance(shapely.Point(190, 150)) < 0.1


def test_loiter_turns_fly_the_circle(read_plan, item, passes):
    assert passes(read_plan(item(18, 2, 0, 15, at=(180, 100, 20))))
    wide = read_plan(item(18, 1, 0, 25, at=(180, 100, 20)))
    assert not passes(wide)
    assert not shapely.LinearRing(wide.trajectory[wide.trajectory[:, 1] > 160, 1:3]).is_ccw


def test_each_autopilot_returns_at_its_own_height(read_plan, item, passes):
    for by, height_m in (("ardupilot", 15), ("px4", 30)):
        record = read_plan(
            item(16, at=(140, 40, 10)), item(20), item(16, at=(230, 100, 9)), by=by, takeoff=(40, 40, 10)
        )
        assert record.trajectory[:, 3].max() == pytest.approx(height_m, abs=0.01)
        assert record.trajectory[-1, 1:] == pytest.approx([40, 40, 0], abs=0.01)
        assert passes(record)


def test_a_return_goes_to_a_nearer_rally_point(read_plan, item, lat_lon):
    rally = {"rallyPoints": {"points": [[*lat_lon(150, 120), 25]]}}
    for flight in read_plan(item(16, at=(140, 140, 20)), item(20), plan=rally).plan.flights:
        assert flight.trajectory[-1, 1:] == pytest.approx([150, 120, 0], abs=0.01)


def test_a_plan_may_land_anywhere_and_take_off_again(read_plan, item, passes):
    items = [item(21, at=(100, 100, 0)), item(93, 5), item(22, at=(100, 100, 15)), item(21, at=(150, 100, 0))]
    assert passes(read_plan(*items), "F G[0,5] landed")
    assert not passes(read_plan(item(21, at=(199, 100, 0))))


def test_a_payload_is_placed_as_low_as_the_item_allows(read_plan, item, passes):
    for most_m, lowest_m in ((0, 0), (12, 8)):
        record = read_plan(item(94, most_m, at=(100, 100, 0)))
        assert record.trajectory[record.trajectory[:, 1] > 99, 3].min() == pytest.approx(lowest_m)
        assert record.trajectory[-1, 3] == 20
        assert passes(record)


def test_jumps_are_made_and_an_endless_one_twice(read_plan, item):
    legs = [item(16, 1, at=(90, 40, 20), doJumpId=7), item(16, 1, at=(60, 40, 20), doJumpId=8)]
    for repeats, rounds in ((2, 3), (-1, 2)):
        x = read_plan(*legs, item(177, 7, repeats)).trajectory[:, 1]
        assert (np.diff((x > 80).astype(int)) == 1).sum() == rounds


def test_mixed_altitude_frames_are_converted_or_refused(read_plan, item, lat_lon):
    high, no_elevation = item(16, at=(90, 40, 430), frame=0), {"plannedHomePosition": [*lat_lon(40, 40), 0]}
    assert read_plan(high).trajectory[-1, 3] == pytest.approx(30)
    assert read_plan(high, mission=no_elevation, ground=405).trajectory[-1, 3] == pytest.approx(25)
    with pytest.raises(InputError, match=r"item 2: .*above sea level.*--ground-elevation"):
        read_plan(high, mission=no_elevation)


def test_over_a_hill_only_heights_above_the_terrain_follow_it(read_plan, item, hill, passes):
    band = "G(altitude >= 19 & altitude <= 21 | takeoff)"
    assert passes(read_plan(item(16, at=(450, 40, 20), frame=10), world=hill), band, hill)
    assert not passes(read_plan(item(16, at=(450, 40, 20)), world=hill), None, hill)
    assert read_plan(item(16, at=(250, 40, 380), frame=0), world=hill).trajectory[-1, 3] == pytest.approx(80)


def test_what_cannot_be_judged_is_refused(read_plan, item):
    for bad, by, cause in [
        (item(92, 1), None, "MAV_CMD 92"),
        (item(3000, 4), None, "VTOL"),
        (item(179, at=(90, 40, 20)), None, "moves home"),
        (item(93, -1, 12), None, "time of day"),
        (item(177, 9, 1), None, "must name an item"),
        (item(16, at=(90, 40, 20), frame=1), None, "MAV_FRAME 1"),
        (item(16, at=(90, 40, None)), None, "no altitude"),
        (item(16, at=(90, 40, 20), autoContinue=False), None, "waits for the operator"),
        (item(82, at=(90, 40, 20)), "px4", "PX4 does not fly a SPLINE_WAYPOINT"),
        (item(16, at=(90, 40, 20), frame=10), "px4", "above the terrain"),
        (item(16, at=(9e5, 40, 20)), None, "km off the map"),
        (item(19, 1e9, at=(90, 40, 20)), None, "longer than the limit"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_plan(bad, by=by)
