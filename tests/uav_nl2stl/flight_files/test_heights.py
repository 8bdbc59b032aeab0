import pytest

from uav_nl2stl.flight_files.heights import Above, HeightFrame, launch_height_m
from uav_schemas import InputError


@pytest.mark.parametrize(("above", "height_m"), [(Above.HOME, 55), (Above.SEA_LEVEL, 380), (Above.TERRAIN, 30)])
def test_heights_convert_both_ways_on_terrain(hill, above, height_m):
    heights = HeightFrame.at(hill, 175, 40)
    assert heights.to_z(above, 250, 40, height_m) == pytest.approx(80)
    assert heights.from_z(above, [250, 250], [40, 90], [80, 80]) == pytest.approx([height_m] * 2)


def test_sea_level_comes_from_the_option_then_the_map_then_the_file(hill, riverside):
    assert HeightFrame.at(hill, 175, 40, ground_elevation_m=335, home_amsl_m=500).datum_amsl_m == pytest.approx(310)
    assert HeightFrame.at(hill, 175, 40, home_amsl_m=500).datum_amsl_m == 300
    assert HeightFrame.at(riverside, 410, 250, home_amsl_m=500).datum_amsl_m == 460
    with pytest.raises(InputError, match="--ground-elevation"):
        HeightFrame.at(riverside, 40, 40).to_z(Above.SEA_LEVEL, 40, 40, 420)


def test_a_home_just_inside_a_wall_is_not_on_the_roof(riverside):
    assert [launch_height_m(riverside, x, 100) for x in (199, 201, 230)] == [0, 0, 80]
