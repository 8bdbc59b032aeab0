"""What every reader of a log gives: positions in degrees, on the file's own clock."""

import contextlib
import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.heights import Above
from uav_schemas.errors import InputError

_HOME_MOVES_M = 0.5


class LogError(InputError):
    """A fault of a log, told without the file's name."""


@dataclass(frozen=True)
class Fixes:
    rows: Floats
    """Seconds, longitude, latitude and a height. A moment with no fix has NaN, or 0 for both degrees."""
    height_name: str
    above: Above | None
    """None if the file does not say."""
    accuracy_m: Floats | None = None
    """For each row, the standard deviation of the level error; NaN or 0 where it is not known."""
    home: tuple[float, float] | None = None
    """Longitude and latitude."""
    home_amsl_m: float | None = None
    starts_on_surface: bool | None = None
    begins_at_arming: bool = False
    """As a rule."""
    is_video: bool = False
    """It begins anywhere, and what it calls sea level is the standard air pressure."""
    first_from_home_m: float | None = None
    """How far from home the log says that it begins."""
    includes_standing: bool = True
    """The log runs whether or not the aircraft flies, so the flight has to be found in it."""
    notes: tuple[str, ...] = ()


@contextlib.contextmanager
def third_party_parser() -> Iterator[None]:
    """The libraries print about damaged records, and raise whatever their parsing happens to meet."""
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:120]
        raise LogError(f"the log is damaged or cut short ({type(error).__name__}: {cause})") from None


def above_first_home(above_home_m: Floats, amsl_m: Floats) -> Floats:
    """Home is set again at each arming, so after a landing on a roof or a hill the heights above it jump."""
    moves_m = np.nan_to_num(np.diff(amsl_m - above_home_m))
    is_reset = (np.abs(moves_m) > _HOME_MOVES_M) & (np.abs(np.diff(amsl_m)) < np.abs(moves_m) / 2)
    if np.ptp(np.nan_to_num(amsl_m)) == 0:  # it was not recorded
        return above_home_m
    return np.asarray(above_home_m + np.append(0, np.cumsum(moves_m * is_reset)))


def latest_before(times_s: Floats, records: list[tuple[float, float]]) -> Floats | None:
    """For each time, the value of the last of the records (time, value) by then."""
    if not records:
        return None
    when_s, values = np.array(sorted(records), float).T
    return np.asarray(values[np.maximum(np.searchsorted(when_s, times_s, side="right") - 1, 0)])
