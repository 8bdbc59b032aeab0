"""The search for a mission file whose flight passes: gentle and with few waypoints, if that will do."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.autopilots.parameters import tuning_of
from uav_nl2stl.flight_files.autopilots.tuning import MAVLINK_AUTOPILOTS, Autopilot
from uav_nl2stl.flight_files.exporting.framing import Framing, framings
from uav_nl2stl.flight_files.exporting.mending import lateness_s, mend, shortfall
from uav_nl2stl.flight_files.exporting.mission_items import to_dji, to_mavlink
from uav_nl2stl.flight_files.exporting.pacing import ExportTrial, Pacer, changes_of_pace, speed_limit_mps, with_speeds
from uav_nl2stl.flight_files.exporting.retuning import FASTEST_VERTICAL_MPS
from uav_nl2stl.flight_files.exporting.route import Route, route_of
from uav_nl2stl.flight_files.exporting.simplifying import Simplifier
from uav_nl2stl.flight_files.exporting.surveys import with_photos
from uav_nl2stl.flight_files.exporting.thinning import thinned
from uav_nl2stl.flight_files.heights import HeightFrame
from uav_nl2stl.flight_files.plans.fence import FenceArea
from uav_nl2stl.flight_files.plans.litchi import litchi_text
from uav_nl2stl.flight_files.plans.options import Finish, PlanOptions
from uav_nl2stl.flight_files.plans.qgc_plan import plan_text
from uav_nl2stl.flight_files.plans.reading import fly_plan
from uav_nl2stl.flight_files.plans.waypoints import waypoints_text
from uav_nl2stl.flight_files.plans.wpml_writer import kmz_bytes
from uav_nl2stl.logic import formula as f
from uav_nl2stl.verifier import Flight
from uav_nl2stl.world import World
from uav_schemas.vehicle import Vehicle

_ROOMS_M = (5.0, 1.5)
_TOLERANCES_M = (0.3, 0.05)
_SLOWEST_CRUISE_MPS = 1.0
_MENDABLE_SHARE = 0.15  # of a flight's time, at most, is won by moving its points
_MENDABLE_S = 6.0


@dataclass(frozen=True)
class Setting:
    """What is chosen for a route, beside its speeds and holds."""

    framing: Framing
    vertical_mps: tuple[float, float] | None = None
    hurries: bool = False
    is_mended: bool = False
    """Its points were moved from where they were planned."""


@dataclass(frozen=True)
class Fitter:
    path: Path
    stl: f.Formula
    world: World
    endurance_s: float | None
    autopilot: Autopilot | None
    vehicle: Vehicle | None
    parameters: Mapping[str, float]

    @property
    def _autopilots(self) -> tuple[Autopilot, ...]:
        return (self.autopilot,) if self.autopilot else MAVLINK_AUTOPILOTS

    def fit(self, points: Floats) -> tuple[ExportTrial, Setting]:
        """The first trial that passes or, if none does, the one that came nearest."""
        tunings = [tuning_of(each, self.parameters) for each in self._autopilots]
        top_mps, ground_mps = speed_limit_mps(self.stl, self.world), min(tuning.top_speed_mps for tuning in tunings)
        top_mps = min(top_mps, self.vehicle.top_speed_mps) if self.vehicle else top_mps
        planned_mps = min(max(Flight(points, self.world).rates["speed"].max(), _SLOWEST_CRUISE_MPS), top_mps)
        stock_mps = (max(each.rates.climb_mps for each in tunings), max(each.rates.descent_mps for each in tunings))
        failures: list[tuple[ExportTrial, Setting]] = []
        for number, route in enumerate(self._routes(points)):
            pacer = Pacer(route, self.stl, self.world)
            route = with_photos(pacer.route, self.stl, self.world)

            def attempt(setting: Setting, cruise_mps: float, route: Route = route, pacer: Pacer = pacer) -> ExportTrial:
                paced = with_speeds(
                    route, self.stl, cruise_mps, setting.vertical_mps or stock_mps, ground_mps, hurries=setting.hurries
                )
                paced = pacer.without_waits(paced) if setting.hurries else paced
                return pacer.settle(paced, partial(self.judge, setting=setting), hurries=setting.hurries)

            for framing in framings(route, self.world):
                gentle = Setting(framing, self._vertical_mps(top_mps, hurries=False))
                hurried = Setting(framing, self._vertical_mps(top_mps, hurries=True), hurries=True)
                for setting, cruise_mps in ((gentle, planned_mps), (hurried, top_mps)):
                    if (trial := attempt(setting, cruise_mps)).diagnostic.passed:
                        slower_mps = [mps for mps in (planned_mps, (planned_mps + top_mps) / 2) if mps < cruise_mps]
                        slower = (attempt(setting, mps) for mps in slower_mps)
                        return next((each for each in slower if each.diagnostic.passed), trial), setting
                    failures.append((trial, setting))
            if number and trial.is_late:  # more waypoints are only slower
                break
        trial, setting = min(failures, key=lambda failure: round(shortfall(failure[0])))
        is_hopeless = lateness_s(trial) > _MENDABLE_SHARE * trial.flight.trajectory[-1, 0] + _MENDABLE_S
        if is_hopeless or any(clause.unit == "m/s" for clause in trial.broken):
            return trial, setting
        mended = mend(trial, partial(self.judge, setting=setting), self.stl, self.world)
        return mended, replace(setting, is_mended=True)

    def _routes(self, points: Floats) -> Iterator[Route]:
        """From few waypoints with room to spare, by the fewest, to the planned flight itself."""
        keep = changes_of_pace(points, self.stl, self.world)
        near = route_of(thinned(points, _TOLERANCES_M[0], keep_pace=False, keep=keep), self.world)
        seen = []
        for room_m in _ROOMS_M:
            simplifier = Simplifier(near, self.stl, self.world, room_m)
            simplifier.deepen_goals()
            simplifier.drop_points()
            seen.append(simplifier.route)
            yield simplifier.route
        for tolerance_m in _TOLERANCES_M:
            if (route := route_of(thinned(points, tolerance_m, keep_pace=True), self.world)) not in seen:
                yield route

    def _vertical_mps(self, top_mps: float, *, hurries: bool) -> tuple[float, float] | None:
        """Rates of climb and descent to command, where the autopilot takes them and its own will not do."""
        if self.autopilot is not Autopilot.ARDUPILOT:
            return None
        stock_mps = tuning_of(self.autopilot, self.parameters).rates[1:]
        wanted_mps = tuple(map(max, FASTEST_VERTICAL_MPS, stock_mps)) if hurries else stock_mps
        own_mps = (
            (self.vehicle.climb_mps, self.vehicle.descent_mps)
            if self.vehicle and not self.vehicle.assumed
            else wanted_mps
        )
        limit_mps = math.floor(min(0.97 * self.world.rules.max_climb_mps, top_mps) * 10) / 10
        climb_mps, descent_mps = (min(*pair, limit_mps) for pair in zip(wanted_mps, own_mps, strict=True))
        return None if (climb_mps, descent_mps) == stock_mps else (climb_mps, descent_mps)

    def options(self, route: Route, setting: Setting) -> PlanOptions:
        """What must be said, beside the file, to read it back."""
        suffix, lands = self.path.suffix.lower(), setting.framing.adds_landing or route[-1].is_on_surface
        return PlanOptions(
            autopilot=self.autopilot if suffix == ".waypoints" else None,
            airborne=setting.framing.starts_airborne and suffix != ".plan",
            finish=(Finish.LAND if lands else Finish.HOVER) if suffix == ".csv" else None,
            parameters=self.parameters,
        )

    def judge(self, route: Route, setting: Setting, fence: tuple[FenceArea, ...] = ()) -> ExportTrial:
        whole, suffix = setting.framing.whole(route, self.world), self.path.suffix.lower()
        heights = replace(HeightFrame.at(self.world, *whole[0].position[:2]), home=whole[0].position)
        content: str | bytes
        if self.autopilot is Autopilot.DJI:
            dji = to_dji(whole, heights, rounds_corners=suffix == ".kmz")
            content = kmz_bytes(dji) if suffix == ".kmz" else litchi_text(dji)
        else:
            mission = to_mavlink(whole, heights, self.autopilot, setting.vertical_mps, may_return=not setting.hurries)
            mission = replace(mission, fence=fence, starts_airborne=setting.framing.starts_airborne)
            content = plan_text(mission) if suffix == ".plan" else waypoints_text(mission)
        plan = fly_plan(content, self.path, self.world, self.options(route, setting))
        assert plan
        return ExportTrial(route, content, plan, *plan.verify(self.world, self.stl, endurance_s=self.endurance_s))
