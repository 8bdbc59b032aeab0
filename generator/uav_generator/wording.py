"""Each part of a brief in words: a wording drawn from a bank, with its places and numbers filled in."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from uav_generator.bank import Bank
from uav_generator.brief import BriefLimit, BriefStep
from uav_generator.gazetteer import Form, Reference
from uav_generator.phrase import MarkedText, fill, join
from uav_generator.quantities import number_words, say, say_range
from uav_schemas.task_ir import Doubt

_PRONOUN_KEYS = {"hold_for": "hold_there_for", "inspect": "inspect_it", "land": "land_there"}
_AMOUNT_SLOTS = ("distance", "height", "speed", "time")


@dataclass(frozen=True)
class Spoken:
    """The mark on a place's words."""

    reference: Reference
    role: str


class SentenceWriter:
    def __init__(self, bank: Bank, rng: Random, *, terse: bool, typos: bool) -> None:
        self.bank, self.rng, self.terse, self.typos = bank, rng, terse, typos
        self.used: list[str] = []
        self.tags: set[str] = set()

    def pick(self, key: str, fits: Callable[[str], bool] = bool) -> str | None:
        """A wording of the key that fits, if the bank has one. A terse speaker takes the shorter of two."""
        wordings = [wording for wording in self.bank.wordings[key] if fits(wording)]
        if not wordings:
            return None
        wording = min(self.rng.choices(wordings, k=2 if self.terse else 1), key=len)
        self.used.append(self.bank.wording_id(key, wording))
        return self._mistyped(wording, 0.3)

    def line(self, key: str, **slots: MarkedText) -> MarkedText:
        return fill(self.pick(key) or "", **slots)

    def _mistyped(self, text: str, chance: float) -> str:
        """Two inner letters of one long word change places, or one is doubled."""
        words = list(re.finditer(r"(?<![\w{])[A-Za-z]{6,}(?![\w}])", text))
        if not self.typos or not words or self.rng.random() > chance:
            return text
        word = self.rng.choice(words)
        at = self.rng.randrange(word.start() + 2, word.end() - 2)
        self.tags.add("typo")
        slip = text[at + 1] + text[at] if self.rng.random() < 0.6 else text[at] + text[at : at + 2]
        return text[:at] + slip + text[at + 2 :]

    def place(self, reference: Reference, role: str) -> MarkedText:
        self.tags.add(f"by_{reference.form}")
        return self._words_for(reference).meaning(Spoken(reference, role))

    def _words_for(self, reference: Reference) -> MarkedText:
        words = reference.words
        match reference.form:
            case Form.VAGUE:
                return self.line("unclear.vague_place")
            case Form.PLURAL:
                return self.line("description.all", plural=MarkedText(_plural(words)))
            case Form.DESCRIPTION:
                anchor = self._words_for(reference.anchor) if reference.anchor else MarkedText()
                return self.line(f"description.{reference.rank}", category=MarkedText(words), anchor=anchor)
            case Form.NAME:
                return MarkedText(self._mistyped(words, 0.2))
        return MarkedText(words)

    def places(self, references: Sequence[Reference], role: str) -> MarkedText:
        *most, last = (self.place(reference, role) for reference in references)
        comma = self.rng.random() < 0.2 and len(most) > 1
        link = ", and " if comma or any(reference.open_ended for reference in references[:-1]) else " and "
        return join(most, ", ") + link + last if most else last

    def step(self, step: BriefStep, index: int, *, alone: bool = False) -> MarkedText:
        """A verb phrase that can follow "then". If it will stand `alone`, it may be any sentence."""
        if step.verb == "unsupported":
            return self.line("unclear.unsupported").meaning(Doubt.UNSUPPORTED)
        slots = self._slots(step)
        if step.fallback:
            self.tags.add("fallback")
            return self.line(f"fallback.{step.verb}", **slots).meaning(("step", index))
        statement = f"statement.{step.verb}"
        if step.verb in _PRONOUN_KEYS and step.single and self.rng.random() < (0.5 if step.timed else 0.15):
            self.tags.add("pronoun")
            arrival = self._timed(self.line("imperative.reach", **slots), step, index, alone=False)
            sequel = self.line(f"imperative.{_PRONOUN_KEYS[step.verb]}", **slots)
            return (arrival + (", and " if step.timed else " and ") + sequel).meaning(("step", index))
        if alone and not step.earliest and statement in self.bank.wordings and self.rng.random() < 0.35:
            return self._with_deadline(self.line(statement, **slots).meaning(("step", index)), step, index)
        action = self.line(f"imperative.{step.verb}", **slots).meaning(("step", index))
        if not step.earliest and step.latest and (step.dwell or self.rng.random() < 0.15):
            return self._with_deadline(action, step, index)
        return self._timed(action, step, index, alone=alone)

    def _slots(self, step: BriefStep) -> dict[str, MarkedText]:
        if step.verb.endswith("_all") or step.verb.startswith("patrol"):
            count = number_words(step.laps) if self.rng.random() < 0.6 else str(step.laps)
            times = "twice" if count == "two" else f"{count} times"
            return {"places": self.places(step.places, "goal"), "count": MarkedText(count), "times": MarkedText(times)}
        names = ("via", "place") if step.verb == "via" else ("place", "other")
        slots = {name: self.place(place, "goal") for name, place in zip(names, step.places, strict=False)}
        if step.fallback:
            slots["other"] = self.place(step.fallback, "fallback")
        if step.dwell:
            slots["duration"] = MarkedText(say(step.dwell, self.rng))
        return slots

    def _with_deadline(self, action: MarkedText, step: BriefStep, index: int) -> MarkedText:
        if not step.latest:
            return action
        deadline = self.line("timing.there_by", time=MarkedText(say(step.latest, self.rng)))
        return action + "; " + deadline.meaning(("window", index))

    def _timed(self, action: MarkedText, step: BriefStep, index: int, *, alone: bool) -> MarkedText:
        if not (time := step.earliest or step.latest):
            return action
        key = "timing." + ("by" if not step.earliest else "between" if step.latest else "not_before")
        leading = None if alone else self.pick(key, lambda wording: wording.startswith("{action}"))
        wording = leading or self.pick(key) or ""
        if step.earliest and step.latest:
            shared = bool(re.search(r"{start} (and|to) {end}", wording))
            start, end = say_range(step.earliest, step.latest, self.rng, may_share_unit=shared)
            return fill(wording, action=action, start=MarkedText(start), end=MarkedText(end)).meaning(("window", index))
        return fill(wording, action=action, time=MarkedText(say(time, self.rng))).meaning(("window", index))

    def limit(self, limit: BriefLimit, index: int) -> MarkedText:
        if limit.key == "missing_number":
            return self.line("unclear.missing_number").meaning(Doubt.MISSING_NUMBER)
        wording = self.pick(f"constraint.{limit.key}") or ""
        role = "within" if limit.key == "stay_within" else "avoid"
        slots = {}
        if limit.key == "avoid_two":
            # A description goes last, where nothing can be taken for a part of it.
            pair = sorted(limit.places, key=lambda place: place.open_ended)
            slots = {name: self.place(place, role) for name, place in zip(("place", "other"), pair, strict=True)}
        elif limit.places:
            slots["place"] = self.places(limit.places, role)
        if limit.until:
            slots["goal"] = self.place(limit.until, "goal")
        if len(limit.amounts) == 2:
            shared = bool(re.search(r"{low}( and | to |-){high}", wording))
            low, high = say_range(limit.amounts[0], limit.amounts[1], self.rng, may_share_unit=shared)
            slots |= {"low": MarkedText(low), "high": MarkedText(high)}
        elif limit.amounts:
            slots |= dict.fromkeys(_AMOUNT_SLOTS, MarkedText(say(limit.amounts[0], self.rng)))
        return fill(wording, **slots).meaning(("limit", index))


def _plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "ch", "sh", "x")) else "s")
