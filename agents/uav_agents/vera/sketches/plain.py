"""The plain phrasing, read with no model. docs/vera.md lists it. Its verbs are the cue words that fix roles."""

import re

from uav_agents.vera.masking import LETTERS, Masked
from uav_agents.vera.sketches.notation import SketchClause, parse_sketch

_PLACE = rf"(?:(?:building|obstacle|tower|zone|area|closure) )?[{''.join(LETTERS)}]\b"
_SLOTS = {
    "place": f"({_PLACE})",
    "places": f"({_PLACE}(?: {_PLACE})*)",
    "choice": f"({_PLACE}(?: or {_PLACE})+|{_PLACE}(?: {_PLACE})*)",
    "time": r"(\d\d) seconds",
    "length": r"(\d\d) meters",
    "speed": r"(\d\d) mph",
    "count": r"(\d\d)",
}
_GOALS = {
    "(?:go to|fly to|reach|visit) {choice}": r"reach \1",
    "(?:inspect|check|deliver to|hold at|hover at|wait at) {choice}": r"hold \1",
    "(?:land|park|finish) (?:at|on) {choice}": r"land \1",
    "patrol {places} in (?:that )?order": r"route \1",
    "patrol {places}": r"patrol \1",
}
_GOAL_DETAILS = {
    "for {time}": r"for \1",
    "{count} times": r"laps \1",
    "within {time}": r"by \1",
    "not before {time}": r"after \1",
    "between {time} and {time}": r"after \1 by \2",
    "or {place} if it is blocked": r"else \1",
    "at (?:no more than|most|up to) {speed}": r"speed \1",
}
_AVOID = {"avoid {places}": r"avoid \1"}
_AVOID_DETAILS = {"by {length}": r"margin \1", "until {place} is done": r"until \1"}
_LIMITS = {
    "stay (?:within|inside) {place}": r"inside \1",
    "stay above {length}": r"above \1",
    "stay (?:below|under) {length}": r"below \1",
    "stay between {length} and {length}": r"above \1 below \2",
    "(?:stay|keep it|keep (?:your|the) speed) (?:below|under) {speed}": r"speed \1",
    "(?:(?:fly )?no faster than|max(?:imum)? speed) {speed}": r"speed \1",
    "(?:don't|do not|never) exceed {speed}": r"speed \1",
    "keep {length} from (?:buildings|obstacles)": r"clear \1",
    "(?:finish|be done) (?:within|in) {time}": r"total \1",
}
_LIST_LINK = re.compile(rf"(?<=\b[A-Z])(?:,? and|,) (?={_PLACE}(?! (?:is|are|must|should)\b))")
_STOP = re.compile(r"[.;!] |, (?!or )")
_LINK = re.compile(r"(?:^| )(?:and then|then|and(?! \d)|first|finally|please)(?: |$)")


def plain_reading(masked: Masked) -> list[SketchClause] | None:
    """The reading of an instruction that is plain from end to end."""
    stretches = [_read_stretch(stretch) for stretch in _stretches(masked)]
    # "first" may only open the instruction: later on, it would turn the order round.
    if None in stretches or re.search(r"(?<!^)\bfirst\b", masked.text):
        return None
    return [clause for stretch in stretches for clause in stretch or ()] or None


def plain_clauses(masked: Masked) -> list[SketchClause]:
    """The clauses of each stretch between punctuation that is plain, whatever stands around it."""
    return [clause for stretch in _stretches(masked) for clause in _read_stretch(stretch) or ()]


def _stretches(masked: Masked) -> list[str]:
    return [stretch.replace(",", "") for stretch in _STOP.split(_LIST_LINK.sub(" ", masked.text.rstrip("!")))]


def _read_stretch(stretch: str) -> list[SketchClause] | None:
    sketches = [_read_clause(text) for text in _LINK.split(stretch) if text]
    try:
        return None if None in sketches else parse_sketch(" ".join(filter(None, sketches)))
    except ValueError:
        return None


def _read_clause(text: str) -> str | None:
    # The place of a fallback would otherwise be taken for a choice.
    text = re.sub(rf" (?=or {_PLACE} if )", "  ", text)
    for heads, details in ((_GOALS, _GOAL_DETAILS), (_AVOID, _AVOID_DETAILS), (_LIMITS, {})):
        words, rest = _take(heads, text)
        while words and rest:
            detail, rest = _take(details, rest)
            words = f"{words} {detail}" if detail else ""
        if words:
            return re.sub(r"\b(building|obstacle|tower|zone|area|closure) ", "", words)
    return None


def _take(table: dict[str, str], text: str) -> tuple[str, str]:
    """The sketch of the first phrase of the table that starts the text, and the rest of the text."""
    for phrase, sketch in table.items():
        if match := re.match(phrase.format(**_SLOTS) + r"(?: +|$)", text):
            return match.expand(sketch), text[match.end() :]
    return "", text
