"""The normal form in plain words, so that the operator can check what will be enforced."""

from collections.abc import Iterator
from itertools import groupby

from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.world import World
from uav_nl2stl.world.world import EVERY

_LIMITS = {
    ("altitude", "min"): "stay at or above {} m",
    ("altitude", "max"): "stay at or below {} m",
    ("speed", "min"): "fly no slower than {} m/s",
    ("speed", "max"): "fly no faster than {} m/s",
    ("clearance", "min"): "keep {} m from every solid",
    ("clearance", "max"): "keep within {} m of a solid",
    ("time", "max"): "be done in {} s",
}
_MOST_NAMED = 6


def read_back(form: n.NormalForm, world: World) -> list[str]:
    """One sentence for each thing that is enforced, the visits in their order, and then what is only noted."""
    noted = [f'Noted, not enforced: "{words}".' for words in form.noted]
    return [sentence for sentence, _ in cited_sentences(form, world)] + noted


def cited_sentences(form: n.NormalForm, world: World) -> list[tuple[str, n.Citation]]:
    """What is enforced, each sentence with where it was said."""
    wording = Wording(form, world)
    return [
        (f"{words[0].upper()}{words[1:]}{f' ({citation.remark})' if citation.remark else ''}.", citation)
        for words, citation in (*wording.visits(), *wording.conditions())
    ]


def _number(value: float) -> str:
    return f"{round(value, 2):.10g}"


class Wording:
    """Words for the primitives of one mission."""

    def __init__(self, form: n.NormalForm, world: World) -> None:
        self._form, self._world = form, world

    def visits(self) -> Iterator[tuple[str, n.Citation]]:
        """A visit's lead says exactly what it follows, so that no order is read back that is not enforced."""
        form = self._form
        shown = [index for index, visit in enumerate(form.visits) if not isinstance(visit.manner, n.Leave)]
        shown.sort(key=lambda index: (form.visits[index].final, len(form.ancestors[index])))
        previous = None
        for place, index in enumerate(shown):
            visit = form.visits[index]
            earlier = frozenset(shown[:place]) if visit.final else form.ancestors[index].intersection(shown)
            if previous is None:
                lead = ""
            elif earlier == frozenset(shown[:place]):
                lead = "then "
            elif earlier == previous:
                lead = "also, in any order, "
            else:
                latest = n.latest_of(tuple(sorted(earlier)), form.ancestors)
                lead = f"after {self._visited(latest)}, " if earlier else "at any time, "
            again = any(isinstance(form.visits[other].manner, n.Leave) for other in visit.after)
            yield lead + self.visit(visit) + (", having left it in between" if again else ""), visit.citation
            previous = earlier

    def conditions(self) -> Iterator[tuple[str, n.Citation]]:
        form = self._form
        yield from ((self.gap(gap), gap.citation) for gap in form.gaps)
        for citation, alike in groupby(form.invariants, lambda invariant: invariant.citation):
            sentences = [self.invariant(invariant) for invariant in alike]
            if len(sentences) > _MOST_NAMED:
                sentences = [f"{sentences[0]}, and likewise for {len(sentences) - 1} more places"]
            yield from ((sentence, citation) for sentence in sentences)
        yield from ((self.response(response), response.citation) for response in form.responses)
        yield from ((self.entry_limit(limit), limit.citation) for limit in form.entry_limits)

    def place(self, area: n.Area) -> str:
        if not isinstance(area.place, str):
            position = f"x {_number(area.place.x)}, y {_number(area.place.y)}"
            return area.label if area.label == "home" else f"{area.label} ({position})" if area.label else position
        if self._world.is_group(area.place):
            return f"every {area.place.removeprefix(EVERY).replace('_', ' ')}"
        return self._world.name_of(area.place)

    def visit(self, visit: n.Visit) -> str:
        where = " or ".join(map(self.place, visit.areas))
        match visit.manner:
            case n.Land():
                words = f"land at {where}"
            case n.Leave():
                words = f"leave {where}"
            case n.Follow():
                words = f"follow {where} from end to end"
            case n.Orbit(nearest_m, farthest_m, turns):
                band = (
                    f"{_number(nearest_m)} to {_number(farthest_m)} m from"
                    if nearest_m
                    else f"within {_number(farthest_m)} m of"
                )
                words = f"orbit {where}{f' {turns} times' if turns > 1 else ''}, {band} it"
            case n.Survey(spacing_m):
                words = f"survey {where}, with lines {_number(spacing_m)} m apart"
            case n.Pass():
                words = f"{'end the flight at' if visit.final else 'stay at' if visit.dwell_s else 'reach'} {where}"
        words += f" for {_number(visit.dwell_s)} s" if visit.dwell_s else ""
        words += " and take off again" if isinstance(visit.manner, n.Land) and not visit.final else ""
        words += f", no sooner than {_number(visit.earliest_s)} s" if visit.earliest_s else ""
        return words + (f", arriving by {_number(visit.latest_s)} s" if visit.latest_s is not None else "")

    def _visited(self, indices: tuple[int, ...]) -> str:
        visits = (self._form.visits[index] for index in indices)
        return " and ".join(dict.fromkeys(" or ".join(map(self.place, visit.areas)) for visit in visits))

    def gap(self, gap: n.Gap) -> str:
        limits = [f"at least {_number(gap.least_s)} s"] if gap.least_s else []
        limits += [f"at most {_number(gap.most_s)} s"] if gap.most_s is not None else []
        return f"begin at {self._visited((gap.visit,))} {' and '.join(limits)} after leaving {self._visited(gap.since)}"

    def invariant(self, invariant: n.Invariant) -> str:
        match invariant.requirement:
            case n.KeepOut(area) if invariant.period.before_s is not None:
                words = f"do not enter {self.place(area)}"
            case n.KeepOut(area):
                words = f"avoid {self.place(area)}" + (f" by {_number(area.reach_m)} m" if area.reach_m else "")
            case n.KeepIn(area):
                words = f"stay within {f'{_number(area.reach_m)} m of ' if area.reach_m else ''}{self.place(area)}"
            case n.Limit(value=value, pace=True):
                words = f"fly at {_number(value)} m/s, and no faster"
            case n.Limit(signal, end, value):
                words = _LIMITS[signal, end].format(_number(value))
            case n.Cruise(height_m):
                words = f"cruise at {_number(height_m)} m, give or take {_number(n.CRUISE_TOLERANCE_M)}"
        if where := invariant.where:
            words += f" {f'within {_number(where.reach_m)} m of' if where.reach_m else 'over'} {self.place(where)}"
        return words + self._period(invariant.period)

    def _period(self, period: n.Period) -> str:
        if period.trigger:
            return f" once the flight has been at {self.place(period.trigger)}"
        if period.before_s is not None:
            return f" before {_number(period.before_s)} s"
        words = f" after leaving {self._visited(period.since)}" if period.since else ""
        if period.until:
            words += f" until {self._visited(period.until)} is {'done' if period.through_stay else 'reached'}"
        return words

    def response(self, response: n.Response) -> str:
        return f"after each time at {self.place(response.trigger)}, {self.visit(response.visit)}"

    def entry_limit(self, limit: n.EntryLimit) -> str:
        return f"enter {self.place(limit.area)} " + ("only once" if limit.most == 1 else f"at most {limit.most} times")
