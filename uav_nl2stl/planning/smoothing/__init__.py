"""From a rough flight to one that a multirotor can follow."""

from uav_nl2stl.planning.smoothing.smoother import smooth, tighten

__all__ = ["smooth", "tighten"]
