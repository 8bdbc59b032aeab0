"""A model's answer as a TaskIR. The form may be loose; a key that is not known is refused, since it may be a limit."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product
from typing import Any

from uav_agents.chat import ReplyError
from uav_agents.grounding import find_quantities
from uav_agents.vera.chat.answer_places import AnswerPlaces, Json
from uav_agents.vera.chat.quotes import occurrences, quotes_in
from uav_agents.vera.cues import cues
from uav_agents.vera.stretches import covering, overlap
from uav_nl2stl.world import World
from uav_schemas import InitialState, InputError, TaskIR
from uav_schemas.files import validate
from uav_schemas.task_ir import Doubt, Span

_ACTIONS = {
    "land": "touch_down",
    "visit": "reach",
    "go": "reach",
    "inspect": "hold",
    "hover": "hold",
    "return": "reach",
}
_DIMENSIONS = {"_s": "time", "_m": "length", "_share": "share"}
_ASIDES = ("schema_version", "reasoning", "explanation", "comment")


def json_in(reply: str) -> Json:
    """The last whole JSON object of a reply, whatever prose or fences stand round it."""
    found, at = None, reply.find("{")
    while at >= 0:
        try:
            found, end = json.JSONDecoder().raw_decode(reply, at)
        except (ValueError, RecursionError) as error:
            # An object inside a broken one is only a part of the mission.
            if reply[at + 1 :].lstrip().startswith('"'):
                raise ReplyError(f"the answer is not JSON: {error}") from None
            end = at + 1
        at = reply.find("{", end)
    if not isinstance(found, dict):
        raise ReplyError("the answer holds no JSON object")
    return found


def task_ir_of(reply: str, instruction: str, world: World, start: InitialState) -> TaskIR:
    """Raises a ReplyError that tells the model what to mend."""
    try:
        return validate(TaskIR, _LooseTaskIR(json_in(reply), instruction, world, start).fields(), "the answer")
    except InputError as error:
        raise ReplyError(str(error)) from None


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


class _LooseTaskIR:
    def __init__(self, answer: Json, instruction: str, world: World, start: InitialState) -> None:
        if unknown := sorted(set(answer) - {*TaskIR.model_fields, *_ASIDES}):
            raise ReplyError(f"there is no field {unknown[0]}")
        self._answer, self._text, self._world = answer, instruction, world
        self._places = AnswerPlaces(self._items("entities"), instruction, world, start)
        self._quoted: Counter[tuple[str, str]] = Counter()
        self._goals: dict[str, list[Json]] = {}
        self._doubts: list[Json] = []

    def _items(self, field: str) -> list[Json]:
        items = [{"words": item} if isinstance(item, str) else item for item in _listed(self._answer.get(field))]
        if not all(isinstance(item, dict) for item in items):
            raise ReplyError(f"{field} is a list of objects")
        given = ({key: value for key, value in item.items() if value not in (None, "", {}, [])} for item in items)
        return [{"words" if key in ("text", "quote") else key: value for key, value in item.items()} for item in given]

    def _clauses(self, field: str) -> Iterator[Json]:
        """With spans for quotes, and numbers in SI."""
        for item in self._items(field):
            clause = {key: _amount(key, value, item) for key, value in item.items() if key != "words"}
            spans = [self._span(field, quote, item) for quote in quotes_in(item.get("words"))]
            yield clause | {"span": covering(spans) if spans else None}

    def _span(self, field: str, quote: str, item: Json) -> Span:
        """The same words for another goal are their next occurrence, if there is one."""
        found, key = occurrences(quote, self._text), (f"{field} {item.get('signal')}", quote)
        self._quoted[key] += 1
        return found[min(self._quoted[key], len(found)) - 1]

    def fields(self) -> Json:
        for goal in self._clauses("goals"):
            self._add_goal(goal)
        fields = {
            "goals": [goal for goals in self._goals.values() for goal in goals],
            "sequence": [each for order in self._clauses("sequence") for each in self._orders(order)],
            "avoid": [each for avoid in self._clauses("avoid") for each in self._limits(avoid)],
            "metric_bounds": [each for bound in self._clauses("metric_bounds") for each in self._limits(bound)],
            "time_windows": [each for window in self._clauses("time_windows") for each in self._windows(window)],
            "fallbacks": [each for fallback in self._clauses("fallbacks") for each in self._fallbacks(fallback)],
        }
        self._places.cite_the_rest()
        asked = [self._asked(doubt) for doubt in self._clauses("uncertainty")]
        lost = [doubt for doubt in self._places.doubts() if not any(each["span"] == doubt["span"] for each in asked)]
        noted = [
            span
            for note in self._items("noted")
            for quote in quotes_in(note.get("words"))
            for span in [self._span("noted", quote, {})]
        ]
        # An overlap is often quoted with its survey, which does not enforce it.
        noted += [
            said.span()
            for said in cues().camera.finditer(self._text)
            if not any(overlap(said.span(), n) for n in noted)
        ]
        notes = [{"span": span, "text": self._text[slice(*span)]} for span in noted]
        if doubts := [*lost, *asked, *self._doubts]:
            fields = {"uncertainty": doubts}
        return {"entities": self._places.mentions(), "noted": [*notes, *self._places.notes()], **fields}

    def _asked(self, doubt: Json) -> Json:
        reason = doubt.get("reason") if doubt.get("reason") in list(Doubt) else Doubt.UNSUPPORTED
        span = None if reason == Doubt.NO_GOAL else doubt["span"]
        known = [each for each in _listed(doubt.get("candidates")) if str(each) in self._world.index]
        return {"reason": reason, "span": span, "text": self._text[slice(*span)] if span else "", "candidates": known}

    def _one(self, name: object) -> str:
        place = self._places.named(name)
        if len(place.names) != 1 and not place.referent.doubt:
            span = place.spans[0] if place.spans else (0, len(self._text))
            said = {"span": span, "text": self._text[slice(*span)], "candidates": place.names}
            self._doubts.append({"reason": Doubt.SEVERAL_MATCHES, **said})
        return next(iter(place.names), "")

    def _add_goal(self, goal: Json) -> None:
        """A goal at all of several places is one goal at each, in any order."""
        name, action = str(goal.get("name", f"goal_{len(self._goals) + 1}")), str(goal.get("action", "")).lower()
        if name in self._goals:
            raise ReplyError(f"two goals have the name {name}")
        action, given = _ACTIONS.get(action, action), _listed(goal.pop("targets", None) or goal.pop("target", None))
        places = [self._places.named(each) for each in given]
        spans = [span for place in places for span in place.spans[:1]]
        goal |= {"action": action, "span": goal["span"] or (covering(spans) if spans else None)}
        goal |= {"if_entering": self._one(goal["if_entering"])} if "if_entering" in goal else {}
        choices = [[each for place in places for each in place.names]]
        if action in ("follow", "survey", "orbit") and any(place.referent.in_pieces for place in places):
            self._one(given[0])
        elif action != "patrol" and len(places) == 1 and places[0].referent.number == "all":
            choices = [[each] for each in places[0].referent.entity_ids]
            places[0].referent = replace(places[0].referent, every=None)
        names = [name] if len(choices) == 1 else [f"{name}_{number}" for number in range(1, len(choices) + 1)]
        self._goals[name] = [goal | {"name": own, "targets": each} for own, each in zip(names, choices, strict=True)]

    def _named(self, goal: object) -> list[Json]:
        if str(goal) not in self._goals:
            raise ReplyError(f"{goal} is not the name of a goal")
        return self._goals[str(goal)]

    def _each_goal(self, clause: Json, *keys: str) -> Iterator[Json]:
        """The clause once for each goal that its names stand for."""
        said = [key for key in keys if key in clause]
        meant = ([goal["name"] for name in _listed(clause[key]) for goal in self._named(name)] for key in said)
        return (clause | dict(zip(said, names, strict=True)) for names in product(*meant))

    def _orders(self, order: Json) -> Iterator[Json]:
        steps = _listed(order.pop("order", None))
        for pair in [order | {"before": before, "after": after} for before, after in pairwise(steps)] or [order]:
            later = [goal["span"] for name in _listed(pair.get("after")) for goal in self._named(name)]
            yield from self._each_goal(pair | {"span": pair["span"] or next(iter(later), None)}, "before", "after")

    def _limits(self, limit: Json) -> Iterator[Json]:
        scope = limit.get("scope")
        if isinstance(scope, dict):
            scope = {key: self._one(value) if key == "once_in" else value for key, value in scope.items() if value}
        scopes = (
            list(self._each_goal(scope, "after", "until")) if isinstance(scope, dict) and scope else [scope or None]
        )
        key = "over" if "over" in limit else "target"
        if key not in limit:
            names: list[Json] = [{}]
        elif limit.get("signal") == "within":
            names = [{key: self._one(limit[key])}]
        else:
            names = [{key: name} for each in _listed(limit[key]) for name in self._places.named(each).names]
        for name, own_scope in product(names, scopes):
            yield from self._each_goal(limit | name | {"scope": own_scope}, "until")

    def _windows(self, window: Json) -> Iterator[Json]:
        own = self._named(window["goal"])[0]["span"] if isinstance(window.get("goal"), str) else None
        return self._each_goal(window | {"span": window["span"] or own}, "goal", "after")

    def _fallbacks(self, fallback: Json) -> Iterator[Json]:
        targets = [name for each in _listed(fallback.get("targets")) for name in self._places.named(each).names]
        return self._each_goal(fallback | {"targets": targets}, "goal")


def _amount(key: str, value: object, item: Json) -> object:
    """Text such as "two minutes" or "20%" as a number. Anything else is left for TaskIR to judge."""
    dimension = next((each for ending, each in _DIMENSIONS.items() if key.endswith(ending)), None)
    if key in ("min", "max", "at"):
        dimension = "speed" if item.get("signal") == "speed" else "length"
    said = find_quantities(value, shares=True) if isinstance(value, str) and dimension else []
    return said[0].value if len(said) == 1 and said[0].dimension == dimension else value
