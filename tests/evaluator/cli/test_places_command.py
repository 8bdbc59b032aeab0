import json

import pytest


@pytest.fixture
def places(cli, data_dir):
    return lambda *more: cli("places", "--map", data_dir / "riverside.map.json", *more)


def test_every_named_place_is_listed(places, riverside):
    assert {place["id"] for place in json.loads(places("--json").out)["places"]} == set(riverside.index)
    assert "school (2)" in places().out


@pytest.mark.parametrize(
    ("query", "code", "words"),
    [
        ("the mill", 0, "building_7"),
        ("school", 0, "would be asked"),
        ("x 10 y 20", 0, "x 10.0, y 20.0"),
        ("river", 0, "Riverside Hospital"),
        ("the zoo", 1, "add-places"),
    ],
)
def test_a_query_shows_what_a_mission_would_make_of_it(places, query, code, words):
    done = places(*query.split())
    assert done.code == code
    assert words in done.out
