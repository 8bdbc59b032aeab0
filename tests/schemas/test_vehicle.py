import pytest

from uav_schemas import InputError
from uav_schemas.vehicle import Vehicle, load_vehicle, preset_names


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_names_itself_and_its_source(name):
    vehicle = load_vehicle(f" {name.upper()}")
    assert (vehicle.name, bool(vehicle.source)) == (name, True)


def test_a_file_needs_only_what_differs(tmp_path):
    (tmp_path / "mine.json").write_text('\ufeff{"speed_mps": 7, "endurance_s": 1200}', encoding="utf-8")
    assert load_vehicle(tmp_path / "mine.json") == Vehicle(speed_mps=7, endurance_s=1200)


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"sped_mps": 7}', "sped_mps"), ('{"climb_mps": 0}', "climb_mps"), ('{"schema_version": 2}', "schema_version")],
)
def test_a_faulty_file_is_refused(tmp_path, text, cause):
    (tmp_path / "mine.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_vehicle(tmp_path / "mine.json")


def test_an_unknown_name_lists_the_presets():
    with pytest.raises(InputError, match="ardupilot, dji, generic, px4"):
        load_vehicle("zeppelin")
