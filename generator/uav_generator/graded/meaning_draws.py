"""Random meanings, for writers to put into words. Each family leans toward one cause of difficulty."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from random import Random

from uav_generator.graded.meaning import STEPS, TIME_LIMITS, Demand, Meaning

HELD_OUT_PAIRS = (
    ("orbit", "gap_max"),
    ("stopover", "cruise"),
    ("follow", "speed"),
    ("carry", "reserve_share"),
    ("nested", "deadline"),
    ("any_order", "floor"),
    ("survey", "avoid"),
    ("response", "total"),
    ("fallback", "gap_max"),
    ("laps", "pace"),
)
"""Kinds of demand that no train task has together."""

_PLAIN = ("reach", "reach", "hold", "hold", "inspect", "carry", "either", "stopover")
_WIDER = (*_PLAIN, "any_order", "laps", "repeat", "follow", "follow", "orbit", "orbit", "survey", "survey", "fallback")
_CONDITIONS = ("nested", "nested", "nested", "branch", "branch", "fallback")
_ENDINGS = ("land",) * 8 + ("home",) * 8 + ("land_fallback", "land_fallback", "finish", "finish")
_EASY_TO_BOUND = ("avoid", "avoid", "pace", "speed", "floor", "cruise", "avoid_all")
_LIMITS = (*_EASY_TO_BOUND, "avoid", "ceiling", "ceiling", "floor", "speed", "clearance", "tether", "once", "response")
_ONE_VISIT = ("reach", "hold", "inspect", "stopover", "orbit")
_ROLES = {
    **dict.fromkeys(("reach", "inspect", "follow", "land", "finish"), "place"),
    **dict.fromkeys(("either", "order", "carry", "land_fallback"), "place second"),
    **dict.fromkeys(("hold", "stopover"), "place time"),
    **dict.fromkeys(("ceiling", "floor", "cruise"), "height"),
    **dict.fromkeys(("speed", "pace"), "speed"),
    **dict.fromkeys(("total", "reserve_time", "deadline", "not_before", "gap_max", "gap_min"), "time"),
    **dict.fromkeys(("once", "mention"), "place"),
    **dict.fromkeys(("home", "remark"), ""),
    "any_order": "place second third?",
    "fallback": "place second third?",
    "laps": "place second count",
    "repeat": "place count",
    "orbit": "place distance?",
    "survey": "place distance?",
    "avoid": "place distance?",
    "branch": "condition place second",
    "nested": "condition inner place second third",
    "avoid_all": "group",
    "clearance": "distance",
    "tether": "distance place?",
    "response": "place second",
    "reserve_share": "share",
    "battery": "endurance",
}
_LETTERS = {"time": "t", "height": "h", "speed": "v", "distance": "d", "count": "n", "share": "p", "group": "k"}
_LETTERS |= {"condition": "c", "inner": "c", "endurance": "e"}


def is_held_out(meaning: Meaning) -> bool:
    kinds = {demand.kind for demand in meaning}
    return any(kinds.issuperset(pair) for pair in HELD_OUT_PAIRS)


def draw_meaning(family: str, random: Random) -> Meaning:
    draft = _MeaningDraft(random)
    choose, some = random.choice, random.randint
    match family:
        case "short":
            draft.route([choose(_WIDER) for _ in range(some(1, 2))])
            draft.limits(_LIMITS, some(1, 2))
        case "timed":
            steps = [choose(_PLAIN) for _ in range(some(2, 3))]
            steps[some(0, 1)] = choose([*_PLAIN, "any_order", "any_order", "nested", "branch", "fallback", "laps"])
            draft.route(steps)
            draft.limits(_EASY_TO_BOUND, some(0, 1))
            draft.timing((*TIME_LIMITS, "deadline", "total"))
        case "closure":
            draft.route([choose(["any_order", "order"]), *(choose(_WIDER) for _ in range(some(0, 2)))])
            draft.limits(("avoid", "avoid_all", "floor", "response"), some(0, 1))
        case "conditional":
            draft.route(random.sample([choose(_CONDITIONS), choose(_ONE_VISIT), choose(_WIDER)][: some(2, 3)], 2))
            draft.limits((*_LIMITS, "response", "response"), some(1, 2))
        case _:
            draft.route([choose(_WIDER) for _ in range(some(2, 4))])
            draft.limits(_LIMITS, 2)
    if family != "closure" and random.random() < {"short": 0.25, "timed": 0.1}.get(family, 0.6):
        draft.timing(("not_before", "gap_min") + (() if family == "timed" else (*TIME_LIMITS, "gap_max")))
    if family == "briefing" or (family != "short" and random.random() < 0.25):
        draft.distract()
    draft.flip(always=family == "closure")
    return tuple(draft.demands)


class _MeaningDraft:
    def __init__(self, random: Random) -> None:
        self._random, self._used = random, Counter[str]()
        self.demands: list[Demand] = []

    def _slot(self, role: str) -> str:
        letter = _LETTERS.get(role, "")
        self._used[letter] += 1
        return f"{letter}{self._used[letter]}" if letter else chr(ord("A") + self._used[letter] - 1)

    def _add(self, kind: str, *flags: str, **given: str) -> None:
        roles = [role.rstrip("?") for role in _ROLES[kind].split() if "?" not in role or self._random.random() < 0.5]
        self.demands.append(Demand(kind, {role: self._slot(role) for role in roles} | given, frozenset(flags)))

    def _has(self, *kinds: str) -> bool:
        return any(demand.kind in kinds for demand in self.demands)

    def _stops(self) -> list[str]:
        """The places that are visited exactly once, so that a time or a scope can hang on them."""
        return [demand.slots["place"] for demand in self.demands if demand.kind in _ONE_VISIT]

    def route(self, steps: list[str]) -> None:
        for kind in steps:
            self._add("reach" if kind not in _PLAIN and self._has(kind) else kind)
        self._add(self._random.choice(_ENDINGS))

    def limits(self, kinds: tuple[str, ...], count: int) -> None:
        rivals = [("ceiling", "floor", "cruise", "clearance"), ("speed", "pace"), ("once", "response", "tether")]
        while count:
            kind = self._random.choice(kinds)
            if self._has(*next((group for group in rivals if kind in group), (kind,))):
                continue
            if kind == "once" and not self._has("home"):
                continue
            flags, scope = self._scope(kind) if kind in ("avoid", "ceiling", "floor", "speed") else ((), {})
            self._add(kind, *flags, **scope)
            count -= 1

    def _scope(self, kind: str) -> tuple[tuple[str, ...], dict[str, str]]:
        stops, random = self._stops(), self._random
        choices = ["", *["until", "after"] * bool(stops), *["between"] * 2 * (len(stops) > 1)]
        choices += ["way_back"] * self._has("home") + ["over", "near"] * (kind != "avoid")
        match random.choice(choices):
            case "until" | "after" as role:
                return (), {role: random.choice(stops)}
            case "between":
                return (), dict(zip(("after", "until"), sorted(random.sample(stops, 2)), strict=True))
            case "way_back":
                return ("way_back",), {}
            case "over":
                return (), {"over": self._slot("place")}
            case "near":
                return (), {"over": self._slot("place"), "distance": self._slot("distance")}
        return (), {}

    def timing(self, kinds: tuple[str, ...]) -> None:
        steps = [demand for demand in self.demands if demand.kind in STEPS]
        marks = [step.slots["place"] if step.kind in (*_ONE_VISIT, "land") else "" for step in steps]
        neighbours = [(one, other) for one, other in pairwise(marks) if one and other]
        kind = self._random.choice(kinds)
        if kind in ("gap_max", "gap_min") and neighbours:
            self._add(kind, **dict(zip(("since", "goal"), self._random.choice(neighbours), strict=True)))
        elif kind == "deadline" and any(marks[1:]):
            self._add(kind, goal=[mark for mark in marks if mark][-self._random.randint(1, 2) :][0])
        elif kind in ("not_before", "gap_min") and self._stops():
            self._add("not_before", goal=self._random.choice(self._stops()))
        elif not self._has(*TIME_LIMITS):
            self._add(kind if kind.startswith("reserve") else "total")
            if kind.startswith("reserve") and self._random.random() < 0.5:
                self._add("battery")

    def distract(self) -> None:
        for kind in self._random.sample(["correct", "correct", "mention", "lifted", "remark"], 3):
            if kind == "lifted":
                role = self._random.choice(["place", "speed", "height"])
                if not self._has("speed", "pace", "ceiling", "cruise") or role == "place":
                    self.demands.append(Demand(kind, {role: self._slot(role)}))
            elif kind != "correct":
                self._add(kind)
            elif choices := self._correctable():
                role, slot = self._random.choice(choices)
                self.demands.append(Demand(kind, {"old": self._slot(role), "new": slot}))

    def _correctable(self) -> list[tuple[str, str]]:
        uses = Counter(slot for demand in self.demands for slot in demand.slots.values())
        return [
            (role, slot)
            for demand in self.demands
            if demand.kind
            in ("reach", "hold", "inspect", "land", "avoid", "ceiling", "floor", "cruise", "speed", "total")
            for role, slot in demand.slots.items()
            if role in ("place", "time", "height", "speed") and uses[slot] == 1
        ]

    def flip(self, always: bool) -> None:
        for index, demand in enumerate(self.demands):
            fits = demand.kind == "order" or (
                not always
                and not self._has("correct", *TIME_LIMITS)
                and (demand.scope == "until" or demand.kind == "ceiling")
                and self._random.random() < 0.6
            )
            if fits:
                self.demands[index] = replace(demand, flags=demand.flags | {"flip"})
                return
