"""Training pairs drawn from free_form.txt: its lines filled in, and joined into longer missions."""

import random
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from typing import NamedTuple

from uav_agents.vera.masking import LETTERS, NUMBERS, tidy
from uav_agents.vera.sketches.notation import GOALS, parse_sketch

_UNITS = {"s": " seconds", "m": " meters", "v": " mph", "x": "", "n": ""}
_SLOT = re.compile(r"\b([A-D])\b|\b([1-5])([smvxn]?)\b")
_SEQUEL = "[. |, |; |, and | - ][then|then|next,|after that,|afterwards|from there|with that done,|following this,] "
_PREQUEL = "[, but |, and |; |. ][before that|before this|beforehand|ahead of that|before you do|first|earlier on][,|] "
_SEQUEL_COUNTS = (0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 3, 5)
_JOINS = (". ", ". ", ", ", "; ", ", and ", ". also, ", " - ", ", but ")
_UNCLEAR_SHARE = 0.14


class PatternLine(NamedTuple):
    wording: str
    sketch: str


def _any_name(slot: re.Match[str]) -> str:
    return slot[1] or NUMBERS[0]


class FreeForm:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._choices: dict[str, str] = {}
        self._missions: list[PatternLine] = []
        self._additions: list[PatternLine] = []
        self._unclear: list[PatternLine] = []
        for row in (files(__package__) / "free_form.txt").read_text("utf-8").splitlines():
            if definition := re.fullmatch(r"@(\w+) = (.*)", row):
                self._choices[definition[1]] = f"[{definition[2]}]"
            elif row and not row.startswith("#"):
                line = PatternLine(*map(str.strip, row.split("=>")))
                has_goal = any(word in GOALS for word in line.sketch.split())
                (self._unclear if "ask" in line.sketch else self._missions if has_goal else self._additions).append(
                    line
                )
        # A step has one goal and nothing else, so that the scope of a "then" or a "before" is beyond doubt.
        self._steps = [
            line
            for line in self._missions
            if line.wording.startswith("[@must |]") and len(parse_sketch(_SLOT.sub(_any_name, line.sketch))) == 1
        ]

    def pairs(self) -> Iterator[tuple[str, str]]:
        while True:
            # A long draw can run out of placeholders.
            with suppress(StopIteration):
                yield self._mission()

    def _mission(self) -> tuple[str, str]:
        rng = self._rng
        sequels = rng.choice(_SEQUEL_COUNTS)
        lines, joins = [rng.choice(self._steps if sequels else self._missions)], [""]
        for _ in range(sequels):
            step = rng.choice(self._steps)
            if "land" not in step.sketch and "first" not in lines[-1].sketch and rng.random() < 0.15:
                lines.append(step._replace(sketch=f"first {step.sketch}"))
                joins.append(self._fill(_PREQUEL))
            elif not any("land" in line.sketch for line in lines):
                lines.append(step)
                joins.append(self._fill(_SEQUEL))
        extras = rng.sample(self._additions, rng.choice((0, 0, 1, 1, 2, 3)))
        if rng.random() < _UNCLEAR_SHARE:
            extras.append(rng.choice(self._unclear))
            if rng.random() < 0.3:
                lines, joins, extras = [extras[-1]], [""], extras[:-1]
        for extra in extras:
            if rng.random() < 0.3:
                lines, joins = [extra, *lines], ["", rng.choice(_JOINS[:4]), *joins[1:]]
            else:
                lines, joins = [*lines, extra], [*joins, rng.choice(_JOINS)]
        return self._render(lines, joins)

    def _render(self, lines: list[PatternLine], joins: list[str]) -> tuple[str, str]:
        letters, numbers = iter(LETTERS), iter(NUMBERS)
        text, sketches = "", []
        for line, join in zip(lines, joins, strict=True):
            names: dict[str, str] = {}

            def placeholder(slot: re.Match[str], names: dict[str, str] = names) -> str:
                key = slot[1] or slot[2]
                if key not in names:
                    names[key] = next(letters if slot[1] else numbers)
                return names[key] + _UNITS.get(slot[3], "")

            text += join + _SLOT.sub(placeholder, self._fill(line.wording))
            sketches.append(_SLOT.sub(placeholder, line.sketch))
        question = next((sketch for sketch in sketches if sketch.startswith("ask")), None)
        return tidy(text), question or " ".join(filter(None, sketches))

    def _fill(self, wording: str) -> str:
        wording = re.sub(r"@(\w+)", lambda name: self._choices[name[1]], wording)
        while "[" in wording:
            wording = re.sub(r"\[([^][]*)]", lambda options: self._rng.choice(options[1].split("|")), wording)
        return wording
