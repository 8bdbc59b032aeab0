"""The pairs of clauses that no train mission holds together."""

from uav_generator.brief import Brief

HELD_OUT_PAIRS = (
    ("avoid_until", "altitude_band"),
    ("avoid_until", "speed_max"),
    ("laps", "avoid_by"),
    ("laps", "altitude_max"),
    ("fallback", "clearance_min"),
    ("fallback", "altitude_min"),
    ("earliest", "avoid_two"),
    ("earliest", "flight_time"),
    ("either", "altitude_band"),
    ("via", "speed_max"),
    ("dwell", "clearance_min"),
)


def features(brief: Brief) -> frozenset[str]:
    """The kinds of clause in a brief."""
    found = {limit.key for limit in brief.limits}
    for step in brief.steps:
        marks = {
            "laps": step.laps > 1,
            "fallback": step.fallback,
            "earliest": step.earliest,
            "deadline": step.latest,
            "dwell": step.dwell,
            "either": step.verb.endswith("either"),
            "via": step.verb == "via",
        }
        found |= {name for name, present in marks.items() if present}
    return frozenset(found)


def unseen_combination(brief: Brief) -> bool:
    found = features(brief)
    return any(found.issuperset(pair) for pair in HELD_OUT_PAIRS)
