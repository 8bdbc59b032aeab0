"""The take-off and the landing that a flight needs, when it was planned from a hover or to one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from uav_nl2stl.flight_files.exporting.route import Route, RoutePoint
from uav_nl2stl.flight_files.heights import pads_at
from uav_nl2stl.world import World

_NOMINAL_MPS = 1.0


@dataclass(frozen=True)
class Framing:
    adds_takeoff: bool
    starts_airborne: bool
    """The mission's clock starts at the top of the take-off, as it did in the flight that was planned."""
    adds_landing: bool

    def whole(self, route: Route, world: World, rate_mps: float = _NOMINAL_MPS) -> Route:
        """The planned clock is kept, so an added take-off comes before its zero."""
        first, last = route[0], route[-1]
        if self.adds_takeoff:
            route = [_beneath(first, first.arrival_s, -rate_mps, world), replace(first, speed_mps=0.0), *route[1:]]
        if self.adds_landing:
            route = [*route, replace(_beneath(last, last.departure_s, rate_mps, world), speed_mps=last.speed_mps)]
        return route

    def notes(self, route: Route, world: World) -> Iterator[str]:
        first, last = route[0].position, route[-1].position
        climb_m, drop_m = (z - world.surface_m(x, y, z) for x, y, z in (first, last))
        if self.starts_airborne:
            yield (
                f"The mission starts in a hover, and its times do not allow for a take-off. They count from the top "
                f"of the {climb_m:.1f} m climb: start the mission there, or allow for the climb yourself."
            )
        elif self.adds_takeoff:
            yield f"A take-off of {climb_m:.1f} m was added, and the mission's times count from the ground."
        if (roof_m := world.surface_m(*first) - float(world.ground_m(*first[:2]))) > 0:
            yield f"Heights count from the roof at home, {roof_m:g} m up. If it is lower, so is the flight."
        if self.adds_landing:
            yield f"A landing of {drop_m:.1f} m was added."
        elif not route[-1].is_on_surface:
            why = "A landing would break the mission" if pads_at(world, *last[:2]) else "It is not over a pad"
            yield f"The flight ends in a hover. {why}: take over there."


def framings(route: Route, world: World) -> list[Framing]:
    """From the most complete: a landing matters more than a clock that starts on the ground."""
    hovers = not route[0].is_on_surface
    may_land = not route[-1].is_on_surface and bool(pads_at(world, *route[-1].position[:2]))
    return [
        Framing(hovers, airborne, lands)
        for lands in dict.fromkeys((may_land, False))
        for airborne in dict.fromkeys((False, hovers))
    ]


def _beneath(point: RoutePoint, time_s: float, rate_mps: float, world: World) -> RoutePoint:
    x, y, z = point.position
    surface_m = world.surface_m(x, y, z)
    time_s += (z - surface_m) / rate_mps
    return RoutePoint((x, y, surface_m), time_s, time_s, is_on_surface=True)
