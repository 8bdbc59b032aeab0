"""A casting as TaskIR. A demand with a slot that is empty or in doubt is left out, with all that hangs on it."""

from collections import defaultdict
from itertools import pairwise
from typing import Any

from uav_generator.graded.casting import Casting
from uav_generator.graded.meaning import STEPS, Demand
from uav_schemas.dataset import EntityAnnotation
from uav_schemas.task_ir import HOME, TaskIR

_ACTIONS = {"hold": "hold", "inspect": "hold", "follow": "follow", "orbit": "orbit", "survey": "survey"}
_ACTIONS |= dict.fromkeys(("land", "land_fallback", "stopover"), "touch_down") | {"finish": "finish"}
_BOUNDS = {
    "ceiling": ("altitude", "max", "height"),
    "floor": ("altitude", "min", "height"),
    "cruise": ("altitude", "at", "height"),
    "speed": ("speed", "max", "speed"),
    "pace": ("speed", "at", "speed"),
    "clearance": ("clearance", "min", "distance"),
}
_WINDOWS = dict.fromkeys(("deadline", "total", "gap_max"), "latest_s") | {"reserve_time": "reserve_s"}
_WINDOWS |= dict.fromkeys(("not_before", "gap_min"), "earliest_s") | {"reserve_share": "reserve_share"}
_GOAL_ROLES = ("goal", "since", "after", "until")
_PLACE_ROLES = ("place", "second", "third")
_IGNORED = {"mention": "only mentioned", "lifted": "the ban does not apply", "correct": "corrected"}


class GoldWriter:
    """With `cite`, every slot must be filled, and the clauses have their spans."""

    def __init__(self, casting: Casting, *, cite: bool = False) -> None:
        self._casting, self._cite = casting, cite
        self._fields: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._goal_names: dict[str, str] = {}
        self.paths: dict[int, list[str]] = defaultdict(list)
        """For each demand that is kept, the fields that it became, such as `goals.2`."""
        for index, demand in enumerate(casting.meaning):
            self._index = index
            if index not in casting.left_out and self._is_complete(demand):
                (self._step if demand.kind in STEPS else self._limit)(demand)
        steps = [goal for goal in self._fields["goals"] if "if_entering" not in goal]
        self._fields["sequence"] = [
            {"before": one["name"], "after": other["name"], "span": other["span"]} for one, other in pairwise(steps)
        ]
        self._mentions()
        self.task_ir = TaskIR.model_validate(self._fields)

    def annotations(self) -> list[EntityAnnotation]:
        found = []
        for slot, (role, _) in self._roles().items():
            filler, span = self._casting.fillers[slot], self._casting.filled.slot_spans[slot][0]
            fits = filler.candidates if filler.doubt or filler.position else (filler.value,)
            text = self._casting.filled.text[slice(*span)]
            found.append(EntityAnnotation(text=text, span=span, entity_ids=fits, role=role))
        return sorted(found, key=lambda annotation: annotation.span)

    def _is_complete(self, demand: Demand) -> bool:
        fillers = self._casting.fillers
        return all(slot in fillers and not fillers[slot].doubt for slot in demand.slots.values()) and all(
            demand.slots[role] in self._goal_names for role in _GOAL_ROLES if role in demand.slots
        )

    def _add(self, field: str, **item: Any) -> None:
        span = self._casting.filled.demand_spans[self._index] if self._cite else None
        self.paths[self._index].append(f"{field}.{len(self._fields[field])}")
        self._fields[field].append({key: value for key, value in item.items() if value is not None} | {"span": span})

    def _goal(self, action: str, targets: list[str], **more: Any) -> str:
        name = f"g{len(self._fields['goals']) + 1}"
        self._add("goals", name=name, action=action, targets=targets, **more)
        return name

    def _step(self, demand: Demand) -> None:
        casting, kind = self._casting, demand.kind
        said = {role: casting.value(demand, role) for role in (*_PLACE_ROLES, "time", "count", "distance")}
        places = [said[role] for role in _PLACE_ROLES if said[role]]
        if kind == "home":
            self._goal("reach", [HOME])
        elif kind in ("order", "carry"):
            for place in places:
                self._goal("hold" if kind == "carry" else "reach", [place])
        elif kind in ("any_order", "laps"):
            self._goal("patrol", places, laps=said["count"], ordered=kind == "laps")
        elif kind in ("branch", "nested"):
            self._goal("reach", [said[casting.taken_role(demand)]])
        elif kind == "either":
            self._goal("reach", places)
        else:
            sized = {"radius_m" if kind == "orbit" else "spacing_m": said["distance"]}
            name = self._goal(
                _ACTIONS.get(kind, "reach"), places[:1], dwell_s=said["time"], times=said["count"], **sized
            )
            self._goal_names[demand.slots["place"]] = name
            for place in places[1:]:
                self._add("fallbacks", goal=name, targets=[place])

    def _limit(self, demand: Demand) -> None:
        kind, said = demand.kind, {role: self._casting.value(demand, role) for role in demand.slots}
        goals = {role: self._goal_names[demand.slots[role]] for role in _GOAL_ROLES if role in demand.slots}
        scope = {"way_back": True} if "way_back" in demand.flags else goals or None
        place, distance_m = said.get("place"), said.get("distance")
        if kind in _BOUNDS:
            signal, end, role = _BOUNDS[kind]
            where = {"over": said["over"], "within_m": distance_m} if "over" in said else {}
            self._add("metric_bounds", signal=signal, scope=scope, **{end: said[role]}, **where)
        elif kind in _WINDOWS:
            amount = {_WINDOWS[kind]: said.get("time", said.get("share"))}
            self._add("time_windows", goal=goals.get("goal"), after=goals.get("since"), **amount)
        elif kind in ("avoid", "once"):
            self._add("avoid", target=place, margin_m=distance_m, scope=scope, entries=int(kind == "once"))
        elif kind == "avoid_all":
            self._fields["entities"].append({"id": f"every_{said['group']}", "every": {"category": said["group"]}})
            self._add("avoid", target=f"every_{said['group']}")
        elif kind == "tether":
            self._add("metric_bounds", signal="within", target=place or HOME, distance_m=distance_m)
        elif kind == "response":
            self._goal("reach", [said["second"]], if_entering=place)
        elif kind != "correct" and self._cite:
            self._add("noted", text=self._casting.filled.text[slice(*self._casting.filled.demand_spans[self._index])])

    def _roles(self) -> dict[str, tuple[str, str | None]]:
        """For each place's slot, its role and, if the mission does nothing with it, why."""
        roles: dict[str, tuple[str, str | None]] = {}
        for demand in self._casting.meaning:
            for role, slot in demand.slots.items():
                if not slot.isupper() or slot in roles or slot not in self._casting.fillers:
                    continue
                if demand.kind in _IGNORED:
                    roles[slot] = ("ignored", _IGNORED[demand.kind])
                elif demand.kind in ("branch", "nested") and role != self._casting.taken_role(demand):
                    roles[slot] = ("ignored", "on a branch that is not taken")
                elif demand.kind.endswith("fallback") and role != "place":
                    roles[slot] = ("fallback", None)
                elif demand.kind in STEPS or role == "second":
                    roles[slot] = ("goal", None)
                else:
                    roles[slot] = ("avoid" if demand.kind in ("avoid", "once") else "within", None)
        return roles

    def _mentions(self) -> None:
        roles = self._roles()
        for slot, filler in self._casting.fillers.items():
            cited: dict[str, Any] = {}
            if self._cite:
                span = self._casting.filled.slot_spans[slot][0]
                cited = {"span": span, "text": self._casting.filled.text[slice(*span)]}
            if filler.doubt:
                self._fields["uncertainty"].append({"reason": filler.doubt, "candidates": filler.candidates, **cited})
            elif slot in roles:
                mention = {"id": filler.value, "position": filler.position, "ignored": roles[slot][1]}
                self._fields["entities"].append(mention | cited)
