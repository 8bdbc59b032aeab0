"""What an instruction means, free of any map: demands whose places and amounts are slots.

As text, `hold place=A time=t1; ceiling height=h1 until=A`. Steps are flown in the order in which they are listed.
"""

from dataclasses import dataclass, replace

STEPS = (
    *("reach", "hold", "inspect", "either", "any_order", "order", "laps", "repeat", "carry", "stopover"),
    *("follow", "orbit", "survey", "fallback", "branch", "nested", "land", "land_fallback", "finish", "home"),
)
LIMITS = (
    *("avoid", "avoid_all", "ceiling", "floor", "cruise", "speed", "pace"),
    *("clearance", "tether", "once", "response"),
)
WAITS = ("not_before", "gap_min")
TIME_LIMITS = ("deadline", "total", "gap_max", "reserve_share", "reserve_time")

_FLAGS = ("flip", "way_back")


@dataclass(frozen=True)
class Demand:
    kind: str
    slots: dict[str, str]
    """By role. A slot's first letter gives its type: a capital is a place, `t` a time, `h` a height, and so on."""
    flags: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return " ".join([self.kind, *(f"{role}={slot}" for role, slot in self.slots.items()), *sorted(self.flags)])

    @property
    def scope(self) -> str:
        """Which part of the flight a limit is for; empty for all of it."""
        return "+".join(word for word in ("after", "until", "over", "way_back") if word in {*self.slots, *self.flags})

    def flipped(self) -> "Demand":
        """What it means with the other word of its `<one|other>`."""
        if "flip" not in self.flags:
            return self
        if self.kind == "order":
            return replace(self, slots={"place": self.slots["second"], "second": self.slots["place"]})
        if "until" in self.slots:
            return replace(self, slots={"after" if role == "until" else role: s for role, s in self.slots.items()})
        return replace(self, kind="floor")


Meaning = tuple[Demand, ...]


def parse_meaning(text: str) -> Meaning:
    demands = []
    for part in text.split(";"):
        kind, *words = part.split()
        slots = dict(word.split("=") for word in words if word not in _FLAGS)
        demands.append(Demand(kind, slots, frozenset(word for word in words if word in _FLAGS)))
    return tuple(demands)


def outline_of(meaning: Meaning) -> str:
    """The meaning less its slots and its idle words. No outline is on two sides of the data."""
    steps = [demand.kind for demand in meaning if demand.kind in STEPS]
    idle = ("correct", "mention", "lifted", "remark", "battery")
    rest = sorted(f"{d.kind}@{d.scope}".rstrip("@") for d in meaning if d.kind not in (*STEPS, *idle))
    return f"{'>'.join(steps)}:{'+'.join(rest)}"
