"""Numbers and their units, in digits or in words: "130 ft", "two and a half minutes", "1 min 30 s", "twice"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from uav_agents.grounding.lexicon import lexicon
from uav_agents.grounding.words import SMALL_NUMBERS
from uav_schemas.task_ir import Span
from uav_schemas.units import SI_PER_UNIT, Dimension

_SMALL = "|".join(sorted(SMALL_NUMBERS, key=len, reverse=True))
_TENS, _ONES = "|".join(list(SMALL_NUMBERS)[20:]), "|".join(list(SMALL_NUMBERS)[1:10])
_BELOW_100 = rf"(?:(?:{_TENS})[ -](?:{_ONES})|{_SMALL})\b"
_BELOW_1000 = rf"(?:(?:(?:a|{_SMALL})[ -])?hundred\b(?:[ -](?:and[ -])?{_BELOW_100})?|{_BELOW_100})"
_SPELT = rf"(?:(?:a|{_BELOW_100}) thousand\b(?: (?:and )?{_BELOW_1000})?|{_BELOW_1000})(?: point(?: (?:{_SMALL})\b)+)?"
_DIGITS = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d+(?:[.,]\d+)?|(?<![\w.])\.\d+"
_HALF = r"(?:[ -]and[ -]a[ -]half\b|\s?½| 1/2)"
_COMPACT = r"\b\d{1,2}(?:m[0-5]?\ds|mi?n[0-5]\ds?|h[0-5]\d|['′] ?[0-5]?\d(?:''|[\"″]))(?![\w:]| ?[NSEW]\b)"
_PERCENT = r" ?(?:%|per ?cents?\b|pct\b)"
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_PART_OF_A_BATTERY = (
    rf"\b(?:(?:an?|one)[ -])?(?P<part>{'|'.join(_PARTS)})"
    r"(?= (?:of )?(?:(?:the|a|your|its|our) )?(?:battery|charge|pack|tank|endurance)\b| in reserve| to spare)"
)
_DIGIT_WORDS = {word: str(value) for word, value in SMALL_NUMBERS.items() if value < 10} | {"niner": "9"}
_FOOT_MARK = r"(?<=\d\d)['′’](?= (?:agl|up|high|alt|above)|[.,]? ?$)"
_FRACTIONS = {"half": 0.5, "quarter": 0.25, "three quarters": 0.75}
_TIMES = {"twice": 2.0, "thrice": 3.0}
_LAP_WORDS = re.compile(r"\s?[x×](?!\w)| (?:\w+ ){0,2}?(?:times|laps?|rounds?|loops?|circuits?|passes|cycles?)\b", re.I)
_RANGE_LINK = re.compile(r"\s*(?:-|–|—|to|and|through|until|till|up to|\.\.+)\s*(?:t\s?[+=]\s?)?", re.I)
_LIST_MARK = re.compile(
    r"(?:^|(?<=[\n.;:,!?]) *|\b(?:step|item|task|leg) |\s(?=\d\)))\(?(\d)(?:[.):](?!\d)|(?= -))", re.I
)


@dataclass(frozen=True)
class Quantity:
    span: Span
    text: str
    value: float
    """In metres, seconds or metres per second; for a share, a fraction of 1."""
    dimension: Dimension | Literal["count", "share"] | None
    """None for a number with no unit."""


@cache
def _units() -> dict[str, tuple[Dimension, float]]:
    return {
        word: (dimension, SI_PER_UNIT[dimension][unit])
        for dimension, units in lexicon().units.items()
        for unit, words in units.items()
        for word in words
    }


@cache
def _pattern(shares: bool) -> re.Pattern[str]:
    unit = "|".join(sorted(_units(), key=len, reverse=True))
    period = "|".join(sorted((word for word, (kind, _) in _units().items() if kind == "time"), key=len, reverse=True))
    digit = "|".join(_DIGIT_WORDS)
    number = (
        rf"\b(?P<radio>(?:(?:{digit})[ -]){{1,3}}(?:{digit})|niner)(?= (?:{unit}|per ?cent)\b(?<! second)(?<! minute))|"
        rf"(?P<digits>(?<![^\W\dx])(?:{_DIGITS}))|\b(?P<spelt>{_SPELT})"
        r"|\b(?:a )?(?P<fraction>half|quarter|three[- ]quarters)(?: of)?(?: an?)?(?=[- ](?:min|hour|kilomet|mile))"
        r"|\ban?(?=(?: full| whole)? (?:minute|hour|kilomet(?:er|re)|mile)\b)"
    )
    measure = (
        rf"(?: full| whole| more)?[-\s]?(?P<unit>{unit})(?![^\W\d])"
        rf"(?:(?: ?/ ?| per | an? | in (?=second\b|hour\b))(?P<per>{period})\b)?(?P<late_half> and a half\b)?"
    )
    percent, part = (_PERCENT, _PART_OF_A_BATTERY) if shares else ("(?!)", "(?P<part>(?!))")
    clock = r"\b\d+:[0-5]\d\b(?: ?min(?:ute)?s?\b)?"
    return re.compile(
        rf"(?<!two )(?<!three )(?<!and a ){part}|(?P<clock>{clock})|(?P<compact>{_COMPACT})|\b(?P<times>twice|thrice)\b"
        rf"|(?:{number})(?P<half>{_HALF})?(?:(?P<percent>{percent})|(?P<feet>{_FOOT_MARK})|{measure})?",
        re.I | re.A,
    )


def find_quantities(text: str, outside: Iterable[Span] = (), *, shares: bool = False) -> list[Quantity]:
    """Every quantity of the text, in order. `outside` gives spans to leave alone, such as the names of places.

    With `shares`, "20%" is the share 0.2, and otherwise the bare number 20.
    """
    text = re.sub(r"[^\S\n]", " ", text)
    for start, end in [*outside, *(mark.span(1) for mark in _LIST_MARK.finditer(text))]:
        text = text[:start] + "\0" * (end - start) + text[end:]
    found: list[tuple[Quantity, float | None]] = []
    for match in _pattern(shares).finditer(text):
        quantity, factor = _read(match)
        if found and (joined := _join(found[-1], quantity, factor, text)):
            found[-1] = (joined, factor)
        else:
            found.append((quantity, factor))
    quantities = []
    for (quantity, _), (following, factor) in zip(found, [*found[1:], *found[-1:]], strict=True):
        if quantity.dimension is None:
            if factor and _RANGE_LINK.fullmatch(text, quantity.span[1], following.span[0]):
                quantity = replace(quantity, value=round(quantity.value * factor, 6), dimension=following.dimension)
            elif _LAP_WORDS.match(text, quantity.span[1]) or text[: quantity.span[0]].lower().endswith((" x", "×")):
                quantity = replace(quantity, dimension="count")
            elif quantity.text.lower() in ("one", "zero"):
                continue
        quantities.append(quantity)
    return quantities


def _read(match: re.Match[str]) -> tuple[Quantity, float | None]:
    """The quantity, and its unit in SI."""
    span, text = match.span(), match[0]
    if match["times"]:
        return Quantity(span, text, _TIMES[text.lower()], "count"), None
    if match["part"]:
        return Quantity(span, text, round(1 / _PARTS[match["part"].lower()], 6), "share"), None
    if match["compact"]:
        large, small = map(float, re.findall(r"\d+", text))
        if "h" in text.lower():  # "14h30" may be a time of day
            return Quantity(span, text, 3600 * large + 60 * small, "time" if large < 3 else None), None
        return Quantity(span, text, 60 * large + small, "time"), None
    if match["clock"]:
        minutes, seconds = re.findall(r"\d+", text)
        # "1:30" is a length of time; "14:30" may be a time of day, which a mission cannot use.
        is_length = len(minutes) == 1 or text[-1].isalpha()
        return Quantity(span, text, 60 * float(minutes) + float(seconds), "time" if is_length else None), None
    if digits := match["digits"]:
        grouped = re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits)
        value = float(digits.replace(",", "" if grouped else ".", -1 if grouped else 1).replace(",", ""))
    elif match["radio"]:  # "four zero metres"
        value = float("".join(_DIGIT_WORDS[word] for word in re.findall(r"[a-z]+", match["radio"].lower())))
    elif match["spelt"]:
        value = _spelt_value(match["spelt"].lower())
    else:
        value = _FRACTIONS[match["fraction"].lower().replace("-", " ")] if match["fraction"] else 1.0
    value += 0.5 if match["half"] or match["late_half"] else 0.0
    if match["percent"]:
        return Quantity(span, text, round(value / 100, 6), "share"), None
    if not match["unit"] and not match["feet"]:
        return Quantity(span, text, value, None), None
    dimension, factor = _units()["ft" if match["feet"] else match["unit"].casefold()]
    if match["per"] and dimension == "length":
        dimension, factor = "speed", factor / _units()[match["per"].casefold()][1]
    return Quantity(span, text, round(value * factor, 6), dimension), factor


def _spelt_value(text: str) -> float:
    whole, _, decimals = text.partition(" point ")
    total = group = 0
    for word in re.findall(r"[a-z]+", whole):
        if word == "thousand":
            total, group = 1000 * max(group, 1), 0
        elif word == "hundred":
            group = 100 * max(group, 1)
        else:
            group += SMALL_NUMBERS.get(word, 0)
    return float(f"{total + group}." + "".join(str(SMALL_NUMBERS[word]) for word in decimals.split()))


def _join(earlier: tuple[Quantity, float | None], later: Quantity, factor: float | None, text: str) -> Quantity | None:
    """One time from two parts, as in "1 min 30 s", "2 minutes and 10 seconds" or "a minute thirty"."""
    first, first_factor = earlier
    gap, rest = text[first.span[1] : later.span[0]], later.value
    if first.dimension != "time" or not first_factor or rest >= first_factor or gap.lower() not in ("", " ", " and "):
        return None
    bare_seconds = later.dimension is None and first_factor == 60 and gap == " "
    if not bare_seconds and not (later.dimension == "time" and factor and factor < first_factor):
        return None
    span = (first.span[0], later.span[1])
    return Quantity(span, text[span[0] : span[1]], first.value + rest, "time")
