import numpy as np
import pytest

from uav_nl2stl.flight_files import read_flight
from uav_schemas import InputError

EXPECTED = np.array([[0, 40, 40.5, 60], [10, 125.25, 45, 60]])


@pytest.fixture
def read(riverside, tmp_path):
    def run(text, **options):
        (tmp_path / "f.CSV").write_bytes(text.encode())
        return read_flight(tmp_path / "f.CSV", riverside, **options)

    return run


@pytest.mark.parametrize(
    "text",
    [
        "t,x,y,z\n0,40,40.5,60\n10,125.25,45,60\n",
        "\ufeffT;X;Y;Z\r\n0;40;40,5;60\r\n10;125,25;45;60\r\n;;;\r\n",
        'sep=,\nFlight 7\n\nz,note,t,y,x,\n60,"a, b",0,"40,5",40,\n\n60,,10,45,"125,25",',
        "Time (ms)\tx_m\ty [m]\tZ (cm)\n0\t40\t40.5\t6000\n1e4\t125.25\t45\t6000",
        "time, x, y, z\n2026-01-01T23:59:55Z, 40, 40.5, 60\n2026-01-02 01:00:05+01:00, 125.25, 45, 60",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert read(text).trajectory == pytest.approx(EXPECTED)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,40,40,60\n10,125,45,60", "no header"),
        ("t,x,y,z (fathoms)\n0,40,40,60", "no header"),
        ("t,x,y,z\n", "no rows"),
        ("t,x,y,z,Z\n0,1,2,3,4", "'z' and 'Z' mean the same"),
        ("t,x,y,z\n0,40,40,60\n10,125,25,45,60", "line 3: 5 cells under 4 titles"),
        ("t,x,y,z\n0,40,40,60\n10,125,45", "line 3: 3 cells"),
        ("t,x,y,z\n0,40,,60", "line 2, column 'y': the cell is empty"),
        ("t,x,y,z\n0,40,nan,60", "'nan' is not a number"),
        ("t;x;y;z\n0;1,234;40;60", "'1,234' is ambiguous"),
        ("t;x;y;z\n0;1.234;40;60", "'1.234' is ambiguous"),
        ("t;x;y;z\n0;1.234;40,5;60", "ambiguous"),
        ("t,x,y,z\n0,40,40,60\n\n0,41,40,60", "line 4: the time does not rise"),
        ("t,x,y,z\n5,40,40,60\n6,41,40,60", "give --from 5"),
        ("t,x,y,alt_amsl\n0,40,40,560", "--ground-elevation"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("title", "value", "ground_m", "note"),
    [
        ("Altitude", 60, None, "above the ground"),
        ("alt", 560, 500, "above sea level"),
        ("Altitude AMSL (ft)", 560 / 0.3048, 500, "above sea level"),
        ("rel_alt", 60, 500, "count from home"),
    ],
)
def test_latitude_and_longitude_and_the_frame_of_heights(read, title, value, ground_m, note):
    pytest.importorskip("pyproj", reason="needs the [geo] extra")
    text = f"timestamp,Latitude,Lng,{title}\n1700000000,47.3977,8.5456,{value}\n1700000010,47.3987,8.5466,{value}"
    record = read(text, ground_elevation_m=ground_m)
    assert record.trajectory == pytest.approx(np.array([[0, 0, 0, 60], [10, 75.49, 111.18, 60]]), abs=0.01)
    assert note in " ".join(record.notes)
