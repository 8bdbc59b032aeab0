"""Numbers as operators say them. The gold is always the exact conversion of the number that is said."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from uav_schemas.units import SI_PER_UNIT, Dimension

_SI = {unit: factor for units in SI_PER_UNIT.values() for unit, factor in units.items()}
_USUAL_UNITS: dict[Dimension, dict[str, int]] = {
    "length": {"m": 7, "ft": 3},
    "time": {"s": 7, "min": 3},
    "speed": {"m/s": 4, "km/h": 3, "kn": 2, "mph": 1},
}
_SHORT = {
    "m": ("m",),
    "ft": ("ft",),
    "s": ("s", "sec", "secs"),
    "min": ("min", "mins"),
    "m/s": ("m/s",),
    "km/h": ("km/h", "kph"),
    "kn": ("kt", "kts", "kn"),
    "mph": ("mph",),
}
_LONG = {
    "m": ("metres", "meters"),
    "ft": ("feet",),
    "s": ("seconds",),
    "min": ("minutes",),
    "m/s": ("metres per second", "meters per second", "metres a second"),
    "km/h": ("kilometres per hour", "kilometers an hour"),
    "kn": ("knots",),
    "mph": ("miles per hour", "miles an hour"),
}
_UP_TO_NINETEEN = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")


@dataclass(frozen=True)
class Amount:
    value: float
    unit: str

    @property
    def si(self) -> float:
        return round(self.value * _SI[self.unit], 6)


def draw_unit(dimension: Dimension, rng: Random, about_si: float = math.inf) -> str:
    """A unit to say a quantity in. Nobody gives less than a minute in minutes."""
    units = _USUAL_UNITS[dimension]
    unit = rng.choices(list(units), list(units.values()))[0]
    return "s" if unit == "min" and about_si < 60 else unit


def rounded_to(si: float, unit: str, direction: Callable[[float], int] = round) -> Amount:
    """A round number of the unit near `si`; pass `math.floor` or `math.ceil` to stay on one side of it."""
    value = si / _SI[unit]
    step = 0.5 if unit == "min" else 5 if unit == "ft" or value > 50 else 1
    return Amount(max(direction(value / step), 1) * step, unit)


def number_words(number: int) -> str:
    """A number below a hundred."""
    if number < 20:
        return _UP_TO_NINETEEN[number]
    tens, ones = divmod(number, 10)
    return _TENS[tens - 2] + (f"-{_UP_TO_NINETEEN[ones]}" if ones else "")


def say(quantity: Amount, rng: Random) -> str:
    """The quantity in digits or in words. It draws alike for every value, so that twins keep their other words."""
    style, variant = rng.random(), rng.randrange(6)
    value, unit = quantity.value, quantity.unit
    whole = int(value)
    if style < 0.18 and value < 100:
        if value == 0.5:
            return "half a minute"
        return f"{number_words(whole)}{' and a half' if value > whole else ''} {_unit_word(_LONG, quantity, variant)}"
    if style > 0.95 and unit == "s" and value > 60 and whole % 60:
        return f"{whole // 60} min {whole % 60} {_SHORT['s'][variant % 2]}"
    return _in_digits(quantity, style, variant)


def say_range(low: Amount, high: Amount, rng: Random, *, may_share_unit: bool) -> tuple[str, str]:
    style, variant, share = rng.random(), rng.randrange(6), rng.random() < 0.7
    first = f"{low.value:g}" if may_share_unit and share and low.unit == high.unit else _in_digits(low, style, variant)
    return first, _in_digits(high, style, variant)


def _in_digits(quantity: Amount, style: float, variant: int) -> str:
    if style < 0.55:
        return f"{quantity.value:g} {_unit_word(_LONG, quantity, variant)}"
    return f"{quantity.value:g}{'' if style < 0.65 else ' '}{_unit_word(_SHORT, quantity, variant)}"


def _unit_word(spellings: dict[str, tuple[str, ...]], quantity: Amount, variant: int) -> str:
    choices = spellings[quantity.unit]
    word = choices[variant % len(choices)]
    return word.removesuffix("s") if quantity == Amount(1, "min") else word
