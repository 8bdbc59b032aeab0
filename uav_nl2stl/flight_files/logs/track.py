"""From a log's fixes to a track on the map, with what is known of its error and its gaps."""

import math
from dataclasses import dataclass, replace

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.heights import Above
from uav_nl2stl.flight_files.logs.datum import ON_SURFACE_M, LogDatum
from uav_nl2stl.flight_files.logs.fixes import Fixes, LogError
from uav_nl2stl.flight_files.logs.options import LogOptions
from uav_nl2stl.geo.frame import LocalFrame, in_degree_range
from uav_nl2stl.verifier import Observation
from uav_nl2stl.world import World

_USELESS_ACCURACY_M = 10.0
_LEAST_OWN_ERROR_M = 0.5
_OFF_THE_MAP_M = 1000.0
_LEAST_STEP_S = 0.04
_LONGEST_HOLD_S = 1.1
_AIRBORNE_M = 0.5
_PARKED_WITHIN_M = 3.0
_METRES_PER_DEGREE = 111_000.0


@dataclass(frozen=True)
class FileTrack:
    """A whole file, on its own clock."""

    points: Floats
    notes: tuple[str, ...] = ()
    default_span_s: tuple[float, float] | None = None
    """For a log, whose clock need not start with the mission: the part that is the flight."""
    is_measured: bool = False
    """Its positions have an error, whether or not one is stated."""
    accuracy_m: Floats | None = None
    resolution_m: float = 0.0
    datum_error_m: float = 0.0

    def gaps_s(self, options: LogOptions) -> list[tuple[float, float]]:
        """A trajectory is straight between its points, however far apart. A log knows nothing between its own."""
        times_s = self.points[:, 0]
        steps_s = np.diff(times_s)
        is_sampled = len(steps_s) >= 10 and np.mean(np.abs(steps_s / np.median(steps_s) - 1) < 0.25) >= 0.9
        if self.is_measured or options.position_error_m is not None:
            longest_s = options.max_gap_s
        else:
            longest_s = max(options.max_gap_s, 3 * np.median(steps_s)) if is_sampled else math.inf
        return [(float(times_s[row]), float(times_s[row + 1])) for row in np.flatnonzero(steps_s > longest_s + 1e-6)]

    def observation(self, since_s: float, until_s: float, options: LogOptions) -> tuple[Observation | None, str]:
        """Of a part, on that part's clock, and where its level error comes from. None for an exact trajectory."""
        gaps_s = tuple(
            (max(first_s, since_s) - since_s, min(last_s, until_s) - since_s)
            for first_s, last_s in self.gaps_s(options)
            if last_s > since_s and first_s < until_s
        )
        level_m, height_m, usual = options.position_error_m, options.height_error_m, Observation()
        if not self.is_measured and level_m is None:
            return Observation(0.0, height_m or 0.0, gaps_s) if gaps_s or height_m else None, "none is stated"
        if height_m is None:
            height_m = usual.height_error_m * (1.0 if level_m is None else level_m / usual.level_error_m)
            height_m += self.datum_error_m
        source = "as stated"
        if level_m is None:
            within = (since_s <= self.points[:, 0]) & (self.points[:, 0] <= until_s)
            own_m = np.nan_to_num(self.accuracy_m[within]) if self.accuracy_m is not None else np.zeros(0)
            level_m, source = usual.level_error_m, "the default"
            if len(own_m) and np.mean(own_m > 0) > 0.9:
                level_m, source = max(2 * float(own_m.max()), _LEAST_OWN_ERROR_M), "twice the log's worst accuracy"
            if self.resolution_m:
                level_m += self.resolution_m / math.sqrt(2)
                source += f", and its rounding to {self.resolution_m:.1f} m"
        return Observation(level_m, height_m, gaps_s, self.resolution_m), source


def local_track(fixes: Fixes, world: World, options: LogOptions, ground_elevation_m: float | None) -> FileTrack:
    """Of a table in the map's own x and y."""
    points, notes = fixes.rows.copy(), fixes.notes
    if fixes.height_name != "z" or options.heights or options.start_height_m is not None:
        unsaid = Above.TERRAIN if ground_elevation_m is None else None
        fixes = replace(fixes, above=fixes.above or (None if world.ground else unsaid), starts_on_surface=False)
        points[:, 3], note, _ = LogDatum(points, fixes, world).heights(options, ground_elevation_m)
        notes += (note,)
    is_on_a_wall_clock = points[0, 0] > 1e8
    counts_from_first = is_on_a_wall_clock or options.position_error_m is not None
    return FileTrack(points, notes, (points[0, 0], points[-1, 0]) if counts_from_first else None)


def log_track(
    fixes: Fixes, world: World, options: LogOptions, ground_elevation_m: float | None, home: tuple[float, float] | None
) -> FileTrack:
    """`home` is a latitude and a longitude, in place of the log's."""
    frame, rows = LocalFrame.of(world.map), fixes.rows
    if not np.isfinite(rows[:, 0]).all() or np.any(np.diff(rows[:, 0]) < 0):
        raise LogError("the log is damaged, or joins several flights: its clock runs backwards")
    times_s = _spread(rows[:, 0])
    accuracy_m = np.zeros(len(rows)) if fixes.accuracy_m is None else fixes.accuracy_m
    known = np.isfinite(rows).all(axis=1) & (np.abs(rows[:, 1:3]).max(axis=1) > 1e-4)
    known &= ~(accuracy_m > _USELESS_ACCURACY_M)
    kept = np.flatnonzero(known)
    kept = kept[np.unique(np.floor((times_s[kept] - times_s[0]) / _LEAST_STEP_S + 1e-3), return_index=True)[1]]
    if len(kept) < 2:
        raise LogError("the log has fewer than two positions with a fix")
    if not in_degree_range(rows[kept, 1:3]):
        raise LogError("a position is not in degrees: latitude lies within ±90 and longitude within ±180")
    points = np.column_stack([times_s[kept], frame.to_metres(rows[kept, 1:3]), rows[kept, 3]])
    _refuse_another_map(points, rows[kept[0]], world)
    points[:, 1:3], points[:, 3:] = (_without_holds(points[:, 0], each) for each in (points[:, 1:3], points[:, 3:]))

    home_degrees = home[::-1] if home else fixes.home
    home_x_y = None if home_degrees is None else tuple(frame.to_metres(home_degrees).tolist())
    resolution_m = _resolution_m(rows[kept, 1:3])
    usual_m = Observation().level_error_m + resolution_m / math.sqrt(2)
    datum = LogDatum(
        points, fixes, world, home_x_y, usual_m if options.position_error_m is None else options.position_error_m
    )
    points[:, 3], note, datum_error_m = datum.heights(options, ground_elevation_m)
    notes = [*fixes.notes, note]
    if datum_error_m > _AIRBORNE_M and options.height_error_m is None:
        notes.append(f"That may be {datum_error_m:.1f} m off, which is added to the height error; see --start-height.")
    up_m = [z - datum.frame_at((x, y)).home[2] for _, x, y, z in points[[0, -1]].tolist()]
    flies = [height_m > ON_SURFACE_M for height_m in up_m]
    span_s = _airborne_span(points, *flies) if fixes.includes_standing else (points[0, 0], points[-1, 0])
    # Time in the air with no fix is part of the flight, at either end too.
    if flies[0] and times_s[0] < points[0, 0] - options.max_gap_s:
        points, kept = np.vstack([(times_s[0], *points[0, 1:]), points]), np.append(kept[0], kept)
        span_s = (times_s[0], span_s[1])
    if flies[1] and times_s[-1] > points[-1, 0] + options.max_gap_s:
        points, kept = np.vstack([points, (times_s[-1], *points[-1, 1:])]), np.append(kept, kept[-1])
        span_s = (span_s[0], times_s[-1])
    if fixes.includes_standing:
        notes += [
            f"The log {verb} {height_m:.0f} m up in the air, and what was flown {when} it is not judged."
            for verb, when, height_m in zip(("begins", "ends"), ("before", "after"), up_m, strict=True)
            if height_m > ON_SURFACE_M
        ]
    return FileTrack(points, tuple(notes), span_s, True, accuracy_m[kept], resolution_m, datum_error_m)


def _spread(times_s: Floats) -> Floats:
    """A clock that counts whole seconds gives several rows one time; they are spread evenly over that second."""
    ticks_s, firsts, counts = np.unique(times_s, return_index=True, return_counts=True)
    if np.median(counts) < 2 or len(ticks_s) < 2:
        return times_s
    tick = np.repeat(np.arange(len(ticks_s)), counts)
    slots = np.maximum(counts, np.median(counts))
    place = np.arange(len(times_s)) - firsts[tick] + np.where(tick == 0, slots[0] - counts[0], 0)
    return np.asarray(times_s + np.diff(ticks_s).min() * place / slots[tick])


def _without_holds(times_s: Floats, values: Floats) -> Floats:
    """A log that is written faster than its fixes come repeats each until the next, which would read as jumps."""
    is_new = np.append(True, np.diff(values, axis=0).any(axis=1))
    run = np.cumsum(is_new) - 1
    held_s = np.diff(times_s[is_new], append=math.inf)
    kept = is_new | (held_s[run] > _LONGEST_HOLD_S)
    return np.column_stack([np.interp(times_s, times_s[kept], column[kept]) for column in values.T])


def _resolution_m(lon_lat: Floats) -> float:
    """Only a rounding that matters: four or five decimals of a degree, in a log that is long enough to show it."""
    if len(lon_lat) < 10:
        return 0.0
    steps = (step for step in (1e-4, 1e-5) if np.abs(lon_lat - np.round(lon_lat / step) * step).max() < 1e-9)
    return next(steps, 0.0) * _METRES_PER_DEGREE


def _refuse_another_map(points: Floats, first: Floats, world: World) -> None:
    away_m = np.hypot(*(points[:, 1:3] - np.clip(points[:, 1:3], 0, world.map.size)).T).min()
    if away_m > _OFF_THE_MAP_M:
        raise LogError(
            f"was flown at latitude {first[2]:.5f}, longitude {first[1]:.5f}, {away_m / 1000:,.0f} km from this map"
        )


def _airborne_span(points: Floats, begins_flying: bool, ends_flying: bool) -> tuple[float, float]:
    """From the last moment of standing where the log begins, to the first of standing where it ends."""

    def standing(rows: Floats) -> int:
        offsets = rows[:, 1:] - rows[0, 1:]
        has_left = (np.linalg.norm(offsets, axis=1) > _PARKED_WITHIN_M) | (offsets[:, 2] > _AIRBORNE_M)
        return max(int(np.argmax(has_left)) - 1, 0)

    first = 0 if begins_flying else standing(points)
    last = len(points) - 1 - (0 if ends_flying else standing(points[::-1]))
    return (points[first, 0], points[last, 0]) if first < last else (points[0, 0], points[-1, 0])
