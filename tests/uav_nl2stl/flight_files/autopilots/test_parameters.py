import pytest

from uav_nl2stl.flight_files.autopilots.parameters import read_parameters
from uav_nl2stl.verifier import Flight
from uav_schemas import InputError


@pytest.mark.parametrize(
    ("text", "manner"),
    [
        ("#NOTE: a comment\nACRO_EXPO,0.3\nWPNAV_SPEED,750\n", "by ArduCopter"),
        ("WP_SPD      7.500000\n", "by ArduCopter"),
        ("# Vehicle-Id Component-Id Name Value Type\n1\t1\tMPC_XY_CRUISE\t7.500000000000000000\t9\n", "by PX4"),
    ],
)
def test_an_aircrafts_own_parameters_name_its_autopilot_and_set_its_speed(
    read_plan, item, riverside, tmp_path, text, manner
):
    (tmp_path / "own.param").write_text(text)
    record = read_plan(item(16, at=(40, 140, 20)), parameters=read_parameters(tmp_path / "own.param"))
    assert [flight.manner for flight in record.plan.flights] == [manner]
    assert Flight(record.trajectory, riverside).rates["speed"].max() == pytest.approx(7.5)


def test_parameters_that_cannot_be_meant_are_refused(read_plan, tmp_path):
    (tmp_path / "own.param").write_text("BATT_CAPACITY,3300\n")
    with pytest.raises(InputError, match="holds none"):
        read_parameters(tmp_path / "own.param")
    with pytest.raises(InputError, match="WPNAV_ACCEL cannot be 0"):
        read_plan(parameters={"WPNAV_ACCEL": 0})
    with pytest.raises(InputError, match="PX4's, and not ArduCopter's"):
        read_plan(by="ardupilot", parameters={"MPC_ACC_HOR": 4})
