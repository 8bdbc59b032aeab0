"""Deals out what each town is to hold: labels and causes in exact shares, and a wording to try first for each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import cycle
from random import Random

from uav_generator.graded.bank import WrittenInstruction, load_wordings
from uav_generator.graded.meaning import TIME_LIMITS

SIZES = {"train": 600, "dev": 250, "test": 500, "stress": 150}
_TASKS_A_TOWN = 16
_LOOSELY_BOUNDED = ("orbit", "survey", "follow", "repeat", "gap_max", "response", "once", "tether", "speed", "ceiling")
_DEADLINES = ("deadline", "total", "gap_max")


class TaskRecipe(StrEnum):
    """A `pair` is two tasks one word apart, of which the first is SAT."""

    PLAIN = "plain"
    TIGHT = "tight"
    LATE = "late"
    TIGHT_PAIR = "tight_pair"
    CLOSURE = "closure"
    CLOSURE_PAIR = "closure_pair"
    IMPOSSIBLE = "impossible"
    UNCLEAR = "unclear"
    UNCLEAR_PAIR = "unclear_pair"
    FLIGHT_PAIR = "flight_pair"

    @property
    def tasks(self) -> int:
        return 2 if self.endswith("pair") else 1

    @property
    def is_tight(self) -> bool:
        return self in (TaskRecipe.TIGHT, TaskRecipe.LATE, TaskRecipe.TIGHT_PAIR)

    def suits(self, wording: WrittenInstruction) -> bool:
        if self.is_tight:
            return wording.has(*TIME_LIMITS) and not wording.has(*_LOOSELY_BOUNDED)
        if self in (TaskRecipe.CLOSURE, TaskRecipe.CLOSURE_PAIR):
            return wording.meaning[0].kind == ("any_order" if self is TaskRecipe.CLOSURE else "order")
        return self is not TaskRecipe.FLIGHT_PAIR or not wording.has(*TIME_LIMITS)


# In 100 tasks: 64 SAT, 19 UNSAT and 17 that need clarification.
_IN_A_HUNDRED = dict(zip(TaskRecipe, (26, 11, 8, 6, 4, 2, 3, 12, 5, 5), strict=True))


@dataclass(frozen=True)
class TownOrder:
    split: str
    seed: int
    number: int
    jobs: tuple[tuple[TaskRecipe, int], ...]
    """Each with the index of a wording."""


def town_orders(split: str, seed: int, size: int | None) -> Iterator[TownOrder]:
    """For `size` tasks, or with no end. A shorter run is the beginning of a longer one, but for its last town."""
    orders = _dealt(split, seed, size)
    return _with_loose_deadlines(orders, load_wordings(split), seed) if split == "test" else orders


def _with_loose_deadlines(
    orders: Iterator[TownOrder], wordings: tuple[WrittenInstruction, ...], seed: int
) -> Iterator[TownOrder]:
    """In test's voices most UNSAT tasks have a deadline. So that it does not mark them, each town gets one more SAT."""
    timed = [at for at, each in enumerate(wordings) if each.has(*_DEADLINES) and not TaskRecipe.TIGHT.suits(each)]
    deck = cycle(Random(f"2/{seed}/deadlines").sample(timed, len(timed)))
    for order in orders:
        jobs = list(order.jobs)
        for number, (recipe, wording) in enumerate(jobs):
            if recipe is TaskRecipe.PLAIN and not wordings[wording].has(*TIME_LIMITS):
                jobs[number] = (recipe, next(deck))
                break
        yield replace(order, jobs=tuple(jobs))


def _dealt(split: str, seed: int, size: int | None) -> Iterator[TownOrder]:
    random, wordings = Random(f"2/{seed}/{split}"), load_wordings(split)
    # One deck for all that have the same needs, so that a wording comes again only when the others have been used.
    suited = {recipe: tuple(at for at, each in enumerate(wordings) if recipe.suits(each)) for recipe in TaskRecipe}
    decks = {indices: cycle(random.sample(indices, len(indices))) for indices in suited.values()}
    jobs: list[tuple[TaskRecipe, int]] = []
    number, dealt = 0, 0
    while dealt != size:
        recipes = [recipe for recipe, count in _IN_A_HUNDRED.items() for _ in range(count)]
        for drawn in random.sample(recipes, len(recipes)):
            recipe = TaskRecipe.PLAIN if size and dealt + drawn.tasks > size else drawn
            if not suited[recipe]:
                recipe = TaskRecipe.TIGHT_PAIR if recipe.tasks == 2 else TaskRecipe.TIGHT
            jobs.append((recipe, next(decks[suited[recipe]])))
            dealt += recipe.tasks
            if dealt == size or sum(each.tasks for each, _ in jobs) >= _TASKS_A_TOWN:
                yield TownOrder(split, seed, number, tuple(jobs))
                jobs, number = [], number + 1
            if dealt == size:
                return
