"""Names for the visits of a normal form that do not depend on how they were numbered."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace

from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.world import World

_SURELY_APART_M = 1.0


def rounded(value: float) -> float:
    return round(value, 1) + 0.0


def area_key(area: n.Area, *, with_reach: bool = True) -> Hashable:
    return area.nearness.value, place_text(area), rounded(area.reach_m) if with_reach else None


def place_text(area: n.Area) -> str:
    return area.place if isinstance(area.place, str) else f"({rounded(area.place.x)}, {rounded(area.place.y)})"


class VisitKeys:
    """A visit is known by its places, by how many visits to them come before it, and by its turn among the rest."""

    def __init__(self, form: n.NormalForm, world: World) -> None:
        self._form = form
        self._ties: list[tuple[tuple[int, ...], tuple[int, ...], object]] = [
            *((gap.since, (gap.visit,), (gap.least_s, gap.most_s)) for gap in form.gaps),
            *((each.period.since, each.period.until, each.requirement) for each in form.invariants),
        ]
        self._tied = {at for since, until, _ in self._ties for at in (*since, *until)}
        self.ancestors = self._with_the_end_last(world)
        places = [(*sorted(map(place_text, visit.areas)), isinstance(visit.manner, n.Leave)) for visit in form.visits]
        self._rough = [
            (own, sum(places[other] == own for other in earlier))
            for own, earlier in zip(places, self.ancestors, strict=True)
        ]
        alike = defaultdict(list)
        for at, rough in enumerate(self._rough):
            alike[rough].append(at)
        self._keys: dict[int, Hashable] = {}
        for rough, members in alike.items():
            # Visits that nothing tells apart are one: the same stay serves them all.
            turns: dict[Hashable, int] = {}
            for at in sorted(members, key=self._description) if len(members) > 1 else members:
                self._keys[at] = (*rough, turns.setdefault(self._identity(at), len(turns)))

    def __getitem__(self, index: int) -> Hashable:
        return self._keys[index]

    def of(self, indices: Iterable[int]) -> frozenset[Hashable]:
        return frozenset(map(self._keys.__getitem__, indices))

    def _with_the_end_last(self, world: World) -> tuple[frozenset[int], ...]:
        """The visit that ends the flight comes after the others, whether that was said or not."""
        visits, ancestors = self._form.visits, self._form.ancestors
        finals = [at for at, visit in enumerate(visits) if visit.final]
        if len(finals) != 1:
            return ancestors
        end, last = finals[0], visits[finals[0]]
        # A plain end can be taken to begin at the last point. Any other begins after each visit that is elsewhere.
        plain = last.latest_s is None and not last.dwell_s and end not in self._tied
        others = [
            at
            for at, visit in enumerate(visits)
            if at != end and end not in ancestors[at] and (plain or _are_apart(visit, last, world))
        ]
        return n.closure([(*visit.after, *(others if at == end else ())) for at, visit in enumerate(visits)])

    def _descendants(self, index: int) -> frozenset[int]:
        return frozenset(at for at, earlier in enumerate(self.ancestors) if index in earlier)

    def _identity(self, index: int) -> Hashable:
        visit = replace(self._form.visits[index], after=())
        return index if index in self._tied else (visit, self.ancestors[index], self._descendants(index))

    def _description(self, index: int) -> str:
        """All that is said of a visit, with no index in it."""

        def named(indices: Iterable[int]) -> list[str]:
            return sorted(repr((self._rough[at], *own(at))) for at in indices)

        def own(at: int) -> tuple[object, ...]:
            visit = self._form.visits[at]
            return visit.manner, visit.final, visit.dwell_s, visit.earliest_s, visit.latest_s

        ties = sorted(
            repr((index in since, named(since), named(until), what))
            for since, until, what in self._ties
            if index in (*since, *until)
        )
        return repr((own(index), named(self.ancestors[index]), named(self._descendants(index)), ties))


def _are_apart(one: n.Visit, other: n.Visit, world: World) -> bool:
    """Whether no stay can be part of both."""

    def apart(first: n.Area, second: n.Area) -> bool:
        if any(isinstance(area.place, str) and world.entity(area.place).track for area in (first, second)):
            return False
        between_m = world.shape(first.place).distance(world.shape(second.place))
        return bool(between_m > first.reach_m + second.reach_m + _SURELY_APART_M)

    return isinstance(one.manner, n.Pass | n.Land | n.Follow) and all(
        apart(first, second) for first in one.areas for second in other.areas
    )
