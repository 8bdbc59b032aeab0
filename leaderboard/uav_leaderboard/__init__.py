"""Scores in; statistics, tables, figures and the site out. Names load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uav_leaderboard.build import build_leaderboard
    from uav_leaderboard.figures.mission import draw_mission
    from uav_leaderboard.site.mission_page import Briefing, write_mission_page

__all__ = ["Briefing", "build_leaderboard", "draw_mission", "write_mission_page"]


def __getattr__(name: str) -> object:
    page = dict.fromkeys(("Briefing", "write_mission_page"), "site.mission_page")
    module = {"build_leaderboard": "build", "draw_mission": "figures.mission", **page}.get(name)
    if module is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{module}"), name)
