"""A mission that a planted flight meets, derived by measuring the flight. No clause is tried on the verifier."""

import math
from itertools import combinations, pairwise
from random import Random

import numpy as np
from planted_flights import TOWERS, ZONES, PlantedFlight

from uav_nl2stl.logic import parse
from uav_nl2stl.logic.formula import Point
from uav_nl2stl.verifier import Flight, FlightTrace
from uav_schemas import TaskIR

_SAMPLING_S, _SAMPLING_M = 0.25, 1.0  # what may be missed between samples
_SIMPLE = (*ZONES, *TOWERS, "deck", "pad_2")


class PlantedMission:
    """With no `ease` the flight only just meets each limit. With 0.3, times and speeds have 30% to spare."""

    def __init__(self, seed: int, ease: float = 0.0, clauses: int = 5):
        self._random, self._ease = Random(seed), ease
        self._flight = flight = PlantedFlight.lawful(self._random)
        self.world, self.trajectory, self._goals = flight.world, flight.trajectory, flight.goals
        self._times = np.union1d(np.arange(0, flight.now_s, 0.1), flight.trajectory[:, 0])
        self._trace = FlightTrace(Flight(flight.trajectory, self.world, may_land=True), self._times)
        self._room_m = _SAMPLING_M + 30 * ease
        self.start = flight.start.model_copy(update={"endurance_s": self._later(flight.now_s) / 0.8})

        said = {name: [] for name in ("avoid", "metric_bounds", "time_windows", "fallbacks", "sequence")}
        said |= {"entities": [*flight.entities, {"id": "towers", "every": {"kind": "building"}}]}
        said["goals"] = [dict(planted.goal) for planted in self._goals]
        for one, other in pairwise(self._goals):
            if one.goal["action"] == "touch_down" or self._random.random() < 0.8:
                said["sequence"].append({"before": one.goal["name"], "after": other.goal["name"]})
        if flight.cruise_m:
            said["metric_bounds"].append({"signal": "altitude", "at": flight.cruise_m})
        makers = [getattr(self, name) for name in dir(self) if name.startswith("_say_")]
        self.kinds = {planted.goal["action"] for planted in self._goals} | {"terrain" if self.world.ground else "flat"}
        for make in self._random.sample(makers, clauses):
            if found := make():
                said[found[0]].append(found[1])
                self.kinds.add(make.__name__.removeprefix("_say_"))
        self.task_ir = TaskIR.model_validate(said)

    def _later(self, time_s):
        return round(time_s * (1 + self._ease) + 20 * self._ease + _SAMPLING_S, 2)

    def _level_m(self, place):
        return self._trace.signal("dist_xy", Point(self.start.x, self.start.y) if place == "home" else place)

    def _times_at(self, place):
        solid = self.world.entity(place).solid
        return self._times[self._trace.margins(parse(f"dist({place}) <= 20" if solid else f"in({place})")) > 0]

    def _stay_s(self, planted):
        """From entering to leaving, for a plain visit; for any other, what was planted."""
        if not self._is_plain(planted):
            return planted.begins_s, planted.done_s
        away = np.setdiff1d(self._times, self._times_at(planted.place))
        return away[away < planted.begins_s].max(initial=0), away[away > planted.done_s].min(initial=self._times[-1])

    @staticmethod
    def _is_plain(planted):
        goal = planted.goal
        return planted.place in _SIMPLE and goal["action"] in ("reach", "hold", "finish") and "times" not in goal

    def _scope(self):
        """A scope or none, and the samples that it may cover."""
        random, goals, times = self._random, self._goals, self._times
        choices = [(None, 0.0, math.inf), ({"until": (last := random.choice(goals)).goal["name"]}, 0.0, last.begins_s)]
        if len(goals) > 1:
            first, last = random.choice(list(combinations(goals, 2)))
            choices.append(({"after": first.goal["name"], "until": last.goal["name"]}, first.done_s, last.begins_s))
            if first.place in _SIMPLE:
                near_s = times[self._level_m(first.place) <= (21 if self._is_plain(first) else 50)][0]
                choices.append(({"after": first.goal["name"]}, near_s, math.inf))
            if self._flight.ending and self._is_plain(goals[-2]):
                choices.append(({"way_back": True}, self._times_at(goals[-2].place)[0], math.inf))
        place = random.choice(ZONES)
        choices.append(({"once_in": place}, times[self._level_m(place) <= _SAMPLING_M].min(initial=math.inf), math.inf))
        scope, since_s, until_s = random.choice(choices)
        if scope:
            self.kinds.add("+".join(scope))
        return {"scope": scope} if scope else {}, (times >= since_s - _SAMPLING_S) & (times <= until_s + _SAMPLING_S)

    def _part(self):
        """A scope, and perhaps a place that a bound is for."""
        said, rows = self._scope()
        if self._random.random() < 0.4:
            place, within_m = self._random.choice([*ZONES, *TOWERS]), self._random.choice([0, 40])
            self.kinds.add("over")
            return said | {"over": place, "within_m": within_m}, rows & (self._level_m(place) <= within_m + 2)
        return said, rows

    def _say_ceiling(self):
        said, rows = self._part()
        most_m = self._trace.signal("altitude")[rows].max(initial=10) + self._room_m
        return "metric_bounds", {"signal": "altitude", "max": most_m, **said}

    def _say_floor(self):
        said, rows = self._part()
        lands = any(planted.goal["action"] == "touch_down" for planted in self._goals) or self._flight.ending == "home"
        spared = [self._trace.margins(parse(atom)) > 0 for atom in ("takeoff", "touchdown", "landing")[: 2 + lands]]
        least_m = self._trace.signal("altitude")[rows & ~np.any(spared, axis=0)].min(initial=110) - self._room_m
        return "metric_bounds", {"signal": "altitude", "min": least_m, **said}

    def _say_speed(self):
        said, rows = self._part()
        most_mps = max(self._trace.signal("speed")[rows].max(initial=1), 1) * (1 + self._ease) + 0.01
        return "metric_bounds", {"signal": "speed", self._random.choice(["max", "at"]): most_mps, **said}

    def _say_clearance(self):
        least_m = min(self._trace.signal("clearance").min(), 40) - self._room_m
        return least_m > 0 and ("metric_bounds", {"signal": "clearance", "min": least_m})

    def _say_avoid(self):
        said, rows = self._scope()
        for place in self._random.sample([*ZONES, *TOWERS, "lane", "towers"], 8):
            name = "every:building" if place == "towers" else place
            if (margin_m := min(self._level_m(name)[rows].min(initial=60), 90) - self._room_m) > 0:
                return "avoid", {"target": place, "margin_m": margin_m * self._random.randint(0, 1), **said}
        return None

    def _say_within(self):
        (said, rows), place = self._scope(), self._random.choice(["home", "home", *TOWERS])
        distance_m = self._level_m(place)[rows].max(initial=10) + self._room_m
        return "metric_bounds", {"signal": "within", "target": place, "distance_m": distance_m, **said}

    def _say_deadline(self):
        planted = self._random.choice(self._goals)
        begins_s = max([self._stay_s(planted)[0], *(each.done_s for each in self._goals[: self._goals.index(planted)])])
        return "time_windows", {"goal": planted.goal["name"], "latest_s": self._later(begins_s)}

    def _say_not_before(self):
        planted = self._random.choice(self._goals)
        first_s = self._times_at(planted.place)[0] if self._is_plain(planted) else 0
        earliest_s = (first_s - _SAMPLING_S) / (1 + self._ease)
        return first_s > 1 and ("time_windows", {"goal": planted.goal["name"], "earliest_s": earliest_s})

    def _gap(self, end):
        pairs = [pair for pair in combinations(self._goals, 2) if all(map(self._is_plain, pair))]
        if end == "latest_s":
            pairs += [pair for pair in pairwise(self._goals) if not {"times", "laps"} & set(pair[1].goal)]
        if not pairs:
            return None
        first, last = self._random.choice(pairs)
        gap_s = self._stay_s(last)[0] - self._stay_s(first)[1]
        if self._is_plain(last) and (
            (at := self._times_at(last.place))[at > first.begins_s][0] < self._stay_s(last)[0]
        ):
            return None
        value_s = self._later(gap_s + _SAMPLING_S) if end == "latest_s" else (gap_s - 0.5) / (1 + self._ease)
        return gap_s > 1 and ("time_windows", {"after": first.goal["name"], "goal": last.goal["name"], end: value_s})

    def _say_greatest_gap(self):
        return self._gap("latest_s")

    def _say_least_gap(self):
        return self._gap("earliest_s")

    def _say_reserve(self):
        reserves = [{"reserve_share": 0.2}, {"reserve_s": 0.2 * self.start.endurance_s}]
        return "time_windows", self._random.choice([*reserves, {"latest_s": self._later(self._times[-1])}])

    def _say_entries(self):
        place = self._random.choice([planted.place for planted in self._goals if planted.place in ZONES] or ZONES)
        runs = [np.diff(self._level_m(place) <= reach_m, prepend=False).sum() for reach_m in (0, _SAMPLING_M)]
        return max(runs) < 9 and ("avoid", {"target": place, "entries": max((int(max(runs)) + 1) // 2, 1)})

    def _say_response(self):
        trigger = self._random.choice(ZONES)
        last_s = self._times[self._level_m(trigger) <= _SAMPLING_M].max(initial=-1)
        later = [place for place in ZONES if self._times_at(place).max(initial=-1) > last_s and place != trigger]
        answers = ["closed_pad"] if last_s < 0 else later
        goal = {"name": "answer", "action": "reach", "targets": answers[:1], "if_entering": trigger}
        return answers and ("goals", goal)
