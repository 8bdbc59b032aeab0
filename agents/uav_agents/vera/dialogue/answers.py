"""An answer in words, made into what stands in place of the words that were asked about. Nothing else is touched."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from uav_agents.grounding import Quantity, find_quantities, ground_phrase
from uav_agents.grounding.blame import fault_in
from uav_agents.grounding.listing import words_for
from uav_agents.vera.dialogue.question import Question
from uav_agents.vera.map_names import spelt_names
from uav_agents.vera.stretches import SEGMENT_END, stretches
from uav_nl2stl.world import World
from uav_schemas import InitialState, InputError
from uav_schemas.task_ir import Doubt

_LEAD_IN = re.compile(
    r"(?:(?:i mean[t]?|it['’]?s|it is|use|make (?:it|that)|try|sorry|oh|no|yes|say|about)\b[ ,:]*)+", re.I
)
_TOGETHER = re.compile(r"(?P<all>both|all)(?: of them)?|either(?: one)?|any(?: one| of them)?", re.I)
_ONLY_UNITS = re.compile(r"(?:\W|\b(?:times|laps?|please|agl)\b)*", re.I)


def filling(question: Question, answer: str, world: World, start: InitialState) -> str:
    answer = answer.strip().rstrip(".!")
    lead_in = _LEAD_IN.match(answer)
    bare = answer[lead_in.end() :] if lead_in else answer
    if question.reason in (Doubt.NO_MATCH, Doubt.SEVERAL_MATCHES):
        return _place(
            question, answer if ground_phrase(answer, world, start).is_single else bare or answer, world, start
        )
    said = find_quantities(bare, shares=True)
    if len(said) == 1 and _ONLY_UNITS.fullmatch(bare.replace(said[0].text, "")):
        return _number(question.words, said[0], counts=bare != said[0].text)
    return _clause(question.words, answer, world, start)


def _place(question: Question, answer: str, world: World, start: InitialState) -> str:
    words, fault = question.words, fault_in(question.words, world, start)
    offered = [choice.words or "" for choice in question.choices]
    if (together := _TOGETHER.fullmatch(answer)) and len(offered) > 1:
        if "nearest" in question.text.rpartition('"')[2]:
            raise InputError(f"there are too many to take them {answer}; say which are meant")
        return f"{', '.join(offered[:-1])} {'and' if together['all'] else 'or'} {offered[-1]}"
    alone, mended = ground_phrase(answer, world, start), answer.join(words.rsplit(fault.words, 1)) if words else answer
    if fault.measured_from:
        if alone.position and find_quantities(answer):
            return answer
        anchor = _among(fault.words, answer, world, start) or answer
        return anchor.join(words.rsplit(fault.words, 1))
    is_the_whole = alone.is_single and set(alone.entity_ids) & set(fault.head_ids)
    if fault.words != words and not is_the_whole and not ground_phrase(mended, world, start).doubt:
        return mended
    return (question.reason is Doubt.SEVERAL_MATCHES and _among(words, answer, world, start)) or answer


def _among(words: str, answer: str, world: World, start: InitialState) -> str | None:
    """An answer such as "the one on Main Street" chooses among the places that the words fit."""
    first, found = ground_phrase(words, world, start), ground_phrase(f"{words} ({answer})", world, start)
    if first.doubt and found.is_single and found.entity_ids and found.entity_ids[0] in first.entity_ids:
        return words_for(found.entity_ids[0], world)
    return None


@cache
def _vague_words() -> dict[str, dict[str, str]]:
    return tomllib.loads((files(__package__) / "vague_words.toml").read_text("utf-8"))


def _number(words: str, said: Quantity, *, counts: bool) -> str:
    """The number goes into the clause, so that "stay low" and "30 m" make "stay below 30 m"."""
    for pattern, plain in _vague_words()[said.dimension or "count"].items():
        if vague := re.search(rf"\b(?:{pattern})\b", words, re.IGNORECASE):
            return words[: vague.start()] + plain.format(said.text) + words[vague.end() :]
    if said.dimension is None and not counts:
        raise InputError(f"{said.text} needs a unit, such as m, ft, s, min or m/s")
    alike = [each for each in find_quantities(words, shares=True) if each.dimension in (None, said.dimension)]
    if len(alike) == 1:
        return words[: alike[0].span[0]] + said.text + words[alike[0].span[1] :]
    return f"{words} {said.text}" + " times" * (said.dimension == "count" and said.text[0].isdigit())


def _clause(words: str, answer: str, world: World, start: InitialState) -> str:
    """Where several clauses were asked about at once, those that the answer does not speak of again are kept."""

    def subjects(text: str) -> set[str]:
        names = spelt_names(text, world)
        places = {each for span in names for each in ground_phrase(text[slice(*span)], world, start).entity_ids}
        return places | {f"{each.dimension} {each.value}" for each in find_quantities(text, names, shares=True)}

    whole = [*spelt_names(words, world), *(each.span for each in find_quantities(words))]
    parts, restated = [words[slice(*span)] for span in stretches(words, SEGMENT_END, whole)], subjects(answer)
    if len(parts) < 2:
        return answer
    replaced = [part for part in parts if subjects(part) & restated]
    if not replaced:
        bare = [part for part in parts if not subjects(part) and not _ends_in_a_place(part, world, start)]
        replaced = bare if len(bare) == 1 else []
    if not replaced:
        return f"{words.rstrip('. ')}. {answer}"
    for number, part in enumerate(replaced):
        link = re.match(r"(?:(?:and|then|but) )*", part, re.IGNORECASE)
        words = words.replace(part, "" if number else (link[0] if link else "") + answer, 1)
    return words


def _ends_in_a_place(part: str, world: World, start: InitialState) -> bool:
    """As "avoid the schools" does, which spells no name of the map."""
    tails = (" ".join(part.split()[-length:]) for length in (1, 2, 3))
    return any(ground_phrase(tail, world, start).doubt is not Doubt.NO_MATCH for tail in tails)


def tidied(instruction: str) -> str:
    """Without the commas and links that words left behind when they went."""
    text = re.sub(
        r"(?:\s*,)+\s*(?:and |but )?(?=[.,;]|$)|\s+(?:and|but)\s*(?=[.,;]|$)|(?<=[.;])\s+[.,;]", "", instruction
    )
    return re.sub(r" +([.,;])(?=\s|$)", r"\1", re.sub(r"  +", " ", text)).strip().lstrip(".,; ")
