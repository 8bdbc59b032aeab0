"""What the readers of geographic files produce: outlines with OpenStreetMap's tags."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

_Item = TypeVar("_Item")


@dataclass(frozen=True, slots=True)
class Feature:
    ref: str
    """Its name in the file, such as w49209406 for an OpenStreetMap way. It ends the entity's id."""
    tags: Mapping[str, str]
    geometry: Any


@dataclass(frozen=True)
class Source:
    """The features of one file, in longitude and latitude."""

    features: list[Feature]
    attribution: str | None = None


@dataclass
class Tally:
    """The features that an import left out or changed, listed under the reason, and its other doubts."""

    skipped: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    assumed: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    hazards: set[str] = field(default_factory=set)
    """The reasons in `skipped` that leave out something which a flight could hit or break."""
    warnings: list[str] = field(default_factory=list)

    def skip(self, reason: str, ref: str, is_hazard: bool = False) -> None:
        self.skipped[reason].append(ref)
        if is_hazard:
            self.hazards.add(reason)

    def assume(self, reason: str, ref: str) -> None:
        if self.assumed[reason][-1:] != [ref]:
            self.assumed[reason].append(ref)

    def for_the_map(self) -> tuple[str, ...]:
        """What whoever flies on the map should be told."""
        return (
            *self.warnings,
            *(f"left out: {reason}: {some(refs)}" for reason, refs in self.skipped.items() if reason in self.hazards),
            *(f"{reason}: {some(refs)}" for reason, refs in self.assumed.items()),
        )


def some(refs: list[str]) -> str:
    return f"{len(refs)} ({', '.join(refs[:3])}{', ...' if len(refs) > 3 else ''})"


class Tracker(Protocol):
    """Passes items through while showing the progress of a stage, as `rich.progress.track` does."""

    def __call__(self, items: Iterable[_Item], stage: str, /) -> Iterable[_Item]: ...


def untracked(items: Iterable[_Item], stage: str, /) -> Iterable[_Item]:
    return items
