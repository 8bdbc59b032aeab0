"""The robot that a guard controls: a drone on a course, which it can pause, exchange or abandon."""

import math
from dataclasses import replace

import numpy as np
import shapely

from uav_agents.skills.guard.events import empty_at_s, nearest_m, world_with
from uav_nl2stl.arrays import Floats
from uav_nl2stl.mission import Mission, compile_form, lower
from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.planning import fly_mission
from uav_nl2stl.world import World
from uav_schemas import InitialState, TaskIR
from uav_schemas.guard import GuardScenario, Intruder, PadClosure
from uav_schemas.vehicle import Vehicle
from uav_schemas.world import Kind

SENSES = ("intruder_m", "battery_pct", "pad_closed")
COMMANDS = ("proceed", "hold", "divert", "land")
LOOK_AHEAD_S = 5.0
_PADS_TRIED = 3
_FAR_M = 1e6
_SAME_MOMENT_S = 1e-3


class GuardedAircraft:
    """Each command takes one second. Readings are rounded down, and tell only of events that have begun."""

    def __init__(
        self, scenario: GuardScenario, world: World, mission: Mission, course: Floats, vehicle: Vehicle | None
    ) -> None:
        self._scenario, self._world, self._mission, self._vehicle = scenario, world, mission, vehicle
        self._course, self._along_s, self._purpose = course, 0.0, "proceed"
        self.flown: list[list[float]] = [course[0].tolist()]
        self.remarks: list[str] = []

    @property
    def time_s(self) -> float:
        return self.flown[-1][0]

    @property
    def arrived(self) -> bool:
        return bool(self._along_s >= self._course[-1, 0])

    def intruder_m(self) -> int:
        ahead_s = np.linspace(0.0, LOOK_AHEAD_S, 51)
        ahead = np.column_stack([self.time_s + ahead_s, self._on_course(self._along_s + ahead_s)])
        intruders = (event for event in self._scenario.events if isinstance(event, Intruder))
        present = (each for each in intruders if 0 <= self.time_s - each.t_s <= each.duration_s)
        return math.floor(min((nearest_m(each, ahead) for each in present), default=_FAR_M))

    def battery_pct(self) -> int:
        if (full_s := self._scenario.start.endurance_s) is None:
            return 100
        return math.floor(100 * (empty_at_s(self._scenario, self.time_s) - self.time_s) / full_s)

    def pad_closed(self) -> bool:
        rest = [self.flown[-1][1:3]] * 2 + self._course[self._course[:, 0] > self._along_s, 1:3].tolist()
        return any(self._world.polygon(pad).intersects(shapely.LineString(rest)) for pad in self._closed_pads())

    def hold(self) -> None:
        self.flown.append([self.time_s + 1.0, *self.flown[-1][1:]])

    def proceed(self) -> None:
        times_s, until_s = self._course[:, 0], self._along_s + 1.0
        until_s = times_s[-1] if until_s > times_s[-1] - _SAME_MOMENT_S else until_s
        corners_s = times_s[(times_s > self._along_s + _SAME_MOMENT_S) & (times_s < until_s - _SAME_MOMENT_S)]
        moments_s = np.append(corners_s, until_s)
        self.flown += np.column_stack([self.time_s + moments_s - self._along_s, self._on_course(moments_s)]).tolist()
        self._along_s = until_s

    def divert(self) -> None:
        """To the nearest open pad that the planner can reach; with none, straight down."""
        if self._purpose == "proceed" or (self._purpose == "divert" and self.pad_closed()):
            if (course := self._to_a_pad()) is None:
                self.remarks.append("no open pad can be reached, so it lands where it is")
                return self.land()
            self._course, self._along_s, self._purpose = course, 0.0, "divert"
        return self.proceed()

    def land(self) -> None:
        if self._purpose != "land":
            _, x, y, z = self.flown[-1]
            surface_m, rules = self._world.surface_m(x, y, z), self._world.rules
            rate_mps = min(rules.max_climb_mps, rules.max_speed_mps, self._vehicle.descent_mps if self._vehicle else 99)
            self._course = np.array([[0.0, x, y, z], [max((z - surface_m) / rate_mps, 1.0), x, y, surface_m]])
            self._along_s, self._purpose = 0.0, "land"
        self.proceed()

    def _on_course(self, times_s: Floats) -> Floats:
        return np.column_stack([np.interp(times_s, self._course[:, 0], column) for column in self._course[:, 1:].T])

    def _closed_pads(self) -> set[str]:
        return {e.pad for e in self._scenario.events if isinstance(e, PadClosure) and e.t_s <= self.time_s}

    def _to_a_pad(self) -> Floats | None:
        """Within the battery and the limits that the mission sets throughout, on the map as it is known by now."""
        t_s, x, y, z = self.flown[-1]
        world = world_with([event for event in self._scenario.events if event.t_s <= t_s], self._world, t_s)
        left_s = empty_at_s(self._scenario, t_s) - t_s
        here = InitialState(x=x, y=y, z=z, endurance_s=left_s if math.isfinite(left_s) else None)
        limits = tuple(filter(_binds_a_diversion, self._mission.form.invariants))
        pads = {entity.id for entity in world.map.entities if entity.kind is Kind.PAD} - self._closed_pads()
        open_pads = (pad for pad in sorted(pads) if not world.is_blocked(pad))
        for pad in sorted(open_pads, key=lambda pad: world.polygon(pad).distance(shapely.Point(x, y)))[:_PADS_TRIED]:
            landing = TaskIR.model_validate({"goals": [{"name": "divert", "action": "touch_down", "targets": [pad]}]})
            form = lower(landing, world, here)
            diversion = compile_form(replace(form, invariants=form.invariants + limits), world)
            if (course := fly_mission(diversion, world, here, vehicle=self._vehicle).trajectory) is not None:
                self.remarks.append(f"it makes for {world.name_of(pad)}")
                return course
        return None


def _binds_a_diversion(invariant: n.Invariant) -> bool:
    match invariant.requirement:
        case n.Cruise() | n.Limit("time"):
            return False
    return invariant.period == n.THROUGHOUT
