"""What fills a slot: its words and its value. Amounts are rounded in the unit that is spoken, so the two agree."""

from dataclasses import dataclass
from random import Random
from typing import Any

from uav_schemas.task_ir import Doubt, Position

_LENGTHS = (("m", 1.0), ("metres", 1.0), ("m", 1.0), ("meters", 1.0), ("ft", 0.3048), ("feet", 0.3048))
_SPEEDS = (("m/s", 1.0), ("m/s", 1.0), ("metres per second", 1.0), ("km/h", 1 / 3.6), ("knots", 1852 / 3600))
_TIMES = (("", "seconds"), ("", "seconds"), ("", "s"), ("min", "s"), ("minutes", "seconds"))
_COUNTS = {2: "twice", 3: "three times"}


@dataclass(frozen=True)
class SlotFiller:
    words: str
    value: Any
    """A place's id, a category, an amount in SI units, or whether a condition holds. None with a doubt."""
    tag: str = ""
    position: Position | None = None
    rival: "SlotFiller | None" = None
    """Differs in one word, and in its value."""
    doubt: Doubt | None = None
    candidates: tuple[str, ...] = ()


@dataclass(frozen=True)
class SpokenUnits:
    """One speaker keeps to one unit for each dimension."""

    length: tuple[str, float]
    speed: tuple[str, float]
    time: tuple[str, str]

    @staticmethod
    def drawn(random: Random) -> "SpokenUnits":
        return SpokenUnits(random.choice(_LENGTHS), random.choice(_SPEEDS), random.choice(_TIMES))

    def say(self, slot: str, amount: float, *, step: int = 1) -> SlotFiller:
        """The nearest whole multiple of `step` units."""
        if slot[0] in "hdv":
            unit, size = self.speed if slot[0] == "v" else self.length
            number = max(round(amount / size / step), 1) * step
            return SlotFiller(f"{number} {unit}", round(number * size, 6))
        if slot[0] == "p":
            return SlotFiller(f"{round(amount * 100)}%", round(amount * 100) / 100)
        if slot[0] == "n":
            return SlotFiller(_COUNTS[round(amount)], round(amount))
        total_s = max(round(amount), 2)
        minutes, seconds = divmod(total_s, 60) if self.time[0] else (0, total_s)
        counts = zip((minutes, seconds), self.time, strict=True)
        parts = (f"{n} {unit[:-1] if n == 1 and len(unit) > 3 else unit}" for n, unit in counts if n)
        return SlotFiller(" ".join(parts), float(total_s))


def differ_in_one_word(one: str, other: str) -> bool:
    words, others = one.split(), other.split()
    return len(words) == len(others) and sum(a != b for a, b in zip(words, others, strict=True)) == 1
