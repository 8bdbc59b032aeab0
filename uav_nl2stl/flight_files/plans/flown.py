"""A plan as the flights that it may come to, and the verdict on all of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.plans.fence import FenceArea, with_fence
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.logic import Formula
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas.diagnostic import Diagnostic, Status
from uav_schemas.world import InitialState


class PlanFlight(NamedTuple):
    manner: str
    """Completes "flown ...": by which autopilot, and with which of the settings that the file leaves open."""
    trajectory: Floats


@dataclass(frozen=True)
class FlownPlan:
    flights: tuple[PlanFlight, ...]
    """More than one where the file leaves open how it is flown."""
    fence: tuple[FenceArea, ...] = ()
    notes: tuple[str, ...] = ()

    def cut(self, part_of: Callable[[Floats], Floats]) -> "FlownPlan":
        return replace(self, flights=tuple(PlanFlight(manner, part_of(points)) for manner, points in self.flights))

    def fence_notes(self, world: World) -> list[str]:
        """For a caller who judges one trajectory alone, and would not see the fence."""
        frame, passed = LocalFrame.of(world.map), Diagnostic(status=Status.PASSED)
        keeps_to_it = all(with_fence(passed, points, self.fence, frame).passed for _, points in self.flights)
        return [] if keeps_to_it else ["The flight crosses the plan's own geofence."]

    def verify(
        self, world: World, stl: Formula | str | None = None, *, endurance_s: float | None = None
    ) -> tuple[Diagnostic, PlanFlight]:
        """The verdict on the worst flight, and that flight. It may land anywhere, and must keep to the plan's fence."""
        verdicts = []
        for flight in self.flights:
            _, x, y, z = flight.trajectory[0]
            start = InitialState(x=x, y=y, z=z, endurance_s=endurance_s)
            diagnostic = verify(flight.trajectory, world, stl, start=start, land_anywhere=True)
            if self.fence:
                diagnostic = with_fence(diagnostic, flight.trajectory, self.fence, LocalFrame.of(world.map))
            verdicts.append((diagnostic, flight))
        diagnostic, flight = min(verdicts, key=lambda pair: (pair[0].passed, pair[0].margin_m or 0.0))
        if not diagnostic.passed and len(verdicts) > 1:
            hint = f"{diagnostic.repair_hint} This is the plan flown {flight.manner}."
            hint += "".join(f" It passes flown {other.manner}." for verdict, other in verdicts if verdict.passed)
            diagnostic = diagnostic.model_copy(update={"repair_hint": hint})
        return diagnostic, flight
