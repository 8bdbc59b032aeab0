"""From a graph to a TaskIR: places meet the map, amounts become SI values, and each clause cites its words.

What cannot be attached to anything is left out, for the word check to find.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import Any

from uav_agents.grounding import Quantity, Referent
from uav_agents.vera.count_check import is_exact
from uav_agents.vera.cues import cues
from uav_agents.vera.embedded.citing import cite
from uav_agents.vera.embedded.graph import BOUNDS, GOALS, ReadingGraph
from uav_agents.vera.embedded.places import GraphPlaces
from uav_agents.vera.stretches import covering
from uav_schemas import task_ir as ir
from uav_schemas.task_ir import Action, Doubt, Span, TaskIR
from uav_schemas.world import Kind

_ACTIONS = {"go": Action.REACH, "hold": Action.HOLD, "end": Action.FINISH, "land": Action.TOUCH_DOWN}
_ACTIONS |= {role: Action(role) for role in ("patrol", "orbit", "survey", "follow")}
_ACTIONS |= dict.fromkeys(("response", "start", "anchor"), Action.REACH)
_BOUNDS = {"altmax": ("altitude", "max"), "altmin": ("altitude", "min"), "alt": ("altitude", "at")}
_BOUNDS |= {"vmax": ("speed", "max"), "vmin": ("speed", "min"), "speed": ("speed", "at"), "clear": ("clearance", "min")}
_DOUBTS = {"cannot": Doubt.UNSUPPORTED, "vague": Doubt.MISSING_NUMBER}
_SOLIDS = (ir.Group(kind=Kind.BUILDING), ir.Group(kind=Kind.OBSTACLE))


def assemble(
    text: str,
    graph: ReadingGraph,
    quantities: Mapping[Span, Quantity],
    ground: Callable[[Span, tuple[Referent, ...]], Referent],
    starts_at: Callable[[Referent], bool],
) -> TaskIR:
    """Raises ValueError for a value out of range, such as 2.5 laps."""
    return _GraphAssembly(text, graph, quantities, GraphPlaces(text, graph, ground, starts_at)).task_ir()


class _GraphAssembly:
    def __init__(
        self, text: str, graph: ReadingGraph, quantities: Mapping[Span, Quantity], places: GraphPlaces
    ) -> None:
        self.text, self.graph, self.nodes, self.places = text, graph, graph.nodes, places
        self.words, self.strays = cite(text, graph)
        self.amounts = {index: quantities[node.spans[0]] for index, node in enumerate(self.nodes) if not node.is_place}
        self.goals: list[ir.Goal] = []
        self.goals_of: dict[int, list[str]] = {}
        self.endings: dict[int, list[str]] = {}
        """The landing or finish that follows a goal at the same place."""
        self.fallbacks: list[ir.Fallback] = []

    def task_ir(self) -> TaskIR:
        for index, node in enumerate(self.nodes):
            due = node.role in (*GOALS, "response") or (node.role == "start" and index not in self.places.ignored)
            if (due or self.graph.sources("until", index)) and index not in self.goals_of:
                self._add_goals(index)
        doubts = [*self.places.doubts, *self._doubts()]
        if not doubts and not any(node.role in GOALS for node in self.nodes) and not self.goals:
            doubts.append(ir.Uncertainty(reason=Doubt.NO_GOAL))
        withdrawn = [said.span for index, said in self.amounts.items() if self.nodes[index].role == "skip"]
        noted = sorted([*(span for kind, span in self.graph.asides if kind == "noted"), *self.strays, *withdrawn])
        limits = [limit for index in range(len(self.nodes)) for limit in self._limits(index)]
        sequence = tuple(self._sequence())
        return TaskIR(
            entities=self.places.mentions(),
            goals=tuple(self._landing_once(goal, sequence) for goal in self.goals),
            avoid=tuple(limit for limit in limits if isinstance(limit, ir.Avoid)),
            sequence=sequence,
            metric_bounds=tuple(limit for limit in limits if not isinstance(limit, ir.Avoid)),
            time_windows=tuple(window for index in self.amounts for window in self._windows(index)),
            fallbacks=tuple(self.fallbacks),
            uncertainty=tuple(sorted(doubts, key=lambda doubt: doubt.span or (0, 0))),
            noted=(*(ir.Note(text=self.text[slice(*span)], span=span) for span in noted), *self.places.notes()),
        )

    def _landing_once(self, goal: ir.Goal, sequence: tuple[ir.Order, ...]) -> ir.Goal:
        """As in "come back and land where you started", which has two mentions of one landing."""
        following = (
            each for each in self.goals if any((o.before, o.after) == (goal.name, each.name) for o in sequence)
        )
        again = any((each.action, each.targets) == (Action.TOUCH_DOWN, goal.targets) for each in following)
        twice = again and goal.action is Action.TOUCH_DOWN and goal.dwell_s is None
        return goal.model_copy(update={"action": Action.REACH}) if twice else goal

    def _doubts(self) -> Iterator[ir.Uncertainty]:
        spans = [(_DOUBTS[kind], span) for kind, span in self.graph.asides if kind in _DOUBTS]
        for index, said in self.amounts.items():
            if said.dimension is None and self.nodes[index].role not in ("times", "atmost", "skip"):
                spans.append((Doubt.MISSING_NUMBER, said.span))
        return (ir.Uncertainty(reason=reason, span=span, text=self.text[slice(*span)]) for reason, span in spans)

    def _span(self, *indices: int | None) -> Span:
        return covering(self.words[index] for index in indices if index is not None)

    def _detail(self, role: str, *owners: int) -> int | None:
        details = (index for owner in owners for index in self.graph.sources("of", owner))
        return next((index for index in details if self.nodes[index].role == role), None)

    def _value(self, index: int | None) -> Any:
        return None if index is None else self.amounts[index].value

    def _joined(self, index: int) -> list[int]:
        """The node with its alternatives, or with the rest of its patrol."""
        members = [index]
        for member in members:
            kind = "with" if self.nodes[index].role == "patrol" else "or"
            members += [other for other in self.graph.targets(kind, member) if other not in members]
        return sorted(
            members, key=lambda member: sum(other in members for other in self.graph.sources("before", member))
        )

    def _add_goals(self, index: int) -> None:
        node, members = self.nodes[index], self._joined(index)
        details = {role: self._detail(role, *members) for role in ("dwell", "times", "orbit_radius", "spacing")}
        action, span = _ACTIONS[node.role], self._span(*members, *details.values())
        position = self.places.referents[index].position
        if action is Action.FOLLOW and position and (position.east_m or position.north_m):
            action = Action.REACH  # "fly 100 m east" follows a heading, and no corridor
        if details["dwell"] is not None and action is Action.REACH:
            action = Action.HOLD
        fields = {
            "dwell_s": self._value(details["dwell"]),
            "laps" if action in (Action.PATROL, Action.ORBIT) else "times": self._value(details["times"]) or 1,
            "radius_m": self._value(details["orbit_radius"]),
            "spacing_m": self._value(details["spacing"]),
            "ordered": action is Action.PATROL and members[-1] in self.graph.targets("before", members[0]),
        }
        targets = tuple(dict.fromkeys(name for member in members for name in self.places.names(member)))
        together = action is Action.PATROL or len(members) > 1 or self.places.is_a_choice(index)
        triggers: list[str | None] = [name for at in self.graph.sources("if", index) for name in self.places.names(at)]
        if node.role == "response":
            span = covering([span, self._span(index, *self.graph.sources("if", index))])
        names: list[str] = []
        endings: list[str] = []
        for choice, trigger in product(
            [targets] if together else zip(targets), triggers or [None] * (node.role != "response")
        ):
            if choice:
                names.append(
                    self._add_goal(members, action=action, targets=choice, span=span, if_entering=trigger, **fields)
                )
        for flag, ending in (("then_land", Action.TOUCH_DOWN), ("then_end", Action.FINISH)):
            last = [member for member in members if flag in self.nodes[member].flags]
            if last and targets and not endings and action is not ending:
                where = self.places.names(last[-1]) if action is Action.PATROL else targets
                endings.append(self._add_goal(members, action=ending, targets=where, span=span))
        self.goals_of |= dict.fromkeys(members, names)
        self.endings |= dict.fromkeys(members, endings)

    def _add_goal(self, members: list[int], **fields: Any) -> str:
        name = f"g{len(self.goals) + 1}"
        self.goals.append(ir.Goal(name=name, **fields))
        tried = list(members)
        for earlier in tried:
            for spare in self.graph.targets("else", earlier):
                if spare not in tried:
                    choice = self._joined(spare)
                    tried += choice
                    if targets := tuple(target for each in choice for target in self.places.names(each)):
                        self.fallbacks.append(
                            ir.Fallback(goal=name, targets=targets, span=self._span(earlier, *choice))
                        )
        return name

    def _sequence(self) -> Iterator[ir.Order]:
        pairs = {(a, b) for kind, a, b in self.graph.links if kind == "before"}
        starts = [index for index in self.goals_of if self.nodes[index].role == "start"]
        pairs |= {(a, b) for a, b in product(starts, self.goals_of) if self.nodes[b].role in GOALS}
        named = {pair for index, endings in self.endings.items() for pair in product(self.goals_of[index], endings)}
        for a, b in pairs:
            if self.goals_of[a] != self.goals_of[b]:
                named |= set(product(self.endings[a] or self.goals_of[a], self.goals_of[b]))
        spans = {goal.name: goal.span or (0, 0) for goal in self.goals}
        for before, after in sorted(named):
            if not any((before, other) in named and (other, after) in named for other in spans):
                yield ir.Order(before=before, after=after, span=covering([spans[before], spans[after]]))

    def _linked_goals(self, kind: str, index: int) -> list[str]:
        return list(dict.fromkeys(n for at in self.graph.targets(kind, index) for n in self.goals_of.get(at, ())))

    def _scopes(self, index: int) -> list[ir.Scope | None]:
        flags, untils = self.nodes[index].flags, self._linked_goals("until", index)
        if "back" in flags:
            return [ir.Scope(way_back=True)]
        if triggers := [at for at in self.graph.targets("after", index) if at not in self.goals_of]:
            return [ir.Scope(once_in=name) for at in triggers for name in self.places.names(at)]
        if "out" in flags and not untils:
            away = [at for at in self.goals_of if self.nodes[at].role in GOALS and "home" not in self.nodes[at].flags]
            untils = [
                n for at in away if not set(self.graph.targets("before", at)) & set(away) for n in self.goals_of[at]
            ]
        afters = self._linked_goals("after", index)
        return [
            ir.Scope(after=a or None, until=b or None) if a or b else None
            for a, b in product(afters or [""], untils or [""])
        ]

    def _limits(self, index: int) -> Iterator[ir.Avoid | ir.Bound | ir.StayWithin]:
        node, graph, places = self.nodes[index], self.graph, self.places
        linked = [at for kind in ("until", "after", "over") for at in graph.targets(kind, index)]
        own = self._span(index, *(at for at in linked if at not in self.goals_of))
        for scope in self._scopes(index) if node.can_be_scoped or self._stands_off(index) else ():
            if node.role in BOUNDS:
                signal, end = _BOUNDS[node.role]
                bound = {"signal": signal, end: self._value(index), "scope": scope}
                overs = [(at, self._detail("near", at)) for at in graph.targets("over", index)]
                for at, near in overs:
                    for name in places.names(at):
                        where = {"over": name, "within_m": self._value(near) or 0.0}
                        yield ir.Bound(**bound, **where, span=covering([own, self._span(index, near)]))
                if not overs:
                    yield ir.Bound(**bound, span=own)
            if node.role == "radius":
                for at in graph.targets("of", index):
                    around = {"distance_m": self._value(index), "scope": scope, "span": own}
                    yield from (ir.StayWithin(signal="within", target=name, **around) for name in places.names(at))
            if (node.role == "inside" or "confined" in node.flags) and self._detail("radius", index) is None:
                yield from (
                    ir.StayWithin(signal="within", target=n, scope=scope, span=own) for n in places.names(index)
                )
            if node.role == "avoid" or "avoided" in node.flags or self._stands_off(index):
                yield from self._avoids(index, scope, own)
        most, times = self._detail("atmost", index), self._detail("times", index)
        if times is not None and node.role not in ("patrol", "orbit") and is_exact(self.text, self.amounts[times].span):
            most = times
        if most is not None or "once" in node.flags:
            entries = self._value(most) or 1
            yield from (ir.Avoid(target=n, entries=entries, span=self._span(index, most)) for n in places.names(index))

    def _stands_off(self, index: int) -> bool:
        """As in "inspect the mast, keeping 10 m away"."""
        margin = self._detail("margin", index)
        return margin is not None and bool(cues().standing_off.search(self.text, *self.words[margin]))

    def _avoids(self, index: int, scope: ir.Scope | None, own: Span) -> Iterator[ir.Avoid | ir.Bound]:
        margin = self._detail("margin", index)
        span = covering([own, self._span(index, margin)])
        if margin is not None and self.places.referents[index].every in _SOLIDS:
            # "10 m from buildings" lets a flight pass 10 m above them.
            yield ir.Bound(signal="clearance", min=self._value(margin), scope=scope, span=span)
            return
        period: dict[str, Any] = (
            {"until": scope.until} if scope and scope.until and not scope.after else {"scope": scope}
        )
        for name in self.places.names(index):
            yield ir.Avoid(target=name, margin_m=self._value(margin) or 0.0, span=span, **period)

    def _windows(self, index: int) -> Iterator[ir.TimeWindow]:
        role, said, span = self.nodes[index].role, self.amounts[index], self.words[index]
        fields: dict[str, Any] = {
            "earliest_s" if role in ("notbefore", "gap") else "latest_s": said.value,
            "span": span,
        }
        if role == "total":
            yield ir.TimeWindow(**fields)
        elif role == "reserve" and said.dimension:
            yield ir.TimeWindow(span=span, **{"reserve_s" if said.dimension == "time" else "reserve_share": said.value})
        elif role in ("by", "notbefore"):
            yield from (ir.TimeWindow(goal=goal, **fields) for goal in self._linked_goals("of", index))
        elif role in ("within", "gap"):
            pairs = product(self._linked_goals("of", index), self._linked_goals("after", index))
            yield from (ir.TimeWindow(goal=goal, after=after, **fields) for goal, after in pairs if goal != after)
