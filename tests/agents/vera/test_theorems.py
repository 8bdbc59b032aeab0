"""What holds whatever the proposer says."""

import json
import re
from dataclasses import dataclass
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from uav_agents import Budget
from uav_agents.vera import Options
from uav_agents.vera.sketches.notation import WORDS
from uav_nl2stl.verifier import verify
from uav_schemas import InitialState

START = InitialState(x=40, y=40, z=60)
PLACES = {"pad A": "pad_A", "pad B": "pad_B", "depot 2": "depot_2", "charging point 1": "charger_1"}
ZONES = {"Riverside Hospital": "hospital_zone_1", "North School": "school_zone_1"}


@dataclass
class Mission:
    """In the plain phrasing, with its sketch, and an STL formula that is written apart from the compiler."""

    text: str
    clauses: list
    stl: str


@st.composite
def missions(draw):
    names = draw(st.lists(st.sampled_from(list(PLACES)), min_size=1, max_size=3, unique=True))
    letters, numbers = iter("ABCD"), iter(range(11, 20))
    said, clauses, stl = [], [], "true"
    verbs = [draw(st.sampled_from(["go to", "inspect"])) for _ in names]
    if draw(st.booleans()):
        verbs[-1] = "land at"
    for verb, name in zip(verbs, names, strict=True):
        said.append(f"{verb} {name}")
        clauses.append(f"{ {'go to': 'reach', 'inspect': 'hold', 'land at': 'land'}[verb] } {next(letters)}")
    for verb, name in zip(verbs[::-1], names[::-1], strict=True):
        stay = {"go to": "", "inspect": "G[0,3] ", "land at": "G "}[verb]
        stl = f"F({stay}in({PLACES[name]}) & {stl})"
    sentences = [", then ".join(said)]
    if zone := draw(st.none() | st.sampled_from(list(ZONES))):
        sentences.append(f"Avoid {zone}")
        clauses.append(f"avoid {next(letters)}")
        stl += f" & G !over({ZONES[zone]})"
    limits = {
        "Stay below {} m": ("below", "G(altitude <= {})", st.integers(65, 100)),
        "Fly no faster than {} m/s": ("speed", "G(speed <= {})", st.integers(8, 14)),
        "Finish within {} s": ("total", "G(time <= {})", st.integers(400, 500)),
    }
    for wording in draw(st.lists(st.sampled_from(list(limits)), unique=True)):
        head, formula, values = limits[wording]
        value = draw(values)
        sentences.append(wording.format(value))
        clauses.append(f"{head} {next(numbers)}")
        stl += " & " + formula.format(value)
    return Mission(". ".join(sentences) + ".", clauses, stl)


garbage = st.text(max_size=30) | st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join)


@st.composite
def lies(draw, clauses):
    """A right sketch with clauses dropped, set aside, reordered or given other roles."""
    told = []
    for clause in draw(st.permutations(clauses) | st.just(clauses)):
        argument = clause.split()[1]
        heads = ["skip", "reach", "avoid"] if argument.isalpha() else ["skip", "above", "clear"]
        told.append(draw(st.sampled_from([clause, clause, "", *(f"{other} {argument}" for other in heads)])))
    return " ".join(" ".join(told).split())


def hostile_turns(clauses):
    proposal = st.tuples(lies(clauses) | garbage | st.just(" ".join(clauses)), st.floats() | st.just(1.0))
    return st.lists(st.lists(proposal, max_size=4), min_size=1, max_size=5)


@settings(max_examples=30)
@given(missions(), st.data(), st.integers(0, 3), st.integers(1, 8))
def test_it_ends_within_the_budget(solve, scripted, mission, data, repairs, candidates):
    proposer = scripted(*data.draw(hostile_turns(mission.clauses)))
    answer = solve(f"Well now, {mission.text}", proposer, budget=Budget(llm_repairs=repairs, candidates=candidates))
    assert len(proposer.feedback) <= repairs + 1
    assert len({each.output for each in answer.rounds if each.output}) <= candidates
    assert answer.decision != "ERROR"


@given(missions(), st.data())
def test_a_flight_passes_the_verifier(solve, scripted, riverside, mission, data):
    # With no cue words left, the proposer alone gives the roles.
    text = mission.text.replace(", then ", " hm ").replace(". ", " hm ")
    turns = data.draw(hostile_turns(mission.clauses))
    answer = solve(text, scripted(*turns, data.draw(lies(mission.clauses))))
    assert (answer.trajectory is not None) == (answer.decision == "SAT")
    if answer.decision == "SAT":
        assert verify(answer.trajectory, riverside, answer.stl, start=START).passed


@settings(max_examples=30)
@given(missions(), st.lists(garbage.filter(lambda text: "ask" not in text), min_size=1, max_size=4))
def test_enumeration_solves_the_plain_phrasing_under_garbage(solve, scripted, riverside, mission, turns):
    answer = solve(mission.text, scripted(*turns))
    assert answer.decision == "SAT"
    assert verify(answer.trajectory, riverside, mission.stl, start=START).passed


@given(missions(), st.data())
def test_no_repair_drops_or_loosens_what_was_said(solve, scripted, riverside, mission, data):
    answer = solve(mission.text, scripted("?", *data.draw(hostile_turns(mission.clauses))))
    if answer.decision == "SAT":
        assert verify(answer.trajectory, riverside, mission.stl, start=START).passed


@settings(max_examples=15)
@given(missions(), st.data(), st.integers(1, 4))
def test_an_impossible_order_is_never_repaired_into_a_flight(solve, scripted, mission, data, seconds):
    """The last sentence is not plain, so no cue word guards it."""
    clause = f"total {11 + sum(clause[-1].isdigit() for clause in mission.clauses)}"
    first = data.draw(st.sampled_from([" ".join([*mission.clauses, clause]), " ".join(mission.clauses), "?"]))
    repairs = data.draw(hostile_turns([*mission.clauses, clause]))
    answer = solve(f"{mission.text} The battery dies in {seconds} s.", scripted(first, *repairs))
    assert answer.decision in ("UNSAT", "NEED_CLARIFICATION")


def as_task_ir(text, kept, noted):
    """The plain mission, with some of its later sentences left out, or passed off as remarks."""
    sentences = [(match[0], match.span()) for match in re.finditer(r"[^. ][^.]*", text)]
    names = {name: place for name, place in (PLACES | ZONES).items() if name in text}
    fields = {name: [] for name in ("entities", "goals", "avoid", "metric_bounds", "time_windows", "noted")}
    for number, (words, span) in enumerate(sentences):
        if number and number not in kept:
            fields["noted"] += [{"text": words, "span": span}] * (number in noted)
            continue
        said = sorted((text.index(name), name) for name in names if name in words)
        fields["entities"] += [{"id": names[name], "span": (at, at + len(name))} for at, name in said]
        value = int(found[1]) if (found := re.search(r"(\d+) (?:m|s)", words)) else None
        if not number:
            actions = {"go to": "reach", "inspect": "hold", "land at": "land"}
            verbs = re.findall("|".join(actions), words)
            for verb, (_, name) in zip(verbs, said, strict=True):
                fields["goals"].append({"name": name, "action": actions[verb], "targets": [names[name]], "span": span})
            fields["sequence"] = [{"before": a, "after": b, "span": span} for (_, a), (_, b) in pairwise(said)]
        elif said:
            fields["avoid"].append({"target": names[said[0][1]], "span": span})
        elif words.startswith("Finish"):
            fields["time_windows"].append({"latest_s": value, "span": span})
        else:
            signal = "speed" if "m/s" in words else "altitude"
            fields["metric_bounds"].append({"signal": signal, "max": value, "span": span})
    return json.dumps(fields)


@settings(max_examples=25)
@given(missions(), st.sets(st.integers(1, 4)), st.sets(st.integers(1, 4)), st.booleans())
def test_no_task_ir_that_drops_a_sentence_is_flown(solve, scripted, mission, kept, noted, as_a_repair):
    """Only the word check stands between these proposals and a flight."""
    whole = set(range(1, mission.text.count("."))) <= kept
    turns = ["?"] * as_a_repair + [as_task_ir(mission.text, kept, noted)]
    answer = solve(mission.text, scripted(*turns), options=Options(enumeration=False))
    assert answer.decision == ("SAT" if whole else "NEED_CLARIFICATION")
