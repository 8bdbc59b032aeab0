"""Missions for training: wordings joined into one instruction, with slots filled and slips added."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from random import Random

from uav_agents.vera.embedded.graph import ASIDES, GOALS, Aside, Node, NodeLink, ReadingGraph
from uav_agents.vera.training.fillers import DIMENSIONS, NAME_CLOSE, NAME_OPEN, Fillers
from uav_agents.vera.training.wordings import HOME_SLOT, MARK, PLACE_SLOTS, PREVIOUS_GOAL, SlotGraph, VoicedWording
from uav_schemas.task_ir import Span

# A wording that places itself in the whole mission may only stand there.
_OPENS = re.compile(r"\b(first|1st|start|begin|initial|outset|kick|anything else|take ?off|launch)|\b1[.):]", re.I)
_CLOSES = re.compile(r"\b(last|final|finish|end|conclu|wrap)", re.I)
_PLAIN_LINKS = (", then ", ", then ", " then ", " and then ", ". Then ", ". ", ", ", " and ", ", and ", "; ")
_LIMIT_LINKS = (". ", ". ", ". ", ". ", ", ", ", ", "; ", " and ", ", and ", ", but ", " - ", "\n")
_RANGE = re.compile(r"\s?(?:and|to|-|–)\s?[LMJTUSVW]\b")
_UNPUNCTUATED_SHARE = 0.06
_WHOLE_SHARE = 0.13
_LISTABLE = ("go", "hold", "avoid", "patrol", "orbit", "survey")


@dataclass(frozen=True)
class Lesson:
    """An instruction, where it spells names of the map, and its right reading."""

    text: str
    names: tuple[Span, ...]
    graph: ReadingGraph
    unsure: tuple[Span, ...] = ()
    """Words that may be plain or noted."""


@dataclass
class _Sheet:
    """A lesson while it is written."""

    rng: Random
    fillers: Fillers
    slips: float
    text: str = ""
    names: list[Span] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    links: set[NodeLink] = field(default_factory=set)
    asides: list[Aside] = field(default_factory=list)
    last_goals: list[int] = field(default_factory=list)

    def write(self, words: str) -> Span:
        start = len(self.text)
        for number, part in enumerate(re.split(f"[{NAME_OPEN}{NAME_CLOSE}]", words)):
            if number % 2:
                self.names.append((len(self.text), len(self.text) + len(part)))
            self.text += part if number % 2 else re.sub(r"[a-z]{4,}", self._slipped, part)
        return start, len(self.text)

    def _slipped(self, word: re.Match[str]) -> str:
        if self.rng.random() >= self.slips:
            return word[0]
        text, at = word[0], self.rng.randrange(1, len(word[0]) - 1)
        return (
            text[:at]
            + self.rng.choice((text[at + 1] + text[at], text[at + 1], text[at] + text[at : at + 2]))
            + text[at + 2 :]
        )

    def add(self, wording: VoicedWording) -> None:
        meaning, first_node, position = wording.meaning, len(self.nodes), 0
        slots = [mark["slot"] for mark in MARK.finditer(wording.text)]
        repeats = {a: b for kind, a, b in meaning.links if kind == "again"}
        phrases: dict[str, str] = {}
        nodes: dict[str, list[int]] = {PREVIOUS_GOAL: self.last_goals}
        for mark in MARK.finditer(wording.text):
            self.write(wording.text[position : mark.start()])
            position, slot = mark.end(), mark["slot"]
            if not slot:
                kind = next(kind for kind in ASIDES if mark[kind])
                self.asides.append(Aside(kind, self.write(self.fillers.filled(mark[kind]))))
                continue
            role, flags, key = meaning.roles[slot], meaning.flags[slot], repeats.get(slot, slot)
            if mark["said"]:
                words = self.fillers.filled(mark["said"])
                flags |= {"pronoun"} if slot in repeats and key != HOME_SLOT else set()
            elif slot not in PLACE_SLOTS:
                bare = self.rng.random() < (0.7 if _RANGE.match(wording.text, position) else 0.01)
                words = self.fillers.amount(DIMENSIONS[slot], bare=bare)
            else:
                words = phrases.setdefault(key, self.fillers.home() if key == HOME_SLOT else self.fillers.place(role))
            span = self.write(words)
            if slot in nodes:
                node = self.nodes[nodes[slot][0]]
                self.nodes[nodes[slot][0]] = Node((*node.spans, span), role, node.flags, node.is_place)
                continue
            nodes[slot] = [len(self.nodes)]
            self.nodes.append(
                Node((span,), role, flags | ({"home"} if key == HOME_SLOT else set()), slot in PLACE_SLOTS)
            )
            if not mark["said"] and slots.count(slot) == 1 and self._may_be_a_list(slot, wording):
                nodes[slot] += self._listed(role, flags)
        self.write(wording.text[position:])
        for kind, source, target in meaning.links:
            self.links |= {NodeLink(kind, *pair) for pair in product(nodes[source], nodes[target])}
        self._follow_up(meaning)
        goals = [index for index in range(first_node, len(self.nodes)) if self.nodes[index].role in GOALS]
        earlier = [index for index in range(first_node) if self.nodes[index].role in GOALS]
        self.links |= {NodeLink("before", *pair) for pair in product(earlier, goals)}
        followed = {link.source for link in self.links if link.kind == "before"}
        self.last_goals = [index for index in goals if index not in followed] or self.last_goals

    def _may_be_a_list(self, slot: str, wording: VoicedWording) -> bool:
        meaning = wording.meaning
        tied = any(slot in link[1:] and link[0] not in ("before", "of") for link in meaning.links)
        alone = list(meaning.roles.values()).count(meaning.roles[slot]) == 1 and not meaning.flags[slot]
        singular = re.search(rf"\b(it|there|its|is)\b|{slot}'s", wording.text)
        return meaning.roles[slot] in _LISTABLE and alone and not tied and not singular and self.rng.random() < 0.12

    def _listed(self, role: str, flags: frozenset[str]) -> list[int]:
        """More places under the same verb."""
        first, count = len(self.nodes), self.rng.choice((1, 1, 2, 2, 3, 4))
        last_link = " or " if self.rng.random() < (0.5 if role == "avoid" else 0.15) and role != "patrol" else " and "
        for number in range(count):
            self.write(self.rng.choice(("", ",") if number else ("",)) + last_link if number == count - 1 else ", ")
            self.nodes.append(Node((self.write(self.fillers.place(role)),), role, flags))
        kind = "with" if role == "patrol" else "or" if last_link == " or " and role != "avoid" else None
        members = range(first - 1, len(self.nodes))
        self.links |= {NodeLink(kind, a, b) for a, b in product(members, members) if kind and a < b}
        return list(members[1:])

    def _follow_up(self, meaning: SlotGraph) -> None:
        """What a wording says of the goal before it."""
        if (added := meaning.roles.get(PREVIOUS_GOAL)) is None:
            return
        node = self.nodes[self.last_goals[0]]
        role, flags = node.role, node.flags | meaning.flags[PREVIOUS_GOAL]
        if added in ("land", "end") and role != "go":
            flags |= {f"then_{added}"}
        elif added in ("avoid", "inside"):
            flags |= {"avoided" if added == "avoid" else "confined"}
        elif added in GOALS and added != "go":
            role = added
        self.nodes[self.last_goals[0]] = Node(node.spans, role, flags)


class Composer:
    def __init__(self, wordings: Iterable[VoicedWording], rng: Random) -> None:
        self._rng = rng
        self._pools: dict[str, list[VoicedWording]] = defaultdict(list)
        self._decks: dict[str, list[VoicedWording]] = defaultdict(list)
        for wording in wordings:
            self._pools[_pool_of(wording)].append(wording)
        forms = ([wording.text for wording in self._pools[kind]] for kind in ("place", "places"))
        self._fillers = Fillers(rng, *forms)

    def lessons(self) -> Iterator[Lesson]:
        """Without end. Each pool is dealt out whole before any of its wordings comes again."""
        while True:
            yield self.lesson(self._parts())

    def lesson(self, parts: list[VoicedWording], *, noisy: bool = True) -> Lesson:
        rng = self._rng
        sheet = _Sheet(rng, self._fillers, slips=0.1 if noisy and rng.random() < 0.12 else 0.0)
        mark = rng.choice(("\n- ", "\n{}. ", "\n", "\n{}) ")) if len(parts) > 2 and rng.random() < 0.08 else None
        for number, part in enumerate(parts, 1):
            if PREVIOUS_GOAL in part.meaning.roles and not self._can_follow_up(sheet, part):
                continue
            if mark:
                sheet.write(mark.format(number)[not sheet.text :])
            elif sheet.text:
                link = self._link(part, bool(sheet.last_goals))
                sheet.write(" " + link.lstrip(".,; ") if sheet.text[-1] in ".!?,:;" else link)
            runs_on = re.search(r"[\w,;] $", sheet.text) and re.match(r"[A-Z][a-z]", part.text)
            sheet.add(replace(part, text=part.text[0].lower() + part.text[1:]) if runs_on else part)
        text = sheet.text + ("." if sheet.text[-1:].isalnum() and rng.random() < 0.6 else "")
        style = rng.random()
        if style < 0.6:
            text = re.sub(r"(?:^|[.!?] |\n)[a-z]", lambda match: match[0].upper(), text)
        elif style < 0.8:
            text = text.lower()
        if noisy and len(parts) < 3 and rng.random() < _UNPUNCTUATED_SHARE:
            text = re.sub(r"[,.;](?= |$)", " ", text)
        graph = ReadingGraph(tuple(sheet.nodes), frozenset(sheet.links), tuple(sheet.asides))
        return Lesson(text, tuple(sheet.names), graph)

    @staticmethod
    def _can_follow_up(sheet: _Sheet, part: VoicedWording) -> bool:
        if len(sheet.last_goals) != 1 or (previous := sheet.nodes[sheet.last_goals[0]]).flags - {"home"}:
            return False
        if any(link.kind == "of" and link.target == sheet.last_goals[0] for link in sheet.links):
            return False
        added = part.meaning.roles[PREVIOUS_GOAL]
        return previous.role == "go" or (added in ("anchor", "land", "end") and previous.role not in ("land", "end"))

    def _link(self, part: VoicedWording, after_a_goal: bool) -> str:
        rng = self._rng
        if part.kind in ("note", "bye") and rng.random() < 0.5:
            return rng.choice((". ", ".\n"))
        if part.kind in ("note", "cannot") or PREVIOUS_GOAL in part.meaning.roles:
            return rng.choice((". ", ", ", ", " if part.kind != "note" else " - "))
        ordered = after_a_goal and bool(part.meaning.goals)
        pool = "then" if ordered else "also"
        if self._pools[pool] and rng.random() < (0.35 if ordered else 0.1 * after_a_goal):
            return rng.choice((". ", ", ")) + MARK.sub("", self._deal(pool).text) + " "
        return rng.choice(_PLAIN_LINKS if ordered else _LIMIT_LINKS)

    def _deal(self, pool: str) -> VoicedWording:
        if not self._decks[pool]:
            self._decks[pool] = self._rng.sample(self._pools[pool], len(self._pools[pool]))
        return self._decks[pool].pop()

    def _parts(self) -> list[VoicedWording]:
        rng = self._rng
        shape = rng.random()
        if shape < _WHOLE_SHARE:
            parts = [self._deal("whole")]
        else:
            count = rng.choices((1, 2, 3, 4, 8), (68, 24, 6, 1.6, 0.4))[0]
            goals = [self._deal("sentence" if rng.random() < 0.68 else "clause") for _ in range(count)]
            openers = [part for part in goals if _OPENS.search(part.text) or "start" in part.meaning.roles.values()]
            closers = [part for part in goals if part not in openers and _closes(part)]
            parts = [*openers[:1], *(part for part in goals if part not in (*openers, *closers)), *closers[:1]]
            if openers and _closes(openers[0]) and rng.random() < 0.8:
                parts = parts[:1]
            if rng.random() < 0.14:
                parts.insert(rng.randint(1, len(parts)), self._deal("follow_up"))
        extras = ["limit"] * rng.choices(range(4), (85, 12, 3, 0) if shape < _WHOLE_SHARE else (48, 36, 12, 4))[0]
        extras += [pool for pool, share in (("note", 0.14), ("cannot", 0.06), ("vague", 0.025)) if rng.random() < share]
        letter = bool(self._pools["hello"]) and rng.random() < 0.05
        for pool in extras + ["note"] * letter * rng.randint(1, 3):
            inside = [at for at in range(len(parts)) if PREVIOUS_GOAL not in parts[at].meaning.roles]
            parts.insert(rng.choices((0, len(parts), rng.choice(inside)), (25, 65, 10))[0], self._deal(pool))
        return [self._deal("hello"), *parts, self._deal("bye")] if letter else parts


def _closes(wording: VoicedWording) -> bool:
    meaning = wording.meaning
    ends = any(meaning.roles[slot] in ("end", "land") or meaning.flags[slot] - {"once"} for slot in meaning.goals)
    stops_over = "land" in meaning.roles.values() and "dwell" in meaning.roles.values()
    return bool(_CLOSES.search(wording.text)) or (ends and not stops_over)


def _pool_of(wording: VoicedWording) -> str:
    meaning = wording.meaning
    if wording.kind != "mission":
        return wording.kind
    if PREVIOUS_GOAL in meaning.roles:
        return "follow_up"
    if not meaning.goals and "start" not in meaning.roles.values():
        return "limit"
    if len(wording.text.split()) > 22 or len(meaning.roles) > 4:
        return "whole"
    return "sentence" if len(meaning.roles) > 1 else "clause"
