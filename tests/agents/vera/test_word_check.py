"""The word check, with no proposer: a TaskIR that cites its words goes in, and the unplaced words come out."""

import pytest

from uav_agents.vera.map_names import spelt_names
from uav_agents.vera.word_check import unplaced_words
from uav_schemas import TaskIR

IDS = {"pad A": "pad_A", "pad B": "pad_B", "depot 2": "depot_2", "North School": "school_zone_1"}
TO_B = {"name": "b", "action": "reach", "targets": ["pad_B"]}
TO_A = {"name": "a", "action": "reach", "targets": ["pad_A"]}
SCHOOL = {"target": "school_zone_1"}


@pytest.fixture
def unplaced(riverside):
    def check(text, *, noted=(), ignored=(), may_set_aside=None, **fields):
        """Each clause claims the whole text, which is the most that a proposer can do to hide a word."""

        def cited(words):
            return {"text": words, "span": (text.index(words), text.index(words) + len(words))}

        entities = [
            {"id": IDS[name], "ignored": "no need" if name in ignored else None, **cited(name)}
            for name in IDS
            if name in text and not any(name in note for note in noted)
        ]
        fields = {name: [each | {"span": (0, len(text))} for each in own] for name, own in fields.items()}
        task_ir = TaskIR.model_validate({"entities": entities, "noted": list(map(cited, noted)), **fields})
        found = unplaced_words(text, task_ir, spelt_names(text, riverside), may_set_aside)
        return [text[slice(*span)] for span, _ in found]

    return check


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Go to pad B and do not fly over any buildings.", "and do not fly over any buildings"),
        ("Go to pad B and back.", "and back"),
        ("Survey the whole of pad B.", "Survey the whole of pad B"),
        ("Go to pad B if the wind is calm.", "if the wind is calm"),
        ("Go to pad B, 40 m tops.", "40 m"),
        ("Go to pad B. Sprinkle holy incense everywhere.", "Sprinkle holy incense everywhere"),
        ("Go to pad B; North School is closed.", "North School"),
        ("Do not go to pad B.", "Do not go to pad B"),
        ("Avoid pad B.", "Avoid pad B"),
    ],
)
def test_a_bare_visit_does_not_account_for(unplaced, text, words):
    assert words in unplaced(text, goals=[TO_B])


@pytest.mark.parametrize("words", ["unless it rains", "never fly too low", "the mast is 45 m tall", "avoid the crowd"])
def test_a_condition_a_negation_or_a_measure_is_never_merely_noted(unplaced, words):
    assert unplaced(f"Go to pad B. {words}", goals=[TO_B], noted=[words])


@pytest.mark.parametrize("words", ["Good morning", "take photos", "the parcel weighs 2 kg", "no rush", "if possible"])
def test_what_binds_nothing_may_be_noted(unplaced, words):
    assert unplaced(f"Go to pad B, {words}.", goals=[TO_B], noted=[words]) == []


def test_a_number_needs_a_source(unplaced):
    ceiling = {"signal": "altitude", "max": 90}
    assert unplaced("Go to pad B, max 90 m.", goals=[TO_B], metric_bounds=[ceiling]) == []
    assert unplaced("Go to pad B, max 90 ft.", goals=[TO_B], metric_bounds=[ceiling])
    assert unplaced("Go to pad B.", goals=[TO_B], metric_bounds=[ceiling])


def test_a_place_needs_a_source(unplaced):
    assert unplaced("Go to pad B.", goals=[TO_B, TO_A])


def test_only_a_correction_withdraws_a_measure(unplaced):
    fields = {"goals": [TO_B], "metric_bounds": [{"signal": "altitude", "max": 50}], "noted": ["40 m"]}
    assert unplaced("Go to pad B, max 40 m, sorry, 50 m.", **fields) == []
    assert unplaced("Go to pad B, min 40 m, max 50 m.", **fields) == ["40 m"]


@pytest.mark.parametrize(
    ("words", "end"), [("Stay below", "max"), ("Never go below", "min"), ("Don't fly above", "max")]
)
def test_plain_words_fix_the_end_of_a_bound(unplaced, words, end):
    for read in ("min", "max"):
        found = unplaced(f"Go to pad B. {words} 50 m.", goals=[TO_B], metric_bounds=[{"signal": "altitude", read: 50}])
        assert bool(found) == (read != end)


def test_a_conditional_visit_is_not_made_unconditional(unplaced):
    text = "If you visit pad A, visit pad B."
    assert unplaced(text, goals=[TO_A, TO_B]) == ["If you visit pad A"]
    assert unplaced(text, goals=[TO_B | {"if_entering": "pad_A"}]) == []


def test_a_fact_that_the_map_lacks_is_no_fallback(unplaced):
    fields = {"goals": [TO_A], "fallbacks": [{"goal": "a", "targets": ["pad_B"]}]}
    assert unplaced("Go to pad A, or pad B if it is closed.", **fields) == []
    assert unplaced("Go to pad A, or pad B if it is crowded.", **fields) == ["if it is crowded"]


def test_any_order_is_not_made_an_order(unplaced):
    text = "Visit pad A and pad B in arbitrary order."
    assert unplaced(text, goals=[TO_A, TO_B]) == []
    assert unplaced(text, goals=[TO_A, TO_B], sequence=[{"before": "a", "after": "b"}])


def test_a_reserve_is_not_made_a_deadline(unplaced):
    text = "Go to pad B with 2 minutes in reserve."
    assert unplaced(text, goals=[TO_B], time_windows=[{"reserve_s": 120}]) == []
    assert unplaced(text, goals=[TO_B], time_windows=[{"latest_s": 120}])


def test_a_repair_sets_aside_no_more_than_the_first_reading(unplaced):
    text, fields = "Go to pad B; North School was yesterday.", {"goals": [TO_B], "ignored": ["North School"]}
    assert unplaced(text, **fields) == []
    assert unplaced(text, may_set_aside=[], **fields) == ["North School"]
