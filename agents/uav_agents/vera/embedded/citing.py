"""Which words say each node of a graph: its own segment, and the segments beside it that hold no node."""

import re

from uav_agents.vera.embedded.graph import GOALS, ReadingGraph
from uav_agents.vera.map_names import content_words, is_familiar
from uav_agents.vera.stretches import SEGMENT_END, SENTENCE_END, covering, overlap, stretches
from uav_schemas.task_ir import Span


def cite(text: str, graph: ReadingGraph) -> tuple[list[Span], list[Span]]:
    """The words of each node, and the segments that no node can claim, since missions are not made of their words."""
    mentions = sorted((span, index) for index, node in enumerate(graph.nodes) for span in node.spans)
    whole = [span for span, _ in mentions]
    for _, (start, end) in graph.asides:
        text = text[:start] + " " * (end - start) + text[end:]
    sentences, segments = (stretches(text, ends, whole) for ends in (SENTENCE_END, SEGMENT_END))
    owned: list[list[Span]] = [[] for _ in graph.nodes]
    strays = []
    for segment in segments:
        owners = [index for span, index in mentions if overlap(span, segment)]
        if not owners and not re.search(r"[^\W\d]", text[slice(*segment)]):
            continue
        if not owners and not is_familiar(content_words(text, segment)):
            strays.append(segment)
            continue
        if not owners:
            sentence = next(sentence for sentence in sentences if overlap(sentence, segment))
            near = [(span, index) for span, index in mentions if overlap(span, sentence)]
            near = near or [(span, index) for span, index in mentions if graph.nodes[index].role in GOALS]
            before = [span for span, _ in near if span[0] < segment[0]]
            beside = before[-1:] or [span for span, _ in near[:1]]
            hosts = [each for each in segments for span in beside if overlap(each, span)]
            owners = [index for span, index in near if any(overlap(span, each) for each in hosts)]
            # In "go to A, within 30 s, and land there", the last words are A's too.
            owners += [place for index in owners for place in graph.targets("of", index)]
        for index in owners:
            owned[index].append(segment)
    return [covering([*spans, *node.spans]) for spans, node in zip(owned, graph.nodes, strict=True)], strays
