"""Is every word of an instruction accounted for by a TaskIR, and does the TaskIR hold nothing else?

It needs no model and no gold, and holds for any proposer. A word belongs to a clause that can support it, or is noted,
or is asked about. A negation, a condition or a measure is never merely noted.
"""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from uav_agents.grounding import Quantity, find_quantities
from uav_agents.grounding.positions import headed_lengths
from uav_agents.vera.claims import WordClaim, claims_of, limits_of
from uav_agents.vera.count_check import misread_counts
from uav_agents.vera.cues import cues, ending_at
from uav_agents.vera.goal_check import misread_goals
from uav_agents.vera.map_names import content_words, is_familiar
from uav_agents.vera.polarity import end_said
from uav_agents.vera.qualifier_check import misread_amounts
from uav_agents.vera.stretches import SEGMENT_END, SENTENCE_END, overlap, stretches
from uav_schemas.task_ir import Span, TaskIR

_NEGATABLE = frozenset(("avoid", "within", "bound", "window", "fallback", "ignored"))
_LIMITS = frozenset(("avoid", "within", "bound"))
_EMPHATIC = frozenset(("stay", "response"))
"""As in "do not move for a minute". Such a clause takes a negation, but none that stands before its place."""
_CONDITIONAL = frozenset(("fallback", "response", "scope", "ignored"))
_FITTING = {"goal": {"goal", "fallback", "scope"}, "avoid": {"avoid", "clearance", "window"}}
_OTHER_PLACE = re.compile(r"not (?:the|that) ", re.IGNORECASE)
_RETRACTS = re.compile(r"no,? (?:wait|sorry|actually|I mean)\b", re.IGNORECASE)
_THE_WRITER = re.compile(r"\b(?:to|bring|get) (?:me|us)\b", re.IGNORECASE)
_EACH = re.compile(r"\b(?:each|both|apiece)\b", re.IGNORECASE)
_ORDERING = re.compile(r"\b(before|until|till|after|first|unless|prior|other way|only|yet|later)\b", re.IGNORECASE)
_NEGATED = re.compile(r"\b(?:not|never|without|dont|\w+n['’]t)\s+(?:ever\s+|to\s+)?$", re.IGNORECASE)
_KEEPING = re.compile(r"\b(?:keep|stay|remain)\w* (?:at least )?$", re.IGNORECASE)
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
    found = [*check.numbers(), *check.places(), *check.writer(), *check.roles(), *check.ends(), *check.denials()]
    found += [*check.needs(), *check.bars(), *check.withdrawals(), *check.repeats(), *check.headings(), *check.others()]
    found += [Unplaced(*each) for each in misread_goals(instruction, task_ir)]
    found += [Unplaced(*each) for each in misread_counts(instruction, task_ir, check.amounts)]
    found += [Unplaced(*each) for each in misread_amounts(instruction, check.claims, check.amounts)]
    for span in () if may_set_aside is None else (*names, *check.mentions, *(said.span for said in check.amounts)):
        if _among(span, set_aside(task_ir)) and not _among(span, may_set_aside or ()):
            found.append(Unplaced(span, "a repair may not set it aside"))
    return sorted({each.span: each for each in reversed(found)}.values())


def set_aside(task_ir: TaskIR) -> list[Span]:
    ignored = (mention for mention in task_ir.entities if mention.ignored)
    return [clause.span for clause in (*task_ir.noted, *ignored) if clause.span]


def _among(span: Span, spans: Collection[Span]) -> bool:
    return any(overlap(span, other) for other in spans)


def _same(said: Quantity, dimension: str, value: float) -> bool:
    return (said.dimension or "count") == dimension and math.isclose(said.value, value, rel_tol=0.002)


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
                self.claims.append(WordClaim(self.around(mention.span, self.segments), frozenset(["dismissed"])))
        self.silent = [*names, *self.asked, *(words.span() for words in cues().exempt.finditer(text))]
        self.lifted = [words.span() for words in cues().lifted.finditer(text) if _among(words.span(), self.notes)]
        self.idioms = [*(idiom.span() for idiom in cues().idioms.finditer(text)), *self.lifted]

    @staticmethod
    def around(span: Span, parts: list[Span]) -> Span:
        return next((part for part in parts if overlap(part, span)), span)

    def kinds_at(self, span: Span) -> set[str]:
        return {kind for claim in self.claims if overlap(claim.span, span) for kind in claim.kinds}

    def found(self, pattern: re.Pattern[str], within: Span | None = None) -> list[Span]:
        matches = pattern.finditer(self.text, *(within or (0, len(self.text))))
        return [match.span() for match in matches if not _among(match.span(), self.silent)]

    def numbers(self) -> Iterator[Unplaced]:
        def enforced(said: Quantity) -> bool:
            return any(_same(said, *v) for claim in self.claims if overlap(claim.span, said.span) for v in claim.values)

        def replaced(said: Quantity) -> bool:
            """As the 40 m of "50 m, not 40 m", wherever else it stands."""
            sentence = self.around(said.span, self.sentences)
            others = (other for other in self.amounts if overlap(other.span, sentence) and other.value != said.value)
            return bool(self.withdrawal_of(said.span)) and any(
                o.dimension == said.dimension and enforced(o) for o in others
            )

        gone = [(said.dimension or "count", said.value) for said in self.amounts if replaced(said)]
        for said in self.amounts:
            if replaced(said) or (self.is_noted(said.span) and any(_same(said, *value) for value in gone)):
                continue
            if self.is_noted(said.span) and _among(self.around(said.span, self.segments), self.lifted):
                continue
            if enforced(said) or (said.value == 1 and said.dimension in ("count", None)):
                continue
            if said.dimension is None and (_among(said.span, self.found(cues().tallies)) or self.counts_places(said)):
                continue
            if not _among(said.span, self.notes):
                yield Unplaced(said.span, "no clause has this number")
            elif said.dimension is None:
                if self.found(cues().flight, self.around(said.span, self.notes)):
                    yield Unplaced(self.around(said.span, self.notes), "a number is never merely noted")
            elif said.dimension == "share" and not self.may_be_battery(said.span):
                continue
            elif not any(self.corrects(other, said) and enforced(other) for other in self.amounts):
                yield Unplaced(said.span, "a number is never merely noted")
        for claim in self.claims:
            for dimension, value in claim.values:
                if not any(_same(said, dimension, value) for said in self.amounts):
                    yield Unplaced(claim.span, f"the instruction has no {dimension} of {value:g}")

    def counts_places(self, said: Quantity) -> bool:
        """As in "when all three are done", and "two sites, A and B". With fewer places than that, one was lost."""
        places = [mention for mention in self.task_ir.entities if mention.span]
        sentence, following = self.around(said.span, self.sentences), self.text[said.span[1] :].lstrip()
        if said.value not in range(2, len({place.id for place in places}) + 1):
            return False
        if any(map(cues().repeating.match, following.split()[:2])):
            return False
        if re.search(cues().counted.pattern + r"\s+$", self.text[: said.span[0]], re.IGNORECASE):
            return True
        listed = {place.id for place in places if place.span and overlap(place.span, (said.span[1], sentence[1]))}
        return len(listed) == said.value and bool(re.match(r"(?:[a-z]+ )?[a-z]{3,}s\b", following))

    def may_be_battery(self, share: Span) -> bool:
        cameras = self.found(cues().camera)
        return not _among(share, cameras) and bool(self.found(cues().battery, self.around(share, self.segments)))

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

    def headings(self) -> Iterator[Unplaced]:
        """ "Head east 150 m" is no height, and "keep 50 m north of A" is neither a margin nor a spot to avoid."""
        for span, _ in headed_lengths(self.text, self.names):
            if not _among(span, [*self.mentions, *self.asked, *self.notes]):
                yield Unplaced(span, "a length with a heading is a position")
            elif "avoid" in self.kinds_at(span) and _KEEPING.search(self.text, 0, span[0]):
                yield Unplaced(span, "no clause keeps to one side of a place")

    def writer(self) -> Iterator[Unplaced]:
        """After "I work at the library", "to me" may mean there, unless the flight starts there."""
        idle = [m.span for m in self.task_ir.entities if m.span and m.ignored and "start" not in m.ignored]
        if any(
            ending_at(cues().writers_place, self.text, 0, span[0])
            for span in (*idle, *filter(self.is_noted, self.names))
        ):
            for claim in self.claims:
                if "home" in claim.kinds and (found := self.found(_THE_WRITER, claim.span)):
                    yield Unplaced(found[0], "this may be where the writer is, and not home")

    def is_noted(self, span: Span) -> bool:
        return _among(span, self.notes)

    def roles(self) -> Iterator[Unplaced]:
        """The plainest phrasings fix a role, whatever the proposer says."""
        for span in dict.fromkeys([*self.mentions, *self.names]):
            segment, sentence = self.around(span, self.segments), self.around(span, self.sentences)
            ids = {m.id for m in self.task_ir.entities if m.span and overlap(m.span, span) and not m.ignored}
            kinds = {kind for claim in self.claims if ids & set(claim.places) for kind in claim.kinds}
            for role, phrases in cues().roles.items():
                cue = ending_at(phrases, self.text, segment[0], span[0])
                if not cue or _among(span, self.asked) or "reserve" in kinds:
                    continue
                lead = self.text[segment[0] : cue.start()]
                if _NEGATED.search(lead) and not _among((segment[0], span[0]), self.idioms):
                    timed = {"goal"} if _ORDERING.search(self.text, *sentence) else set()
                    wrong = "avoid" in kinds if role == "avoid" else not kinds & {*_NEGATABLE, *timed}
                elif re.fullmatch(r"(?i)(?:(?:and|then|but|please|first|finally|also)\W+)*", lead):
                    wrong = not kinds & _FITTING[role]
                else:
                    continue
                withdrawn = not kinds and self.found(cues().correction, (span[1], len(self.text)))
                if wrong and not withdrawn and not self.found(cues().standing, span):
                    yield Unplaced((segment[0], span[1]), "these words plainly say otherwise")

    def ends(self) -> Iterator[Unplaced]:
        """Likewise whether a height, a speed or a distance is the least or the most."""
        plain, limits = list(self.text), list(limits_of(self.task_ir))
        earlier: Quantity | None = None
        for sign, spans in (("@", [*self.mentions, *self.names]), ("#", [said.span for said in self.amounts])):
            for start, end in spans:
                plain[start:end] = sign * (end - start)
        for said in self.amounts:
            segment = self.around(said.span, self.segments)
            plainly = end_said("".join(plain[segment[0] : said.span[0]]), "".join(plain[said.span[1] : segment[1]]))
            read = {each.end for each in limits if overlap(each.span, said.span) and _same(said, *each.amount)}
            # In "max 10 m/s out, 12 m/s back", the second is a limit too.
            echoes = earlier and earlier.dimension == said.dimension and segment[0] == said.span[0]
            echoes = echoes and earlier and overlap(earlier.span, self.around(said.span, self.sentences))
            earlier = said if plainly or self.found(cues().comparisons["max_before"], segment) else None
            if (plainly and read and plainly not in read) or (echoes and read == {"at"}):
                yield Unplaced((segment[0], said.span[1]), "these words plainly say otherwise")

    def denials(self) -> Iterator[Unplaced]:
        """Negations and conditions."""
        for span in self.found(cues().negation):
            segment, sentence = self.around(span, self.segments), self.around(span, self.sentences)
            if _among(span, self.idioms) or (_among(span, self.mentions) and _OTHER_PLACE.match(self.text, span[0])):
                continue
            if _among(span, self.notes):
                note = self.around(span, self.notes)
                scope = (max(note[0], segment[0]), segment[1])
                if self.found(cues().flight, scope) or _among(scope, self.names) or _FORBIDS.match(self.text, scope[0]):
                    yield Unplaced(scope, "a negation is never merely noted")
                continue
            # "At 5 m/s" is asked for, so it is nothing that "do not" could be about.
            claims = (claim for claim in self.claims if overlap(claim.span, span) and "steady" not in claim.kinds)
            kinds = {kind for claim in claims for kind in claim.kinds}
            corrects = _among(sentence, self.notes) and self.text[slice(*span)].lower() in ("no", "not")
            corrects |= any(self.withdrawal_of(said.span) and said.span[0] == span[1] + 1 for said in self.amounts)
            corrects |= bool(_RETRACTS.match(self.text, span[0])) and _among((0, span[0]), set_aside(self.task_ir))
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
                kinds = self.kinds_at(span if need.close else sentence)
                if not (inside_a_place or reason or (kinds & need.kinds and not kinds & need.never)):
                    yield Unplaced(self.around(span, self.segments), f'no clause supports "{self.text[slice(*span)]}"')

    def bars(self) -> Iterator[Unplaced]:
        for bar in cues().bars:
            for span in self.found(bar.words):
                segment = self.around(span, self.segments)
                limits = [c.kinds for c in self.claims if overlap(c.span, span) and c.kinds & _LIMITS]
                excused = any(not overlap(word, span) for word in self.found(bar.unless, segment))
                if limits and all(bar.kind in kinds for kinds in limits) and not excused:
                    yield Unplaced(segment, "these words plainly say otherwise")

    def withdrawal_of(self, span: Span) -> re.Match[str] | None:
        return ending_at(cues().withdrawing, self.text, 0, span[0])

    def withdrawals(self) -> Iterator[Unplaced]:
        """What "B, not A" takes back no longer holds where it was first said."""
        live = [mention for mention in self.task_ir.entities if mention.span and not mention.ignored]
        for span in dict.fromkeys([*self.anchors, *self.names]):
            if cue := self.withdrawal_of(span):
                earlier, words = (0, cue.start()), self.text[slice(*span)].lower().removeprefix("the ")
                values = (value for claim in self.claims if overlap(claim.span, earlier) for value in claim.values)
                amount = next((said for said in self.amounts if said.span == span), None)
                places = (self.text[slice(*m.span)].lower() for m in live if m.span and overlap(m.span, earlier))
                if (amount and any(_same(amount, *value) for value in values)) or any(
                    place.removeprefix("the ") == words for place in places
                ):
                    yield Unplaced((cue.start(), span[1]), "this is taken back, and a clause still has it")

    def repeats(self) -> Iterator[Unplaced]:
        """ "A then B, three times" is three rounds, and not three visits to A before any to B."""
        for said in self.amounts:
            own = [c for c in self.claims if overlap(c.span, said.span) and any(_same(said, *v) for v in c.values)]
            singly = [c for c in own if "repeat" in c.kinds and not c.kinds & {"patrol", "orbit", "unordered"}]
            sentence = self.around(said.span, self.sentences)
            counts = [other for other in self.amounts if overlap(other.span, sentence) and other.value == said.value]
            if len(singly) > len(counts) and not self.found(_EACH, sentence):
                yield Unplaced(self.around(said.span, self.segments), "these are rounds of several places")

    def others(self) -> Iterator[Unplaced]:
        """A clause may claim a segment with no place or number only if missions are made of its words."""
        withdrawing = self.found(cues().correction) if any(said.span in self.notes for said in self.amounts) else []
        accounted = [*self.notes, *self.asked, *self.anchors, *withdrawing]
        for segment in self.segments:
            words = [(word, span) for word, span in content_words(self.text, segment) if not _among(span, accounted)]
            withdrawn = any(overlap(said.span, segment) and said.span in self.notes for said in self.amounts)
            claimed = withdrawn or (self.kinds_at(segment) and (is_familiar(words) or _among(segment, self.anchors)))
            if words and not claimed:
                yield Unplaced((words[0][1][0], words[-1][1][1]), "no clause has these words")
