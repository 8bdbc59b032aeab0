"""What a split is to hold: its orders for tasks, in exact shares, dealt out to cities."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle
from random import Random

from uav_generator.outline import FAMILIES
from uav_schemas.dataset import TaskType

ORDERS_PER_CITY = 16

# (defect, whether its SAT twin is kept): weight
_IMPOSSIBLE = {
    # Kept to a fifth: endurance follows the time needed, so it hints at a deadline that is too short.
    ("short_deadline", True): 16,
    ("short_deadline", False): 4,
    ("crossed_windows", True): 6,
    ("wide_margin", True): 12,
    ("high_roof", False): 8,
    ("outside_corridor", False): 7,
    ("closed_pad", False): 11,
    ("endless_closure", True): 22,
    ("across_river", False): 14,
}
_UNCLEAR = {
    ("absent_place", False): 18,
    ("vague_place", False): 9,
    ("shared_name", False): 16,
    ("namesake", True): 24,
    ("missing_number", False): 13,
    ("unsupported", False): 14,
    ("no_goal", False): 6,
}


@dataclass(frozen=True)
class Profile:
    """How a split differs from the others. The numbers after `size` are shares."""

    bank: str  # of wordings, and of the names that are held out
    size: int
    impossible: float = 0.18
    unclear: float = 0.17
    long: float = 0.0  # of the families that can be long
    tight: float = 0.0
    held_out_pair: float = 0.0
    smooth_only: bool = True  # whether every deadline is one that a smoothed flight meets


PROFILES = {
    "train": Profile("train", 800),
    "dev": Profile("dev", 250, long=0.14, tight=0.4, held_out_pair=0.15),
    "test": Profile("test", 400, long=0.14, tight=0.4, held_out_pair=0.15),
    "stress": Profile("test", 150, 0.32, 0.16, long=0.9, tight=0.9, held_out_pair=0.2, smooth_only=False),
}


@dataclass(frozen=True)
class TaskRequest:
    """One task or, with `twin`, a spoilt task and the SAT task that it was made from."""

    family: TaskType | None  # None: whichever suits the defect
    defect: str | None = None
    twin: bool = False


@dataclass(frozen=True)
class Batch:
    """The orders for one city. It holds all that its tasks depend on."""

    seed: int
    split: str
    number: int
    orders: tuple[TaskRequest, ...]

    @property
    def name_pool(self) -> str:
        return PROFILES[self.split].bank if self.number % 3 < 2 else "train"


def batches(split: str, size: int, seed: int) -> list[Batch]:
    profile, rng = PROFILES[split], Random(f"{seed}/{split}")
    orders = [
        *_spoilt(_IMPOSSIBLE, round(profile.impossible * size)),
        *_spoilt(_UNCLEAR, round(profile.unclear * size)),
    ]
    families = cycle(FAMILIES)
    orders += [TaskRequest(next(families)) for _ in range(size - sum(1 + order.twin for order in orders))]
    rng.shuffle(orders)
    cities = math.ceil(len(orders) / ORDERS_PER_CITY)
    return [Batch(seed, split, number, tuple(orders[number::cities])) for number in range(cities)]


def _spoilt(weights: Mapping[tuple[str, bool], int], count: int) -> Iterator[TaskRequest]:
    total, so_far, dealt = sum(weights.values()), 0, 0
    for (defect, twin), weight in weights.items():
        so_far += weight
        due = round(count * so_far / total)
        yield from [TaskRequest(None, defect, twin)] * (due - dealt)
        dealt = due
