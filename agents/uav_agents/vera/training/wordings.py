"""Reading the files of voices/: each line is `meaning :: wording | wording`, and a meaning becomes a graph of slots."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, pairwise, product
from pathlib import Path
from random import Random

from uav_agents.vera.embedded.graph import BOUNDS, GOALS

VOICES = Path(__file__).with_name("voices")
PLACE_SLOTS, HOME_SLOT, PREVIOUS_GOAL = "ABCDEFHZ", "H", "Z"
MARK = re.compile(
    r"(?<![A-Za-z0-9])(?P<slot>[A-HJ-Z])(?:\[(?P<said>[^\[\]]+)\]|(?![A-Za-z0-9]))"
    r"|\{(?P<noted>[^{}]+)\}|<(?P<cannot>[^<>]+)>|\?\[(?P<vague>[^\[\]]+)\]"
)
_CHOICE = re.compile(r"\(\((.*?)\)\)|@[a-z]+")
_DRAWS_OF_A_PATTERN = 14
_AMOUNT_OF = {"hold": "dwell", "land": "dwell", "avoid": "margin", "orbit": "orbit_radius", "survey": "spacing"}
_AMOUNT_OF |= {head: head for head in ("times", "atmost", "by", "notbefore", "radius")}
_SECOND_ROLES = {"land": "then_land", "end": "then_end", "avoid": "avoided", "inside": "confined"}
_PRECEDENCE = ("spare", "response", "patrol", "orbit", "survey", "follow", "hold", "land", "end", "go")


@dataclass(frozen=True)
class SlotGraph:
    """A graph whose nodes are the letters of a wording."""

    roles: dict[str, str]
    flags: dict[str, frozenset[str]]
    links: frozenset[tuple[str, str, str]]

    @property
    def goals(self) -> list[str]:
        return [slot for slot, role in self.roles.items() if role in GOALS and slot != PREVIOUS_GOAL]


@dataclass(frozen=True)
class VoicedWording:
    kind: str
    """`mission`, or one of the headings with no statement, such as `then` and `place`."""
    text: str
    meaning: SlotGraph


def read_voice(path: Path, seed: int = 0) -> Iterator[VoicedWording]:
    """`seed` draws the choices of patterns. A meaning with a slot in two roles that no node can hold is passed over."""
    lines, rng = path.read_text("utf-8").split("\n"), Random(f"{path.name} {seed}")
    named = {name: options for name, _, options in (line.partition(" = ") for line in lines if line.startswith("@"))}
    for line in lines:
        heading, separator, wordings = line.partition(" :: ")
        if separator and not line.startswith("#"):
            with suppress(ValueError):
                kind = "mission" if "(" in heading else heading.strip()
                meaning = read_meaning(heading if kind == "mission" else "")
                for pattern in wordings.split(" | "):
                    for _ in range(_DRAWS_OF_A_PATTERN if named else 1):
                        text = _drawn(pattern, named, rng) if named else pattern
                        yield VoicedWording(kind, text.replace("\\n", "\n").strip(), meaning)


def _drawn(pattern: str, named: dict[str, str], rng: Random) -> str:
    while _CHOICE.search(pattern):
        pattern = _CHOICE.sub(lambda choice: rng.choice(named.get(choice[0], choice[1]).split("/")), pattern)
    return pattern


def read_meaning(statements: str) -> SlotGraph:
    roles: dict[str, set[str]] = defaultdict(set)
    flags: dict[str, set[str]] = defaultdict(set)
    links: set[tuple[str, str, str]] = set()
    for statement in statements.split():
        if ">" in statement:
            for earlier, later in pairwise(statement.split(">")):
                links |= {("before", *pair) for pair in product(earlier.split(","), later.split(","))}
        elif "=" in statement:
            links.add(("again", statement[0], statement[2]))
        else:
            head, _, arguments = statement.rstrip(")").partition("(")
            _add_statement(head, [argument.split("|") for argument in arguments.split(",")], roles, flags, links)
    chosen = {}
    for slot in sorted(set(re.findall("[A-Z]", statements))):
        chosen[slot], more = _one_role(roles[slot] or {"anchor"})
        flags[slot] |= more | ({"home"} if slot == HOME_SLOT else set())
    return SlotGraph(chosen, {slot: frozenset(flags[slot]) for slot in chosen}, frozenset(links))


def _add_statement(
    head: str,
    arguments: list[list[str]],
    roles: dict[str, set[str]],
    flags: dict[str, set[str]],
    links: set[tuple[str, str, str]],
) -> None:
    first, last = arguments[0], arguments[-1]
    slots = [slot for choice in arguments for slot in choice]
    places = [slot for slot in slots if slot in PLACE_SLOTS]

    def link(kind: str, sources: list[str], targets: list[str]) -> None:
        links.update((kind, *pair) for pair in product(sources, targets))

    def give(role: str, takers: list[str]) -> None:
        for slot in takers:
            roles[slot].add(role)

    links.update(("or", *pair) for choice in arguments for pair in combinations(choice, 2))
    if head in _AMOUNT_OF and last[0] not in PLACE_SLOTS:
        give(_AMOUNT_OF[head], last)
        link("of", last, first)
    if head in (*GOALS, "start", "avoid", "inside"):
        give(head, places)
        links.update(("with", *pair) for pair in combinations(places, 2) if head == "patrol")
    elif head in (*BOUNDS, "total", "reserve", "skip", "fix"):
        give(*(("skip", first) if head == "fix" else (head, slots)))
    elif head in ("once", "back", "out"):
        for slot in first:
            flags[slot].add(head)
    elif head in ("within", "gap"):
        give(head, arguments[1])
        link("of", arguments[1], first)
        link("after", arguments[1], last)
    elif head == "near":
        give("near", last)
        link("over", first, arguments[1])
        link("of", last, arguments[1])
    elif head in ("over", "until", "after", "else", "if"):
        link(head, first, last)
        if head in ("else", "if"):
            give("spare" if head == "else" else "response", last)


def _one_role(roles: set[str]) -> tuple[str, set[str]]:
    """The main role, and the others as flags. To go to a place is part of every other goal there."""
    role = next((role for role in _PRECEDENCE if role in roles), min(roles))
    others = roles - {role, "go"}
    if role in ("spare", "response", "patrol"):
        others -= {"hold"} if role == "patrol" else set(GOALS)
    if role == "land":
        others -= {"end"}
    if others and (role not in GOALS or not others <= set(_SECOND_ROLES)):
        raise ValueError(f"one slot cannot be {' and '.join(sorted(roles))}")
    return role, {_SECOND_ROLES[other] for other in others}
