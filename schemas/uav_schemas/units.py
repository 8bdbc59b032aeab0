"""The units that a TaskIR may be written in. Stored values are always metres, seconds and metres per second."""

import re
from typing import Literal

Dimension = Literal["length", "time", "speed"]

SI_PER_UNIT: dict[Dimension, dict[str, float]] = {
    "length": {"m": 1.0, "km": 1000.0, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344},
    "time": {"s": 1.0, "min": 60.0, "h": 3600.0},
    "speed": {"m/s": 1.0, "km/h": 1 / 3.6, "kn": 1852 / 3600, "mph": 0.44704, "ft/s": 0.3048},
}


def to_si(value: object, dimension: Dimension) -> object:
    """Text such as "130 ft" as a number in SI units; anything else is left for the field's own validation."""
    if isinstance(value, bool):
        raise ValueError(f"expected a {dimension}, not true or false")
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([a-z/]+)\s*", value) if isinstance(value, str) else None
    if match is None:
        return value
    factors = SI_PER_UNIT[dimension]
    if match[2] not in factors:
        raise ValueError(f"{match[2]!r} is not a unit of {dimension}; use one of {', '.join(factors)}")
    return round(float(match[1]) * factors[match[2]], 6)
