"""An instruction with letters in place of its places and small numbers in place of its quantities."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from uav_agents.grounding import PlaceMention, Quantity, find_mentions, find_quantities
from uav_agents.grounding.lexicon import lexicon
from uav_agents.grounding.words import fold
from uav_nl2stl.world import World
from uav_schemas import InitialState, InputError
from uav_schemas.limits import MAX_INSTRUCTION_CHARS
from uav_schemas.task_ir import Span

LETTERS = tuple("ABCDEFGHJKLMNPRSTV")
NUMBERS = tuple(str(number) for number in range(11, 27))
UNIT_WORDS = {"length": " meters", "time": " seconds", "speed": " mph", "share": " percent", "count": "", None: ""}
_WORD = re.compile(r"\b[a-z]{5,30}\b")

# The model's vocabulary would lose these signs silently.
_SIGNS = (
    (r"-+>|=>|→", " then "),
    (r"<=?|≤", " under "),
    (r">=?|≥", " over "),
    (r"(?<=[^\s.:;,!?])\s*\n\s*", ". "),
    (r"[’‘`]", "'"),
    (r"[“”\"{}~^]", " "),
    (r"[•–—]", " - "),
)


class TooLongError(InputError):
    """An instruction that is more than its proposer can read."""


@dataclass(frozen=True)
class Masked:
    """An instruction with its map and start. The masking is done when a proposer first asks for it."""

    instruction: str
    world: World
    start: InitialState
    counts_shown: bool = False
    """A formula spells out its laps, so its writer must see how many there are."""

    @cached_property
    def mentions(self) -> tuple[tuple[str, PlaceMention], ...]:
        """Each mention after its letter. Mentions of the same places share one."""
        mentions = find_mentions(self.instruction, self.world, self.start)
        identities = [(mention.entity_ids or mention.text, mention.number) for mention in mentions]
        if len(distinct := list(dict.fromkeys(identities))) > len(LETTERS):
            raise TooLongError(f"a sketch may have at most {len(LETTERS)} places")
        return tuple((LETTERS[distinct.index(own)], mention) for own, mention in zip(identities, mentions, strict=True))

    @cached_property
    def quantities(self) -> dict[str, Quantity]:
        found = find_quantities(self.instruction, outside=[mention.span for _, mention in self.mentions])
        quantities = [quantity for quantity in found if (quantity.dimension, quantity.value) != ("count", 1)]
        if len(quantities) > len(NUMBERS):
            raise TooLongError(f"a sketch may have at most {len(NUMBERS)} numbers")
        return dict(zip(NUMBERS, quantities, strict=False))

    @property
    def places(self) -> dict[str, PlaceMention]:
        return dict(sorted(dict(reversed(self.mentions)).items()))

    @property
    def spans(self) -> dict[str, Span]:
        """Where each placeholder is first spoken."""
        places = {letter: place.span for letter, place in self.places.items()}
        return places | {number: quantity.span for number, quantity in self.quantities.items()}

    @property
    def counts(self) -> dict[str, int]:
        return {name: int(said.value) for name, said in self.quantities.items() if said.dimension in ("count", None)}

    def quoted(self, placeholders: Iterable[str]) -> str:
        return " and ".join(f'{name} ("{self.instruction[slice(*self.spans[name])]}")' for name in placeholders)

    def placeholders_in(self, spans: Iterable[Span | None]) -> tuple[str, ...]:
        given = [span for span in spans if span]
        return tuple(name for name, (start, _) in self.spans.items() if any(a <= start < b for a, b in given))

    @property
    def text(self) -> str:
        return self.text_of((0, len(self.instruction)))

    def text_of(self, span: Span) -> str:
        """A stretch of the instruction as the model reads it: in lower case, but for the placeholders."""
        pieces, position = [], span[0]
        for (start, end), placeholder in sorted(self._placeholders()):
            if position <= start and end <= span[1]:
                pieces += [fold(self.instruction[position:start]), f" {placeholder} "]
                position = end
        return _WORD.sub(_mended, tidy("".join([*pieces, fold(self.instruction[position : span[1]])])))

    def _placeholders(self) -> Iterator[tuple[Span, str]]:
        for letter, mention in self.mentions:
            yield mention.span, f"{mention.generic_noun} {letter}" if mention.generic_noun else letter
        for number, quantity in self.quantities.items():
            spoken_whole = quantity.dimension == "count" and quantity.text.lower() in ("twice", "thrice")
            shown = str(self.counts[number]) if self.counts_shown and number in self.counts else number
            yield quantity.span, shown + (" times" if spoken_whole else UNIT_WORDS[quantity.dimension])


def _mended(match: re.Match[str]) -> str:
    """An everyday word with two letters swapped, or one doubled, as it was meant."""
    word, common = match[0], lexicon().common
    swapped = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(1, len(word) - 1))
    undoubled = (word[:at] + word[at + 1 :] for at in range(1, len(word)) if word[at] == word[at - 1])
    return next((meant for meant in (word, *swapped, *undoubled) if meant in common), word)


def tidy(text: str) -> str:
    for sign, words in _SIGNS:
        text = re.sub(sign, words, text)
    return re.sub(r" (?=[,.;:!?)'])", "", " ".join(text.split())).rstrip(".")


def with_hint(text: str, kind: str, placeholders: Iterable[str]) -> str:
    """The input of a repair turn: "missing" or "check" with placeholders, or a bare "again"."""
    return " ".join([text, "?", kind, *sorted(placeholders)])


def mask(instruction: str, world: World, start: InitialState) -> Masked:
    if len(instruction) > MAX_INSTRUCTION_CHARS:
        raise TooLongError(f"an instruction may have at most {MAX_INSTRUCTION_CHARS:,} characters")
    return Masked(instruction, world, start)
