"""A board holds the runs that may be set side by side: the same data, the same split, the same tasks."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from uav_leaderboard.entries import Entry
from uav_leaderboard.protocol import MethodRole, protocol
from uav_schemas import InputError
from uav_schemas.result import Result, TaskScore

SPLIT_ORDER = ("test", "stress", "dev", "train")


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
    def scope(self) -> str:
        about, maps = self.about, len({task.map_id for task in self.tasks})
        size = f"{_count(len(self.tasks), 'task')} on {_count(maps, 'map')}"
        version = f"data {about.dataset_version}, {about.dataset_hash[:8]}"
        return f"{'part of ' * self.partial}{about.split} ({size}; {version})"

    def having(self, *roles: MethodRole) -> list[Entry]:
        return [entry for entry in self.entries if entry.role in roles]

    def rank(self, entry: Entry) -> int | None:
        """By net success, which equal scores share. Partial runs, ablations and controls have none."""
        if self.partial or entry.role is not MethodRole.MAIN:
            return None
        return 1 + sum(_net_tasks(other) > _net_tasks(entry) for other in self.having(MethodRole.MAIN))

    def viewer_link(self, entry: Entry) -> str:
        return f"missions.html#board={self.slug}&a={self.entries.index(entry)}"


def arrange(entries: Iterable[Entry]) -> list[Board]:
    """Sort runs into boards: whole splits first, test first. A run given twice counts once."""
    groups: dict[tuple[bool, int, str, str, tuple[str, ...]], list[Entry]] = defaultdict(list)
    for entry in {entry.digest: entry for entry in entries}.values():
        result = entry.result
        order = SPLIT_ORDER.index(result.split) if result.split in SPLIT_ORDER else len(SPLIT_ORDER)
        subset = tuple(sorted(result.subset or ()))
        groups[result.subset is not None, order, result.split, result.dataset_hash, subset].append(entry)
    keys = sorted(groups)
    plain_titles = [_title(groups[key][0]) for key in keys]
    plain_slugs = [re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")[:40] for title in plain_titles]
    boards = []
    for key, title, slug in zip(keys, plain_titles, plain_slugs, strict=True):
        if plain_slugs.count(slug) > 1 or key[2] not in SPLIT_ORDER:
            mark = hashlib.sha256(ascii(key).encode()).hexdigest()[:6]
            title, slug = f"{title} ({mark})", f"{slug}-{mark}".lstrip("-")
        boards.append(Board(slug, title, _ordered(groups[key])))
    return boards


def _title(entry: Entry) -> str:
    return entry.result.split + (f", partial: {len(entry.scores)}" if entry.result.subset is not None else "")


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
    return sum(score.success - bool(score.false_safe) for score in entry.scores)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
