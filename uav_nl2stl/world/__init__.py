"""The prism world, and trajectories through it."""

from uav_nl2stl.world.trajectory import TrajectoryError, TrajectoryLimitError, as_trajectory
from uav_nl2stl.world.world import World, load_world

__all__ = ["TrajectoryError", "TrajectoryLimitError", "World", "as_trajectory", "load_world"]
