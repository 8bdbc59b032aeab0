import json

import pytest

from uav_agents.skills import load_plan, load_platform, parse_plan
from uav_agents.skills.guard.flight import DEFAULT_GUARD, guard_flight
from uav_nl2stl import load_world
from uav_schemas.errors import InputError
from uav_schemas.guard import GuardScenario

CLOSURE = {"kind": "pad_closure", "t_s": 12, "pad": "pad_B"}


@pytest.fixture
def fly(data_dir):
    world, base = (
        load_world(data_dir / "riverside.map.json"),
        json.loads((data_dir / "skills/intruder.json").read_text()),
    )

    def flown(*events, plan=None, **clauses):
        scenario = (
            base | {"task_ir": base["task_ir"] | clauses} | ({} if events == ("as given",) else {"events": events})
        )
        plan = plan or load_plan(DEFAULT_GUARD, load_platform("flight_guard"))
        return guard_flight(plan, GuardScenario.model_validate(scenario), world, "G F act != hold")

    return flown


def commands(flight):
    return [line.split()[2].rstrip(",") for line in flight.log]


def broken_rules(diagnostic):
    return {clause.rule for clause in diagnostic.clauses if not clause.passed}


def test_with_no_event_the_guard_changes_nothing(fly):
    flight = fly()
    assert commands(flight) == ["proceed"] and flight.finished and flight.mission.passed
    assert flight.mission.margin_m == pytest.approx(flight.unguarded.margin_m, abs=0.01)


def test_it_waits_for_an_intruder_and_then_does_the_mission(fly):
    flight = fly("as given")
    assert commands(flight) == ["proceed", "hold", "proceed"] and "line 4 (intruder_m < 25 : hold)" in flight.log[1]
    assert broken_rules(flight.unguarded) == {"clearance"} and flight.mission.passed


def test_waiting_can_cost_a_deadline(fly):
    flight = fly("as given", time_windows=[{"latest_s": fly().trajectory[-1][0] + 2}])
    assert flight.standing_rules.passed and not flight.mission.passed


def test_a_verified_guard_is_no_proof_of_a_safe_flight(fly):
    head_on = {"kind": "intruder", "t_s": 5, "x": 35, "y": 300, "z": 50, "north_mps": -15, "size_m": 40}
    flight = fly(head_on)
    assert "hold" in commands(flight) and broken_rules(flight.standing_rules) == {"clearance"}


def test_a_closed_pad_is_exchanged_within_the_missions_limits(fly):
    flight = fly(CLOSURE, avoid=[{"target": "hospital_zone_1"}])
    assert commands(flight)[:2] == ["proceed", "divert"] and "makes for" in flight.log[1]
    assert broken_rules(flight.unguarded) == {"no_fly_zone"} and flight.finished and flight.standing_rules.passed
    missed = [clause.clause for clause in flight.mission.clauses if not clause.passed]
    assert missed and all("pad_B" in clause for clause in missed), missed


def test_with_every_pad_closed_it_lands_where_it_is(fly):
    flight = fly(*(CLOSURE | {"pad": pad} for pad in ("pad_A", "pad_B", "pad_D", "roof_pad_9")))
    assert "no open pad" in flight.log[1] and flight.standing_rules.passed and flight.trajectory[-1][3] == 0


def test_an_empty_battery_brings_it_straight_down_in_time(fly):
    flight = fly({"kind": "battery_drop", "t_s": 8, "to_pct": 4})
    assert commands(flight) == ["proceed", "land"] and broken_rules(flight.unguarded) == {"endurance"}
    assert flight.standing_rules.passed and not flight.mission.passed and flight.trajectory[-1][3] == 0


def test_a_battery_that_fails_outright_is_a_failed_flight(fly):
    flight = fly({"kind": "battery_drop", "t_s": 8, "to_pct": 0.5})
    assert not flight.finished and not flight.standing_rules.passed


def test_a_reserve_stays_a_share_of_the_full_battery(fly):
    drop = {"kind": "battery_drop", "t_s": 8, "to_pct": 40}
    assert [fly(drop, time_windows=[{"reserve_share": share}]).mission.passed for share in (0.3, 0.38)] == [True, False]


def test_what_cannot_be_guarded_is_refused(fly, px4):
    with pytest.raises(InputError, match="not verified: it breaks land_when_empty"):
        fly(plan=parse_plan("next(act) := proceed;", load_platform("flight_guard")))
    with pytest.raises(InputError, match="px4 cannot guard a flight"):
        fly(plan=parse_plan("next(act) := hover;", px4))
    with pytest.raises(InputError, match="depot_2 cannot close"):
        fly(CLOSURE | {"pad": "depot_2"})
    with pytest.raises(InputError, match="no flight to guard"):
        fly(time_windows=[{"latest_s": 1}])
