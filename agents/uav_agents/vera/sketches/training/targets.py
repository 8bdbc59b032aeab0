"""The sketch that the model should write for a train example: assembly run backwards."""

from collections.abc import Hashable
from dataclasses import replace

from uav_agents.vera.masking import Masked
from uav_agents.vera.sketches.assembly import assemble
from uav_agents.vera.sketches.notation import PLACEMENTS, SketchClause, SketchError, stages
from uav_nl2stl.mission import lower
from uav_nl2stl.mission.normal_form import closure
from uav_schemas import task_ir as ir
from uav_schemas.task_ir import Doubt, Span, TaskIR

_BOUND_HEADS = {
    ("altitude", "min"): "above",
    ("altitude", "max"): "below",
    ("speed", "max"): "speed",
    ("clearance", "min"): "clear",
}
_QUESTIONS = {Doubt.NO_MATCH: "place", Doubt.MISSING_NUMBER: "number", Doubt.UNSUPPORTED: "other"}


def target_sketch(gold: TaskIR, masked: Masked) -> list[SketchClause]:
    """A sketch that assembles to the gold's meaning, or a SketchError, as when the grounder missed a place."""
    cited = [clause.span for clause in (*gold.entities, *gold.uncertainty)]
    if any(mention.doubt and _overlap(mention.span, span) for _, mention in masked.mentions for span in cited):
        raise SketchError("the grounder has a doubt, so the roles are unknown")
    for doubt in gold.uncertainty:
        if doubt.reason in _QUESTIONS:
            return [SketchClause("ask", (_QUESTIONS[doubt.reason],))]
    clauses = _SketchWriter(gold, masked).clauses()
    if _facts(assemble(clauses, masked), masked) != _facts(gold, masked):
        raise SketchError("no sketch has this meaning")
    return clauses


def _facts(task_ir: TaskIR, masked: Masked) -> Hashable:
    """What a TaskIR demands, whatever the order in which its goals are listed."""
    if task_ir.uncertainty:
        return None
    form = lower(task_ir, masked.world, masked.start)
    visits = [replace(visit, after=()) for visit in form.visits]
    ordered = frozenset(
        (visit, frozenset(visits[at] for at in before)) for visit, before in zip(visits, form.ancestors, strict=True)
    )
    return ordered, frozenset(
        (each.requirement, tuple(visits[at] for at in each.period.until)) for each in form.invariants
    )


def _earlier_goals(task_ir: TaskIR) -> dict[str, frozenset[int]]:
    names = [goal.name for goal in task_ir.goals]
    before = [tuple(names.index(order.before) for order in task_ir.sequence if order.after == name) for name in names]
    return dict(zip(names, closure(before), strict=True))


def _overlap(span: Span, other: Span | None) -> bool:
    return other is not None and span[0] < other[1] and other[0] < span[1]


class _SketchWriter:
    def __init__(self, gold: TaskIR, masked: Masked) -> None:
        self.gold, self.masked = gold, masked
        self.used: set[str] = set()

    def clauses(self) -> list[SketchClause]:
        placed = [*self.goals(), *self.constraints()]
        spans = {letter: mention.span for letter, mention in self.masked.places.items()}
        spans |= {number: quantity.span for number, quantity in self.masked.quantities.items()}
        placed += [(span[0], SketchClause("skip", (name,))) for name, span in spans.items() if name not in self.used]
        return [clause for _, clause in sorted(placed, key=lambda pair: pair[0])]

    def letters(self, targets: tuple[str, ...], span: Span | None) -> tuple[int, tuple[str, ...]]:
        """Where these places are spoken, and their letters."""
        found = []
        for target in targets:
            fits = [(letter, mention) for letter, mention in self.masked.mentions if target in mention.entity_ids]
            if not fits:
                raise SketchError(f"the grounder did not find {target}")
            letter, mention = max(fits, key=lambda fit: (_overlap(fit[1].span, span), -len(fit[1].entity_ids)))
            found.append((mention.span[0], letter))
        self.used.update(letter for _, letter in found)
        return min(found)[0], tuple(dict.fromkeys(letter for _, letter in sorted(found, key=lambda pair: pair[0])))

    def number(self, value: float, span: Span | None, dimension: str) -> str:
        fits = [
            number
            for number, quantity in self.masked.quantities.items()
            if (quantity.dimension or "count") == dimension and abs(quantity.value - value) < 0.005
        ]
        if not fits:
            raise SketchError(f"the quantity reader did not find {value:g}")
        best = max(fits, key=lambda n: (_overlap(self.masked.quantities[n].span, span), n not in self.used))
        self.used.add(best)
        return best

    def goal(self, goal: ir.Goal) -> tuple[int, SketchClause]:
        position, letters = self.letters(goal.targets, goal.span)
        details: dict[str, tuple[str, ...]] = {}
        if goal.dwell_s is not None:
            details["for"] = (self.number(goal.dwell_s, goal.span, "time"),)
        if goal.laps > 1:
            details["laps"] = (self.number(goal.laps, goal.span, "count"),)
        for window in self.gold.time_windows:
            for name, time_s in (("after", window.earliest_s), ("by", window.latest_s)):
                if window.goal == goal.name and time_s is not None:
                    details[name] = (self.number(time_s, window.span, "time"),)
        for fallback in self.gold.fallbacks:
            if fallback.goal == goal.name:
                details["else"] = (*details.get("else", ()), *self.letters(fallback.targets, fallback.span)[1])
        either = goal.action is not ir.Action.PATROL and len(letters) > 1
        return position, SketchClause("route" if goal.ordered else goal.action.value, letters, either, None, details)

    def goals(self) -> list[tuple[int, SketchClause]]:
        earlier = _earlier_goals(self.gold)
        written = sorted(((*self.goal(goal), len(earlier[goal.name])) for goal in self.gold.goals), key=lambda w: w[0])
        merged: list[tuple[int, SketchClause, int]] = []
        for position, clause, level in written:
            if merged and merged[-1][2] == level and _alike(merged[-1][1], clause):
                first_position, first, _ = merged.pop()
                position, clause = first_position, replace(first, arguments=_union(first, clause))
            merged.append((position, clause, level))
        clauses: list[SketchClause] = []
        for count, (_, clause, _) in enumerate(merged, 1):
            levels = [level for _, _, level in merged[:count]]
            wanted = [[place for place in range(count) if levels[place] == level] for level in sorted(set(levels))]
            options = (replace(clause, placement=placement) for placement in (None, *PLACEMENTS))
            clauses.append(next((option for option in options if stages([*clauses, option]) == wanted), clause))
        return [(position, clause) for (position, _, _), clause in zip(merged, clauses, strict=True)]

    def constraints(self) -> list[tuple[int, SketchClause]]:
        placed: list[tuple[int, SketchClause]] = []
        goals = {goal.name: goal for goal in self.gold.goals}
        for avoid in self.gold.avoid:
            position, letters = self.letters((avoid.target,), avoid.span)
            details: dict[str, tuple[str, ...]] = {}
            if avoid.margin_m:
                details["margin"] = (self.number(avoid.margin_m, avoid.span, "length"),)
            if avoid.until:
                details["until"] = self.letters(goals[avoid.until].targets, avoid.span)[1][:1]
            if (clause := SketchClause("avoid", letters, details=details)) not in [other for _, other in placed]:
                placed.append((position, clause))
        numbers = [
            ("total", self.number(window.latest_s, window.span, "time"))
            for window in self.gold.time_windows
            if window.goal is None and window.latest_s is not None
        ]
        for bound in self.gold.metric_bounds:
            if isinstance(bound, ir.StayWithin):
                position, letters = self.letters((bound.target,), bound.span)
                placed.append((position, SketchClause("inside", letters)))
                continue
            for end, value in (("min", bound.min), ("max", bound.max)):
                if value is not None:
                    dimension = "speed" if bound.signal == "speed" else "length"
                    numbers.append((_BOUND_HEADS[bound.signal, end], self.number(value, bound.span, dimension)))
        return placed + [(self.masked.quantities[n].span[0], SketchClause(head, (n,))) for head, n in numbers]


def _alike(first: SketchClause, second: SketchClause) -> bool:
    plain = first.head in ("reach", "hold") and not first.either and not second.either
    return plain and (first.head, first.details) == (second.head, second.details)


def _union(first: SketchClause, second: SketchClause) -> tuple[str, ...]:
    return tuple(dict.fromkeys(first.arguments + second.arguments))
