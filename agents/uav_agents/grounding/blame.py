"""Which words of a doubtful phrase are at fault. A question is about those, and its answer replaces no others."""

from typing import NamedTuple

from uav_agents.grounding.phrases import ground_phrase
from uav_agents.grounding.positions import read_offset
from uav_agents.grounding.referent import AT_HOME
from uav_agents.grounding.relations import Ranking, Relation, ranking_in, relations_in
from uav_nl2stl.world import World
from uav_schemas.task_ir import Doubt
from uav_schemas.world import InitialState


class PhraseFault(NamedTuple):
    words: str
    head_ids: tuple[str, ...] = ()
    """If the fault is in what the place is near: the places that the rest of the phrase could mean."""
    measured_from: bool = False
    """The words are what an offset counts from."""


def fault_in(phrase: str, world: World, start: InitialState) -> PhraseFault:
    """In "the Corner Cafe on Elm Street", it is "Elm Street" if the map has the cafe and lacks the street."""
    if (offset := read_offset(phrase)) and offset.anchor and offset.anchor in phrase:
        return PhraseFault(offset.anchor, measured_from=True)
    ranking = ranking_in(phrase)
    cuts: list[Ranking | Relation] = [ranking] if ranking else []
    cuts += relations_in(phrase)
    for cut in cuts:
        if cut.anchor and cut.head in phrase and cut.anchor in phrase:
            head, anchor = (ground_phrase(part, world, start, [AT_HOME]) for part in (cut.head, cut.anchor))
            if head.doubt is not Doubt.NO_MATCH and anchor.doubt is Doubt.NO_MATCH:
                return PhraseFault(cut.anchor, head.entity_ids)
            if head.doubt is Doubt.NO_MATCH and anchor.doubt is not Doubt.NO_MATCH:
                return PhraseFault(cut.head)
    return PhraseFault(phrase)
