"""A written instruction on a map, with as many of its slots filled as have been chosen so far."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from uav_generator.graded.atlas import TownAtlas
from uav_generator.graded.bank import WrittenInstruction
from uav_generator.graded.fillers import SlotFiller, SpokenUnits
from uav_generator.graded.markup import FilledText, fill
from uav_generator.graded.meaning import Demand, Meaning
from uav_schemas.world import InitialState


@dataclass(frozen=True)
class Casting:
    atlas: TownAtlas
    start: InitialState
    wording: WrittenInstruction
    flipped: bool
    units: SpokenUnits
    fillers: dict[str, SlotFiller] = field(default_factory=dict)
    left_out: frozenset[int] = frozenset()
    """Demands that are set aside, to see what the rest ask for."""

    @cached_property
    def meaning(self) -> Meaning:
        return tuple(demand.flipped() if self.flipped else demand for demand in self.wording.meaning)

    @cached_property
    def filled(self) -> FilledText:
        return fill(self.wording.text, {slot: filler.words for slot, filler in self.fillers.items()}, self.flipped)

    @property
    def used_places(self) -> set[str]:
        return {filler.value for slot, filler in self.fillers.items() if slot.isupper()}

    def with_filler(self, slot: str, filler: SlotFiller) -> "Casting":
        return replace(self, fillers=self.fillers | {slot: filler})

    def with_amount(self, slot: str, amount: float, step: int = 1) -> "Casting":
        return self.with_filler(slot, self.units.say(slot, amount, step=step))

    def without(self, *indices: int) -> "Casting":
        return replace(self, left_out=self.left_out | set(indices))

    def value(self, demand: Demand, role: str) -> Any:
        return self.fillers[demand.slots[role]].value if role in demand.slots else None

    def demands(self, *kinds: str) -> list[tuple[int, Demand]]:
        return [(index, demand) for index, demand in enumerate(self.meaning) if demand.kind in kinds]

    def taken_role(self, demand: Demand) -> str:
        """The role of the one place that a condition or a closure sends the flight to."""
        if demand.kind == "branch":
            return "place" if self.value(demand, "condition") else "second"
        if demand.kind == "nested":
            inner = "place" if self.value(demand, "inner") else "second"
            return inner if self.value(demand, "condition") else "third"
        return next(role for role in demand.slots if self.value(demand, role) not in self.atlas.town.closed)
