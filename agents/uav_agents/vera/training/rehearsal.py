"""A lesson on a map made for it, where grounding cannot fail, so that reading is measured alone."""

import re
from dataclasses import dataclass
from functools import cache

from uav_agents.grounding import Referent
from uav_agents.vera.embedded.assembly import assemble
from uav_agents.vera.embedded.proposer import EmbeddedProposer
from uav_agents.vera.embedded.units import split_units
from uav_agents.vera.masking import Masked
from uav_agents.vera.proposer import Draft, Feedback
from uav_agents.vera.stretches import overlap
from uav_agents.vera.training.composition import Lesson
from uav_agents.vera.training.labels import completed
from uav_nl2stl.world import World
from uav_schemas import InitialState, TaskIR, WorldMap
from uav_schemas.task_ir import Doubt, Position, Span

START = InitialState(x=5, y=5, z=0, endurance_s=86_000)
_ZONES = 60
_RULES = {"ceiling_m": 120, "min_clearance_m": 1, "max_speed_mps": 15, "max_climb_mps": 5, "max_accel_mps2": 4}


@cache
def row_of_zones() -> World:
    zones = [
        {"id": f"zone_{at}", "kind": "zone", "names": [], "z": [0, 120]}
        | {"footprint": [[x, 20], [x + 10, 20], [x + 10, 60], [x, 60]]}
        for at, x in enumerate(range(20, 20 * (_ZONES + 1), 20))
    ]
    layout = {"map_id": "row", "size": [20 * (_ZONES + 2), 80], "grid": {"cell_m": 10, "layers_m": [20]}}
    return World(
        WorldMap.model_validate(layout | {"entities": zones, "rules": _RULES | {"dwell_s": 3, "approach_m": 5}})
    )


@dataclass(frozen=True)
class Rehearsal:
    """The embedded reader as a proposer. A phrase is grounded if it has the words of one place, and no others."""

    lesson: Lesson
    reader: EmbeddedProposer | None = None

    def gold(self) -> TaskIR:
        text, graph = self.lesson.text, completed(self.lesson.graph)
        amounts = [unit.quantity for unit in split_units(text, self.lesson.names) if unit.quantity]
        firsts = (node.spans[0] for node in graph.nodes if not node.is_place)
        quantities = {span: said for span in firsts for said in amounts if overlap(said.span, span)}
        return assemble(text, graph, quantities, self._ground, lambda referent: True)

    def propose(self, masked: Masked, feedback: Feedback | None, turn: int) -> Draft:
        assert self.reader is not None
        text, binding = self.lesson.text, feedback.spans if feedback else ()
        return self.reader.read(text, self.lesson.names, self._ground, lambda referent: True, binding, turn)

    def score(self, text: str, outputs: object) -> None:
        return None

    def _ground(self, span: Span, earlier: tuple[Referent, ...]) -> Referent:
        places = [(node, each) for node in self.lesson.graph.nodes if node.is_place for each in node.spans]
        phrases = list(dict.fromkeys(self._words(each) for _, each in places))
        for node, each in places:
            if overlap(each, span) and "home" in node.flags:
                return Referent(position=Position())
            if overlap(each, span) and self._words(each) == self._words(span) and "pronoun" not in node.flags:
                return Referent((f"zone_{phrases.index(self._words(each))}",))
        return Referent(doubt=Doubt.NO_MATCH)

    def _words(self, span: Span) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.lesson.text[slice(*span)].lower())) - {"the"}
