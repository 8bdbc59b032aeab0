"""From a town's order to its labelled castings. A draw that does not fit is made again."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from random import Random

from uav_generator.graded import defects
from uav_generator.graded.atlas import TownAtlas
from uav_generator.graded.bank import WrittenInstruction, load_wordings
from uav_generator.graded.casting import Casting
from uav_generator.graded.evidence import (
    ProvedConflict,
    passes,
    proved_conflict,
    quickest_flight,
    refutation,
    require_bite,
)
from uav_generator.graded.fillers import SpokenUnits, differ_in_one_word
from uav_generator.graded.limits import cast_idle_slots, cast_limits
from uav_generator.graded.meaning import TIME_LIMITS, Demand
from uav_generator.graded.routes import RouteCaster
from uav_generator.graded.schedule import TaskRecipe, TownOrder
from uav_generator.graded.timing import (
    ENDURANCES_S,
    TimeLimit,
    cast_endurance,
    cast_waits,
    measure_time_limit,
    time_taken_s,
    with_limit,
)
from uav_generator.graded.town import build_town
from uav_generator.graded.vocabulary import vocabulary_of
from uav_generator.scene import MisfitError
from uav_nl2stl.arrays import Floats
from uav_schemas.task_ir import Doubt

_DRAWS_A_WORDING, _MOST_DRAWS = 4, 60
_DOUBTS = (Doubt.SEVERAL_MATCHES,) * 4 + (Doubt.NO_MATCH,) * 2 + (Doubt.MISSING_NUMBER, Doubt.UNSUPPORTED) * 2


@dataclass(frozen=True)
class LabelledCasting:
    """SAT with a flight alone, UNSAT with a conflict, and unclear with what was meant and a flight for that."""

    casting: Casting
    flight: Floats | None = None
    quickest_s: float | None = None
    conflict: ProvedConflict | None = None
    meant: Casting | None = None
    causes: tuple[str, ...] = ()


def sample_town(order: TownOrder) -> Iterator[list[LabelledCasting]]:
    """One task, or the two of a pair, for each job."""
    name, words = f"2/{order.seed}/{order.split}/{order.number}", vocabulary_of(order.split)
    atlas, wordings = TownAtlas(build_town(order.split, words, Random(name)), words), load_wordings(order.split)
    for number, (recipe, first) in enumerate(order.jobs):
        random, wording = Random(f"{name}/{number}"), wordings[first]
        for draw in count(1):
            with suppress(MisfitError):
                yield _TaskDraw(atlas, wording, recipe, order.split == "stress", random).tasks()
                break
            if draw == _MOST_DRAWS:  # this town does not lend itself to the recipe
                recipe = TaskRecipe.UNCLEAR_PAIR if recipe.tasks == 2 else TaskRecipe.PLAIN
            if draw % _DRAWS_A_WORDING == 0:
                wording = random.choice([each for each in wordings if recipe.suits(each)])


class _TaskDraw:
    def __init__(
        self, atlas: TownAtlas, wording: WrittenInstruction, recipe: TaskRecipe, stress: bool, random: Random
    ) -> None:
        self._recipe, self._random = recipe, random
        geometric_share = 0.9 if recipe.is_tight or stress or random.random() < 0.7 else 0.0
        closure = recipe in (TaskRecipe.CLOSURE, TaskRecipe.CLOSURE_PAIR)
        self._causes = ("tight_deadline",) * recipe.is_tight + ("timed_closure",) * closure
        start, flipped = random.choice(atlas.town.starts), random.random() < 0.5
        casting = Casting(atlas, start, wording, flipped, SpokenUnits.drawn(random))
        far = recipe.is_tight or (wording.has(*TIME_LIMITS) and random.random() < 0.3)
        casting = RouteCaster(casting, geometric_share, random).cast(closure=closure, far=far)
        if closure:
            _require_forced_order(casting)
        casting, self._quickest = cast_waits(*cast_limits(casting, geometric_share, random), random)
        self._limit: TimeLimit | None = None
        self._sound = cast_idle_slots(self._timed(cast_endurance(casting, self._quickest, random)), random)

    def _timed(self, casting: Casting) -> Casting:
        for _, demand in casting.demands(*TIME_LIMITS):
            if self._recipe.is_tight:
                self._limit = measure_time_limit(casting, demand, self._quickest)
                return self._limit.barely(casting, feasible=True)
            flyable_s = time_taken_s(casting, demand, quickest_flight(casting, flyable=True))
            return with_limit(casting, demand, flyable_s * self._random.uniform(1.02, 1.12) + 2)
        return casting

    def tasks(self) -> list[LabelledCasting]:
        recipe, random, sound = self._recipe, self._random, self._sound
        other: Casting | None = None
        if recipe in (TaskRecipe.LATE, TaskRecipe.TIGHT_PAIR) and self._limit:
            other = self._limit.barely(sound, feasible=False)
        elif recipe is TaskRecipe.IMPOSSIBLE:
            other = defects.impossible(sound, random)
        elif recipe in (TaskRecipe.CLOSURE_PAIR, TaskRecipe.FLIGHT_PAIR):
            other = defects.other_flight(sound, random)
        elif recipe in (TaskRecipe.UNCLEAR, TaskRecipe.UNCLEAR_PAIR):
            doubts = [d for d in _DOUBTS if d is not Doubt.UNSUPPORTED or sound.wording.has("branch", "nested")]
            sound, other = _unclear(sound, doubts[:6] if recipe.tasks == 2 else doubts, recipe.tasks == 2, random)
        if other and recipe.tasks == 2 and not differ_in_one_word(sound.filled.text, other.filled.text):
            raise MisfitError
        require_bite(sound)
        if other is None:
            return [self._flown(sound, self._quickest)]
        second = self._spoilt(sound, other)
        return [self._flown(sound, self._quickest), second] if recipe.tasks == 2 else [second]

    def _spoilt(self, sound: Casting, other: Casting) -> LabelledCasting:
        if any(filler.doubt for filler in other.fillers.values()):
            return LabelledCasting(other, self._flown(sound, self._quickest).flight, meant=sound)
        if self._recipe is not TaskRecipe.FLIGHT_PAIR:
            return LabelledCasting(other, conflict=proved_conflict(other, self._quickest), causes=self._causes)
        if passes(self._quickest, other) or refutation(other):
            raise MisfitError
        quickest = quickest_flight(other)
        require_bite(other)
        return self._flown(other, quickest)

    def _flown(self, casting: Casting, quickest: Floats) -> LabelledCasting:
        # A tight deadline leaves no time to round the corners.
        timeless = casting.without(*(index for index, _ in casting.demands(*TIME_LIMITS)))
        flight = quickest_flight(casting) if self._limit else quickest_flight(timeless, flyable=True)
        if not passes(flight, casting):
            raise MisfitError
        quickest_s = round(float(min(quickest[-1, 0], flight[-1, 0])), 3)
        return LabelledCasting(casting, flight, quickest_s, causes=self._causes)


def _unclear(casting: Casting, doubts: list[Doubt], pair: bool, random: Random) -> tuple[Casting, Casting]:
    """Words are cheap beside flights, so they get several tries."""
    for _ in range(_DRAWS_A_WORDING):
        with suppress(MisfitError):
            sound, spoilt = defects.unclear(casting, random.choice(doubts), random)
            if not pair or differ_in_one_word(sound.filled.text, spoilt.filled.text):
                return sound, spoilt
    raise MisfitError


def _require_forced_order(casting: Casting) -> None:
    """It is proved that the place that closes cannot be left until second."""
    first = casting.meaning[0]
    slots = sorted(
        (first.slots["place"], first.slots["second"]), key=lambda s: casting.fillers[s].value in casting.atlas.shut
    )
    tempting = replace(casting.wording, meaning=(Demand("order", dict(zip(("place", "second"), slots, strict=True))),))
    start = casting.start.model_copy(update={"endurance_s": max(ENDURANCES_S)})  # times are bounded only given a limit
    if not refutation(replace(casting, wording=tempting, flipped=False, start=start)):
        raise MisfitError
