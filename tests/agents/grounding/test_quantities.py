import pytest

from uav_agents.grounding import find_quantities


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("130 ft", [(39.624, "length")]),
        ("between 130 and 230 ft up", [(39.624, "length"), (70.104, "length")]),
        ("1,200 m", [(1200, "length")]),
        ("2,5 m/s", [(2.5, "speed")]),
        ("36km/h", [(10, "speed")]),
        ("ten knots", [(5.144444, "speed")]),
        ("eight metres per second", [(8, "speed")]),
        ("two and a half minutes", [(150, "time")]),
        ("a minute and a half", [(90, "time")]),
        ("half a minute", [(30, "time")]),
        ("1 min 30 s", [(90, "time")]),
        ("one hundred and twenty-five seconds", [(125, "time")]),
        ("2min30", [(150, "time")]),
        ("2m30s", [(150, "time")]),
        ("1h15", [(4500, "time")]),
        ("14h30", [(52200, None)]),
        ("1,5 km", [(1500, "length")]),
        ("0.5 mi", [(804.672, "length")]),
        ("below 400' AGL", [(121.92, "length")]),
        ("20%", [(20, None)]),
        ("one two zero metres", [(120, "length")]),
        ("niner knots", [(4.63, "speed")]),
        ("two five second stops", [(2, None), (5, "time")]),
        ("1:30", [(90, "time")]),
        ("14:30", [(870, None)]),
        ("twice", [(2, "count")]),
        ("3 laps", [(3, "count")]),
        ("stay under 50", [(50, None)]),
        ("1) go 2) land", []),
    ],
)
def test_quantities_are_read_in_si(text, expected):
    assert [(found.value, found.dimension) for found in find_quantities(text)] == expected


@pytest.mark.parametrize("text", ["20%", "20 %", "twenty per cent", "20 percent"])
def test_a_share_is_read_where_it_is_asked_for(text):
    (found,) = find_quantities(f"keep {text} spare", shares=True)
    assert (found.text, found.value, found.dimension) == (text, 0.2, "share")


def test_a_fraction_is_a_share_only_of_a_battery():
    said = "At the fifth stop, keep a quarter of the battery."
    assert [(found.text, found.value) for found in find_quantities(said, shares=True)] == [("a quarter", 0.25)]
