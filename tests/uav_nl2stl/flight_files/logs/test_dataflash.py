import struct

import numpy as np
import pytest

from uav_nl2stl.flight_files import read_flight
from uav_nl2stl.verifier import verify
from uav_schemas import InputError

pytest.importorskip("pymavlink", reason="needs the [geo] extra")
pytest.importorskip("pyproj", reason="needs the [geo] extra")

HEIGHTS_M = [7, 0, -0.1, 0.2, 3, 6, 9, 6, 3, 0.1, -0.2, 0]  # one a second from 100 s; the first is before arming
LAYOUTS = {
    "POS": ("POS", "QLLff", "TimeUS,Lat,Lng,Alt,RelHomeAlt", lambda t, at, z: (t * 10**6, *at, 0, z)),
    "GPS": ("GPS", "QBBLLf", "TimeUS,I,Status,Lat,Lng,Alt", lambda t, at, z: (t * 10**6, 0, 3, *at, 500 + z)),
    "old GPS": (
        "GPS",
        "BIHLLfI",
        "Status,TimeMS,Week,Lat,Lng,RelAlt,T",
        lambda t, at, z: (3, 9, 1871, *at, z, t * 1000),
    ),
}


def record(kind, types, *values):
    codes = types.translate(str.maketrans({"L": "i", "n": "4s", "N": "16s", "Z": "64s"}))
    return b"\xa3\x95" + struct.pack(f"<B{codes}", kind, *values)


def declare(kind, name, types, columns):
    size = 3 + struct.calcsize("<" + types.replace("L", "i"))
    return record(128, "BBnNZ", kind, size, name.encode(), types.encode(), columns.encode())


def write_log(path, layout="POS", heights_m=HEIGHTS_M, missing=()):
    name, types, columns, values = LAYOUTS[layout]
    data = declare(1, name, types, columns) + declare(2, "EV", "QB", "TimeUS,Id")
    for time_s, height_m in enumerate(heights_m, start=100):
        if time_s == 101:
            data += record(2, "QB", 100_500_000, 10)
        if time_s not in missing:
            data += record(1, types, *values(time_s, (473987000, 85466000), height_m))
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_airborne_part_is_judged(riverside, tmp_path, layout):
    flight = read_flight(write_log(tmp_path / "1.BIN", layout), riverside).trajectory
    heights_m = [0.2, 3, 6, 9, 6, 3, 0.1]
    assert flight == pytest.approx(np.array([[t, 75.49, 111.18, z] for t, z in enumerate(heights_m)]), abs=0.01)
    assert verify(flight, riverside, "G(altitude <= 10)").passed
    assert verify(flight, riverside, "G(altitude <= 8)").violated_clause == "G(altitude <= 8)"


def test_from_and_to_are_on_the_logs_clock(riverside, tmp_path):
    flight = read_flight(write_log(tmp_path / "1.bin"), riverside, from_s=103, to_s=105.5).trajectory
    assert flight[:, [0, 3]] == pytest.approx(np.array([[0, 0.2], [1, 3], [2, 6], [2.5, 7.5]]))


def test_a_descent_below_home_is_not_trimmed_away(riverside, tmp_path):
    flight = read_flight(write_log(tmp_path / "1.bin", heights_m=[0, 0, 3, 0, -4, -8, -12]), riverside).trajectory
    assert not verify(flight, riverside).passed


def test_a_gap_is_refused_unless_it_is_cut_out(riverside, tmp_path):
    path = write_log(tmp_path / "1.bin", heights_m=[0] + [5] * 14, missing=range(103, 110))
    with pytest.raises(InputError, match=r"no position from 102\.0 s to 110\.0 s"):
        read_flight(path, riverside)
    assert read_flight(path, riverside, from_s=110).trajectory[-1, 0] == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not an ArduPilot"),
        (b"t,x,y,z", "not an ArduPilot"),
        (declare(2, "EV", "QB", "TimeUS,Id"), "no positions"),
    ],
)
def test_a_file_with_no_flight_is_refused(riverside, tmp_path, content, cause):
    (tmp_path / "1.bin").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_flight(tmp_path / "1.bin", riverside)
