"""The places of the `town` fixture, and shorthand for missions and flights among them."""

import math

HOME, A, B, C, PAD, FIELD, HALL = (50, 50), (150, 50), (250, 50), (150, 150), (350, 50), (250, 150), (350, 150)
UP, DOWN = ("z", 40), ("z", 0)


def flown(start, *moves):
    """Moves are (x, y), (x, y, z), ("z", height), ("wait", seconds) and ("speed", m/s)."""
    points, speed_mps = [[0.0, *start]], 10.0
    for move in moves:
        t, *here = points[-1]
        match move:
            case ("speed", speed_mps):
                continue
            case ("wait", seconds):
                points.append([t + seconds, *here])
                continue
            case ("z", z):
                there = [*here[:2], z]
            case _:
                there = [*move, here[2]][:3]
        points.append([t + max(math.dist(here, there) / speed_mps, abs(there[2] - here[2]) / 4), *there])
    return points


def goals(*specs, order=True, **fields):
    """Each spec is "action target", or that and a dict of more fields. The goals are named g0, g1, ..."""
    made = []
    for number, spec in enumerate(specs):
        words, more = (spec, {}) if isinstance(spec, str) else spec
        action, *targets = words.split()
        made.append({"name": f"g{number}", "action": action, "targets": targets, **more})
    sequence = [{"before": f"g{n}", "after": f"g{n + 1}"} for n in range(len(made) - 1)] if order else []
    return {"goals": made, "sequence": sequence, **fields}


def at(**position):
    return {"entities": [{"id": "spot", "position": position}]}


def bound(signal, **fields):
    return {"metric_bounds": [{"signal": signal, **fields}]}
