"""The commands of the methods that act step by step, and the mission that a list of them amounts to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from itertools import pairwise
from typing import Any

from uav_agents.prompt import Prompt
from uav_nl2stl.logic.printer import number_text
from uav_nl2stl.world import World
from uav_nl2stl.world.world import EVERY
from uav_schemas import Decision, InputError, Kind, TaskIR
from uav_schemas.files import validate
from uav_schemas.task_ir import HOME

COMMANDS = Prompt.beside(__file__)


class Verb(StrEnum):
    GO_TO = auto()
    HOLD = auto()
    LAND = auto()
    FOLLOW = auto()
    ORBIT = auto()
    SURVEY = auto()
    NOT_BEFORE = auto()
    BY = auto()
    ONLY_IF_IN = auto()
    FINISH_BY = auto()
    AVOID = auto()
    ONLY_ONCE = auto()
    STAY_WITHIN = auto()
    MIN_ALTITUDE = auto()
    MAX_ALTITUDE = auto()
    CRUISE_AT = auto()
    MAX_SPEED = auto()
    MIN_CLEARANCE = auto()
    LIFT = auto()
    FINISH = auto()
    REFUSE = auto()
    ASK = auto()


MOVES = {
    Verb.GO_TO: "reach",
    Verb.LAND: "touch_down",
    Verb.FOLLOW: "follow",
    Verb.ORBIT: "orbit",
    Verb.SURVEY: "survey",
}
BOUNDS = {
    Verb.MIN_ALTITUDE: ("altitude", "min"),
    Verb.MAX_ALTITUDE: ("altitude", "max"),
    Verb.CRUISE_AT: ("altitude", "at"),
    Verb.MAX_SPEED: ("speed", "max"),
    Verb.MIN_CLEARANCE: ("clearance", "min"),
}
LIMITS = (*BOUNDS, Verb.AVOID, Verb.STAY_WITHIN)
ENDINGS = {Verb.FINISH: Decision.SAT, Verb.REFUSE: Decision.UNSAT, Verb.ASK: Decision.NEED_CLARIFICATION}
WIDE_VERBS = (Verb.FOLLOW, Verb.ORBIT, Verb.SURVEY, Verb.ONLY_IF_IN, Verb.ONLY_ONCE, Verb.CRUISE_AT)
_POSITION = re.compile(r"[(\[]?\s*(-?\d+(?:\.\d+)?)\s*,\s*(-?\d+(?:\.\d+)?)\s*[)\]]?")
_Fields = dict[str, Any]


@dataclass(frozen=True)
class DroneCommand:
    verb: Verb
    place: str | None = None
    value: float | None = None
    extra: float | None = None

    def __str__(self) -> str:
        value, extra = (number_text(round(amount, 2)) if amount else None for amount in (self.value, self.extra))
        extra = extra and (f"{extra} laps" if self.verb is Verb.ORBIT else f"within {extra}")
        return " ".join(filter(None, (self.verb, self.place, value, extra)))


def mission_of(commands: Sequence[DroneCommand], world: World, *, wide: bool) -> TaskIR:
    """The visits in their order, with each limit from where it was set to where it was lifted. Raises InputError."""
    draft = _CommandedMission(world, wide)
    for command in commands:
        draft.take(command)
    return draft.task_ir()


class _CommandedMission:
    def __init__(self, world: World, wide: bool) -> None:
        self._world, self._wide = world, wide
        self._fields: dict[str, list[_Fields]] = {"entities": [], "avoid": [], "metric_bounds": [], "time_windows": []}
        self._goals: list[_Fields] = []
        self._conditional: list[_Fields] = []
        self._limits: list[tuple[DroneCommand, _Fields]] = []
        """Each with its scope."""
        self._trigger: str | None = None

    def take(self, command: DroneCommand) -> None:
        verb, value = command.verb, command.value
        if verb is Verb.LIFT:
            return self._lift(command)
        place = command.place and self._name(command.place)
        if value is None and verb in (*BOUNDS, Verb.NOT_BEFORE, Verb.BY, Verb.FINISH_BY):
            raise InputError(f"{verb} needs a value")
        if place is None and verb in (*MOVES, Verb.AVOID, Verb.STAY_WITHIN, Verb.ONLY_ONCE, Verb.ONLY_IF_IN):
            raise InputError(f"{verb} needs a place")
        if verb in MOVES:
            self._move(command, str(place))
        elif verb in LIMITS:
            since = {"after": self._goals[-1]["name"]} if self._goals else {}
            self._limits.append((DroneCommand(verb, place, value, command.extra), since))
        elif verb is Verb.HOLD:
            self._hold(place, value or self._world.rules.dwell_s)
        elif verb is Verb.ONLY_IF_IN:
            self._trigger = place
        elif verb is Verb.ONLY_ONCE:
            self._fields["avoid"].append({"target": place, "entries": 1})
        elif verb is Verb.FINISH_BY:
            self._fields["time_windows"].append({"latest_s": value})
        else:
            goal = self._last(verb)
            earlier = (each["name"] for each in reversed(self._goals[:-1]) if each["targets"] == [place])
            end = "latest_s" if verb is Verb.BY else "earliest_s"
            self._fields["time_windows"].append({"goal": goal["name"], end: value, "after": next(earlier, None)})
        return None

    def task_ir(self) -> TaskIR:
        fields = {name: list(items) for name, items in self._fields.items()}
        last = self._goals[-1]["name"] if self._goals else None
        for limit, scope in self._limits:
            verb, place, value, extra = limit.verb, limit.place, limit.value, limit.extra
            if scope.get("after") == scope.get("until", last) and last:
                continue  # no leg has been flown under it
            if verb is Verb.AVOID:
                lifted = scope if set(scope) == {"until"} else {"scope": scope or None}
                fields["avoid"].append({"target": place, "margin_m": value or 0.0, **lifted})
            elif verb is Verb.STAY_WITHIN:
                within = {"signal": "within", "target": place, "distance_m": value or None}
                fields["metric_bounds"].append(within | {"scope": scope or None})
            else:
                signal, end = BOUNDS[verb]
                where = {"over": place, "within_m": extra or 0.0} if place else {}
                fields["metric_bounds"].append({"signal": signal, end: value, "scope": scope or None, **where})
        order = [{"before": one["name"], "after": other["name"]} for one, other in pairwise(self._goals)]
        return validate(TaskIR, fields | {"goals": self._goals + self._conditional, "sequence": order}, "the command")

    def _move(self, command: DroneCommand, place: str) -> None:
        verb, name = command.verb, f"g{len(self._goals) + len(self._conditional) + 1}"
        goal: _Fields = {"name": name, "action": MOVES[verb], "targets": [place]}
        if verb is Verb.LAND and not self._wide:
            goal["action"] = "reach"
        elif verb is Verb.ORBIT:
            goal |= {"radius_m": command.value or None, "laps": round(command.extra or 1)}
        elif verb is Verb.SURVEY:
            goal["spacing_m"] = command.value or None
        last = self._goals[-1] if self._goals else {}
        if self._trigger:
            self._conditional.append(goal | {"if_entering": self._trigger})
            self._trigger = None
        elif verb is Verb.GO_TO and (last.get("action"), last.get("targets")) == ("reach", [place]):
            last["times"] = last.get("times", 1) + 1
        else:
            self._goals.append(goal)

    def _hold(self, place: str | None, seconds: float) -> None:
        if not self._goals or (place and self._goals[-1]["targets"] != [place]):
            self._move(DroneCommand(Verb.GO_TO), place or HOME)
        goal = self._last(Verb.HOLD)
        action = "hold" if goal["action"] == "reach" else goal["action"]
        goal |= {"action": action, "dwell_s": goal.get("dwell_s", 0.0) + seconds}

    def _lift(self, command: DroneCommand) -> None:
        """The latest limit of that name or on that place, and with that value if one is given."""
        for limit, scope in reversed(self._limits):
            named = command.place in (limit.verb, limit.place) or (
                command.place not in LIMITS and command.place and self._name(command.place) == limit.place
            )
            if named and "until" not in scope and command.value in (None, 0, limit.value):
                scope["until"] = self._last(Verb.LIFT)["name"]
                return
        raise InputError("no such limit is set")

    def _last(self, verb: Verb) -> _Fields:
        if not self._goals:
            raise InputError(f"{verb} comes after the visit that it is for")
        return self._goals[-1]

    def _name(self, place: str) -> str:
        """The TaskIR's name for an id, a name, home, a position or a whole kind."""
        if place == HOME or place in self._world.index:
            return place
        if position := _POSITION.fullmatch(place):
            entity: _Fields = {"position": {"x": float(position[1]), "y": float(position[2])}}
        elif place.startswith(EVERY):
            sort = place.removeprefix(EVERY)
            entity = {"every": {"kind" if sort in list(Kind) else "category": sort}}
        else:
            named = [each.id for each in self._world.map.entities if place.casefold() in map(str.casefold, each.names)]
            return named[0] if len(named) == 1 else self._world.entity(place).id
        entity["id"] = "said_" + re.sub(r"\W", "_", place)
        self._fields["entities"] += [entity] * (entity not in self._fields["entities"])
        return str(entity["id"])
