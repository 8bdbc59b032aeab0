"""GPX tracks, read with gpxpy."""

from datetime import UTC

import numpy as np

from uav_nl2stl.flight_files.heights import Above
from uav_nl2stl.flight_files.logs.fixes import Fixes, LogError, third_party_parser
from uav_schemas.errors import MissingExtraError


def read_gpx(text: str) -> Fixes:
    """In seconds from the first point. Tracks and their segments are joined in the order of time."""
    try:
        import gpxpy
    except ImportError:
        raise MissingExtraError("Reading GPX", "geo") from None
    if "<!DOCTYPE" in text:
        raise LogError("has a DOCTYPE, which GPX does not use")
    with third_party_parser():
        points = [point for track in gpxpy.parse(text.lstrip()).tracks for point, _, _ in track.walk()]
    if not points:
        raise LogError("has no track; waypoints and routes are not a flight")
    rows = [
        (
            (point.time if point.time.tzinfo else point.time.replace(tzinfo=UTC)).timestamp(),
            point.longitude,
            point.latitude,
            None if point.type_of_gpx_fix in ("none", "2d") else point.elevation,
        )
        for point in points
        if point.time
    ]
    if len(rows) < len(points):
        raise LogError(f"{len(points) - len(rows)} of its {len(points)} track points have no <time>")
    if all(point.elevation is None for point in points):
        raise LogError("its track points have no <ele>, so the heights are unknown")
    values = np.array(sorted(rows, key=lambda row: row[0]), dtype=float)
    values[:, 0] -= values[0, 0]
    return Fixes(values, "<ele>", Above.SEA_LEVEL)
