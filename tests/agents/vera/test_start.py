import pytest

from uav_agents.vera.start import read_start, take_off_point
from uav_schemas import InputError


@pytest.mark.parametrize(
    ("text", "point"),
    [
        ("40,40,60", (40, 40, 60)),
        ("x=47.3985,y=8.5465,z=0", (47.3985, 8.5465, 0)),
        ("x 120 y 30", (120, 30, 0)),
        ("47.3985N,8.5465E", (67.9, 88.9, 0)),
        ("47.3985, 8.5465", (67.9, 88.9, 0)),
        ("47.3985N,8.5465E,30", (67.9, 88.9, 30)),
        ("47.3985N 8.5465E 100 ft", (67.9, 88.9, 30.48)),
    ],
)
def test_a_start_is_metres_or_degrees_by_its_form(riverside, text, point):
    assert read_start(text, riverside) == pytest.approx(point, abs=0.1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("47.3985,8.5465,0", "Write 47.3985N,8.5465E for degrees"),
        ("8.5465,47.3985,20", "Write 47.3985N,8.5465E,20m for degrees"),
        ("8.5465,47.3985", "latitude comes first"),
        ("home", "no entity"),
        ("the schools", "several places"),
    ],
)
def test_a_start_that_could_be_misread_is_refused(riverside, text, cause):
    with pytest.raises(InputError, match=cause):
        read_start(text, riverside)


@pytest.mark.parametrize(("place", "roof"), [("pad B", None), ("Building 9", "building_9"), ("the Mill", "building_7")])
def test_a_take_off_is_from_the_surface_of_the_place(riverside, place, roof):
    *_, z = take_off_point(read_start(place, riverside), riverside)
    assert z == (riverside.entity(roof).z[1] if roof else 0)


def test_there_is_no_take_off_from_under_a_closure(riverside):
    assert take_off_point(riverside.entity("pad_C"), riverside) is None
