"""A normal form with some of its primitives left out, and the clauses that the rest came from."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.mission.readback import Wording
from uav_nl2stl.world import World
from uav_schemas.task_ir import Clause, TaskIR

Sort = Literal["window", "gap", "invariant", "response", "entry_limit", "visit", "order"]


class Primitive(NamedTuple):
    """By its index in the whole form. A `window` is a visit's; an `order` puts `earlier` before a visit."""

    sort: Sort
    at: int
    earlier: int | None = None


Subset = frozenset[Primitive]


class CitedClause(NamedTuple):
    """`task_ir.<field>[number]`, whose `clause.span` points into the instruction. What is implied has no number."""

    field: str
    number: int | None
    clause: Clause
    words: str = ""
    """The primitive as the readback says it."""


class FormSubsets:
    def __init__(self, form: n.NormalForm) -> None:
        self._form = form
        self._citations: dict[Primitive, n.Citation] = {
            Primitive("window", at): visit.deadline_citation
            for at, visit in enumerate(form.visits)
            if visit.earliest_s or visit.latest_s is not None
        }
        lists: dict[Sort, tuple[n.Gap | n.Invariant | n.Response | n.EntryLimit | n.Visit, ...]] = {
            "gap": form.gaps,
            "invariant": form.invariants,
            "response": form.responses,
            "entry_limit": form.entry_limits,
            "visit": form.visits,
        }
        self._citations |= {Primitive(sort, at): each.citation for sort in lists for at, each in enumerate(lists[sort])}
        self._orders = [Primitive("order", at, one) for at, all_ in enumerate(form.ancestors) for one in sorted(all_)]
        self.whole: Subset = frozenset([*self._citations, *self._orders])

    def candidates(self) -> list[Subset]:
        """What to try leaving out, in turn: whole clauses, the whole order, and then each primitive."""
        clauses: dict[str, list[Primitive]] = {}
        for primitive, citation in self._citations.items():
            clauses.setdefault(citation.field, []).append(primitive)
        # Leaving out a link of the order makes links of the pairs that it implied, so the short ones go first.
        ancestors = self._form.ancestors
        links = sorted(self._orders, key=lambda link: len(ancestors[link.at]) - len(ancestors[link.earlier or 0]))
        groups = [*clauses.values(), self._orders, *([primitive] for primitive in (*self._citations, *links))]
        return list(dict.fromkeys(map(frozenset, groups)))

    def without(self, kept: Subset, dropped: Subset) -> Subset:
        """A visit takes with it all that names it. An order stays while a gap, a period or other orders imply it."""
        kept -= dropped
        visits = {primitive.at for primitive in kept if primitive.sort == "visit"}
        kept = frozenset(primitive for primitive in kept if visits.issuperset(self._named_visits(primitive)))
        pairs = [pair for primitive in kept for pair in self._ordered_pairs(primitive)]
        ancestors = n.closure(
            [tuple(one for one, other in pairs if other == at) for at in range(len(self._form.visits))]
        )
        return kept | {Primitive("order", at, one) for at, earlier in enumerate(ancestors) for one in earlier}

    def _ends(self, primitive: Primitive) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The visits that it counts from, and those that it leads to."""
        match primitive:
            case ("gap", at, _):
                return self._form.gaps[at].since, (self._form.gaps[at].visit,)
            case ("invariant", at, _):
                return self._form.invariants[at].period.since, self._form.invariants[at].period.until
            case ("order" | "window", at, earlier):
                return () if earlier is None else (earlier,), (at,)
        return (), ()

    def _named_visits(self, primitive: Primitive) -> tuple[int, ...]:
        since, until = self._ends(primitive)
        return (*since, *until)

    def _ordered_pairs(self, primitive: Primitive) -> list[tuple[int, int]]:
        since, until = self._ends(primitive)
        return [(one, other) for one in since for other in until]

    def _links(self, kept: Subset) -> list[tuple[int, ...]]:
        """For each visit, those just before it."""
        count = len(self._form.visits)
        ancestors = tuple(frozenset(one for one in range(count) if ("order", at, one) in kept) for at in range(count))
        return [n.latest_of(tuple(sorted(earlier)), ancestors) for earlier in ancestors]

    def form_of(self, kept: Subset) -> n.NormalForm:
        form, links = self._form, self._links(kept)
        numbers = {old: new for new, old in enumerate(sorted(each.at for each in kept if each.sort == "visit"))}

        def renumbered(indices: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(numbers[index] for index in indices)

        def chosen(sort: Sort) -> list[int]:
            return sorted(primitive.at for primitive in kept if primitive.sort == sort)

        visits = (
            replace(visit, after=renumbered(links[at]))
            if ("window", at, None) in kept
            else replace(visit, after=renumbered(links[at]), earliest_s=0.0, latest_s=None)
            for at, visit in enumerate(form.visits)
            if at in numbers
        )
        gaps = (form.gaps[at] for at in chosen("gap"))
        invariants = ((form.invariants[at], form.invariants[at].period) for at in chosen("invariant"))
        return n.NormalForm(
            tuple(visits),
            tuple(replace(gap, since=renumbered(gap.since), visit=numbers[gap.visit]) for gap in gaps),
            tuple(
                replace(each, period=replace(period, since=renumbered(period.since), until=renumbered(period.until)))
                for each, period in invariants
            ),
            tuple(form.responses[at] for at in chosen("response")),
            tuple(form.entry_limits[at] for at in chosen("entry_limit")),
        )

    def clauses(self, kept: Subset, task_ir: TaskIR, world: World) -> Iterator[CitedClause]:
        wording, form = Wording(self._form, world), self._form
        for primitive, citation in self._citations.items():
            if primitive in kept:
                field, _, number = citation.field.partition(".")
                clause = getattr(task_ir, field)[int(number)] if field else Clause()
                yield CitedClause(field, int(number) if field else None, clause, self._words(primitive, wording))
        implied = {pair for each in kept if each.sort != "order" for pair in self._ordered_pairs(each)}
        goals = {f"goals.{number}": goal.name for number, goal in enumerate(task_ir.goals)}
        said = {(order.before, order.after): (number, order) for number, order in enumerate(task_ir.sequence)}
        for at, links in enumerate(self._links(kept)):
            for first, second in ((form.visits[one], form.visits[at]) for one in links if (one, at) not in implied):
                names = goals.get(first.citation.field, ""), goals.get(second.citation.field, "")
                if names[0] != names[1]:
                    places = (" or ".join(map(wording.place, visit.areas)) for visit in (first, second))
                    position, order = said.get(names, (None, Clause()))
                    yield CitedClause("sequence", position, order, " before ".join(places))

    def _words(self, primitive: Primitive, wording: Wording) -> str:
        form, at = self._form, primitive.at
        match primitive.sort:
            case "gap":
                return wording.gap(form.gaps[at])
            case "invariant":
                return wording.invariant(form.invariants[at])
            case "response":
                return wording.response(form.responses[at])
            case "entry_limit":
                return wording.entry_limit(form.entry_limits[at])
            case "visit":
                visit = replace(form.visits[at], earliest_s=0.0, latest_s=None)
                again = any(isinstance(form.visits[earlier].manner, n.Leave) for earlier in visit.after)
                return wording.visit(visit) + " again" * again
        visit = form.visits[at]
        ends = [f"no sooner than {visit.earliest_s:g} s"] if visit.earliest_s else []
        ends += [] if visit.latest_s is None else [f"by {visit.latest_s:g} s"]
        return f"arrive at {' or '.join(map(wording.place, visit.areas))} {' and '.join(ends)}"
