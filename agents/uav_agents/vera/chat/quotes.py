"""From the words that a model quotes to where they stand in the instruction."""

import re

from rapidfuzz import fuzz

from uav_agents.chat import ReplyError
from uav_schemas.task_ir import Span

_ELLIPSIS = re.compile(r"\s*(?:\.\.\.+|…)\s*")
_LEAST_LIKENESS = 88


def quotes_in(value: object) -> list[str]:
    """A quote, a list of them, or one with gaps."""
    texts = [str(each) for each in (value if isinstance(value, list) else [value]) if each is not None]
    return [piece for text in texts for piece in _ELLIPSIS.split(text.strip()) if re.search(r"\w", piece)]


def occurrences(quote: str, instruction: str) -> list[Span]:
    """Spacing, punctuation and a slip of the pen do not matter; nor does case, unless it picks some out."""
    body = r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", quote)))
    tail = re.search(r"[)%°'’\"]+$", quote)
    pattern = rf"(?<![^\W_]){body}(?![^\W_])" + (f"(?:{re.escape(tail[0])})?" if tail else "")
    for flags in (re.NOFLAG, re.IGNORECASE):
        if found := [match.span() for match in re.finditer(pattern, instruction, flags)]:
            return found
    close = fuzz.partial_ratio_alignment(quote.lower(), instruction.lower(), score_cutoff=_LEAST_LIKENESS)
    if close is None or len(quote) > len(instruction) or len(instruction.lower()) != len(instruction):
        raise ReplyError(f'"{quote}" is not in the mission; quote its words exactly')
    return [(close.dest_start, close.dest_end)]
