"""One page's worth of results: the unit that is written to files and shown on the site."""

from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.figure import Figure

from uav_leaderboard.tables.model import Table

__all__ = ["Plate", "Section"]


@dataclass(frozen=True)
class Plate:
    """A figure for the paper."""

    name: str
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Section:
    slug: str
    """Names the page, and the folders of its tables and figures."""
    title: str
    summary: str
    tables: tuple[Table, ...]
    """The first is the headline."""
    figures: tuple[Plate, ...] = ()
    notes: tuple[str, ...] = ()
