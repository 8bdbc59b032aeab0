"""What a plan's file may leave unsaid."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from uav_nl2stl.flight_files.autopilots.parameters import read_parameters
from uav_nl2stl.flight_files.autopilots.tuning import Autopilot
from uav_schemas.errors import InputError
from uav_schemas.files import PathLike


class Finish(StrEnum):
    """What a DJI aircraft does after the last waypoint."""

    HOVER = "hover"
    LAND = "land"
    RETURN = "return"
    FIRST_WAYPOINT = "first"


@dataclass(frozen=True)
class PlanOptions:
    autopilot: Autopilot | None = None
    """Which one flies it. A MAVLink plan that names none has to pass with both."""
    home: tuple[float, float] | None = None
    """The latitude and longitude of the take-off, in place of the file's."""
    airborne: bool = False
    """The mission and its clock start in a hover, at the top of the take-off."""
    finish: Finish | None = None
    """The finish action that is set in the app, for a Litchi mission."""
    parameters: Mapping[str, float] = field(default_factory=dict)
    """The autopilot's own, by name, where they differ from its defaults."""

    @classmethod
    def from_text(
        cls,
        *,
        autopilot: str | None = None,
        home: str | None = None,
        airborne: bool = False,
        finish: str | None = None,
        parameters: PathLike | None = None,
    ) -> Self:
        """From the command line's words."""
        if finish and finish.lower() not in set(Finish):
            raise InputError(f"--finish is one of {', '.join(Finish)}, not {finish!r:.40}")
        try:
            lat, lon = map(float, home.strip("()[] ").split(",")) if home else (0.0, 0.0)
        except ValueError:
            raise InputError(f"--home {home!r:.40}: give LAT,LON in degrees, with a full stop for decimals") from None
        named = Autopilot.named(autopilot) if autopilot else None
        ending, own = Finish(finish.lower()) if finish else None, read_parameters(parameters) if parameters else {}
        return cls(named, (lat, lon) if home else None, airborne, ending, own)
