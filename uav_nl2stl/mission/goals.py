"""A mission's goals as single visits: fallbacks chosen, and patrols, laps and repeats spelt out."""

from dataclasses import dataclass, replace
from itertools import pairwise

from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.mission.places import Places
from uav_nl2stl.mission.type_check import MissionError, Problem
from uav_nl2stl.world import World
from uav_nl2stl.world.corridors import is_severed
from uav_schemas.limits import MAX_VISITS
from uav_schemas.task_ir import Action, Fallback, Goal


@dataclass(frozen=True)
class SpeltGoal:
    """`after` and `last` count within `visits`."""

    visits: tuple[n.Visit, ...]
    last: tuple[int, ...]
    """The visits that a deadline binds."""


def spell_goal(goal: Goal, fallbacks: list[Fallback], field: str, places: Places, world: World) -> SpeltGoal:
    targets, remark = _required(goal, fallbacks, places, world)
    if len(targets) * goal.laps > MAX_VISITS:
        raise MissionError(Problem(field, f"{len(targets) * goal.laps} visits, past the limit of {MAX_VISITS}"))
    if goal.action is Action.SURVEY and goal.spacing_m is None:
        remark = "; ".join(filter(None, [remark, "no spacing was given"]))
    default_dwell_s = world.rules.dwell_s if goal.action is Action.HOLD else 0.0
    manner = _manner(goal, world)
    visit = n.Visit(
        tuple(dict.fromkeys(_area(target, manner, field, places, world) for target in targets)),
        manner,
        default_dwell_s if goal.dwell_s is None else goal.dwell_s,
        final=goal.action in (Action.LAND, Action.FINISH),
        citation=n.Citation(field, goal.span, remark),
    )
    if goal.action is not Action.PATROL:
        return _in_laps([visit], goal.times)
    stops = [replace(visit, areas=(places.at(target),)) for target in targets]
    if goal.ordered and len(set(targets)) > 1:
        chain = [replace(stop, after=(at - 1,) if at else ()) for at, stop in enumerate(stops * goal.laps)]
        return SpeltGoal(tuple(chain), (len(chain) - 1,))
    return _in_laps(stops, goal.laps)


def _required(goal: Goal, fallbacks: list[Fallback], places: Places, world: World) -> tuple[list[str], str]:
    """The goal's own targets while the map leaves one open, else those of its first fallback that is open."""

    def closed(name: str) -> bool:
        return places.is_blocked(name) or (goal.action is Action.FOLLOW and is_severed(name, world))

    def listed(names: list[str]) -> str:
        return " or ".join(world.name_of(name) if name in world.index else name for name in names)

    said = [goal.targets, *(fallback.targets for fallback in fallbacks)]
    options = [[member for name in targets for member in places.members(name)] for targets in said]
    turn = next((turn for turn, names in enumerate(options[:-1]) if not all(map(closed, names))), len(options) - 1)
    if turn:
        return options[turn], f"{listed(options[0])} is blocked"
    spare = [name for names in options[1:] for name in names]
    return options[0], f"it is open, so {listed(spare)} is not needed" if spare else ""


def _manner(goal: Goal, world: World) -> n.Manner:
    match goal.action:
        case Action.TOUCH_DOWN:
            return n.Land()
        case Action.FOLLOW:
            return n.Follow()
        case Action.SURVEY:
            return n.Survey(goal.spacing_m or n.DEFAULT_SPACING_M)
        case Action.ORBIT if goal.radius_m:
            nearest_m, farthest_m = (round(goal.radius_m * (1 + side * n.ORBIT_TOLERANCE), 6) for side in (-1, 1))
            return n.Orbit(nearest_m, farthest_m, goal.laps)
        case Action.ORBIT:
            return n.Orbit(0.0, world.rules.approach_m, goal.laps)
    return n.Pass()


def _area(name: str, manner: n.Manner, field: str, places: Places, world: World) -> n.Area:
    at = places.at(name)
    if isinstance(manner, n.Follow) and at.nearness is not n.Nearness.INSIDE:
        raise MissionError(Problem(field, f"{name} cannot be followed: it is no corridor or open area"))
    if isinstance(manner, n.Survey) and not isinstance(at.place, str):
        raise MissionError(Problem(field, f"{name} cannot be surveyed: it is a point, with no area"))
    if isinstance(manner, n.Orbit | n.Survey | n.Follow) and isinstance(at.place, str) and world.entity(name).track:
        raise MissionError(Problem(field, f"{name} moves, so it cannot be followed, orbited or surveyed"))
    match manner:
        case n.Land():
            return places.above(name)
        case n.Orbit(_, farthest_m):
            return places.around(name, farthest_m)
        case n.Survey(spacing_m):
            return places.around(name, spacing_m / 2)
    return at


def _in_laps(stops: list[n.Visit], laps: int) -> SpeltGoal:
    """A lap is complete before the next begins, and each place is left in between."""
    visits = stops * laps
    rounds = [tuple(range(lap * len(stops), (lap + 1) * len(stops))) for lap in range(laps)]
    for lap, next_lap in pairwise(rounds):
        for earlier, later in zip(lap, next_lap, strict=True):
            stop = visits[earlier]
            visits[later] = replace(visits[later], after=(*lap, len(visits)))
            visits.append(n.Visit(stop.areas, n.Leave(), after=(earlier,), citation=stop.citation))
    return SpeltGoal(tuple(visits), rounds[-1])
