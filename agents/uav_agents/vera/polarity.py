"""Which end of a range the plainest words make of an amount: "no higher than", "at least", "40 m max"."""

import re
from typing import Literal

from uav_agents.vera.cues import cues

RangeEnd = Literal["min", "max"]


def end_said(before: str, after: str) -> RangeEnd | None:
    """`before` and `after` are the rest of the amount's segment, with `#` for each other amount and `@` for a place.

    None unless every word that could turn the meaning round is known.
    """
    words = cues().comparisons
    before, after = (" ".join(text.lower().replace("’", "'").split()) for text in (before, after))
    ends: tuple[tuple[RangeEnd, RangeEnd], ...] = (("min", "max"), ("max", "min"))
    for end, other in ends:
        if cue := re.search(rf"{words[f'{end}_unless_negated'].pattern}$", before):
            lead, negations = words["negators"].subn("", before[: cue.start()])
            if negations < 2 and _is_neutral(lead) and _is_neutral(after):
                return other if negations else end
        # Between two amounts, "max" may belong to either.
        cue = re.search(rf"{words[f'{end}_before'].pattern}[\s:]*$", before)
        if cue and "#" not in before and _is_neutral(before[: cue.start()]) and _is_neutral(after):
            return end
        if words[f"{end}_after"].fullmatch(after) and _is_neutral(before):
            return end
    return None


def _is_neutral(text: str) -> bool:
    return not re.search(r"[\w#]", cues().comparisons["neutral"].sub("", text))
