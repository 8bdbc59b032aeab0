"""Is every word of an instruction accounted for by a TaskIR, and does the TaskIR hold nothing else?

It needs no model and no gold, and holds for any proposer. A word belongs to a clause that can support it, or is noted,
or is asked about. A negation, a condition or a measure is never merely noted.
"""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from uav_agents.grounding import Quantity, find_quantities
from uav_agents.vera.claims import WordClaim, claims_of
from uav_agents.vera.cues import cues
from uav_agents.vera.map_names import content_words, mission_words
from uav_agents.vera.stretches import SEGMENT_END, SENTENCE_END, overlap, stretches
from uav_schemas.task_ir import Span, TaskIR

_NEGATABLE = frozenset(("avoid", "within", "bound", "window", "fallback", "ignored"))
_EMPHATIC = frozenset(("stay", "response"))
"""As in "do not move for a minute". Such a clause takes a negation, but none that stands before its place."""
_CONDITIONAL = frozenset(("fallback", "response", "scope", "ignored"))
_ORDERING = re.compile(r"\b(before|until|till|after|first|unless|prior|other way|only|yet|later)\b", re.IGNORECASE)
_JUST_BEFORE = r"\s+(?:the\s+)?$"
_NEGATED = re.compile(r"\b(?:not|never|without|dont|\w+n['’]t)\s+(?:ever\s+|to\s+)?$", re.IGNORECASE)
_FORBIDS = re.compile(r"(?:please |and |but )?(?:do not|don['’]?t|never)\b", re.IGNORECASE)


class Unplaced(NamedTuple):
    span: Span
    reason: str


def unplaced_words(
    instruction: str, task_ir: TaskIR, names: Sequence[Span] = (), may_set_aside: Collection[Span] | None = None
) -> list[Unplaced]:
    """In the order of the text. `names` are where it spells names of the map.

    `may_set_aside` is what an earlier reading set aside: a repair may not get rid of another place or number so.
    """
    check = _WordCheck(instruction, task_ir, names)
    found = [*check.numbers(), *check.places(), *check.roles(), *check.denials(), *check.needs(), *check.others()]
    for span in () if may_set_aside is None else (*names, *check.mentions, *(said.span for said in check.amounts)):
        if _among(span, set_aside(task_ir)) and not _among(span, may_set_aside or ()):
            found.append(Unplaced(span, "a repair may not set it aside"))
    return sorted({each.span: each for each in reversed(found)}.values())


def set_aside(task_ir: TaskIR) -> list[Span]:
    ignored = (mention for mention in task_ir.entities if mention.ignored)
    return [clause.span for clause in (*task_ir.noted, *ignored) if clause.span]


def _among(span: Span, spans: Collection[Span]) -> bool:
    return any(overlap(span, other) for other in spans)


class _WordCheck:
    def __init__(self, text: str, task_ir: TaskIR, names: Sequence[Span]) -> None:
        self.text, self.task_ir, self.names = text, task_ir, names
        self.mentions = sorted({mention.span for mention in task_ir.entities if mention.span})
        self.asked = [doubt.span for doubt in task_ir.uncertainty if doubt.span]
        self.notes = [note.span for note in task_ir.noted if note.span]
        self.amounts = find_quantities(text, [*names, *self.mentions, *self.asked], shares=True)
        self.anchors = [*self.mentions, *(said.span for said in self.amounts)]
        self.sentences = stretches(text, SENTENCE_END, [*self.anchors, *names])
        self.segments = stretches(text, SEGMENT_END, [*self.anchors, *names])
        self.claims = claims_of(task_ir)
        for mention in task_ir.entities:
            if mention.ignored and mention.span:
                self.claims.append(WordClaim(self.around(mention.span, self.sentences), frozenset(["ignored"])))
        self.silent = [*names, *self.asked]
        self.idioms = [idiom.span() for idiom in cues().idioms.finditer(text)]

    @staticmethod
    def around(span: Span, parts: list[Span]) -> Span:
        return next((part for part in parts if overlap(part, span)), span)

    def kinds_at(self, span: Span) -> set[str]:
        return {kind for claim in self.claims if overlap(claim.span, span) for kind in claim.kinds}

    def found(self, pattern: re.Pattern[str], within: Span | None = None) -> list[Span]:
        matches = pattern.finditer(self.text, *(within or (0, len(self.text))))
        return [match.span() for match in matches if not _among(match.span(), self.silent)]

    def numbers(self) -> Iterator[Unplaced]:
        def same(said: Quantity, dimension: str, value: float) -> bool:
            return (said.dimension or "count") == dimension and math.isclose(said.value, value, rel_tol=0.002)

        def enforced(said: Quantity) -> bool:
            return any(same(said, *v) for claim in self.claims if overlap(claim.span, said.span) for v in claim.values)

        for said in self.amounts:
            if enforced(said) or (said.value == 1 and said.dimension in ("count", None)):
                continue
            if said.dimension is None and _among(said.span, self.found(cues().tallies)):
                continue
            if not _among(said.span, self.notes):
                yield Unplaced(said.span, "no clause has this number")
            elif said.dimension is None:
                if self.found(cues().flight, self.around(said.span, self.notes)):
                    yield Unplaced(self.around(said.span, self.notes), "a number is never merely noted")
            elif said.dimension == "share" and not self.found(cues().battery, self.around(said.span, self.segments)):
                continue
            elif not any(self.corrects(other, said) and enforced(other) for other in self.amounts):
                yield Unplaced(said.span, "a number is never merely noted")
        for claim in self.claims:
            for dimension, value in claim.values:
                if not any(same(said, dimension, value) for said in self.amounts):
                    yield Unplaced(claim.span, f"the instruction has no {dimension} of {value:g}")

    def corrects(self, other: Quantity, said: Quantity) -> bool:
        first, last = sorted((other.span, said.span))
        between = (self.around(first, self.segments)[0], last[1])
        alike = other.dimension == said.dimension and not any(first < each.span < last for each in self.amounts)
        return other != said and alike and bool(self.found(cues().correction, between))

    def places(self) -> Iterator[Unplaced]:
        used = {place for claim in self.claims for place in claim.places}
        used |= {part.anchor for m in self.task_ir.entities for part in (m.select, m.position) if part and part.anchor}
        for span in self.mentions:
            here = [mention for mention in self.task_ir.entities if mention.span == span]
            if not any(mention.ignored or mention.id in used or mention.every for mention in here):
                yield Unplaced(span, "no clause has this place")
            elif all(mention.every and mention.id not in used for mention in here) and not self.kinds_at(span):
                yield Unplaced(span, "no clause has these places")
        for span in self.names:
            if not _among(span, [*self.mentions, *self.asked, *self.notes]):
                yield Unplaced(span, "no clause has this place")
        cited = {mention.id for mention in self.task_ir.entities if mention.span}
        for claim in self.claims:
            if set(claim.places) - cited and not ("home" in claim.kinds and self.found(cues().home, claim.span)):
                yield Unplaced(claim.span, f"no words are cited for {min(set(claim.places) - cited)}")

    def roles(self) -> Iterator[Unplaced]:
        """The plainest phrasings fix a role, whatever the proposer says."""
        for span in dict.fromkeys([*self.anchors, *self.names]):
            segment, sentence = self.around(span, self.segments), self.around(span, self.sentences)
            ids = {m.id for m in self.task_ir.entities if m.span and overlap(m.span, span) and not m.ignored}
            own = [c for c in self.claims if ids & set(c.places) or (not ids and c.values and overlap(c.span, span))]
            kinds, is_amount = {kind for claim in own for kind in claim.kinds}, span in (s.span for s in self.amounts)
            for role, phrases in cues().roles.items():
                cue = re.compile(phrases.pattern + _JUST_BEFORE, re.IGNORECASE).search(self.text, segment[0], span[0])
                if not cue or is_amount != (role in ("min", "max")) or _among(span, self.asked) or "reserve" in kinds:
                    continue
                lead = self.text[segment[0] : cue.start()]
                if _NEGATED.search(lead) and not _among((segment[0], span[0]), self.idioms):
                    timed = {"goal"} if _ORDERING.search(self.text, *sentence) else set()
                    wanted = {"goal": {*_NEGATABLE, *timed}, "min": {"max"}, "max": {"min"}}.get(role)
                    wrong = "avoid" in kinds if wanted is None else not kinds & wanted
                elif re.fullmatch(r"(?i)(?:(?:and|then|but|please|first|finally|also)\W+)*", lead):
                    wrong = not kinds & {
                        role,
                        *{"goal": ("fallback", "scope"), "avoid": ("clearance", "window")}.get(role, ()),
                    }
                else:
                    continue
                withdrawn = not kinds and self.found(cues().correction, (span[1], len(self.text)))
                if wrong and not withdrawn and not self.found(cues().standing, span):
                    yield Unplaced((segment[0], span[1]), "these words plainly say otherwise")

    def denials(self) -> Iterator[Unplaced]:
        """Negations and conditions."""
        for span in self.found(cues().negation):
            segment, sentence = self.around(span, self.segments), self.around(span, self.sentences)
            if _among(span, self.idioms):
                continue
            if _among(span, self.notes):
                note = self.around(span, self.notes)
                scope = (max(note[0], segment[0]), segment[1])
                if self.found(cues().flight, scope) or _among(scope, self.names) or _FORBIDS.match(self.text, scope[0]):
                    yield Unplaced(scope, "a negation is never merely noted")
                continue
            kinds = self.kinds_at(span)
            corrects = _among(sentence, self.notes) and self.text[slice(*span)].lower() in ("no", "not")
            if not (
                kinds & (_NEGATABLE | _EMPHATIC)
                or corrects
                or ("order" in kinds and _ORDERING.search(self.text, *sentence))
            ):
                yield Unplaced(segment, "no clause takes this negation")
        for span in self.found(cues().condition):
            clause = (span[0], self.around(span, self.segments)[1])
            timing = {"order", "window"} if self.text[slice(*span)].lower().endswith("when") else set()
            if _among(span, self.idioms):
                continue
            if _among(span, self.notes):
                yield Unplaced(clause, "a condition is never merely noted")
            elif not self.kinds_at(self.around(span, self.sentences)) & (_CONDITIONAL | timing):
                yield Unplaced(clause, "no clause takes this condition")
            elif any(not _among(fact, self.mentions) for fact in self.found(cues().unknowable, clause)):
                yield Unplaced(clause, "the map does not know this")

    def needs(self) -> Iterator[Unplaced]:
        for need in cues().needs:
            for span in self.found(need.words):
                inside_a_place = any(a < span[0] and span[1] <= b for a, b in self.mentions)
                sentence = self.around(span, self.sentences)
                reason = _among(span, self.notes) and self.text[sentence[0] : span[0]].strip()
                if not (inside_a_place or reason or self.kinds_at(span if need.close else sentence) & need.kinds):
                    yield Unplaced(self.around(span, self.segments), f'no clause supports "{self.text[slice(*span)]}"')

    def others(self) -> Iterator[Unplaced]:
        """A clause may claim a segment with no place or number only if missions are made of its words."""
        accounted = [*self.notes, *self.asked, *self.anchors]
        for segment in self.segments:
            words = [(word, span) for word, span in content_words(self.text, segment) if not _among(span, accounted)]
            familiar = 2 * sum(word in mission_words() for word, _ in words) >= len(words)
            withdrawn = any(overlap(said.span, segment) and said.span in self.notes for said in self.amounts)
            claimed = withdrawn or (self.kinds_at(segment) and (familiar or _among(segment, self.anchors)))
            if words and not claimed:
                yield Unplaced((words[0][1][0], words[-1][1][1]), "no clause has these words")
