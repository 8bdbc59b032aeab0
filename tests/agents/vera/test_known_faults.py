"""The kinds of misreading that release 1 flew, each put to the shipped reader."""

import pytest

from uav_agents.vera import Vera, read_back
from uav_schemas import InitialState

START = InitialState(x=40, y=40, z=60, endurance_s=900)


@pytest.fixture(scope="module")
def read(riverside):
    agent = Vera()
    return lambda instruction: agent.read(instruction, riverside, START)


READINGS = {
    "Visit depot 2 exactly twice.": (
        "Reach depot 2. Then reach depot 2, having left it in between. Enter depot 2 at most 2 times."
    ),
    "Fly to pad B and do not fly over any buildings.": (
        "Reach pad B. Avoid Building 3. Avoid Building 7. Avoid Building 9."
    ),
    "Fly out and back to depot 2.": "Reach depot 2. Then end the flight at home.",
    "Survey North School.": "Survey North School, with lines 30 m apart (no spacing was given).",
    "Go to pad B, 70 m max, 6 m/s max, within 5 minutes.": (
        "Reach pad B, arriving by 300 s. Stay at or below 70 m. Fly no faster than 6 m/s."
    ),
    "Take the kit to pad B from depot 2.": "Stay at depot 2 for 3 s. Then stay at pad B for 3 s.",
    "Avoid North School once you reach pad A.": "Reach pad A. Avoid North School after leaving pad A.",
    "Go to pad D. If you visit pad A, visit pad B.": "Reach pad D. After each time at pad A, reach pad B.",
    "Visit pad A, pad B and depot 2 in arbitrary order.": (
        "Reach pad A. Also, in any order, reach pad B. Also, in any order, reach depot 2."
    ),
    "Land on pad B with 2 minutes of battery in reserve.": (
        "Land at pad B. Be done in 780 s (120 s of the endurance stay in reserve)."
    ),
    "Inspect the crane, then land on the pad nearest to it.": (
        "Stay at the crane for 3 s. Then land at roof pad on Building 9."
    ),
    "Go to the Riverside Hospital campus.": "Reach Riverside Hospital.",
    "Go to Building 7 (the Mill).": "Reach Building 7.",
    "Head east 150 m and come back.": "Reach east 150 m (x 190, y 40). Then end the flight at home.",
    "Fly on a bearing of 090 for 200 m.": "Reach on a bearing of 090 for 200 m (x 240, y 40).",
    "Fly 100 m east at 60 m.": "Reach 100 m east (x 140, y 40). Cruise at 60 m, give or take 2.",
    "Wait at depot 2 for 10 s and land on pad B at least 1 minute later.": (
        "Stay at depot 2 for 10 s. Then land at pad B. Begin at pad B at least 60 s after leaving depot 2."
    ),
    "Inspect the crane, keeping 10 m away from it.": "Stay at the crane for 3 s. Avoid the crane by 10 m.",
    "Takeoff. Waypoint 1: depot 2. Waypoint 2: pad D. Waypoint 3: pad B.": (
        "Reach depot 2. Then reach pad D. Then reach pad B."
    ),
}


@pytest.mark.parametrize("instruction", READINGS)
def test_no_word_vanishes_and_no_role_flips(read, riverside, instruction):
    task_ir = read(instruction)
    assert not task_ir.uncertainty
    assert " ".join(read_back(task_ir, riverside, START)) == READINGS[instruction]


@pytest.mark.parametrize(
    ("instruction", "words"),
    [
        ("Go to pad B, and come home if the wind is over 8 m/s.", "wind"),
        ("Go to the Corner Cafe on Main Street, then land on pad B.", "Corner Cafe"),
        ("Keep 50 m north of the Mill. Go to pad B.", "50 m north"),
    ],
)
def test_a_question_quotes_the_words_at_fault(read, instruction, words):
    asked = " ".join(doubt.text for doubt in read(instruction).uncertainty)
    assert words in asked
    assert "pad B" not in asked


@pytest.mark.parametrize(
    "added", ["Also call at pad D.", "Never cross East School.", "Height limit 37 m.", "Then chase the pigeons away."]
)
def test_an_added_sentence_is_never_passed_over_in_silence(read, riverside, added):
    before, after = (read(f"Inspect depot 2, then land on pad B. {more}".strip()) for more in ("", added))
    assert not before.uncertainty
    assert after.uncertainty or read_back(after, riverside, START) != read_back(before, riverside, START)


def test_a_briefing_of_300_words_is_read(read):
    stop = "Then fly to {} and hover there for {} seconds, because the site manager would like some new pictures. "
    places = ["pad A", "pad B", "pad D", "depot 2", "the Mill", "Building 3", "Building 9", "the crane"] * 2
    briefing = "".join(stop.format(place, 10 + at) for at, place in enumerate(places))
    assert len(briefing.split()) >= 300
    task_ir = read(briefing)
    assert [goal.dwell_s for goal in task_ir.goals] == list(range(10, 26))


@pytest.mark.parametrize(
    ("instruction", "landings"),
    [
        ("Go to pad B, then come back and land where you started.", 1),
        ("Stay above 50 m except for take-off and landing; go to pad B and back.", 0),
    ],
)
def test_no_landing_is_made_up(solve, instruction, landings):
    answer = solve(instruction, None)
    assert answer.decision == "SAT", answer.message
    assert sum(goal["action"] == "touch_down" for goal in answer.task_ir["goals"]) == landings


def test_a_position_off_the_map_is_refused_for_that_reason(solve):
    assert "west 100 m lies outside the map" in solve("Fly west 100 m.", None).message
    assert solve("Fly west 20 m.", None).decision == "SAT"


@pytest.mark.parametrize(
    ("instruction", "words"),
    [
        ("Fly 50 m past depot 2.", "50 m past"),
        ("Follow the west corridor for 100 m.", "100 m"),
        ("Fly to pad B at 100 m above sea level.", "above sea"),
        ("Hover 15 m above the roof of Building 3 for 20 s.", "above the roof"),
        ("Go to pad B and descend at 1 m/s.", "1 m/s"),
        ("Spend no more than 10 seconds over the hospital.", "10 seconds"),
        ("Start in 2 minutes and go to depot 2.", "2 minutes"),
        ("Visit two of pad B, pad D and depot 2.", "two of"),
        ("Visit all pads but pad D.", "pad D"),
        ("Land next to the Mill.", "next to"),
        ("Wait outside the hospital for 30 seconds.", "outside"),
        ("Fly halfway to depot 2 and come back.", "halfway"),
        ("Go to depot 2 and return by the same route.", "same route"),
        ("Fly between the Mill and Building 3 to pad B.", "between"),
        ("Keep the Mill in sight while flying to pad B.", "in sight"),
        ("Go to depot 2, then pad D, then do it again in reverse.", "again"),
        ("Never go to pad D, no wait, pad B, and land.", "Never"),
    ],
)
def test_words_that_change_a_place_or_an_amount_make_a_question(read, instruction, words):
    assert words in " ".join(doubt.text for doubt in read(instruction).uncertainty)


@pytest.mark.parametrize(
    "instruction",
    [
        "Fly to pad B at 100 m above the ground.",
        "Land on the Mill.",
        "Wait outside the Mill for 30 seconds.",
        "Climb to 50 m and fly to pad B at 5 m/s.",
        "Hover at depot 2 for no less than 10 seconds.",
        "Go to pad D, no wait, pad B.",
    ],
)
def test_their_plain_twins_are_flown(read, instruction):
    assert not read(instruction).uncertainty
