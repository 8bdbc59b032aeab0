"""Scores in; statistics, tables, figures and the site out. Names load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uav_leaderboard.build import build_leaderboard
    from uav_leaderboard.figures.mission import draw_mission

__all__ = ["build_leaderboard", "draw_mission"]


def __getattr__(name: str) -> object:
    module = {"build_leaderboard": "build", "draw_mission": "figures.mission"}.get(name)
    if module is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{module}"), name)
