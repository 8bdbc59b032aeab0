"""How well a log knows where the aircraft was."""

from dataclasses import dataclass

from uav_schemas.errors import InputError

MAX_ERROR_M = 1000.0


@dataclass(frozen=True)
class Observation:
    level_error_m: float = 2.5
    """The true position is within this of the logged one, measured level."""
    height_error_m: float = 1.5
    gaps_s: tuple[tuple[float, float], ...] = ()
    """The periods with no position."""
    resolution_m: float = 0.0
    """The step to which the file rounds its positions."""

    def __post_init__(self) -> None:
        if not all(0 <= error_m <= MAX_ERROR_M for error_m in (self.level_error_m, self.height_error_m)):
            raise InputError(f"a position error is from 0 to {MAX_ERROR_M:g} m")

    @property
    def is_exact(self) -> bool:
        return self.level_error_m == self.height_error_m == 0
