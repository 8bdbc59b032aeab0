"""The attempts at a mission, from the most comfortable to the barest, until the verifier passes one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from uav_nl2stl.mission import Mission
from uav_nl2stl.planning.clock import SearchBudget
from uav_nl2stl.planning.legs.height_field import CORNER_CUT_M, HeightFields
from uav_nl2stl.planning.legs.leg_router import LegRouter
from uav_nl2stl.planning.legs.mission_geometry import MissionGeometry
from uav_nl2stl.planning.legs.notes import concessions
from uav_nl2stl.planning.legs.ordering import VisitOrders
from uav_nl2stl.planning.legs.partial_flight import PartialFlight
from uav_nl2stl.planning.legs.raster import Raster
from uav_nl2stl.planning.legs.timing import Pacing
from uav_nl2stl.planning.legs.tour import LegTour, Tactics, TourFailed
from uav_nl2stl.planning.outcome import Attempt, FlightOptions, FlightOutcome, FlightSource, FlightStatus
from uav_nl2stl.verifier import verify
from uav_nl2stl.verifier.flyability import is_flyable
from uav_nl2stl.world import World
from uav_schemas.vehicle import Vehicle
from uav_schemas.world import InitialState

FIRST_TACTICS = (Tactics(),)
LATER_TACTICS = (
    Tactics(cells=500_000, tight_corners=True, meet_at_rest=True),
    Tactics(tight_corners=True, beneath=True, shun=False),
    Tactics(cells=700_000, border_m=math.inf, tight_corners=True),
)
_ORDERS_TRIED = 4


@dataclass
class LegPlanner:
    mission: Mission
    world: World
    start: InitialState
    vehicle: Vehicle
    options: FlightOptions
    budget: SearchBudget
    reason: str = field(default="", init=False)
    """Why the attempt that came nearest failed."""
    attempts: list[Attempt] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self._geometry = MissionGeometry(self.mission.form, self.world, self.start)
        speed_mps = min(self.vehicle.speed_mps, self.world.rules.max_speed_mps)
        self._orders = VisitOrders(self._geometry, speed_mps, self.options.seed)

    def fly(self, ladder: tuple[Tactics, ...]) -> FlightOutcome | None:
        """The first flight that passes. Raises OutOfBudget."""
        for tactics in ladder:
            raster, fields = self._raster(tactics), None
            for pacing in self._pacings():
                if fields is None or fields.margin_m != pacing.vehicle.margin_m:
                    fields = HeightFields(self.world, raster, pacing.vehicle.margin_m, beneath=tactics.beneath)
                router = LegRouter(fields, pacing, 0.0 if tactics.tight_corners else CORNER_CUT_M)
                blocked = True
                for order in islice(self._orders.best_first(), _ORDERS_TRIED if self.options.repair else 1):
                    try:
                        flight = LegTour(self._geometry, router, tactics, self._orders, self.budget).fly(order)
                    except TourFailed as failure:
                        self.reason = str(failure) if failure.late or not self.reason else self.reason
                        blocked &= not failure.late
                        continue
                    if outcome := self._judged(flight, router):
                        return outcome
                    blocked = False
                if blocked:  # haste opens no way
                    break
        return None

    def _pacings(self) -> Iterator[Pacing]:
        """The vehicle's own; then with its margins but in haste; with none; and last with sharp corners."""
        vehicle, bare = self.vehicle, self.vehicle.quickest()
        hasty = bare.model_copy(update={key: getattr(vehicle, key) for key in ("margin_m", "acceptance_radius_m")})
        for each in dict.fromkeys([vehicle, hasty, bare]) if self.options.smooth else ():
            yield Pacing(each, self.world.rules, flyable=True)
        yield Pacing(bare, self.world.rules, flyable=False)

    def _raster(self, tactics: Tactics) -> Raster:
        form, boxes = self.mission.form, [np.array([self.start.position[:2]])]
        for visit in (*form.visits, *(response.visit for response in form.responses)):
            for part in (part for volume in self._geometry.volumes(*visit.areas) for part in volume.swept):
                boxes += [part.corners - part.reach_m, part.corners + part.reach_m]
        return Raster.around(np.vstack(boxes), tactics.border_m, self.world.map.size, tactics.cells)

    def _judged(self, flight: PartialFlight, router: LegRouter) -> FlightOutcome | None:
        mission, trajectory, diagnostic = self.mission, flight.rows, None
        if any(np.array_equal(trajectory, attempt.trajectory) for attempt in self.attempts):
            return None
        if self.options.verify:
            diagnostic = verify(trajectory, self.world, mission.stl, ltl=mission.ltl, start=self.start)
        self.attempts.append(Attempt(FlightSource.LEGS, trajectory, diagnostic, router.pacing.vehicle.margin_m))
        if diagnostic and not diagnostic.passed:
            self.reason = f"the last flight tried failed the verifier ({diagnostic.repair_hint})"
            return None
        return FlightOutcome(
            FlightStatus.FLOWN if diagnostic else FlightStatus.UNVERIFIED,
            trajectory,
            is_flyable(trajectory, self.world.rules),
            diagnostic,
            tuple(self.attempts),
            waypoints=tuple(flight.waypoints),
            notes=tuple(concessions(flight, self._geometry, self.vehicle, router.pacing)),
        )
