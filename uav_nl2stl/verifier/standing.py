"""The rules that hold on every flight, said or not, as formulas."""

from functools import lru_cache
from typing import NamedTuple

from uav_nl2stl.logic import formula as f
from uav_nl2stl.mission.atoms import LANDING, VERTICAL_LEGS
from uav_nl2stl.world import World
from uav_schemas.diagnostic import Rule


class StandingRule(NamedTuple):
    rule: Rule
    formula: f.Formula


@lru_cache(maxsize=1024)
def standing_rules(world: World, endurance_s: float | None = None, may_land: bool = False) -> tuple[StandingRule, ...]:
    rules, (width_m, depth_m) = world.rules, world.map.size
    states: list[tuple[Rule, f.Formula]] = [
        (Rule.SPEED, f.Compare("speed", "<=", rules.max_speed_mps)),
        (Rule.CLIMB, f.Compare("climb", "<=", rules.max_climb_mps)),
        (Rule.CLEARANCE, f.Compare("clearance", ">", rules.min_clearance_m)),
    ]
    for zone in world.no_fly_zones:
        outside = f.Not(f.Region("in", zone.id))
        states.append(
            (Rule.NO_FLY_ZONE, outside if zone.permanent else f.Implies(f.Region("active", zone.id), outside))
        )
    states += [
        (Rule.AIRSPACE, f.And((*_between("x", width_m), *_between("y", depth_m)))),
        (Rule.GROUND, f.Or((f.Compare("altitude", ">", 0.0), *VERTICAL_LEGS, *([LANDING] if may_land else [])))),
        (Rule.CEILING, f.Compare("altitude", "<=", rules.ceiling_m)),
    ]
    if endurance_s is not None:
        states.append((Rule.ENDURANCE, f.Compare("time", "<=", endurance_s)))
    return tuple(StandingRule(rule, f.Always(state)) for rule, state in states)


def _between(signal: str, extent_m: float) -> tuple[f.Formula, f.Formula]:
    return f.Compare(signal, ">=", 0.0), f.Compare(signal, "<=", extent_m)
