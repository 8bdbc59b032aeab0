"""Cutting an instruction into sentences, and sentences into segments of about one clause."""

import re
from collections.abc import Iterable

from uav_schemas.task_ir import Span

SENTENCE_END = re.compile(r"[.!?]+(?=\s|$)|[;\n]")
SEGMENT_END = re.compile(rf"{SENTENCE_END.pattern}|,| [-–—] |\s(?=(?:and|then|but|while)\b)", re.IGNORECASE)


def stretches(text: str, ends: re.Pattern[str], whole: Iterable[Span] = ()) -> list[Span]:
    """The text between the ends, less outer spaces. Nothing in `whole`, such as a name or a number, is cut."""
    kept = list(whole)
    cuts = [end.span() for end in ends.finditer(text) if not any(a <= end.start() < b for a, b in kept)]
    edges = [0, *(edge for cut in cuts for edge in cut), len(text)]
    parts = [(start, text[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return [(at + len(part) - len(part.lstrip()), at + len(part.rstrip())) for at, part in parts if part.strip()]


def overlap(span: Span, other: Span) -> bool:
    return span[0] < other[1] and other[0] < span[1]


def covering(spans: Iterable[Span]) -> Span:
    starts, ends = zip(*spans, strict=True)
    return min(starts), max(ends)
