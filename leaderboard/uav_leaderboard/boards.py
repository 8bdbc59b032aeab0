"""A board holds the runs that may be set side by side: the same data, split, track and tasks."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlencode

from uav_leaderboard.entries import Entry
from uav_leaderboard.protocol import MethodRole, protocol
from uav_schemas import InputError
from uav_schemas.result import Result, TaskScore

SPLIT_ORDER = ("test", "stress", "dev", "train")
FIRST_VERSION = "1.0.0"


@dataclass(frozen=True)
class Board:
    slug: str
    title: str
    entries: tuple[Entry, ...]
    """Methods, ablations, then controls; each by rank or, on a partial board, in the paper's order."""

    @property
    def about(self) -> Result:
        """A result, for what they all share."""
        return self.entries[0].result

    @property
    def tasks(self) -> tuple[TaskScore, ...]:
        return self.entries[0].scores

    @property
    def partial(self) -> bool:
        return self.about.subset is not None

    @property
    def translation(self) -> bool:
        return self.about.track == "translation"

    @property
    def scope(self) -> str:
        about, maps = self.about, len({task.map_id for task in self.tasks})
        size = f"{_count(len(self.tasks), 'task')} on {_count(maps, 'map')}"
        version = f"data {about.dataset_version}, {about.dataset_hash[:8]}"
        return f"{'part of ' * self.partial}{about.split} ({size}; {version}{'; translation track' * self.translation})"

    def having(self, *roles: MethodRole) -> list[Entry]:
        return [entry for entry in self.entries if entry.role in roles]

    def rank(self, entry: Entry) -> int | None:
        """By net success, which equal scores share. Partial runs, ablations and controls have none."""
        if self.partial or entry.role is not MethodRole.MAIN:
            return None
        return 1 + sum(_net_tasks(other) > _net_tasks(entry) for other in self.having(MethodRole.MAIN))

    @cached_property
    def names(self) -> dict[Entry, str]:
        """What addresses call each run. Where two would share a name, their content tells them apart."""
        counts = Counter(entry.name for entry in self.entries)
        return {entry: entry.name + f"--{entry.digest[:6]}" * (counts[entry.name] > 1) for entry in self.entries}

    def viewer_link(self, entry: Entry, **filters: str) -> str:
        return f"missions.html#{urlencode({'board': self.slug, 'a': self.names[entry], **filters})}"


class Contest(NamedTuple):
    """What runs must share to be compared at all."""

    dataset_hash: str
    split: str
    track: str

    @classmethod
    def of(cls, result: Result) -> "Contest":
        return cls(result.dataset_hash, result.split, result.track)


def arrange(entries: Iterable[Entry]) -> list[Board]:
    """Sort runs into boards: the newest data first, then flights, whole splits and test first.

    A run given twice counts once. Published runs join the boards of the others, and make none of their own.
    """
    distinct = {entry.digest: entry for entry in sorted(entries, key=lambda entry: not entry.published)}
    groups: dict[tuple[Contest, tuple[str, ...]], list[Entry]] = defaultdict(list)
    runs = _latest_attempts(list(distinct.values()))
    for entry in runs:
        groups[Contest.of(entry.result), tuple(sorted(entry.result.subset or ()))].append(entry)
    keys = sorted(key for key, group in groups.items() if not all(entry.published for entry in group))
    keys.sort(key=lambda key: _precedence(groups[key][0].result))
    slugs = [_slug(groups[key][0]) for key in keys]
    boards = []
    for key, slug in zip(keys, slugs, strict=True):
        title = _title(groups[key][0])
        if slugs.count(slug) > 1 or key[0].split not in SPLIT_ORDER:
            mark = hashlib.sha256(ascii(key).encode()).hexdigest()[:6]
            title, slug = f"{title} ({mark})", f"{slug}-{mark}".lstrip("-")
        boards.append(Board(slug, title, _ordered(groups[key] + _cut_down(runs, groups[key]))))
    return boards


def _row_of(entry: Entry) -> tuple[object, ...]:
    return Contest.of(entry.result), entry.result.title, entry.result.model, entry.published


def _latest_attempts(entries: list[Entry]) -> list[Entry]:
    """A row has one current run, so nothing is ranked or paired against an attempt that a later one replaced."""
    latest: dict[tuple[object, ...], int] = defaultdict(int)
    rows = [(*_row_of(entry), frozenset(entry.result.subset or ())) for entry in entries]
    for row, entry in zip(rows, entries, strict=True):
        latest[row] = max(latest[row], entry.result.attempt)
    return [entry for row, entry in zip(rows, entries, strict=True) if entry.result.attempt == latest[row]]


def _cut_down(runs: list[Entry], group: list[Entry]) -> list[Entry]:
    """For runs on a subset: every other row that has all of its tasks, on those tasks alone."""
    about, rows = group[0].result, set(map(_row_of, group))
    cut = []
    for entry in sorted(runs, key=lambda entry: (-len(entry.scores), entry.digest)) if about.subset else ():
        fits = Contest.of(entry.result) == Contest.of(about) and _row_of(entry) not in rows
        if fits and {score.instruction_id for score in entry.scores}.issuperset(about.subset or ()):
            rows.add(_row_of(entry))
            cut.append(entry.cut_to(group[0].scores))
    return cut


def _precedence(result: Result) -> tuple[list[int], bool, bool, int]:
    newest_first = [-int(number) for number in re.findall(r"\d{1,9}", result.dataset_version)]
    order = SPLIT_ORDER.index(result.split) if result.split in SPLIT_ORDER else len(SPLIT_ORDER)
    return newest_first, result.track != "flight", result.subset is not None, order


def _qualifiers(entry: Entry) -> list[str]:
    result = entry.result
    return [result.track] * (result.track != "flight") + [f"partial: {len(entry.scores)}"] * bool(result.subset)


def _title(entry: Entry) -> str:
    return ", ".join([f"{entry.result.split} {entry.result.dataset_version}", *_qualifiers(entry)])


def _slug(entry: Entry) -> str:
    """As elsewhere, a name with no version in it means the first."""
    version = entry.result.dataset_version
    words = " ".join([entry.result.split, version * (version != FIRST_VERSION), *_qualifiers(entry)])
    return re.sub(r"[^a-z0-9]+", "-", words.lower()).strip("-")[:60]


def _ordered(entries: list[Entry]) -> tuple[Entry, ...]:
    for entry in entries:
        if [score.instruction_id for score in entry.scores] != [score.instruction_id for score in entries[0].scores]:
            raise InputError(f"{entry.folder} and {entries[0].folder} name the same data but hold different tasks")
    titles = Counter(entry.title for entry in entries)
    entries = [replace(entry, twin=True) if titles[entry.title] > 1 else entry for entry in entries]

    def place(entry: Entry) -> tuple[int, int, int, str, str]:
        merit = _net_tasks(entry) if entry.role is MethodRole.MAIN and entry.result.subset is None else 0
        return (
            list(MethodRole).index(entry.role),
            -merit,
            protocol().position(entry.result.method),
            entry.title,
            entry.digest,
        )

    return tuple(sorted(entries, key=place))


def _net_tasks(entry: Entry) -> int:
    """Net success as a whole number of tasks, so that ties are exact."""
    return sum(score.reward for score in entry.scores)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
