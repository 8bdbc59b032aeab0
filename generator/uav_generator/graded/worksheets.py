"""Worksheets for writers: one for each voice, with the meanings that it is to put into words."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from random import Random
from string import Template

from uav_generator.graded.meaning import Demand, Meaning, outline_of
from uav_generator.graded.meaning_draws import draw_meaning, is_held_out

_PER_VOICE = {"train": 32, "dev": 32, "test": 38, "stress": 32}
_FAMILIES = ("timed", "short", "conditional", "timed", "briefing", "closure", "timed", "short", "timed", "briefing")
_STRESS_FAMILIES = ("briefing", "timed", "conditional", "timed")
_LIFTED = {"place": "ban on $place", "speed": "speed limit of $speed", "height": "ceiling of $height"}
_DISTANCES = {
    "orbit": ", $distance out from it",
    "survey": ", lines $distance apart",
    "avoid": " nor within $distance of it",
}


@dataclass(frozen=True)
class Worksheet:
    split: str
    voice: str
    description: str
    meanings: tuple[Meaning, ...]
    glosses: tuple[str, ...]


def worksheets(seed: int = 2) -> Iterator[Worksheet]:
    """No outline is drawn twice, and train has none of the held-out pairs."""
    sheet = tomllib.loads(files(__package__).joinpath("worksheets.toml").read_text(encoding="utf-8"))
    random, seen = Random(seed), set[str]()
    for split, voices in sheet["voices"].items():
        families = _STRESS_FAMILIES if split == "stress" else _FAMILIES
        for voice, description in voices.items():
            meanings: list[Meaning] = []
            while len(meanings) < _PER_VOICE[split]:
                meaning = draw_meaning(families[len(seen) % len(families)], random)
                if outline_of(meaning) not in seen and not (split == "train" and is_held_out(meaning)):
                    seen.add(outline_of(meaning))
                    meanings.append(meaning)
            glosses = (
                " | ".join(f"{n} {_gloss(demand, sheet['glosses'])}" for n, demand in enumerate(meaning, start=1))
                for meaning in meanings
            )
            yield Worksheet(split, voice, description, tuple(meanings), tuple(glosses))


def _gloss(demand: Demand, glosses: dict[str, str]) -> str:
    text, slots, flips = glosses[demand.kind], demand.slots, "flip" in demand.flags
    third = "; if that is closed too, $third" if demand.kind == "fallback" else ", $third"
    if demand.kind != "nested":
        text = text.replace("$third", third if "third" in slots else "")
    text = text.replace("$what", _LIFTED.get(next(iter(slots), ""), ""))
    text += _DISTANCES.get(demand.kind, "") if "distance" in slots else ""
    if flips and demand.kind == "ceiling" and "until" not in slots:
        text = text.replace("at most", "<below|above>")
    text += {
        "until": ", only <before|after> the visit to $until" if flips else ", only UNTIL reaching $until",
        "after": ", only AFTER leaving $after",
        "after+until": ", only FROM leaving $after TO reaching $until",
        "way_back": ", only ON THE WAY BACK",
        "over": ", only WHILE within $distance of $over" if "distance" in slots else ", only WHILE over $over",
    }.get(demand.scope, "")
    return Template(text).substitute({"place": "launch point"} | {role: f"{{{slot}}}" for role, slot in slots.items()})
