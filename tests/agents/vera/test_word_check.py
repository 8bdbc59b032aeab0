"""The word check, with no proposer: a TaskIR that cites its words goes in, and the unplaced words come out."""

import pytest

from uav_agents.vera.map_names import spelt_names
from uav_agents.vera.word_check import unplaced_words
from uav_schemas import TaskIR

IDS = {"pad A": "pad_A", "pad B": "pad_B", "depot 2": "depot_2", "North School": "school_zone_1"}
TO_B = {"name": "b", "action": "reach", "targets": ["pad_B"]}
TO_A = {"name": "a", "action": "reach", "targets": ["pad_A"]}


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


def test_a_stop_on_the_way_is_not_made_the_last(unplaced):
    text = "Go to pad B. On the way, pass pad A."
    assert unplaced(text, goals=[TO_A, TO_B], sequence=[{"before": "a", "after": "b"}]) == []
    assert unplaced(text, goals=[TO_A, TO_B], sequence=[{"before": "b", "after": "a"}]) == ["On the way"]


def test_a_reserve_is_not_made_a_deadline(unplaced):
    text = "Go to pad B with 2 minutes in reserve."
    assert unplaced(text, goals=[TO_B], time_windows=[{"reserve_s": 120}]) == []
    assert unplaced(text, goals=[TO_B], time_windows=[{"latest_s": 120}])


def test_a_repair_sets_aside_no_more_than_the_first_reading(unplaced):
    text, fields = "Go to pad B; North School was yesterday.", {"goals": [TO_B], "ignored": ["North School"]}
    assert unplaced(text, **fields) == []
    assert unplaced(text, may_set_aside=[], **fields) == ["North School"]


@pytest.mark.parametrize(
    ("words", "end"),
    [
        ("Go no higher than 50 m", "max"),
        ("At all times be higher than 50 m", "min"),
        ("Ceiling: 50 m", "max"),
        ("50 m AGL minimum", "min"),
        ("Fly at 50 m or lower", "max"),
        ("Do not exceed 50 m", "max"),
    ],
)
def test_a_comparison_is_neither_turned_round_nor_made_a_cruise(unplaced, words, end):
    for read in ("min", "max", "at"):
        found = unplaced(f"Go to pad B. {words}.", goals=[TO_B], metric_bounds=[{"signal": "altitude", read: 50}])
        assert bool(found) == (read != end)


def test_a_comparison_among_unknown_words_is_left_to_the_reader(unplaced):
    ceiling = {"signal": "altitude", "max": 50}
    assert unplaced("Go to pad B. Anything above 50 m is illegal.", goals=[TO_B], metric_bounds=[ceiling]) == []


@pytest.mark.parametrize(("words", "is_margin"), [("Never come closer than", True), ("Stay closer than", False)])
def test_a_margin_and_a_range_are_not_confused(unplaced, words, is_margin):
    text = f"Go to pad B. {words} 90 m to depot 2."
    as_margin = unplaced(text, goals=[TO_B], avoid=[{"target": "depot_2", "margin_m": 90}])
    as_range = unplaced(text, goals=[TO_B], metric_bounds=[{"signal": "within", "target": "depot_2", "distance_m": 90}])
    assert (bool(as_margin), bool(as_range)) == (not is_margin, is_margin)


@pytest.mark.parametrize(("word", "right", "wrong"), [("once", "after", "until"), ("until", "until", "after")])
def test_the_start_of_a_ban_is_not_made_its_end(unplaced, word, right, wrong):
    text = f"Avoid depot 2 {word} you reach pad B."
    assert unplaced(text, goals=[TO_B], avoid=[{"target": "depot_2", "scope": {right: "b"}}]) == []
    assert unplaced(text, goals=[TO_B], avoid=[{"target": "depot_2", "scope": {wrong: "b"}}])


@pytest.mark.parametrize(
    ("text", "counts_places"),
    [
        ("Visit pad A and pad B, the two of them.", True),
        ("We have two customers to visit, pad A and pad B.", True),
        ("Visit pad A and pad B, all three.", False),
        ("Make two sweeps of pad A and pad B.", False),
        ("Visit pad A and pad B, 2 high.", False),
    ],
)
def test_a_bare_number_passes_only_as_the_count_of_the_places(unplaced, text, counts_places):
    assert (unplaced(text, goals=[TO_A, TO_B]) == []) == counts_places


def test_a_share_of_the_camera_may_be_noted_but_not_one_of_the_battery(unplaced):
    assert unplaced("Go to pad B, keep 80% overlap.", goals=[TO_B], noted=["keep 80% overlap"]) == []
    assert unplaced("Go to pad B, keep 80% charge.", goals=[TO_B], noted=["keep 80% charge"]) == ["80%"]


def test_an_amount_without_its_number_is_not_passed_over(unplaced):
    assert unplaced("Hover at pad B for a few minutes.", goals=[TO_B | {"action": "hold"}])


def test_the_writer_is_not_taken_to_be_at_home_after_naming_a_place(unplaced):
    fields = {"goals": [TO_B, {"name": "h", "action": "reach", "targets": ["home"]}], "ignored": ["depot 2"]}
    assert unplaced("I work at depot 2. Go to pad B, then come to me.", **fields) == ["to me"]
    assert unplaced("I work at depot 2. Go to pad B, then come home.", **fields) == []


@pytest.mark.parametrize(("word", "first", "second"), [("before", "a", "b"), ("after", "b", "a")])
def test_the_former_and_the_latter_keep_their_order(unplaced, word, first, second):
    text = f"Visit pad A and pad B, the former {word} the latter."
    assert unplaced(text, goals=[TO_A, TO_B], sequence=[{"before": first, "after": second}]) == []
    assert unplaced(text, goals=[TO_A, TO_B], sequence=[{"before": second, "after": first}])


def test_what_is_taken_back_does_not_stay_in_force(unplaced):
    deadline = {"goals": [TO_B], "time_windows": [{"latest_s": 90}]}
    assert unplaced("Go to pad B within 90 s. Take the usual time, not 90 s.", **deadline) == ["not 90 s"]
    bans = {"goals": [TO_B], "avoid": [{"target": "pad_A"}, {"target": "depot_2"}]}
    assert "instead of pad A" in unplaced("Go to pad B, avoid pad A. Avoid depot 2 instead of pad A.", **bans)


def test_rounds_are_not_made_repeated_visits(unplaced):
    fields = {"goals": [TO_A | {"times": 3}, TO_B | {"times": 3}], "sequence": [{"before": "a", "after": "b"}]}
    assert unplaced("Fly pad A then pad B, three times.", **fields)
    assert unplaced("Fly pad A then pad B, three times each.", **fields) == []


def test_a_limit_may_be_noted_as_lifted_only_if_it_is_lifted_everywhere(unplaced):
    for words, binds in (("does not apply today", False), ("does not apply over water", True)):
        note = f"The old 50 m ceiling {words}"
        assert bool(unplaced(f"Go to pad B. {note}.", goals=[TO_B], noted=[note])) == binds


def test_a_number_may_be_replaced_from_afar(unplaced):
    text = "You have 200 s. Hover at pad B for 9 s. You have 90 s, not 200 s."
    fields = {"goals": [TO_B | {"action": "hold", "dwell_s": 9}], "noted": ["You have 200 s"]}
    assert unplaced(text, time_windows=[{"latest_s": 90}], **fields) == []
    assert unplaced(text, **fields)


def test_a_negated_verb_turns_its_role(unplaced):
    avoided = {"goals": [TO_B], "avoid": [{"target": "school_zone_1"}]}
    assert unplaced("Go to pad B. Do not visit North School.", **avoided) == []
    assert "Do not avoid North School" in unplaced("Go to pad B. Do not avoid North School.", **avoided)


def test_a_plain_verb_is_not_overruled_by_another_clause(unplaced):
    swapped = {"goals": [TO_A], "avoid": [{"target": "pad_B"}]}
    assert {"Go to pad B", "Avoid pad A"} <= set(unplaced("Go to pad B. Avoid pad A.", **swapped))


def test_an_order_takes_a_negation_only_where_its_words_order(unplaced):
    ordered = {"goals": [TO_A, TO_B], "sequence": [{"before": "a", "after": "b"}]}
    assert unplaced("Do not go to pad B until you have been to pad A.", **ordered) == []
    assert "but not too low" in unplaced("Go to pad A and pad B, but not too low.", **ordered)


def test_the_writers_place_puts_home_in_doubt_only_if_it_is_set_aside(unplaced):
    home = {"name": "h", "action": "reach", "targets": ["home"]}
    text = "I am at pad B. Come to me."
    assert "to me" in " ".join(unplaced(text, goals=[home], ignored=["pad B"]))
    assert "to me" not in " ".join(unplaced(text, goals=[TO_B, home]))


def test_nothing_follows_the_last_stop(unplaced):
    text, goals = "The job ends with a landing on pad B. Go through pad A.", [TO_A, TO_B | {"action": "touch_down"}]
    assert unplaced(text, goals=goals, sequence=[{"before": "a", "after": "b"}]) == []
    assert unplaced(text, goals=goals, sequence=[{"before": "b", "after": "a"}])


def test_a_bare_landing_after_a_patrol_has_no_place(unplaced):
    patrol = {"name": "p", "action": "patrol", "targets": ["pad_A", "pad_B"]}
    fields = {"goals": [patrol, TO_B | {"action": "touch_down"}], "sequence": [{"before": "p", "after": "b"}]}
    assert unplaced("Patrol pad A and pad B, then land.", **fields)
    assert unplaced("Patrol pad A and pad B, then land on the latter.", **fields) == []


def test_a_wide_berth_needs_its_number(unplaced):
    assert unplaced("Go to pad B; give depot 2 a wide berth.", goals=[TO_B], avoid=[{"target": "depot_2"}])


def test_a_second_amount_shares_the_limit_word_of_the_first(unplaced):
    for read in ("max", "at"):
        bounds = [{"signal": "speed", "max": 10}, {"signal": "speed", read: 12}]
        found = unplaced("Go to pad B. Max 10 m/s, 12 m/s later.", goals=[TO_B], metric_bounds=bounds)
        assert bool(found) == (read == "at")


def test_all_that_follows_only_after_comes_first(unplaced):
    text = "Go to pad B, but only after pad A and then depot 2."
    goals = [TO_A, TO_B, {"name": "d", "action": "reach", "targets": ["depot_2"]}]
    for order, right in (("adb", True), ("abd", False)):
        sequence = [{"before": order[at], "after": order[at + 1]} for at in (0, 1)]
        assert (unplaced(text, goals=goals, sequence=sequence) == []) == right


def test_a_time_does_not_take_the_negation_of_a_goal(unplaced):
    assert unplaced("Do not fly to pad B in 90 s.", goals=[TO_B], time_windows=[{"goal": "b", "latest_s": 90}])
    early = {"goals": [TO_B], "time_windows": [{"goal": "b", "earliest_s": 90}]}
    assert unplaced("Do not reach pad B before 90 s.", **early) == []


def test_a_dependence_is_a_condition(unplaced):
    assert unplaced("Go to pad B, subject to approval.", goals=[TO_B], noted=["subject to approval"])


@pytest.mark.parametrize(
    ("words", "times", "entries", "fits"),
    [
        ("more than twice", 2, None, False),
        ("no less than twice", 2, None, True),
        ("fewer than four times", 1, 4, False),
        ("no more than four times", 1, 4, True),
        ("exactly three times", 3, None, False),
        ("exactly three times", 3, 3, True),
    ],
)
def test_a_count_is_held_to_its_qualifier(unplaced, words, times, entries, fits):
    limit = [{"target": "pad_B", "entries": entries}] if entries else []
    assert (unplaced(f"Visit pad B {words}.", goals=[TO_B | {"times": times}], avoid=limit) == []) is fits


@pytest.mark.parametrize("leg", ["east 60 m", "due north for 60 m", "60 m to the south-west"])
def test_a_length_with_a_heading_is_no_height(unplaced, leg):
    cruise = {"goals": [TO_B], "metric_bounds": [{"signal": "altitude", "at": 60}]}
    assert leg in unplaced(f"Fly {leg} and go to pad B.", **cruise)
    assert not unplaced("Fly east at 60 m and go to pad B.", **cruise)
