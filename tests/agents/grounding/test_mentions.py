import pytest

from uav_agents.grounding import find_mentions
from uav_nl2stl.world import World
from uav_schemas import InitialState

START = InitialState(x=40, y=40, z=60)


def places(text, world):
    return [mention.doubt or " ".join(mention.entity_ids) for mention in find_mentions(text, world, START)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("go to PAD b", ["pad_B"]),
        ("go to pad bravo", ["pad_B"]),
        ("pads A and B", ["pad_A", "pad_B"]),
        ("fly to the Mill", ["building_7"]),
        ("fly to building_7", ["building_7"]),
        ("avoid Riversde Hospital", ["hospital_zone_1"]),
        ("avoid Riverside", ["hospital_zone_1"]),
        ("avoid the hospital", ["hospital_zone_1"]),
        ("avoid both schools", ["school_zone_1 school_zone_2"]),
        ("the east side of Building 3", ["building_3_east_face"]),
        ("the landing point on the roof of Building 9", ["roof_pad_9"]),
        ("the tallest building", ["building_7"]),
        ("the pad nearest the crane", ["roof_pad_9"]),
        ("the school farthest east", ["school_zone_2"]),
        ("the school farthest east, time is short", ["school_zone_2"]),
        ("the most wesetrn school", ["school_zone_1"]),
        ("the pad in closest prooximity to the crane", ["roof_pad_9"]),
        ("patrol the schools in the area 3 times", ["school_zone_1 school_zone_2"]),
        ("overfly neither school", ["school_zone_1 school_zone_2"]),
        ("depot 2 30 s later", ["depot_2"]),
        ("park at pad A, 10 m from buildings", ["pad_A"]),
    ],
)
def test_places_are_found(riverside, text, expected):
    assert places(text, riverside) == expected


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("fly to the school", "several_matches"),
        ("fly to depot 3", "no_match"),
        ("fly to Building 8", "no_match"),
        ("fly to pad Z", "no_match"),
        ("fly to Riverside Mall", "no_match"),
        ("fly to the red building", "no_match"),
        ("avoid the three schools", "several_matches"),
    ],
)
def test_nothing_is_guessed(riverside, text, doubt):
    assert places(text, riverside) == [doubt]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("Hôpital Saint-Éloi", "hopital st eloi"),
        ("Østre Skole", "OSTRE SKOLE"),
        ("東京駅", "東京駅"),
        ("Школа 5", "школа 5"),
    ],
)
def test_case_accents_and_script_do_not_matter(riverside, name, said):
    first, *others = riverside.map.entities
    renamed = riverside.map.model_copy(update={"entities": (first.model_copy(update={"names": (name,)}), *others)})
    assert places(f"fly to {said} now", World(renamed)) == [first.id]


@pytest.mark.parametrize("place", ["pad A", "Building 9", "the charger"])
@pytest.mark.parametrize("verb", ["before landing at", "by landing on", "then park at", "after charging at"])
def test_a_verb_is_no_part_of_a_name(riverside, verb, place):
    assert [mention.text for mention in find_mentions(f"{verb} {place}", riverside, START)] == [place]


def test_a_map_with_named_points_can_be_read(port):
    assert places("fly to Lidl", port) == ["lidl"]
