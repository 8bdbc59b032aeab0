"""What a proof that no flight exists says."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

SLACK_S = 1e-3
"""More than the verifier's tolerances can add to a deadline."""


class CertificateKind(StrEnum):
    CONTRADICTION = "contradiction"
    """The mission's clauses exclude one another, or the start already breaks an invariant."""
    FORBIDDEN_GOAL = "forbidden_goal"
    ENCLOSURE = "enclosure"
    DEADLINE = "deadline"
    """A deadline, a gap or the endurance is below a lower bound on the flight time."""


@dataclass(frozen=True, slots=True)
class Certificate:
    kind: CertificateKind
    reason: str
    needed_s: float | None = None
    """For a single time limit that is too short: no flight takes less than this."""
    limit_s: float | None = None


def contradiction(reason: str) -> Certificate:
    return Certificate(CertificateKind.CONTRADICTION, reason)


def too_short(what: str, needed_s: float, limit_s: float) -> Iterator[Certificate]:
    if limit_s + SLACK_S < needed_s < math.inf:
        least = seconds(math.floor(needed_s * 100) / 100)
        reason = f"{what} takes at least {least}, and the limit is {seconds(limit_s)}"
        yield Certificate(CertificateKind.DEADLINE, reason, needed_s, round(limit_s, 3))


def seconds(time_s: float) -> str:
    return f"{round(time_s, 3):g} s"
