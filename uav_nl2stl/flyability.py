"""Another import path for `uav_nl2stl.verifier.flyability`."""

from uav_nl2stl.verifier.flyability import WINDOW_S, Flyability, is_flyable, measure_flyability

__all__ = ["WINDOW_S", "Flyability", "is_flyable", "measure_flyability"]
