"""Which legs of a route take photographs."""

from dataclasses import replace

import shapely

from uav_nl2stl.flight_files.exporting.route import Route, polyline
from uav_nl2stl.logic import formula as f
from uav_nl2stl.verifier import Flight
from uav_nl2stl.world import World

_PHOTOS_PER_SPACING = 2  # the camera is unknown; overlap along a line is usually set well above that between lines


def with_photos(route: Route, stl: f.Formula, world: World) -> Route:
    """A survey's legs are those within reach of its ground, from the last moment to begin it until it is complete."""
    surveys = [atom for atom in f.atoms(stl) if isinstance(atom, f.Manoeuvre) and atom.name == "has_surveyed"]
    route, flight = list(route), Flight(polyline(route), world)
    for done in surveys:
        spacing_m, ahead = done.numbers[0], f.Manoeuvre("will_survey", done.place, done.numbers)
        ground = world.shape(done.place).buffer(spacing_m / 2)
        for (_, since_s), (until_s, _) in zip(flight.periods_of(ahead), flight.periods_of(done), strict=False):
            for index in range(1, len(route)):
                start, end = route[index - 1 : index + 1]
                leg = shapely.LineString([start.position[:2], end.position[:2]])
                is_during = end.arrival_s > since_s and start.departure_s < until_s
                if is_during and leg.intersection(ground).length > leg.length / 2:
                    route[index] = replace(end, photo_spacing_m=round(spacing_m / _PHOTOS_PER_SPACING, 1))
    return route
