"""A plan's own geofence, and where a flight breaks it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from uav_nl2stl.arrays import Floats
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas.diagnostic import ClauseMargin, Diagnostic, Rule, Stage, Status, TracePoint, Violation


@dataclass(frozen=True)
class FenceArea:
    """A polygon, or a circle round its one corner."""

    is_inclusion: bool
    corners: tuple[tuple[float, float], ...]
    """Latitude and longitude."""
    radius_m: float = 0.0

    def shape(self, frame: LocalFrame) -> Any:
        corners = frame.to_metres(np.fliplr(np.array(self.corners)))
        if len(corners) == 1:
            return shapely.Point(corners[0]).buffer(self.radius_m, quad_segs=256)
        return shapely.make_valid(shapely.Polygon(corners))


def with_fence(diagnostic: Diagnostic, trajectory: Floats, fence: Sequence[FenceArea], frame: LocalFrame) -> Diagnostic:
    """The diagnostic with one more clause for each area. The flight must stay inside every inclusion area."""
    for number, area in enumerate(fence, start=1):
        side = "inside" if area.is_inclusion else "outside"
        margin_m, (t, x, y, z) = _least_margin(trajectory, area.shape(frame), area.is_inclusion)
        text = f"stay {side} area {number} of the plan's own geofence"
        violation = None if margin_m > 0 else _first_crossing(trajectory, area, frame, number, margin_m)
        clause = ClauseMargin(
            clause=text, rule=Rule.GEOFENCE, passed=margin_m > 0, margin=margin_m, unit="m", violation=violation
        )
        least_m = min(margin_m, margin_m if diagnostic.margin_m is None else diagnostic.margin_m)
        update: dict[str, object] = {"clauses": (*diagnostic.clauses, clause), "margin_m": least_m}
        if diagnostic.passed:
            update["robustness"] = least_m
        if diagnostic.passed and not clause.passed:
            update |= {
                "status": Status.FAILED,
                "stage": Stage.STANDING_RULES,
                "violated_clause": text,
                "counterexample_trace": (TracePoint(t=t, x=x, y=y, z=z),),
                "repair_hint": f"At t = {t:.1f} s the flight is {abs(margin_m):.1f} m beyond the fence, where the "
                "autopilot would refuse or break off the mission. Move the waypoints or the fence.",
            }
        diagnostic = diagnostic.model_copy(update=update)
    return diagnostic


def _first_crossing(trajectory: Floats, area: FenceArea, frame: LocalFrame, number: int, margin_m: float) -> Violation:
    shape = area.shape(frame)
    points = positions_at(trajectory, np.union1d(trajectory[:, 0], np.arange(0, trajectory[-1, 0], 0.1)))
    beyond = points[shapely.intersects_xy(shape, points[:, 1], points[:, 2]) != area.is_inclusion]
    t, x, y, z = beyond[0].tolist() if len(beyond) else _least_margin(trajectory, shape, area.is_inclusion)[1]
    did = "left" if area.is_inclusion else "entered"
    text = f"{did} area {number} of the plan's own geofence at {t:.1f} s, by {abs(margin_m):.1f} m"
    return Violation(text=text, t=t, x=x, y=y, z=z, amount=abs(margin_m), unit="m")


def _least_margin(trajectory: Floats, shape: Any, is_inclusion: bool) -> tuple[float, list[float]]:
    """Whether the fence is crossed is decided on whole segments; by how much, on samples."""
    route = shapely.LineString(trajectory[:, 1:3])
    edge = shape.boundary if shape.geom_type.endswith("Polygon") else shapely.boundary(shape.buffer(1e-6))
    if not route.intersects(edge) and shape.intersects(shapely.Point(trajectory[0, 1:3])) == is_inclusion:
        return float(route.distance(edge)), trajectory[0].tolist()
    points = positions_at(trajectory, np.union1d(trajectory[:, 0], np.arange(0, trajectory[-1, 0], 0.1)))
    is_beyond = shapely.intersects_xy(shape, points[:, 1], points[:, 2]) != is_inclusion
    margins_m = shapely.distance(shapely.points(points[:, 1:3]), edge) * np.where(is_beyond, -1, 1)
    return min(float(margins_m.min()), 0.0), points[margins_m.argmin()].tolist()
