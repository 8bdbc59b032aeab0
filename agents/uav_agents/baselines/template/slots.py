"""An instruction as tokens, with its places and quantities turned into slots."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from uav_agents.baselines.template.matching import Wording, wording
from uav_agents.grounding import PlaceMention, find_mentions, find_quantities, ground_phrase
from uav_nl2stl.world import World
from uav_schemas import AgentInput
from uav_schemas.task_ir import Span, Uncertainty

PLACE = "PLACE"
_TOKEN = re.compile(r"[^\W_]+|[,:;.!?—–]|(?<= )-(?= )")
_SAME_AS = {"!": ".", "?": ".", "—": ";", "–": ";", "-": ";"}
_BREAKS = frozenset((",", ":", ";", ".", "and", "then", "but"))
_HOUSE_NUMBER = re.compile(r"\b\d+ $")
_MOST_PLACES_IN_A_PHRASE = 3
_LIST = re.compile(r"PLACE( , PLACE)*( ,)? and PLACE|PLACE( , PLACE){2,}")


@dataclass(frozen=True)
class Token:
    text: str
    """A word or a mark in lower case, or the kind of a slot in capitals."""
    span: Span


@dataclass(frozen=True)
class Slot(Token):
    ids: tuple[str, ...] = ()
    any_one: bool = False
    doubt: Uncertainty | None = None
    value: float | None = None


class Sentence:
    def __init__(self, task: AgentInput, *, wide: bool = False) -> None:
        self.text = text = task.natural_language_instruction
        mentions = find_mentions(text, World.of(task.map), task.initial_state)
        places = list(_whole_phrases(mentions, task) if wide else map(_place, mentions))
        quantities = find_quantities(text, outside=[place.span for place in places], shares=wide)
        slots = [*places, *(Slot((q.dimension or "number").upper(), q.span, value=q.value) for q in quantities)]
        words = [
            Token(_SAME_AS.get(word[0], word[0].casefold()), word.span())
            for word in _TOKEN.finditer(text)
            if not any(slot.span[0] <= word.start() < slot.span[1] for slot in slots)
        ]
        self.tokens = _with_lists_joined(sorted([*slots, *words], key=lambda token: token.span))
        self.slots = [token for token in self.tokens if isinstance(token, Slot)]

    def around(self, slot: Slot) -> Wording:
        return wording(left=self._before(slot), right=self._after(slot))

    def between(self, earlier: Slot, later: Slot) -> Wording:
        count = self.tokens.index(later) - self.tokens.index(earlier)
        return wording(
            opening=self._before(earlier),
            onward=self._after(earlier)[:count],
            backward=self._before(later)[:count],
            closing=self._after(later),
            sentence_stop=["."] * ("." in self._after(earlier)[:count]),
        )

    def clauses(self) -> list[tuple[Span, Wording]]:
        """The stretches between marks and conjunctions."""
        stretches = (
            list(run) for breaks, run in groupby(self.tokens, lambda token: token.text in _BREAKS) if not breaks
        )
        return [
            ((run[0].span[0], run[-1].span[1]), wording(clause=[t.text for t in run], decay=1.0)) for run in stretches
        ]

    def distance(self, slot: Slot, owner: Slot) -> float:
        """In tokens. Another sentence is far, and what is said first is more often the owner."""
        first, last = sorted((self.tokens.index(slot), self.tokens.index(owner)))
        cost = sum(
            {".": 20, ";": 20, "then": 10, ",": 3, "and": 3}.get(token.text, 1) for token in self.tokens[first:last]
        )
        return cost * (1.5 if owner.span > slot.span else 1.0)

    def _before(self, slot: Slot) -> list[str]:
        return [*(token.text for token in reversed(self.tokens[: self.tokens.index(slot)])), "."]

    def _after(self, slot: Slot) -> list[str]:
        return [token.text for token in self.tokens[self.tokens.index(slot) + 1 :]] or ["."]


def _place(mention: PlaceMention) -> Slot:
    if mention.doubt is None:
        return Slot(PLACE, mention.span, mention.entity_ids, any_one=mention.number == "any")
    doubt = Uncertainty(reason=mention.doubt, text=mention.text, candidates=mention.entity_ids, span=mention.span)
    return Slot(PLACE, mention.span, doubt=doubt)


def _whole_phrases(mentions: Sequence[PlaceMention], task: AgentInput) -> Iterator[Slot]:
    """A place that is unclear alone may be clear with its house number, or with the places that follow it."""
    text, world, covered = task.natural_language_instruction, World.of(task.map), 0
    for index, mention in enumerate(mentions):
        if mention.span[0] < covered:
            continue
        slot = _place(mention)
        number = _HOUSE_NUMBER.search(text, 0, mention.span[0])
        begins = number.start() if number else mention.span[0]
        for last in mentions[index : index + _MOST_PLACES_IN_A_PHRASE] if mention.doubt else ():
            span = (begins, last.span[1])
            if span != mention.span and not re.search("[,.;:]", words := text[slice(*span)]):
                found = ground_phrase(words, world, task.initial_state)
                if found.entity_ids and not (found.doubt or found.unchecked):
                    slot = Slot(PLACE, span, found.entity_ids, any_one=found.number == "any")
                    break
        covered = slot.span[1]
        yield slot


def _with_lists_joined(tokens: list[Token]) -> list[Token]:
    """ "A, B and C" is one slot, like a plural."""
    joined: list[Token] = []
    while tokens:
        listed = _LIST.match(" ".join(token.text for token in tokens)) if tokens[0].text == PLACE else None
        length = len(listed[0].split()) if listed else 1
        members = [token for token in tokens[:length] if isinstance(token, Slot)]
        if listed:
            ids = tuple(place for member in members for place in member.ids)
            doubt = next((member.doubt for member in members if member.doubt), None)
            joined.append(replace(members[0], span=(members[0].span[0], members[-1].span[1]), ids=ids, doubt=doubt))
        else:
            joined.append(tokens[0])
        tokens = tokens[length:]
    return joined
