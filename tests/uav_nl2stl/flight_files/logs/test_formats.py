"""One flight, written as each kind of log: up from (40, 40) to 30 m, 80 m east, and down off any pad."""

import struct
from datetime import UTC, datetime

import numpy as np
import pytest

from uav_nl2stl.flight_files import Above, LogOptions, PlanOptions, read_flight
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas import InputError

for name in ("pyproj", "pyulog", "gpxpy"):
    pytest.importorskip(name, reason="needs the [geo] extra")
mavlink = pytest.importorskip("pymavlink.dialects.v20.common", reason="needs the [geo] extra")

CORNERS = np.array([[0, 40, 40, 0], [3, 40, 40, 0], [13, 40, 40, 30], [23, 120, 40, 30], [38, 120, 40, 0]], float)
EPOCH_S, GROUND_M, FT = 1_700_000_000, 412, 0.3048
MORE = ",".join(f"other{number}" for number in range(10))


def table(header, row):
    return lambda fixes: "\n".join([header, *(",".join(map(str, row(*fix))) for fix in fixes)])


def subtitles(line):
    cue = "{0}\n00:{1:02}:{2:02},{3:03} --> 00:00:00,000\n{4}\n"
    return lambda fixes: "\n".join(
        cue.format(n, int(t // 60), int(t % 60), round(t % 1 * 1000), line.format(lon=lon, lat=lat, h=h, amsl=h + 412))
        for n, (t, lon, lat, h) in enumerate(fixes, start=1)
    )


def gpx(fixes):
    points = "".join(
        f'<trkpt lat="{lat}" lon="{lon}"><ele>{h + GROUND_M}</ele>'
        f"<time>{datetime.fromtimestamp(EPOCH_S + t, UTC).isoformat()}</time></trkpt>"
        for t, lon, lat, h in fixes
    )
    return f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{points}</trkseg></trk></gpx>'


def ulog(fixes):
    def message(kind, body):
        return struct.pack("<HB", len(body), ord(kind)) + body

    data = b"ULog\x01\x12\x35\x01" + bytes(8)
    data += message("F", b"vehicle_global_position:uint64_t timestamp;double lat;double lon;float alt;float eph;")
    data += message("A", b"\x00\x00\x00vehicle_global_position")
    rows = (struct.pack("<HQddff", 0, int((t + 50) * 1e6), lat, lon, h + GROUND_M, 0.6) for t, lon, lat, h in fixes)
    return data + b"".join(message("D", row) for row in rows)


def tlog(fixes):
    link, data = mavlink.MAVLink(None, 1, 1), b""
    for n, (t, lon, lat, h) in enumerate(fixes):
        place = round(lat * 1e7), round(lon * 1e7), 0, round(h * 1e3)
        packet = link.global_position_int_encode(int(t * 1e3), *place, 0, 0, 0, 0).pack(link, force_mavlink1=n % 2 == 0)
        data += struct.pack(">Q", int((EPOCH_S + t) * 1e6)) + packet + (b"\xfd\x1c\x00noise" if n == 9 else b"")
    return data


WRITERS = {
    "px4.ulg": ulog,
    "station.tlog": tlog,
    "track.gpx": gpx,
    "text.log": table(
        "FMT, 128, 89, FMT, BBnNZ, Type,Length,Name,Format,Columns\n"
        "FMT, 1, 27, POS, QLLff, TimeUS,Lat,Lng,Alt,RelHomeAlt",
        lambda t, lon, lat, h: ("POS", *(f" {v}" for v in (int(t * 1e6), lat, lon, h + GROUND_M, f"{h}\nX, 0"))),
    ),
    "global_position_0.csv": table(
        "timestamp,lat,lon,alt,eph", lambda t, lon, lat, h: (int(t * 1e6), lat, lon, h + GROUND_M, 0.6)
    ),
    "gps_position_0.csv": table(
        "timestamp,lat,lon,alt,eph,fix_type",
        lambda t, lon, lat, h: (int(t * 1e6), round(lat * 1e7), round(lon * 1e7), round((h + GROUND_M) * 1e3), 1, 3),
    ),
    "airdata.csv": table(
        f"time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(feet),altitude(feet),{MORE}",
        lambda t, lon, lat, h: (t * 1e3, "2023-11-14 22:13:20", lat, lon, h / FT, 9, *[0] * 9, "Low, return"),
    ),
    "dji.csv": table(
        "sep=,\nOSD.flyTime,OSD.flyTime [s],OSD.latitude,OSD.longitude,OSD.height [ft],OSD.altitude [ft]",
        lambda t, lon, lat, h: (f"0m {t}s", t, lat, lon, h / FT, 9),
    ),
    "station.csv": table(
        "Timestamp,altitudeRelative,altitudeAMSL,flightTime,gps.lat,gps.lon,home.lat",
        lambda t, lon, lat, h: (f"2023-11-14 22:{t // 60:02.0f}:{t % 60:06.3f}", h, 9, "00:00:00", lat, lon, "--.--"),
    ),
    "mavlogdump.csv": table(
        "timestamp,GLOBAL_POSITION_INT.lat,GLOBAL_POSITION_INT.lon,GLOBAL_POSITION_INT.relative_alt",
        lambda t, lon, lat, h: (EPOCH_S + t, round(lat * 1e7), round(lon * 1e7), round(h * 1e3)),
    ),
    "whole_degrees.csv": table("ts,lat,lon,rel_alt", lambda t, lon, lat, h: (t, round(lat * 1e7), round(lon * 1e7), h)),
    "dronedeploy.log": table(
        "Key,Value\n" * 32 + "Date/Time (UTC),Elapsed Time (sec),Device Latitude (Degrees),Device Longitude (Degrees),"
        "Aircraft Latitude (Degrees),Aircraft Longitude (Degrees),Aircraft Barometric Altitude (ft)",
        lambda t, lon, lat, h: ("01/13/2017 20:22:54", t, 47, 8, lat, lon, h / FT),
    ),
    "own_frame.csv": table("t,x,y,z,lat,lon,rel_alt", lambda t, lon, lat, h: (t, 0, 0, -h, lat, lon, h)),
    "with_the_ground.csv": table("t,lat,lon,elevation,alt", lambda t, lon, lat, h: (t, lat, lon, GROUND_M, h)),
    "units_row.csv": table("time,lat,lon,agl\nms,deg,deg,[ft]", lambda t, lon, lat, h: (t * 1e3, lat, lon, h / FT)),
    "american.csv": table(
        "```\nDate/Time,Lat,Lon,Altitude (ft AGL)",
        lambda t, lon, lat, h: (f"{datetime.fromtimestamp(t - 20, UTC):%m/%d/%Y %I:%M:%S.%f %p}", lat, lon, h / FT),
    ),
    "latin_1.csv": lambda fixes: table(
        "OSD.flyTime [s],OSD.latitude,OSD.longitude,OSD.height [m],DETAILS.city",
        lambda t, lon, lat, h: (t, lat, lon, h, "Zürich" + "\0" * (t == 0)),
    )(fixes).encode("latin-1"),
    **{
        f"epoch_{per_s}.csv": table(
            "timestamp,lat,lon,rel_alt", lambda t, lon, lat, h, per_s=per_s: ((EPOCH_S + t) * per_s, lat, lon, h)
        )
        for per_s in (1, 10**3, 10**6, 10**9)
    },
    "mini3.SRT": subtitles("[iso : 100] [latitude: {lat}] [longitude: {lon}] [rel_alt: {h} abs_alt: {amsl}]"),
    "mavic2.SRT": subtitles("[latitude : {lat}] [longtitude : {lon}] [altitude: {h}]"),
    "mini2.SRT": subtitles("F/2.8, SS 320, GPS ({lon}, {lat}, 19), D 0.5m, H {h}m, H.S 0.00m/s"),
    "matrice.SRT": subtitles("GPS({lat},{lon},0.0M) BAROMETER:{h}M"),
}
each_format = pytest.mark.parametrize("name", WRITERS)


@pytest.fixture
def read(riverside, tmp_path):
    def run(name, corners=CORNERS, keep=lambda t: True, world=riverside, writer=None, log=None, **options):
        points = positions_at(corners, np.arange(corners[-1, 0] * 2 + 1) / 2)
        fixes = np.column_stack([points[:, 0], LocalFrame.of(world.map).to_degrees(points[:, 1:3]), points[:, 3]])
        content = (writer or WRITERS[name])([fix for fix in fixes.tolist() if keep(fix[0])])
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_flight(tmp_path / name, world, log_options=log or LogOptions(), **options)

    return run


@each_format
def test_every_format_gives_the_same_flight_and_verdicts(read, riverside, name):
    record = read(name)
    flown = record.trajectory + np.array([38 - record.trajectory[-1, 0], 0, 0, 0])
    assert flown == pytest.approx(positions_at(CORNERS, flown[:, 0]), abs=0.02)
    assert flown[0, 0] <= 3
    assert record.verify(riverside, "G(speed <= 9) & G(altitude <= 33)")[0].status == "PASSED"
    assert record.verify(riverside, "G(speed <= 6)")[0].finding == "failed"


@each_format
def test_a_gap_of_90_s_is_not_observed(read, riverside, name):
    corners = np.vstack([CORNERS[:3], CORNERS[2:] + np.array([90, 0, 0, 0])])
    assert read(name, corners, keep=lambda t: not 13 < t < 103).verify(riverside)[0].finding == "not_observed"
    assert read(name, corners).verify(riverside)[0].passed


def test_the_error_is_the_logs_own_unless_one_is_stated(read):
    assert read("px4.ulg").observation.level_error_m == pytest.approx(1.2)
    assert read("dji.csv").observation.level_error_m == 2.5
    assert read("px4.ulg", log=LogOptions(position_error_m=5)).observation.level_error_m == 5


def test_a_clock_of_unknown_unit_is_refused(read):
    with pytest.raises(InputError, match="put its unit in the title"):
        read("f.csv", writer=table("time,lat,lon,agl", lambda t, lon, lat, h: (t * 1e3, lat, lon, h)))


def test_heights_over_a_hill(read, hill, lat_lon):
    corners = np.array([[0, 40, 40, 0], [3, 40, 40, 0], [13, 40, 40, 30], [43, 250, 40, 30]], float)
    assert read("dji.csv", corners, world=hill).verify(hill)[0].violations[0].text.startswith("met the ground")
    assert read("dji.csv", corners, world=hill, log=LogOptions(heights=Above.TERRAIN)).verify(hill)[0].passed
    clip = {"corners": corners, "world": hill, "keep": lambda t: t > 20}
    assert read("track.gpx", **clip).trajectory[-1, 3] == pytest.approx(30 + GROUND_M - 300)
    with pytest.raises(InputError, match="--home"):
        read("mini2.SRT", **clip)
    at_home = read("mini2.SRT", plan_options=PlanOptions(home=tuple(lat_lon(175, 40))), **clip)
    assert at_home.trajectory[-1, 3] == pytest.approx(55)


def test_a_clip_that_begins_over_a_building_is_not_lifted_onto_its_roof(read):
    corners = np.array([[0, 220, 100, 30], [10, 300, 100, 30]], float)
    assert read("mini2.SRT", corners).trajectory[:, 3] == pytest.approx(30)


def test_a_video_by_air_pressure_needs_the_height_at_which_it_begins(read, riverside, hill):
    by_pressure = subtitles("[latitude: {lat}] [longitude: {lon}] [altitude: {amsl}]")
    for options in ({}, {"ground_elevation_m": GROUND_M}, {"world": hill}):
        with pytest.raises(InputError, match="--start-height"):
            read("f.SRT", writer=by_pressure, **options)
    for height_m, finding in ((0, "passed"), (100, "failed")):
        record = read("f.SRT", writer=by_pressure, log=LogOptions(start_height_m=height_m))
        assert record.verify(riverside)[0].finding == finding


def test_a_take_off_that_the_terrain_doubts_is_no_sure_datum(read, hill):
    def finding(first_m, top_m):
        corners = np.array([[0, 40, 40, first_m], [4, 40, 40, first_m], [60, 40, 40, top_m]], float)
        return read("track.gpx", corners - (0, 0, 0, GROUND_M - 300), world=hill).verify(hill)[0].finding

    assert (finding(8, 124), finding(0, 116)) == ("too_close_to_call", "passed")
    with pytest.raises(InputError, match="where the map has 300 m"):
        read("track.gpx", CORNERS[[0, 1, 2, 1]] + np.outer([0, 0, 0, 30], [1, 0, 0, 0]), world=hill)


def test_a_take_off_within_the_error_of_a_roofs_edge_is_not_lifted_onto_it(read):
    corners = np.array([[0, 204, 100, 0], [3, 204, 100, 0], [13, 204, 100, 20]], float)
    assert read("dji.csv", corners, log=LogOptions(position_error_m=6)).trajectory[-1, 3] == pytest.approx(20)
    assert read("dji.csv", corners, log=LogOptions(position_error_m=1)).trajectory[-1, 3] == pytest.approx(100)


def test_heights_count_from_the_first_home_after_arming_again_higher_up(read):
    def rearmed(t, lon, lat, h):
        return "POS", *(f" {v}" for v in (int(t * 1e6), lat, lon, h + GROUND_M, h - 30 * (t > 18)))

    header = WRITERS["text.log"]([])
    assert read("f.log", CORNERS[:4], writer=table(header, rearmed)).trajectory[-1, 3] == pytest.approx(30)


def test_a_climb_out_of_a_hover_is_not_taken_for_a_take_off(read, riverside):
    name, corners = "track.gpx", np.array([[0, 40, 40, 110], [4, 40, 40, 110], [28, 40, 40, 158]], float)
    with pytest.raises(InputError, match="--ground-elevation"):
        read(name, corners)
    assert read(name, corners, ground_elevation_m=GROUND_M).verify(riverside)[0].finding == "failed"
    assert read(name, corners - (0, 0, 0, 60), ground_elevation_m=GROUND_M).verify(riverside)[0].passed


def test_a_flight_that_stays_low_after_its_take_off_has_a_home(read, hill):
    corners = np.array([[0, 40, 40, 0], [3, 40, 40, 0], [5, 40, 40, 2.5], [15, 80, 40, 2.5]], float)
    assert read("dji.csv", corners, world=hill).trajectory[-1, 3] == pytest.approx(2.5)


def test_a_clip_that_begins_level_with_home_but_far_from_it_has_no_home(read, hill):
    away = subtitles("GPS ({lon}, {lat}, 19), D 118.4m, H {h}m, H.S 0.00m/s")
    with pytest.raises(InputError, match="--home"):
        read("f.SRT", world=hill, writer=away)
    with pytest.raises(InputError, match="--home"):
        read("mini3.SRT", np.array([[0, 250, 40, 1], [10, 330, 40, 1], [20, 400, 40, 30]], float), world=hill)
    with pytest.raises(InputError, match="--home"):
        read("mini3.SRT", np.array([[0, 250, 40, 2], [10, 250, 40, 2], [20, 250, 40, 30]], float), world=hill)
    assert read("mini2.SRT", CORNERS[:3], world=hill).verify(hill)[0].passed


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("f.ulg", b"<!DOCTYPE html><html>", "web page"),
        ("f.ulg", b"ULog\x01\x12\x35\x01", "damaged or cut short"),
        ("f.bin", b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("f.tlog", b"\x00\x05\x01\x02\x03\x04\x05\x06\xfe\x00", "no MAVLink position"),
        ("f.csv", b"", "is empty"),
        ("f.csv", b"PK\x03\x04\x00", "ZIP archive or a spreadsheet"),
        ("DJIFlightRecord.txt", b"\x91\x02\x00\x00\x00\x90", "turned into CSV"),
        ("f.gpx", b"<gpx><trk>", "damaged or cut short"),
        ("f.gpx", b'<gpx><wpt lat="1" lon="2"/></gpx>', "no track"),
        ("f.srt", b"1\n00:00:00,000 --> 00:00:01,000\nHello\n", "no positions"),
        ("f.srt", b"1\n0:00:00,0 --> x\nGPS(120.1,30.2) H 9m\n2\n0:00:01,0 --> x\nGPS(120.1,30.2) H 9m", "km from"),
        ("f.csv", "t,x,y,z".encode("utf-16"), "save it as UTF-8"),
        ("f.csv", b"t,lat,lon,agl\n1/2/24 9:00:00,1,1,5\n2/2/24 9:00:01,1,1,5", "the day changes"),
        ("f.kml", b"<kml/>", "only for viewing"),
        ("f.csv", b"t,lat,lon,agl\n0,10,10,5\n1,10,10,5", "km from this map"),
    ],
)
def test_a_wrong_or_broken_file_gets_one_line(riverside, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause) as raised:
        read_flight(tmp_path / name, riverside)
    assert "\n" not in str(raised.value)
