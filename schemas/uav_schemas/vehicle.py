"""Vehicle profiles: what an aircraft can do, and the height and margin that its pilot wants."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from uav_schemas.base import StrictRecord
from uav_schemas.errors import InputError
from uav_schemas.files import PathLike, read_record

__all__ = ["DEFAULT_PRESET", "Vehicle", "load_vehicle", "preset_names"]

DEFAULT_PRESET = "generic"
_PRESETS = Path(__file__).parent / "vehicles"
_MOST_RATE = 100.0
_Rate = Annotated[float, Field(ge=0.1, le=_MOST_RATE)]


class Vehicle(StrictRecord):
    """A multirotor. Where the map's rules or the mission are stricter, they win."""

    schema_version: Literal[1] = 1
    name: str = "unnamed"
    source: str | None = Field(None, description="Where the numbers come from")
    speed_mps: _Rate = Field(10.0, description="The speed that it cruises at, in three dimensions")
    max_speed_mps: _Rate | None = Field(None, description="For a deadline or a stated speed; absent: speed_mps")
    climb_mps: _Rate = 2.5
    descent_mps: _Rate = 1.5
    accel_mps2: _Rate = 2.5
    acceptance_radius_m: float = Field(
        2.0, ge=0, le=100, description="How near its autopilot comes to a waypoint; goals are entered deeper than this"
    )
    endurance_s: float | None = Field(None, gt=0, description="The flight ends by then; absent means unknown")
    cruise_height_m: float | None = Field(
        30.0, gt=0, description="The height above the ground that it cruises at; null flies no higher than it must"
    )
    margin_m: float = Field(
        5.0, ge=0, le=100, description="Kept from solids and closed places on top of what the rules ask, where it fits"
    )
    assumed: bool = Field(False, description="The rates are a guess: a mission that needs more may use the map's")

    @property
    def top_speed_mps(self) -> float:
        return _MOST_RATE if self.assumed else max(self.max_speed_mps or 0.0, self.speed_mps)

    def quickest(self) -> Self:
        """The same aircraft with no cruise height, margin or depth in a goal: it flies the quickest legal flight."""
        bare = {"cruise_height_m": None, "margin_m": 0.0, "acceptance_radius_m": 0.0}
        rates = dict.fromkeys(("climb_mps", "descent_mps", "accel_mps2") if self.assumed else (), _MOST_RATE)
        return self.model_copy(update=bare | rates | {"speed_mps": self.top_speed_mps})


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.json"))


def load_vehicle(preset_or_file: PathLike = DEFAULT_PRESET) -> Vehicle:
    """A preset by its name, or a JSON file."""
    if (name := str(preset_or_file).strip().lower()) in preset_names():
        return read_record(Vehicle, _PRESETS / f"{name}.json")
    if not Path(preset_or_file).exists():
        raise InputError(f"the vehicle {preset_or_file} is no file and no preset ({', '.join(preset_names())})")
    return read_record(Vehicle, preset_or_file)
