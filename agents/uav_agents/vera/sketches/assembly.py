"""From a sketch to a TaskIR: placeholders become the map's entities and SI values, and each clause cites its words."""

from collections import Counter
from itertools import pairwise, product

from uav_agents.grounding import PlaceMention
from uav_agents.vera.masking import Masked
from uav_agents.vera.sketches.notation import BOUNDS, GOALS, SketchClause, SketchError, stages
from uav_schemas import task_ir as ir
from uav_schemas.limits import MAX_VISITS
from uav_schemas.task_ir import Doubt, Span, TaskIR

_DIMENSIONS = {"laps": "count", "speed": "speed"} | dict.fromkeys(("for", "by", "after", "total"), "time")
_DOUBTS = {"place": Doubt.NO_MATCH, "number": Doubt.MISSING_NUMBER, "other": Doubt.UNSUPPORTED}
_NOT_MEANT = "mentioned, but the instruction asks nothing of it"


def assemble(clauses: list[SketchClause], masked: Masked) -> TaskIR:
    """The TaskIR that a sketch stands for, or a SketchError. Whether it leaves something out is checked elsewhere."""
    return _Assembly(masked).of(clauses)


class _Assembly:
    def __init__(self, masked: Masked) -> None:
        self.masked = masked
        self.uses: Counter[str] = Counter()
        self.goals: list[ir.Goal] = []
        self.windows: list[ir.TimeWindow] = []
        self.fallbacks: list[ir.Fallback] = []

    def of(self, clauses: list[SketchClause]) -> TaskIR:
        goal_clauses = [clause for clause in clauses if clause.head in GOALS]
        names = [self.add_goals(clause) for clause in goal_clauses]
        if len(self.goals) > MAX_VISITS:
            raise SketchError(f"more than {MAX_VISITS} goals")
        levels = [[name for position in stage for name in names[position]] for stage in stages(goal_clauses)]
        levels = [level for level in levels if level]
        in_order = [goal for level in levels for goal in self.goals if goal.name in level]
        spans = {goal.name: goal.span for goal in self.goals}
        sequence = [
            ir.Order(before=before, after=after, span=_covering(spans[before], spans[after]))
            for earlier, later in pairwise(levels)
            for before, after in product(earlier, later)
        ]
        avoid = [avoid for clause in clauses if clause.head == "avoid" for avoid in self.avoids(clause, in_order)]
        bounds = [bound for clause in clauses if clause.head in (*BOUNDS, "inside") for bound in self.bounds(clause)]
        skipped = {argument for clause in clauses if clause.head == "skip" for argument in clause.arguments}
        ignored = skipped - set(self.uses)
        doubts = [
            ir.Uncertainty(reason=mention.doubt, text=mention.text, span=mention.span, candidates=mention.entity_ids)
            for letter, mention in self.masked.places.items()
            if mention.doubt and letter not in ignored
        ]
        doubts += [ir.Uncertainty(reason=_DOUBTS[c.arguments[0]]) for c in clauses if c.head == "ask"]
        if not self.goals and not doubts:
            doubts.append(ir.Uncertainty(reason=Doubt.NO_GOAL))
        entities = [
            ir.Mention(
                id=entity, text=mention.text, span=mention.span, ignored=_NOT_MEANT if letter in ignored else None
            )
            for letter, mention in self.masked.mentions
            if letter in ignored or (letter in self.uses and not mention.doubt)
            for entity in mention.entity_ids
        ]
        return TaskIR(
            entities=tuple(entities),
            goals=tuple(self.goals),
            avoid=tuple(avoid),
            sequence=tuple(sequence),
            metric_bounds=tuple(bounds),
            time_windows=tuple(self.windows),
            fallbacks=tuple(self.fallbacks),
            uncertainty=tuple(doubts),
        )

    def place(self, letter: str) -> PlaceMention:
        """The letter's next mention; the last one once all are used."""
        mentions = [mention for own, mention in self.masked.mentions if own == letter]
        if not mentions:
            raise SketchError(f"the instruction has no place {letter}")
        self.uses[letter] += 1
        return mentions[min(self.uses[letter], len(mentions)) - 1]

    def quantity(self, role: str, number: str) -> tuple[float, Span]:
        quantity, dimension = self.masked.quantities.get(number), _DIMENSIONS.get(role, "length")
        if quantity is None or (quantity.dimension or "count") != dimension:
            raise SketchError(f"{role} needs a {dimension}, and {number} is none")
        return quantity.value, quantity.span

    def detail(self, clause: SketchClause, name: str) -> tuple[float | None, Span | None]:
        return self.quantity(name, clause.details[name][0]) if name in clause.details else (None, None)

    def add_goals(self, clause: SketchClause) -> list[str]:
        mentions = [mention for mention in map(self.place, clause.arguments) if not mention.doubt]
        spare = [mention for mention in map(self.place, clause.details.get("else", ())) if not mention.doubt]
        (dwell_s, dwell_span), (laps, laps_span) = self.detail(clause, "for"), self.detail(clause, "laps")
        (earliest_s, early_span), (latest_s, late_span) = self.detail(clause, "after"), self.detail(clause, "by")
        if laps is not None and (laps % 1 or not 1 <= laps <= MAX_VISITS):
            raise SketchError(f"{laps:g} is no number of laps")
        patrol = clause.head in ("patrol", "route")
        groups: list[tuple[tuple[str, ...], Span]]
        groups = [((entity,), m.span) for m in mentions if m.number != "any" for entity in m.entity_ids]
        groups += [(m.entity_ids, m.span) for m in mentions if m.number == "any"]
        if mentions and (patrol or clause.either):
            if clause.either and any(m.number == "all" and len(m.entity_ids) > 1 for m in mentions):
                raise SketchError("a choice cannot have several places as one option")
            whole = (min(m.span[0] for m in mentions), max(m.span[1] for m in mentions))
            groups = [(tuple(entity for m in mentions for entity in m.entity_ids), whole)]
        action = ir.Action.PATROL if patrol else ir.Action(clause.head)
        if len(groups) > 1 and (action is ir.Action.LAND or spare):
            raise SketchError("a landing or a fallback takes one place, or a choice")
        names = []
        for targets, span in groups:
            name = f"g{len(self.goals) + 1}"
            names.append(name)
            self.goals.append(
                ir.Goal(
                    name=name,
                    action=ir.Action.HOLD if dwell_s and action is ir.Action.REACH else action,
                    targets=targets,
                    dwell_s=dwell_s,
                    laps=int(laps or 1),
                    ordered=clause.head == "route",
                    span=_covering(span, dwell_span, laps_span),
                )
            )
            if window := _covering(early_span, late_span):
                self.windows.append(ir.TimeWindow(goal=name, earliest_s=earliest_s, latest_s=latest_s, span=window))
            self.fallbacks += [
                ir.Fallback(goal=name, targets=mention.entity_ids, span=mention.span) for mention in spare
            ]
        return names

    def avoids(self, clause: SketchClause, goals: list[ir.Goal]) -> list[ir.Avoid]:
        mentions = [mention for mention in map(self.place, clause.arguments) if not mention.doubt]
        margin_m, margin_span = self.detail(clause, "margin")
        untils: list[str | None] = [None]
        if "until" in clause.details and not (lifted_by := self.place(clause.details["until"][0])).doubt:
            first_visits = [
                next((g.name for g in goals if entity in g.targets), None) for entity in lifted_by.entity_ids
            ]
            if None in first_visits:
                raise SketchError("until names a place that is no goal")
            untils = list(dict.fromkeys(first_visits))
        return [
            ir.Avoid(target=entity, margin_m=margin_m or 0.0, until=until, span=_covering(mention.span, margin_span))
            for mention in mentions
            for entity, until in product(mention.entity_ids, untils)
        ]

    def bounds(self, clause: SketchClause) -> list[ir.Bound | ir.StayWithin]:
        if clause.head == "inside":
            mentions = [mention for mention in map(self.place, clause.arguments) if not mention.doubt]
            if sum(len(mention.entity_ids) for mention in mentions) > 1:
                raise SketchError("inside takes one place")
            return [ir.StayWithin(signal="within", target=m.entity_ids[0], span=m.span) for m in mentions]
        value, span = self.quantity(clause.head, clause.arguments[0])
        match clause.head:
            case "above":
                return [ir.Bound(signal="altitude", min=value, span=span)]
            case "below":
                return [ir.Bound(signal="altitude", max=value, span=span)]
            case "speed":
                return [ir.Bound(signal="speed", max=value, span=span)]
            case "clear":
                return [ir.Bound(signal="clearance", min=value, span=span)]
        self.windows.append(ir.TimeWindow(latest_s=value, span=span))
        return []


def _covering(*spans: Span | None) -> Span | None:
    given = [span for span in spans if span]
    return (min(span[0] for span in given), max(span[1] for span in given)) if given else None
