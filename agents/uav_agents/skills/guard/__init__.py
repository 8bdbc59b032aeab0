"""A verified skill as the guard of a planned flight."""

from uav_agents.skills.guard.flight import DEFAULT_GUARD, guard_flight

__all__ = ["DEFAULT_GUARD", "guard_flight"]
