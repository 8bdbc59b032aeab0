"""What a log may leave unsaid."""

import math
from dataclasses import dataclass
from typing import Self

from uav_nl2stl.flight_files.heights import Above
from uav_schemas.errors import InputError

_ABOVE = {"home": Above.HOME, "sea": Above.SEA_LEVEL, "terrain": Above.TERRAIN}


@dataclass(frozen=True)
class LogOptions:
    position_error_m: float | None = None
    """The most that a position is off, measured level. Unset, it is the log's own figure or a default."""
    height_error_m: float | None = None
    heights: Above | None = None
    """What the heights count from, in place of what the file suggests."""
    max_gap_s: float = 5.0
    """A longer time between two positions is not observed."""
    start_height_m: float | None = None
    """How far above home its first position is."""

    def __post_init__(self) -> None:
        if not math.isfinite(self.start_height_m or 0.0):
            raise InputError("--start-height takes a finite number")
        if not 0 < self.max_gap_s < math.inf:
            raise InputError("--max-gap takes a number of seconds above 0")

    @classmethod
    def from_text(
        cls,
        position_error_m: float | None,
        height_error_m: float | None,
        heights: str | None,
        max_gap_s: float,
        start_height_m: float | None = None,
    ) -> Self:
        """From the command line's words."""
        if heights is not None and heights.lower() not in _ABOVE:
            raise InputError(f"--heights is one of {', '.join(_ABOVE)}, not {heights!r:.40}")
        above = _ABOVE[heights.lower()] if heights else None
        return cls(position_error_m, height_error_m, above, max_gap_s, start_height_m)
