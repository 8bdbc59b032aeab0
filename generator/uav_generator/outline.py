"""Outlines: which clauses a mission has, before it has places or numbers. An outline is a brief with blanks."""

from dataclasses import replace
from random import Random

from uav_generator.brief import Brief, BriefLimit, BriefStep
from uav_generator.gazetteer import Form, Reference
from uav_generator.quantities import Amount
from uav_schemas.dataset import TaskType

SOMEWHERE = Reference(Form.VAGUE, "", ())
SOME_TIME = Amount(0, "s")
ONE_PLACE_VERBS = ("reach", "inspect", "deliver", "hold", "hold_for", "land")

# The steps of each family of missions. A "?" marks a step with a fallback.
_SCRIPTS = {
    TaskType.REACH_AVOID: ("reach", "reach", "reach_either", "reach_all", "land", "land_either", "hold", "hold_for"),
    TaskType.ORDERED_WAYPOINTS: (
        *("via", "via", "via land", "reach reach", "reach reach land", "reach reach reach", "reach hold_for"),
        *("reach_all reach", "hold reach_either", "hold_for reach land", "reach reach?", "reach hold land_either"),
    ),
    TaskType.PATROL_INSPECTION: (
        *("patrol", "patrol_ordered", "patrol_laps", "patrol_ordered_laps", "patrol_laps land", "patrol land"),
        *("inspect", "inspect_all", "inspect inspect", "inspect land", "inspect_all land", "inspect inspect land"),
    ),
    TaskType.TIME_WINDOW_DELIVERY: (
        *("deliver", "deliver", "deliver deliver", "reach deliver", "deliver land", "hold_for deliver"),
        *("deliver deliver land", "deliver inspect land?"),
    ),
    TaskType.EMERGENCY_LANDING: (
        *("land?", "land?", "land?", "land", "land_either", "inspect land?", "deliver land?", "reach? land"),
    ),
}
FAMILIES = tuple(_SCRIPTS)
_LONG_FAMILIES = (TaskType.ORDERED_WAYPOINTS, TaskType.PATROL_INSPECTION, TaskType.TIME_WINDOW_DELIVERY)
_AVOIDS = {"avoid": 9, "avoid_two": 4, "avoid_by": 5, "avoid_until": 6}
_ALTITUDES = {"altitude_min": 3, "altitude_max": 4, "altitude_band": 3}
_CHANCES = {"stay_within": 0.08, "clearance_min": 0.16, "speed_max": 0.2}


def draw_outline(family: TaskType, rng: Random, *, long: bool) -> Brief:
    verbs = rng.choice(_SCRIPTS[family]).split()
    long = long and family in _LONG_FAMILIES
    if long:
        extra = rng.randint(5, 7) - len(verbs)
        verbs[:0] = rng.choices(("reach", "inspect", "deliver", "hold_for"), (4, 3, 2, 1), k=extra)
    steps = [
        BriefStep(
            verb.rstrip("?"),
            dwell=SOME_TIME if verb == "hold_for" else None,
            laps=rng.choice((2, 2, 3)) if verb.endswith("laps") else 1,
            fallback=SOMEWHERE if verb.endswith("?") else None,
        )
        for verb in verbs
    ]
    emergency = family is TaskType.EMERGENCY_LANDING
    if family is TaskType.TIME_WINDOW_DELIVERY or rng.random() < (0.6 if long else 0.22):
        _add_windows(steps, rng)
    keys = _limit_keys(steps, rng, must_avoid=family is TaskType.REACH_AVOID, roomy=long)
    if rng.random() < (0.45 if emergency else 0.14):
        keys.append("flight_time")
    return Brief(tuple(steps), tuple(map(BriefLimit, keys)), emergency=emergency and rng.random() < 0.8)


def has_one_place(step: BriefStep) -> bool:
    return step.verb in ONE_PLACE_VERBS and step.fallback is None


def _add_windows(steps: list[BriefStep], rng: Random) -> None:
    indices = [index for index, step in enumerate(steps) if has_one_place(step)]
    for index in rng.sample(indices, min(len(indices), rng.choice((1, 1, 2)))):
        earliest, latest = rng.choices(((None, SOME_TIME), (SOME_TIME, None), (SOME_TIME, SOME_TIME)), (5, 2, 2))[0]
        steps[index] = replace(steps[index], earliest=earliest, latest=latest)


def _limit_keys(steps: list[BriefStep], rng: Random, *, must_avoid: bool, roomy: bool) -> list[str]:
    """One to three limits, in the order in which they are fitted to the flight."""
    avoids = {
        key: share for key, share in _AVOIDS.items() if key != "avoid_until" or any(map(has_one_place, steps[:-1]))
    }
    while True:
        keys = [key for key, chance in _CHANCES.items() if rng.random() < chance]
        if rng.random() < 0.27:
            keys[:0] = rng.choices(list(_ALTITUDES), list(_ALTITUDES.values()))
        if must_avoid or rng.random() < 0.55:
            keys += rng.choices(list(avoids), list(avoids.values()))
        # A corridor holds few places, and seldom a hazard that a limit on altitude could bear on.
        cramped = "stay_within" in keys and (roomy or keys[0] in _ALTITUDES)
        if 1 <= len(keys) <= 3 and not cramped:
            return keys
