"""From an order to its tasks: outline, route, limits, times, defect, words, label."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import count
from random import Random

from uav_generator.bank import load_bank
from uav_generator.bite import biting
from uav_generator.brief import Brief, meaning
from uav_generator.city import build_city
from uav_generator.composer import compose
from uav_generator.defects import DEFECTS, Defect, reread
from uav_generator.draft import TaskDraft
from uav_generator.gazetteer import Form, Reference
from uav_generator.holdouts import unseen_combination
from uav_generator.labels import Sample, flown, spoilt
from uav_generator.limits import add_limit
from uav_generator.outline import FAMILIES, draw_outline
from uav_generator.route import draw_route
from uav_generator.scene import CityIndex, MisfitError
from uav_generator.schedule import PROFILES, Batch, Profile, TaskRequest
from uav_generator.tags import LONG_MISSION, MOST_PLACES, places_to_visit
from uav_generator.windows import add_times
from uav_schemas.dataset import TaskType
from uav_schemas.world import Kind

ENDURANCE_RATIO = (1.3, 2.0)
_OUTLINES_PER_CITY, _DRAWS_PER_OUTLINE = 10, 6
_STUTTER = r"\b(go|on|ahead) (and|to) go and\b|\bgo and go\b"
_COMMA_CHAIN = r"(, ((?! - |[.;] )[^,\n])+){6}"

Editions = dict[str, CityIndex]


def sample_batch(batch: Batch) -> list[tuple[Sample, ...]]:
    """The tasks of each order. One that does not fit the batch's city moves on to a spare city."""
    key = f"{batch.seed}/{batch.split}/{batch.number}"
    cities: list[Editions] = []

    def fill(order: TaskRequest, rng: Random) -> tuple[Sample, ...]:
        for spare in count():
            if spare == len(cities):
                city = build_city(Random(f"{key}/city/{spare}"), batch.name_pool, batch.split)
                cities.append(dict(zip(("plain", "closed", "namesake"), map(CityIndex, city.editions), strict=True)))
            with suppress(MisfitError):
                return _Sampler(order, PROFILES[batch.split], cities[spare], rng).sample()
        raise AssertionError

    return [fill(order, Random(f"{key}/order/{index}")) for index, order in enumerate(batch.orders)]


def hard_to_read(text: str) -> bool:
    """Whether two wordings stutter where they meet, or commas leave it open which action a time belongs to."""
    return bool(re.search(f"{_STUTTER}|{_COMMA_CHAIN}", text, re.IGNORECASE))


class _Sampler:
    def __init__(self, order: TaskRequest, profile: Profile, editions: Editions, rng: Random) -> None:
        self.order, self.profile, self.editions, self.rng = order, profile, editions, rng
        self.defect = DEFECTS[order.defect] if order.defect else None
        self.long, self.tight = rng.random() < profile.long, rng.random() < profile.tight

    def sample(self) -> tuple[Sample, ...]:
        for _ in range(_OUTLINES_PER_CITY):
            family, outline = self._outline()
            for _ in range(_DRAWS_PER_OUTLINE):
                with suppress(MisfitError):
                    return self._tasks(family, self._draft(outline))
        raise MisfitError

    def _outline(self) -> tuple[TaskType, Brief]:
        rng = self.rng
        held_out = rng.random() < self.profile.held_out_pair
        for tries in count():
            family = self.order.family or rng.choice(FAMILIES)
            outline = draw_outline(family, rng, long=self.long and tries < 500)
            if self.defect and not self.defect.suits(outline):
                continue
            unseen = unseen_combination(outline)
            if (unseen or not held_out or tries > 500) and (self.profile.held_out_pair or not unseen):
                return family, outline
        raise AssertionError

    def _draft(self, outline: Brief) -> TaskDraft:
        rng, edition = self.rng, self.defect and self.defect.edition
        scene = self.editions["plain"] if edition else rng.choices(list(self.editions.values()), (1, 2, 2))[0]
        given = _place_that_changes(scene, self.editions[edition], rng) if edition else None
        routed, start = draw_route(outline, scene, rng, given)
        if places_to_visit(routed) > (MOST_PLACES if self.profile.long else LONG_MISSION - 1):
            raise MisfitError
        untimed = tuple(replace(step, earliest=None, latest=None) for step in routed.steps)
        draft = TaskDraft.planned(replace(routed, steps=untimed, limits=()), scene, start)
        for blank in (limit for limit in routed.limits if limit.key != "flight_time"):
            draft = add_limit(draft, blank, rng)
        draft = add_times(draft, outline, rng, tight=self.tight)
        # Limits and waits can make the stated order the quickest after all. Trying every order of many places is slow.
        if (
            places_to_visit(routed) < LONG_MISSION
            and False in biting(meaning(draft.brief), scene.world, start, ["order"]).values()
        ):
            raise MisfitError
        limits = tuple(rng.sample(draft.brief.limits, len(draft.brief.limits)))
        brief = replace(draft.brief, limits=limits, bystander=self._bystander(draft))
        least, most = (ratio * draft.cost_s for ratio in ENDURANCE_RATIO)
        if most - least < 2:
            raise MisfitError
        endurance_s = float(round(rng.uniform(least + 0.5, most - 0.5)))
        return replace(draft, brief=brief, start=start.model_copy(update={"endurance_s": endurance_s}))

    def _bystander(self, draft: TaskDraft) -> Reference | None:
        scene, named = draft.scene, draft.brief.named_ids()
        kinds = (Kind.ZONE, Kind.PAD, Kind.STATION, Kind.CHARGER)
        others = [place for kind in kinds for place in scene.destinations[kind] if place not in named]
        return scene.name(self.rng.choice(others), self.rng) if others and self.rng.random() < 0.16 else None

    def _tasks(self, family: TaskType, draft: TaskDraft) -> tuple[Sample, ...]:
        bank, wording_seed = load_bank(self.profile.bank), self.rng.getrandbits(64)
        while hard_to_read(compose(draft.brief, bank, Random(wording_seed)).text):
            wording_seed = self.rng.getrandbits(64)
        samples = []
        if self.defect:
            brief, scene = self._spoil(self.defect, draft)
            words = compose(brief, bank, Random(wording_seed))
            samples.append(spoilt(family, brief, words, scene, draft.start, self.defect.failure))
        if self.order.twin or not self.defect:
            words = compose(draft.brief, bank, Random(wording_seed))
            if samples and words.wording_ids != samples[0].words.wording_ids:
                raise MisfitError
            if samples and samples[0].scene is not draft.scene and words.text != samples[0].words.text:
                raise MisfitError
            samples.append(flown(family, draft, words, smooth_only=self.profile.smooth_only))
        return tuple(samples)

    def _spoil(self, defect: Defect, draft: TaskDraft) -> tuple[Brief, CityIndex]:
        if defect.edition is None:
            return defect.spoil(draft, self.rng), draft.scene
        scene = self.editions[defect.edition]
        return reread(draft.brief, lambda place: scene.resolve(place, draft.start)), scene


def _place_that_changes(plain: CityIndex, other: CityIndex, rng: Random) -> Reference:
    """The pad that the other edition closes for good, or the category that it gives a second place."""
    for place in sorted(other.blocked - plain.blocked):
        if plain.entities[place].kind is Kind.PAD:
            return plain.name(place, rng)
    for noun, places in plain.groups.items():
        if len(places) == 1 < len(other.groups.get(noun, ())) and plain.fits(f"the {noun}") == places:
            return Reference(Form.CATEGORY, f"the {noun}", places)
    raise MisfitError
