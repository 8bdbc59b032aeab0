"""A brief: what an operator means to say, before it is put into words, and the TaskIR that it amounts to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise, product

from uav_generator.gazetteer import Reference
from uav_generator.quantities import Amount
from uav_schemas.task_ir import Action, Avoid, Bound, Fallback, Goal, Order, Span, StayWithin, TaskIR, TimeWindow

Part = tuple[str, int]  # ("step", "window", "order" or "limit", its index in the brief)


@dataclass(frozen=True)
class BriefStep:
    """One action. `verb` is a key of the banks' [imperative] table, or "unsupported"."""

    verb: str
    places: tuple[Reference, ...] = ()
    dwell: Amount | None = None
    laps: int = 1
    earliest: Amount | None = None
    latest: Amount | None = None
    fallback: Reference | None = None

    @property
    def action(self) -> Action:
        stem = self.verb.partition("_")[0]
        return Action.HOLD if stem in ("inspect", "deliver") else Action.REACH if stem == "via" else Action(stem)

    @property
    def single(self) -> bool:
        """Whether it has one place and nothing else, so that a time or an "until" can only mean that place."""
        return len(self.places) == 1 and len(self.places[0].ids) == 1 and self.fallback is None

    @property
    def timed(self) -> bool:
        return bool(self.earliest or self.latest)


@dataclass(frozen=True)
class BriefLimit:
    """What holds throughout. `key` is a key of the banks' [constraint] table, or "missing_number"."""

    key: str
    places: tuple[Reference, ...] = ()
    amounts: tuple[Amount, ...] = ()
    until: Reference | None = None


@dataclass(frozen=True)
class Brief:
    steps: tuple[BriefStep, ...]
    limits: tuple[BriefLimit, ...] = ()
    bystander: Reference | None = None  # a place that is mentioned but not meant
    emergency: bool = False

    def references(self) -> Iterator[Reference]:
        listed = [place for step in self.steps for place in (*step.places, step.fallback)]
        listed += [place for limit in self.limits for place in (*limit.places, limit.until)]
        return (place for place in (*listed, self.bystander) if place)

    def named_ids(self) -> set[str]:
        return {i for place in self.references() for i in (*place.ids, *(place.anchor.ids if place.anchor else ()))}


def meaning(brief: Brief, spans: Mapping[Part, Span] | None = None) -> TaskIR:
    """The brief's clauses. One about an unclear place is left out: the composer lists its words as a doubt."""
    span = (spans or {}).get
    goals: list[Goal] = []
    stages: list[tuple[list[str], Span | None]] = []
    windows, fallbacks = [], []
    for index, step in enumerate(brief.steps):
        names = []
        for targets in _targets(step):
            names.append(f"g{len(goals) + 1}")
            goals.append(
                Goal(
                    name=names[-1],
                    action=step.action,
                    targets=targets,
                    dwell_s=step.dwell.si if step.dwell else None,
                    laps=step.laps,
                    ordered="ordered" in step.verb,
                    span=span(("step", index)),
                )
            )
        if not names:
            continue
        stages.append((names[:1] if step.verb == "via" else names, span(("order", index))))
        if step.verb == "via" and names[1:]:
            stages.append((names[1:], span(("step", index))))
        if step.timed:
            earliest_s, latest_s = (time.si if time else None for time in (step.earliest, step.latest))
            where = span(("window", index))
            windows.append(TimeWindow(goal=names[0], earliest_s=earliest_s, latest_s=latest_s, span=where))
        if step.fallback and step.fallback.clear:
            fallbacks.append(Fallback(goal=names[0], targets=step.fallback.ids, span=span(("step", index))))
    sequence = [
        Order(before=before, after=after, span=where)
        for (earlier, _), (later, where) in pairwise(stages)
        for before, after in product(earlier, later)
    ]
    clauses = [
        clause for index, limit in enumerate(brief.limits) for clause in _clauses(limit, goals, span(("limit", index)))
    ]
    return TaskIR(
        goals=tuple(goals),
        avoid=tuple(clause for clause in clauses if isinstance(clause, Avoid)),
        sequence=tuple(sequence),
        metric_bounds=tuple(clause for clause in clauses if isinstance(clause, Bound | StayWithin)),
        time_windows=(*windows, *(clause for clause in clauses if isinstance(clause, TimeWindow))),
        fallbacks=tuple(fallbacks),
    )


def _targets(step: BriefStep) -> list[tuple[str, ...]]:
    """The targets of each of the step's goals."""
    ids = tuple(i for place in step.places if place.clear for i in place.ids)
    if ids and (step.verb.endswith("either") or step.action is Action.PATROL):
        return [ids]
    return [(i,) for i in ids]


def _clauses(limit: BriefLimit, goals: list[Goal], span: Span | None) -> list[Avoid | Bound | StayWithin | TimeWindow]:
    ids = [i for place in limit.places if place.clear for i in place.ids]
    values = [amount.si for amount in limit.amounts]
    match limit.key.split("_"):
        case ["avoid", *_]:
            until = next((goal.name for goal in goals if limit.until and goal.targets == limit.until.ids), None)
            return [Avoid(target=i, margin_m=sum(values), until=until, span=span) for i in ids]
        case ["stay", "within"]:
            return [StayWithin(signal="within", target=i, span=span) for i in ids]
        case ["flight", "time"]:
            return [TimeWindow(latest_s=values[0], span=span)]
        case [signal, "min" | "max" | "band" as side]:
            ends = ("min", "max") if side == "band" else (side,)
            return [Bound.model_validate({"signal": signal, "span": span} | dict(zip(ends, values, strict=True)))]
    return []
