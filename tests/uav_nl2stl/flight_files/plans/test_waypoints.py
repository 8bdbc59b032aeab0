import pytest

from uav_nl2stl.flight_files import read_flight
from uav_schemas import InputError

pytest.importorskip("pyproj", reason="needs the [geo] extra")

HOME = "0\t1\t0\t16\t0\t0\t0\t0\t47.3987\t8.5466\t400\t1\n"
TEXT = f"QGC WPL 110\n{HOME}1\t0\t3\t22\t0\t0\t0\t0\t47.3987\t8.5466\t20.5\t1\n"


@pytest.fixture
def read(riverside, tmp_path):
    def run(text, name="f.waypoints"):
        (tmp_path / name).write_text(text)
        return read_flight(tmp_path / name, riverside)

    return run


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace(".", ","),
        TEXT.replace("\t", " ") + "\n# end\n",
        TEXT.replace("\t", ","),
        TEXT.replace(HOME, ""),
        TEXT.replace(HOME + "1", "0"),
        TEXT.replace("47.3987\t8.5466\t400", "0\t0\t0"),
    ],
)
def test_the_take_off_is_the_same_with_or_without_a_home_row(read, text):
    for name in ("f.waypoints", "f.txt"):
        assert read(text, name).trajectory[[0, -1], 1:].ravel() == pytest.approx(
            [75.49, 111.18, 0, 75.49, 111.18, 20.5], abs=0.01
        )


def test_a_gap_in_the_numbers_is_noted(read):
    assert any("item 2 stands where item 1 should" in note for note in read(TEXT.replace("\n1", "\n2")).notes)


def test_fence_items_are_a_fence(read, riverside):
    for radius_m, passes in ((10, True), (200, False)):
        record = read(f"{TEXT}2\t0\t0\t5004\t{radius_m}\t0\t0\t0\t47.3997\t8.5466\t0\t1\n")
        assert record.plan.verify(riverside)[0].passed == passes


@pytest.mark.parametrize(
    ("text", "cause"),
    [(TEXT[12:], "QGC WPL 110"), (TEXT[:-3], "line 3"), (TEXT + "3 0 2 177 1 1 0 0 0 0 0 1", "where item 2 should")],
)
def test_broken_waypoints_name_the_line(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
