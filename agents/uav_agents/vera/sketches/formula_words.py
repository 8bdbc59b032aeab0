"""For the ablation without a typed IR: STL over placeholders, as the second adapter writes it.

    F ( G_for dwell A & time<= 11 & F_from dwell ( G B ) ) & G ( ! over C ) & G ( altitude<= 12 )

A letter is being at that place. `A else B` is A unless the map blocks it, since the model sees no map.
"""

import re
from collections.abc import Iterator

from uav_agents.vera.masking import LETTERS, NUMBERS, Masked
from uav_agents.vera.sketches.notation import GOALS, QUESTIONS, SketchClause, SketchError, stages
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import parse
from uav_nl2stl.mission.compiler import presence
from uav_nl2stl.world import World

_BOUNDS = {"above": "altitude>=", "below": "altitude<=", "speed": "speed<=", "clear": "clearance>=", "total": "time<="}
_OPERATORS = ("eventually", "always", "until", "F_from", "G_for", "U_from", "!", "&", "|", "(", ")")
WORDS = (*_OPERATORS, *_BOUNDS.values(), "time>=", "over", "far", "else", "dwell", "true", "ask", *QUESTIONS)
WORDS += (*LETTERS, *NUMBERS)
_PLACE, _NUMBER = f"[{''.join(LETTERS)}]", r"(\d\d|dwell)"

Visit = tuple[str, SketchClause]


def write_formula(clauses: list[SketchClause], laps: dict[str, int]) -> str:
    """The formula that a sketch compiles to. The laps of a patrol are flown in the order spoken."""
    if question := next((clause for clause in clauses if clause.head == "ask"), None):
        return " ".join(question.words())
    goals = [clause for clause in clauses if clause.head in GOALS]
    levels: list[list[Visit]] = []
    for stage in stages(goals):
        unordered: list[Visit] = []
        for goal in (goals[position] for position in stage):
            count = laps[goal.details["laps"][0]] if "laps" in goal.details else 1
            if goal.head == "route" or count > 1:
                levels += [[(letter, goal)] for letter in goal.arguments * count]
            else:
                unordered += [(letter, goal) for letter in goal.arguments[: 1 if goal.either else None]]
        levels += [unordered] if unordered else []
    parts = [_chain(levels, "", "")] if levels else []
    for clause in clauses:
        parts += _invariants(clause, levels)
    return " & ".join(parts) if levels else "ask other"


def _chain(levels: list[list[Visit]], guard: str, wait: str) -> str:
    branches = []
    for letter, goal in levels[0]:
        places = goal.arguments if goal.either else (" else ".join((letter, *goal.details.get("else", ()))),)
        (dwell,) = goal.details.get("for", ("dwell" if goal.head == "hold" else "",))
        stay = "always " if goal.head == "land" else f"G_for {dwell} " if dwell else ""
        witness = " | ".join(stay + place for place in places)
        parts = [f"( {witness} )" if goal.either else witness]
        parts += [f"time<= {number}" for number in goal.details.get("by", ()) if not guard]
        if levels[1:] or dwell:
            parts.append(_chain(levels[1:], guard, dwell) if levels[1:] else _sometime("true", guard, dwell))
        branches.append(_sometime(" & ".join(parts), guard, wait))
    return " & ".join(branches)


def _sometime(operand: str, guard: str, wait: str) -> str:
    operand = f"( {operand} )" if " " in operand else operand
    if guard:
        return f"{guard} {f'U_from {wait}' if wait else 'until'} {operand}"
    return f"{f'F_from {wait}' if wait else 'eventually'} {operand}"


def _invariants(clause: SketchClause, levels: list[list[Visit]]) -> Iterator[str]:
    for argument in clause.arguments:
        if clause.head in _BOUNDS:
            yield f"always {_BOUNDS[clause.head]} {argument}"
        elif clause.head == "inside":
            yield f"always {argument}"
        elif clause.head == "avoid":
            margin, until = clause.details.get("margin"), clause.details.get("until", ())
            guard = f"far {argument} {margin[0]}" if margin else f"! over {argument}"
            ends = [count for count, level in enumerate(levels, 1) for _, goal in level if {*until} & {*goal.arguments}]
            yield _chain(levels[: ends[0]], guard, "") if ends else f"always {guard}"
        elif "after" in clause.details:
            yield f"always ( time>= {clause.details['after'][0]} | ! {argument} )"


def read_formula(words: str, masked: Masked, world: World) -> f.Formula:
    """The words as STL about the map. Raises InputError if they do not parse, and SketchError if they do not fit."""

    def ids(letter: str) -> tuple[str, ...]:
        if letter not in masked.places:
            raise SketchError(f"the instruction has no place {letter}")
        return masked.places[letter].entity_ids

    def value(number: str) -> str:
        if number != "dwell" and number not in masked.quantities:
            raise SketchError(f"the instruction has no number {number}")
        return f"{world.rules.dwell_s if number == 'dwell' else masked.quantities[number].value:.6f}"

    def first_open(match: re.Match[str]) -> str:
        *tried, last = match[0].split(" else ")
        return next((letter for letter in tried if not all(map(world.is_blocked, ids(letter)))), last)

    text = re.sub(rf"\b{_PLACE}( else {_PLACE})+\b", first_open, words)
    text = re.sub(rf"\b(over |far )?({_PLACE})\b", lambda m: f"{m[1] or 'in '}(place_{m[2]})", text)
    text = re.sub(rf"far (\S+) {_NUMBER}", lambda m: f"(dist_over{m[1]} >= {value(m[2])})", text)
    text = re.sub(rf"altitude>= {_NUMBER}", lambda m: f"(altitude >= {value(m[1])} | takeoff | touchdown)", text)
    text = re.sub(rf"(\w+[<>]=) {_NUMBER}", lambda m: f"({m[1]} {value(m[2])})", text)
    text = re.sub(rf"([FU])_from {_NUMBER}", lambda m: f"{m[1]}[{value(m[2])},inf]", text)
    text = re.sub(rf"G_for {_NUMBER}", lambda m: f"G[0,{value(m[1])}]", text)

    def placed(formula: f.Formula, chosen: dict[str, str]) -> f.Formula:
        """A visit to a plural is one visit to each of its places; in an invariant, a plural is any of them."""
        match formula:
            case f.Region(kind, place):
                members = (chosen[place],) if place in chosen else ids(place[-1])
                return f.any_of(presence(i, world) if kind == "in" else f.Region(kind, i) for i in members)
            case f.Compare(signal, sign, metres, str(place)):
                return f.all_of(f.Compare(signal, sign, metres, i) for i in ids(place[-1]))
        editions = [chosen]
        if isinstance(formula, f.Eventually | f.Until):
            witness = f.conjuncts(f.children(formula)[-1])[0]
            atom = witness.operand if isinstance(witness, f.Always) else witness
            if isinstance(atom, f.Region) and ids(atom.entity[-1]) and masked.places[atom.entity[-1]].number == "all":
                editions = [chosen | {atom.entity: i} for i in ids(atom.entity[-1])]
        return f.all_of(
            f.with_children(formula, tuple(placed(child, edition) for child in f.children(formula)))
            for edition in editions
        )

    return placed(parse(text), {})
