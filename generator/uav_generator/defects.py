"""The ways to spoil a mission that can be flown. Every task starts as such a mission, so all labels read alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from random import Random

from shapely import Point

from uav_generator.brief import Brief, BriefLimit, BriefStep
from uav_generator.draft import TaskDraft
from uav_generator.gazetteer import Form, Reference
from uav_generator.limits import ROOM_M, leaves_room
from uav_generator.outline import SOMEWHERE
from uav_generator.quantities import rounded_to
from uav_generator.route import can_visit
from uav_generator.scene import MisfitError
from uav_generator.windows import with_step
from uav_nl2stl.certificates import CertificateKind
from uav_schemas.task_ir import Doubt
from uav_schemas.world import Kind

_WIDEST_MARGIN_M = 150


@dataclass(frozen=True)
class Defect:
    """`spoil` changes the brief; `edition` names the edition of the map on which the same brief goes wrong."""

    failure: CertificateKind | Doubt
    suits: Callable[[Brief], bool]
    spoil: Callable[[TaskDraft, Random], Brief] = lambda draft, _: draft.brief
    edition: str | None = None


def _has(*keys: str) -> Callable[[Brief], bool]:
    return lambda outline: any(limit.key in keys for limit in outline.limits)


def _visits(kind: Kind, *keys: str) -> Callable[[Brief], bool]:
    return lambda outline: any(can_visit(step, kind) for step in outline.steps) and (not keys or _has(*keys)(outline))


def _has_deadline(outline: Brief) -> bool:
    return _has("flight_time")(outline) or any(step.latest and not step.earliest for step in outline.steps)


def _crossable_windows(brief: Brief) -> list[tuple[int, int]]:
    steps = brief.steps
    pairs = combinations(range(len(steps)), 2)
    return [(i, j) for i, j in pairs if steps[i].earliest and steps[j].latest and not steps[j].earliest]


def _one_of(choices: list[Brief], rng: Random) -> Brief:
    if not choices:
        raise MisfitError
    return rng.choice(choices)


def _with_limit(brief: Brief, old: BriefLimit, new: BriefLimit) -> Brief:
    return replace(brief, limits=tuple(new if limit is old else limit for limit in brief.limits))


def _shorten_deadline(draft: TaskDraft, rng: Random) -> Brief:
    brief, share, choices = draft.brief, rng.uniform(0.78, 0.92), []
    for index, (step, at_s) in enumerate(zip(brief.steps, draft.arrivals_s(), strict=True)):
        if step.latest and not step.earliest:
            latest = rounded_to(share * at_s, step.latest.unit, math.floor)
            choices.append(with_step(brief, index, replace(step, latest=latest)))
    for limit in (limit for limit in brief.limits if limit.key == "flight_time"):
        amount = rounded_to(share * draft.cost_s, limit.amounts[0].unit, math.floor)
        choices.append(_with_limit(brief, limit, replace(limit, amounts=(amount,))))
    return _one_of(choices, rng)


def _cross_windows(draft: TaskDraft, rng: Random) -> Brief:
    """A later step falls due before an earlier one may begin."""
    first, second = rng.choice(_crossable_windows(draft.brief))
    earliest, step = draft.brief.steps[first].earliest, draft.brief.steps[second]
    assert earliest and step.latest
    latest = rounded_to(earliest.si * rng.uniform(0.75, 0.92), step.latest.unit, math.floor)
    return with_step(draft.brief, second, replace(step, latest=latest))


def _widen_margin(draft: TaskDraft, rng: Random) -> Brief:
    """The margin grows until it covers a goal, but not the start."""
    scene = draft.scene
    limit = next(limit for limit in draft.brief.limits if limit.key == "avoid_by")
    avoided = limit.places[0].ids
    covering_m = min(
        max(scene.shapes[place].distance(Point(corner)) for corner in scene.entities[goal].footprint)
        + scene.map.rules.approach_m * scene.entities[goal].solid
        for place in avoided
        for goal in draft.goals()
    )
    margin = rounded_to(covering_m + rng.uniform(5, 15), limit.amounts[0].unit, math.ceil)
    if margin.si > min(_WIDEST_MARGIN_M, *(scene.distance_from_m(draft.start, place) - ROOM_M for place in avoided)):
        raise MisfitError
    return _with_limit(draft.brief, limit, replace(limit, amounts=(margin,)))


def _swappable(brief: Brief) -> list[int]:
    """The steps of one place that no other clause speaks of."""
    awaited = [limit.until for limit in brief.limits]
    return [index for index, step in enumerate(brief.steps) if step.single and step.places[0] not in awaited]


def _move_goal(draft: TaskDraft, rng: Random, wanted: Callable[[str], bool]) -> Brief:
    brief, scene = draft.brief, draft.scene
    named = brief.named_ids()
    choices = [
        with_step(brief, index, replace(brief.steps[index], places=(scene.name(place, rng),)))
        for place, entity in scene.entities.items()
        if entity.kind in (Kind.PAD, Kind.STATION, Kind.CHARGER) and place not in named and wanted(place)
        for index in _swappable(brief)
        if can_visit(brief.steps[index], entity.kind)
    ]
    return _one_of(choices, rng)


def _to_closed_pad(draft: TaskDraft, rng: Random) -> Brief:
    return _move_goal(draft, rng, draft.scene.blocked.__contains__)


def _to_high_roof(draft: TaskDraft, rng: Random) -> Brief:
    ceiling_m = next(limit.amounts[-1].si for limit in draft.brief.limits if limit.key.startswith("altitude"))
    return _move_goal(draft, rng, lambda place: draft.scene.entities[place].z[0] > ceiling_m + ROOM_M)


def _out_of_corridor(draft: TaskDraft, rng: Random) -> Brief:
    scene = draft.scene
    corridor = next(limit.places[0].ids[0] for limit in draft.brief.limits if limit.key == "stay_within")
    return _move_goal(
        draft, rng, lambda place: place not in scene.blocked and scene.distance_m(place, corridor) > ROOM_M
    )


def _avoid_river(draft: TaskDraft, rng: Random) -> Brief:
    brief, river = draft.brief, draft.scene.river
    if river in brief.named_ids() or not leaves_room(draft, river):
        raise MisfitError
    limit = next(limit for limit in brief.limits if limit.key in ("avoid", "avoid_two"))
    places = [*limit.places[1:], draft.scene.name(river, rng)]
    return _with_limit(brief, limit, replace(limit, places=tuple(rng.sample(places, len(places)))))


def _blur(draft: TaskDraft, rng: Random, unclear: Callable[[str], Reference | None]) -> Brief:
    """One goal or avoided place gets the words that `unclear` offers for it."""
    brief, choices = draft.brief, []
    for index in _swappable(brief):
        step = brief.steps[index]
        if not step.timed and (words := unclear(step.places[0].ids[0])):
            choices.append(with_step(brief, index, replace(step, places=(words,))))
    for limit in (limit for limit in brief.limits if limit.key in ("avoid", "avoid_by", "avoid_two")):
        if words := unclear(limit.places[0].ids[0]):
            choices.append(_with_limit(brief, limit, replace(limit, places=(words, *limit.places[1:]))))
    return _one_of(choices, rng)


def _name_absent_place(draft: TaskDraft, rng: Random) -> Brief:
    return _blur(draft, rng, lambda place: draft.scene.absent(place, rng))


def _name_several_places(draft: TaskDraft, rng: Random) -> Brief:
    named = draft.brief.named_ids()

    def shared_words(place: str) -> Reference | None:
        # Were another of them named as well, the words could be taken to point to it, or away from it.
        fitting = [words for words in draft.scene.ambiguous if named.intersection(words.ids) == {place}]
        return rng.choice(fitting) if fitting else None

    return _blur(draft, rng, shared_words)


def _drop_number(draft: TaskDraft, rng: Random) -> Brief:
    brief = draft.brief
    return _one_of(
        [_with_limit(brief, each, BriefLimit("missing_number")) for each in brief.limits if each.amounts], rng
    )


def _ask_the_unsayable(draft: TaskDraft, rng: Random) -> Brief:
    """The new step takes the place of a limit, so that the instruction grows no longer."""
    steps = list(draft.brief.steps)
    steps.insert(rng.randint(0, len(steps) - steps[-1].verb.startswith("land")), BriefStep("unsupported"))
    return replace(draft.brief, steps=tuple(steps), limits=draft.brief.limits[1:])


def _drop_goals(draft: TaskDraft, _: Random) -> Brief:
    limits = tuple(limit for limit in draft.brief.limits if not limit.until)
    return replace(draft.brief, steps=(), limits=limits, emergency=False)


def reread(brief: Brief, resolve: Callable[[Reference], tuple[str, ...]]) -> Brief:
    """The brief on another edition of its map, where only a bare category may have come to fit other places."""

    def again(place: Reference) -> Reference:
        ids = resolve(place)
        if ids != place.ids and place.form is not Form.CATEGORY:
            raise MisfitError
        return replace(place, ids=ids)

    steps = tuple(replace(step, places=tuple(map(again, step.places))) for step in brief.steps)
    others = replace(brief, steps=tuple(replace(step, places=()) for step in brief.steps))
    if any(resolve(place) != place.ids for place in others.references()):
        raise MisfitError
    return replace(brief, steps=steps)


DEFECTS = {
    "short_deadline": Defect(CertificateKind.DEADLINE, _has_deadline, _shorten_deadline),
    "crossed_windows": Defect(CertificateKind.CONTRADICTION, lambda o: bool(_crossable_windows(o)), _cross_windows),
    "wide_margin": Defect(CertificateKind.CONTRADICTION, _has("avoid_by"), _widen_margin),
    "high_roof": Defect(
        CertificateKind.CONTRADICTION, _visits(Kind.PAD, "altitude_max", "altitude_band"), _to_high_roof
    ),
    "outside_corridor": Defect(CertificateKind.CONTRADICTION, _visits(Kind.PAD, "stay_within"), _out_of_corridor),
    "closed_pad": Defect(CertificateKind.FORBIDDEN_GOAL, _visits(Kind.PAD), _to_closed_pad),
    "endless_closure": Defect(CertificateKind.FORBIDDEN_GOAL, _visits(Kind.PAD), edition="closed"),
    "across_river": Defect(CertificateKind.ENCLOSURE, _has("avoid", "avoid_two"), _avoid_river),
    "absent_place": Defect(Doubt.NO_MATCH, lambda _: True, _name_absent_place),
    "vague_place": Defect(Doubt.NO_MATCH, lambda _: True, lambda draft, rng: _blur(draft, rng, lambda _: SOMEWHERE)),
    "shared_name": Defect(Doubt.SEVERAL_MATCHES, lambda _: True, _name_several_places),
    "namesake": Defect(Doubt.SEVERAL_MATCHES, _visits(Kind.ZONE), edition="namesake"),
    "missing_number": Defect(Doubt.MISSING_NUMBER, lambda _: True, _drop_number),
    "unsupported": Defect(Doubt.UNSUPPORTED, lambda _: True, _ask_the_unsayable),
    "no_goal": Defect(Doubt.NO_GOAL, lambda outline: len(outline.limits) > 2, _drop_goals),
}
