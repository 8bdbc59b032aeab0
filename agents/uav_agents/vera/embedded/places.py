"""The places of a graph on the map, and the names by which a TaskIR speaks of them."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from uav_agents.grounding import Referent
from uav_agents.vera.cues import cues
from uav_agents.vera.embedded.graph import GOALS, Node, ReadingGraph
from uav_schemas.task_ir import Doubt, Mention, Note, Position, Span, Uncertainty

_HOME = Referent(position=Position())
_REASONS = {"skip": "mentioned, but the instruction asks nothing of it", "start": "the flight starts there"}


def _speaks_of_home(words: str) -> bool:
    slips = (sorted(word) == sorted(meant) for word in words.lower().split() for meant in ("back", "home", "return"))
    return bool(cues().home.search(words)) or any(slips)


def _as_meant(referent: Referent, node: Node, words: str) -> Referent:
    """Words for coming back are home, unless they name a place of the map, as "Base Camp" may."""
    named = referent.is_single and " " in words and not words.islower()
    if "home" in node.flags and _speaks_of_home(words) and not named:
        return _HOME
    if node.role in (*GOALS, "spare", "response"):
        referent = replace(referent, every=None)
    if referent.in_pieces and node.role in ("follow", "survey", "orbit", "inside"):
        return replace(referent, doubt=Doubt.SEVERAL_MATCHES)
    return referent


class GraphPlaces:
    def __init__(
        self,
        text: str,
        graph: ReadingGraph,
        ground: Callable[[Span, tuple[Referent, ...]], Referent],
        starts_at: Callable[[Referent], bool],
    ) -> None:
        self._text, self._nodes = text, graph.nodes
        self.referents: dict[int, Referent] = {}
        for index, node in enumerate(graph.nodes):
            if node.is_place and not graph.targets("again", index):
                # "The pad nearest to it" counts from the last goal, not from a place that is only avoided.
                earlier = sorted(self.referents, key=lambda at: graph.nodes[at].role in GOALS)
                fullest = max(node.spans, key=lambda span: span[1] - span[0])
                referent = ground(fullest, tuple(self.referents[at] for at in earlier))
                self.referents[index] = _as_meant(referent, node, text[slice(*fullest)])
        for index, node in enumerate(graph.nodes):
            if node.is_place and index not in self.referents:
                self.referents[index] = self.referents.get(graph.targets("again", index)[-1]) or ground(
                    node.spans[0], ()
                )
        self.ignored = {
            index: _REASONS[role]
            for index, referent in self.referents.items()
            if (role := graph.nodes[index].role) == "skip" or (role == "start" and starts_at(referent))
        }
        for index, referent in self.referents.items():
            node = graph.nodes[index]
            if (
                node.role == "avoid"
                and referent.doubt is Doubt.NO_MATCH
                and cues().standing.search(text, *node.spans[0])
            ):
                self.ignored[index] = "the map has none"
        self.doubts = [
            Uncertainty(reason=referent.doubt, text=text[slice(*span)], span=span, candidates=referent.entity_ids)
            for index, referent in self.referents.items()
            if referent.doubt and index not in self.ignored and not graph.targets("again", index)
            for span in graph.nodes[index].spans[:1]
        ]

    def names(self, index: int) -> tuple[str, ...]:
        """A whole kind goes by one name. A place in doubt has none, so no clause speaks of it."""
        referent = self.referents[index]
        if referent.doubt:
            return ()
        if referent.position or referent.every:
            first = next(at for at, other in self.referents.items() if other == referent)
            return (f"place_{first + 1}_of_mission",)
        return referent.entity_ids

    def is_a_choice(self, index: int) -> bool:
        return self.referents[index].number == "any"

    def notes(self) -> Iterator[Note]:
        """Words that describe a place, and that the map cannot confirm."""
        unchecked = (words for referent in self.referents.values() for words in referent.unchecked)
        return (Note(text=words) for words in dict.fromkeys(unchecked))

    def mentions(self) -> tuple[Mention, ...]:
        mentions: list[Mention] = []
        for index, referent in sorted(self.referents.items()):
            for span in self._nodes[index].spans:
                said = {"text": self._text[slice(*span)], "span": span, "ignored": self.ignored.get(index)}
                for name in self.names(index) or (("place_off_the_map",) if index in self.ignored else ()):
                    # A place of the mission's own is defined once. One that is set aside needs no more than a name.
                    defines = all(mention.id != name for mention in mentions)
                    position = Position() if referent.doubt else referent.position
                    definition = {"position": position, "every": referent.every} if defines else {}
                    mentions.append(Mention.model_validate({"id": name, **said, **definition}))
        return tuple(mentions)
