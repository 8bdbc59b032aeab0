import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from uav_agents.grounding import ground_phrase
from uav_agents.grounding.blame import fault_in
from uav_nl2stl import World
from uav_schemas import Entity, InitialState

START = InitialState(x=40, y=40, z=60)


def ground(said, world):
    """Phrases apart by " > " are said one after another."""
    earlier = []
    for words in said.split(" > "):
        earlier.append(ground_phrase(words, world, START, earlier))
    return earlier[-1]


def meant(said, world):
    found = ground(said, world)
    return found.doubt or " ".join(found.entity_ids)


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("the Corner Cafe on Main Street", "corner_1"),
        ("corner cafe, rue du quai", "corner_2"),
        ("the Corner Cafe (the one on Main St)", "corner_1"),
        ("the Main Street cafe", "corner_1"),
        ("the coffee shop at 4 Rue du Quai", "corner_2"),
        ("the cafe north of the park", "corner_1"),
        ("the Corner Cafe next to McDonalds", "several_matches"),
        ("the Corner Cafe", "several_matches"),
        ("the Corner Cafe on Elm Street", "no_match"),
        ("Durand on Rue du Quai", "no_match"),
        ("14 Main Street", "terrace"),
        ("Main Street 16", "terrace"),
        ("13 Main Street", "no_match"),
        ("the chemist", "durand"),
        ("Durand's pharmacy", "durand"),
        ("Durand bakery", "no_match"),
        ("the cathedral", "dom"),
        ("St Martin's church", "martin"),
        ("all churches", "dom martin"),
        ("musee oceanique", "museum"),
        ("the museum", "museum"),
        ("the famous Ocean Museum", "museum"),
        ("the Ocean Musuem entrance", "museum"),
        ("the New Ocean Museum", "no_match"),
        ("the hospital", "hospital"),
        ("the hospital helipad", "helipad"),
        ("Princess Marie park", "park"),
        ("the nearest park to the hospital", "park"),
        ("the roof of the Corner Cafe on Main Street", "terrace"),
        ("the casino", "casino"),
        ("the church with the largest area", "dom"),
        ("the church with the second-largest area", "martin"),
        ("the Grand Casino (not the supermarket of the same name)", "casino"),
        ("Durand (not the pharmacy)", "no_match"),
        ("the Corner Cafe (not the supermarket)", "several_matches"),
        ("the Casino supermarket", "casino_shop"),
        ("the Lidl discount supermarket", "lidl"),
        ("the former Lidl", "no_match"),
        ("Mrs Rossi's flat at 14 Main Street", "terrace"),
        ("the tallest building near the park", "several_matches"),
        ("any park or casino", "park casino"),
        ("Le Grand", "no_match"),
        ("Quai", "no_match"),
        ("the bakery on Rue du Quai", "no_match"),
        ("the museum with the glass roof", "museum"),
        ("the museum with no stops on the way", "no_match"),
        ("the cathedral steps", "dom"),
        ("the museum > its roof", "museum"),
        ("places of worship", "dom martin shul"),
        ("Lido", "no_match"),
        ("the point", "no_match"),
        ("the corner", "no_match"),
        ("the museum > the supermarket nearest to it", "lidl"),
        ("the nearest supermarket", "casino_shop"),
        ("the second nearest supermarket", "lidl"),
        ("the supermarket nearest the cafe", "several_matches"),
        ("Lidl > the supermarket", "lidl"),
        ("Lidl > the other supermarket", "casino_shop"),
    ],
)
def test_a_real_town(port, said, expected):
    assert meant(said, port) == expected


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("to PAD bravo,", "pad_B"),
        ("pad A > B", "pad_B"),
        ("pads A and B", "pad_A pad_B"),
        ("pad A, pad B", "no_match"),
        ("pad Z", "no_match"),
        ("pad 9", "no_match"),
        ("Riverside Mall", "no_match"),
        ("the east corridor", "no_match"),
        ("Building 3's east wall", "building_3_east_face"),
        ("the west side of Building 3", "no_match"),
        ("the landing point on the roof of Building 9", "roof_pad_9"),
        ("the tallest building", "building_7"),
        ("the school that is farthest east", "school_zone_2"),
        ("all pads except A and the roof pad", "pad_B pad_C pad_D"),
        ("all pads except Z", "no_match"),
        ("the three schools", "several_matches"),
        ("the red building", "several_matches"),
        ("the Mill aka Building 7", "building_7"),
        ("the Mill (Building 7)", "building_7"),
        ("the Mill (Building 3)", "several_matches"),
        ("pad B (the rooftop one)", "no_match"),
        ("pad B (stay below 30 m)", "no_match"),
        ("pad B (not pad C)", "no_match"),
    ],
)
def test_a_generated_town(riverside, said, expected):
    assert meant(said, riverside) == expected


def test_words_that_the_map_cannot_check_are_handed_back(riverside):
    assert ground("pad B (the one with stripes)", riverside).unchecked == ("with stripes",)


def test_a_whole_kind_is_a_group(riverside):
    assert ground("any buildings", riverside).every.kind == "building"
    assert ground("both schools", riverside).every.category == "school"
    assert (ground("any pad", riverside).number, ground("every pad", riverside).number) == ("any", "all")


@pytest.mark.parametrize(("said", "pieces"), [("Main Street", ("main", "main.2")), ("LF-R 12", ("tfr", "tfr.2"))])
def test_the_pieces_of_one_place_are_no_question(port, said, pieces):
    found = ground(said, port)
    assert (found.entity_ids, found.in_pieces, found.doubt) == (pieces, True, None)


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("43.7347, 7.4206", {"lat": 43.7347, "lon": 7.4206}),
        ("GPS 43.7347N 7.4206E", {"lat": 43.7347, "lon": 7.4206}),
        ("lon 7.4206, lat 43.7347", {"lat": 43.7347, "lon": 7.4206}),
        ("43°44'06\"N 7°25'30\"E", {"lat": 43.735, "lon": 7.425}),
        ("N 43 44.1 E 7 25.5", {"lat": 43.735, "lon": 7.425}),
        ("x 120 y 300", {"x": 120, "y": 300}),
        ("the point (120, 300)", {"x": 120, "y": 300}),
        ("200 m north of the museum", {"anchor": "museum", "north_m": 200}),
        ("a point 100 ft due west of home", {"east_m": -30.48}),
        ("50 m south and 20 m east of Lidl", {"anchor": "lidl", "north_m": -50, "east_m": 20}),
        ("100 m NE of x 0 y 0", {"x": 0, "y": 0, "north_m": 70.711, "east_m": 70.711}),
        ("0.2 km on a bearing of 090 from Lidl", {"anchor": "lidl", "east_m": 200}),
        ("the corner of Main Street and Rue du Quai", {"x": 300, "y": 500}),
        ("the launch point", {}),
    ],
)
def test_positions_are_places(port, said, expected):
    assert ground(said, port).position.model_dump(exclude_defaults=True) == expected


@pytest.mark.parametrize(
    "said", ["7.4206, 43.7347", "x 120 y 300 z 40", "43°75'N 7°25'E", "200 m north of the cafe", "Lidl > 200 m north"]
)
def test_a_doubtful_position_is_a_question(port, said):
    assert ground(said, port).doubt


@pytest.mark.parametrize(
    ("said", "blamed"),
    [
        ("the Corner Cafe on Elm Street", "Elm Street"),
        ("the bakery on Main Street", "the bakery"),
        ("200 m north of the windmill", "the windmill"),
        ("the helipad nearest to the zoo", "the zoo"),
    ],
)
def test_the_right_words_are_blamed(port, said, blamed):
    assert fault_in(said, port, START).words == blamed


WORDS = "the a with aka of on and or ( ) , nearest north 200 m 12 Main Street cafe Lidl all except it roof x y ° 's one"


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=9))
def test_any_words_give_a_place_or_a_doubt(port, words):
    found = ground_phrase(" ".join(words), port, START)
    assert found.doubt or found.position or found.entity_ids


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("the second-tallest building", "several_matches"),
        ("the third-tallest building", "house_2"),
        ("the fifth-tallest building", "house_4"),
        ("the 6th tallest building", "no_match"),
        ("the building less than 30 m from House 0", "house_1"),
        ("the building at most 100 ft away from House 0", "house_1"),
    ],
)
def test_places_in_a_tie_each_take_up_a_rank(riverside, said, expected):
    houses = [
        Entity(
            id=f"house_{number}",
            kind="building",
            names=[f"House {number}"],
            footprint=[(x, 100), (x + 20, 100), (x + 20, 120), (x, 120)],
            z=(0, height_m),
        )
        for number, (x, height_m) in enumerate(zip(range(100, 300, 40), (50, 50, 40, 30, 20), strict=True))
    ]
    assert meant(said, World(riverside.map.model_copy(update={"entities": tuple(houses)}))) == expected


def test_a_street_that_only_addresses_know_tells_namesakes_apart(port):
    entities = tuple(entity for entity in port.map.entities if entity.category != "street")
    streetless = World(port.map.model_copy(update={"entities": entities}))
    assert meant("Corner Cafe in Main Street", streetless) == "corner_1"
    assert meant("Durand in Main Street", streetless) == "no_match"
