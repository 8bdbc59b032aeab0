"""Lessons from the benchmark's train side: a TaskIR that cites its words, turned back into a graph."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product

from uav_agents.grounding import find_quantities
from uav_agents.vera.embedded.graph import Aside, Node, NodeLink, ReadingGraph
from uav_agents.vera.map_names import spelt_names
from uav_agents.vera.training.composition import Lesson
from uav_nl2stl.world import World
from uav_schemas import AgentInput, TaskIR
from uav_schemas import task_ir as ir
from uav_schemas.task_ir import Doubt, Span

LAND_OR_END = "land|end"
"""The first language has one word for both, so either role is right."""
_MOST_WORDS = 90
_ROLES = {ir.Action.REACH: "go", ir.Action.HOLD: "hold", ir.Action.PATROL: "patrol", ir.Action.LAND: LAND_OR_END}
_BOUNDS = {"altitude": ("altmin", "altmax"), "speed": ("vmin", "vmax"), "clearance": ("clear", "")}
_ASIDES = {Doubt.UNSUPPORTED: "cannot", Doubt.MISSING_NUMBER: "vague"}
# The wider language gives these words a meaning of their own.
_WIDER = re.compile(r"survey|(?<!the )\bmap\b|sweep|\bscan|orbit|circl|\bhome\b|come back", re.IGNORECASE)
_STRETCH = re.compile(r"[^.;\n]+")


def generated_lessons(examples: Iterable[tuple[AgentInput, TaskIR]]) -> Iterator[Lesson]:
    """An example whose clauses cannot all be traced to their words is passed over."""
    for task, gold in examples:
        text = task.natural_language_instruction
        if len(text.split()) <= _MOST_WORDS and not _WIDER.search(text):
            with suppress(LookupError):
                yield _Tracing(text, gold).lesson(World.of(task.map))


def _inside(span: Span | None, outer: Span | None) -> bool:
    return span is not None and outer is not None and outer[0] <= span[0] and span[1] <= outer[1]


class _Tracing:
    def __init__(self, text: str, gold: TaskIR) -> None:
        self.text, self.gold = text, gold
        self.nodes: list[Node] = []
        self.links: set[NodeLink] = set()
        self.asides = [Aside(_ASIDES[d.reason], d.span) for d in gold.uncertainty if d.reason in _ASIDES and d.span]
        self.mentions = {mention.span for mention in gold.entities if mention.span}
        self.quantities = find_quantities(text, outside=[*self.mentions, *(aside.span for aside in self.asides)])

    def lesson(self, world: World) -> Lesson:
        gold = self.gold
        if any(doubt.reason in (Doubt.NO_MATCH, Doubt.SEVERAL_MATCHES) for doubt in gold.uncertainty):
            raise LookupError("a place with no role")
        goals = {goal.name: self.goal(goal) for goal in gold.goals}
        for order in gold.sequence:
            self.link("before", goals[order.before], goals[order.after])
        for fallback in gold.fallbacks:
            self.link("else", goals[fallback.goal], self.places(fallback.targets, fallback.span, "spare"))
        for window in gold.time_windows:
            owners = goals[window.goal] if window.goal else []
            self.amount(window.earliest_s, window.span, "notbefore", owners)
            self.amount(window.latest_s, window.span, "by" if owners else "total", owners)
        for avoid in gold.avoid:
            places = self.places([avoid.target], avoid.span, "avoid")
            self.amount(avoid.margin_m or None, avoid.span, "margin", places)
            self.link("until", places, goals.get(avoid.until or "", []))
        for bound in gold.metric_bounds:
            if isinstance(bound, ir.StayWithin):
                self.places([bound.target], bound.span, "inside")
            else:
                for value, role in zip((bound.min, bound.max), _BOUNDS[bound.signal], strict=True):
                    self.amount(value, bound.span, role, [])
        for mention in gold.entities:
            self.left_over(mention)
        cited = [clause.span for clause in (*gold.entities, *gold.goals, *gold.sequence) if clause.span]
        cited += [span for node in self.nodes for span in node.spans] + [aside.span for aside in self.asides]
        clauses = (*gold.goals, *gold.avoid, *gold.metric_bounds, *gold.time_windows, *gold.fallbacks, *gold.sequence)
        cited += [clause.span for clause in clauses if clause.span]
        unsure = []
        for stretch in _STRETCH.finditer(self.text):
            if any(start < stretch.end() and stretch.start() < end for start, end in cited):
                unsure += [(at, at + 1) for at in range(*stretch.span()) if not any(a <= at < b for a, b in cited)]
            elif len(stretch[0].strip()) > 2:
                self.asides.append(Aside("noted", stretch.span()))
        graph = ReadingGraph(tuple(self.nodes), frozenset(self.links), tuple(self.asides))
        return Lesson(self.text, tuple(spelt_names(self.text, world)), graph, tuple(unsure))

    def link(self, kind: str, sources: list[int], targets: list[int]) -> None:
        self.links |= {NodeLink(kind, a, b) for a, b in product(sources, targets) if a != b}

    def node(self, span: Span, role: str, is_place: bool) -> int:
        node = Node((span,), role, is_place=is_place)
        if node not in self.nodes:
            if any(span in other.spans for other in self.nodes):
                raise LookupError("words with two roles")
            self.nodes.append(node)
        return self.nodes.index(node)

    def places(self, targets: Iterable[str], within: Span | None, role: str) -> list[int]:
        cited = {m.id: m.span for m in reversed(self.gold.entities) if m.span and _inside(m.span, within)}
        spans = [cited[target] for target in targets]
        return list(dict.fromkeys(self.node(span, role, True) for span in spans))

    def amount(self, value: float | None, within: Span | None, role: str, owners: list[int]) -> None:
        if value is not None:
            fits = [q.span for q in self.quantities if abs(q.value - value) < 0.005 and _inside(q.span, within)]
            self.link("of", [self.node(fits[0], role, False)], owners)

    def goal(self, goal: ir.Goal) -> list[int]:
        places = self.places(goal.targets, goal.span, _ROLES[goal.action])
        for earlier, later in combinations(places, 2):
            self.link("with" if goal.action is ir.Action.PATROL else "or", [earlier], [later])
            self.link("before", [earlier], [later] * goal.ordered)
        self.amount(goal.dwell_s, goal.span, "dwell", places)
        self.amount(goal.laps if goal.laps > 1 else None, goal.span, "times", places)
        return places

    def left_over(self, mention: ir.Mention) -> None:
        """A mention that no clause took is set aside, or else repeats a goal, as after "until"."""
        if mention.span is None or any(mention.span in node.spans for node in self.nodes):
            return
        if mention.ignored:
            self.node(mention.span, "skip", True)
            return
        same = {other.span for other in self.gold.entities if other.id == mention.id}
        indices = [index for index, node in enumerate(self.nodes) if node.spans[0] in same]
        index = indices[0]
        self.nodes[index] = replace(self.nodes[index], spans=tuple(sorted((*self.nodes[index].spans, mention.span))))
