"""From slots with roles to a TaskIR's fields. A number, fallback or "until" goes to the nearest place that takes it."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise, product
from typing import Any

from uav_agents.baselines.template.roles import GOALS, Link, SlotRole
from uav_agents.baselines.template.slots import Sentence, Slot
from uav_schemas.task_ir import Doubt, Uncertainty

_Fields = dict[str, Any]
_SIZED = {SlotRole.TIMES: "reach", SlotRole.RADIUS_M: "orbit", SlotRole.SPACING_M: "survey"}
_WINDOW_ENDS = {SlotRole.EARLIEST: "earliest_s", SlotRole.LATEST: "latest_s"}


def assemble(
    sentence: Sentence, roles: Mapping[Slot, SlotRole], links: Mapping[Slot, Link], doubts: Sequence[Uncertainty]
) -> _Fields:
    goals, stages = _goals(roles, links)
    avoids: dict[Slot, list[_Fields]] = {
        slot: [{"target": place, "span": slot.span} for place in slot.ids]
        for slot in roles
        if roles[slot] is SlotRole.AVOID
    }
    once: list[_Fields] = []
    windows: list[_Fields] = []
    bounds: list[_Fields] = []
    fallbacks: list[_Fields] = []

    def nearest(slot: Slot, owners: Mapping[Slot, list[_Fields]]) -> list[_Fields]:
        return owners[min(owners, key=lambda owner: sentence.distance(slot, owner))] if owners else []

    for slot, role in roles.items():
        said = {"span": slot.span}
        match role:
            case SlotRole.DWELL:
                for goal in nearest(slot, goals):
                    goal |= {"dwell_s": slot.value, "action": "hold" if goal["action"] == "reach" else goal["action"]}
            case SlotRole.LAPS:
                for goal in nearest(slot, {s: g for s, g in goals.items() if g[0]["action"] in ("patrol", "orbit")}):
                    goal["laps"] = slot.value
            case SlotRole.TIMES | SlotRole.RADIUS_M | SlotRole.SPACING_M:
                for goal in nearest(slot, {s: g for s, g in goals.items() if g[0]["action"] == _SIZED[role]}):
                    goal[role.value] = slot.value
            case SlotRole.RESERVE_S | SlotRole.RESERVE_SHARE:
                windows.append(said | {role.value: slot.value})
            case SlotRole.ONCE:
                once += [said | {"target": place, "entries": 1} for place in slot.ids]
            case SlotRole.EARLIEST | SlotRole.LATEST:
                windows += [said | {"goal": g["name"], _WINDOW_ENDS[role]: slot.value} for g in nearest(slot, goals)]
            case SlotRole.FLIGHT_TIME:
                windows.append(said | {"latest_s": slot.value})
            case SlotRole.FALLBACK if slot.ids:
                single = {s: g for s, g in goals.items() if g[0]["action"] != "patrol"}
                fallbacks += [said | {"goal": goal["name"], "targets": slot.ids} for goal in nearest(slot, single)]
            case SlotRole.MARGIN:
                for avoid in nearest(slot, avoids):
                    avoid["margin_m"] = slot.value
            case SlotRole.UNTIL:
                names = (goal["name"] for owner in goals if owner.ids == slot.ids for goal in goals[owner])
                for avoid in nearest(slot, avoids):
                    avoid["until"] = next(names, None)
            case SlotRole.WITHIN:
                bounds += [said | {"signal": "within", "target": place} for place in slot.ids]
            case _ if role.endswith(("_min", "_max", "_at")):
                signal, end = role.split("_")
                bounds.append(said | {"signal": signal, end: slot.value})

    unclear = [slot.doubt for slot, role in roles.items() if slot.doubt and role is not SlotRole.IGNORED]
    uncertainty = [*unclear, *doubts] or ([] if goals else [Uncertainty(reason=Doubt.NO_GOAL)])
    return {
        "entities": [
            {"id": i, "span": slot.span} for slot in roles for i in slot.ids if roles[slot] is not SlotRole.IGNORED
        ],
        "goals": list({goal["name"]: goal for group in goals.values() for goal in group}.values()),
        "avoid": [avoid for group in avoids.values() for avoid in group] + once,
        "sequence": [{"before": a, "after": b} for first, then in pairwise(stages) for a, b in product(first, then)],
        "metric_bounds": bounds,
        "time_windows": windows,
        "fallbacks": fallbacks,
        "uncertainty": uncertainty,
    }


def _goals(
    roles: Mapping[Slot, SlotRole], links: Mapping[Slot, Link]
) -> tuple[dict[Slot, list[_Fields]], Sequence[Collection[str]]]:
    """Each slot's goals, and the goals' names in stages that follow one another."""
    goals: dict[Slot, list[_Fields]] = {}
    stages: list[list[str]] = []
    last: list[_Fields] = []
    stage = -1
    for slot, role in roles.items():
        if role not in GOALS or not slot.ids:
            continue
        link = links.get(slot, Link.AFTER) if last else Link.AFTER
        if link is Link.SAME_GOAL:
            last[-1]["targets"] += slot.ids
        else:
            patrol, count = role in (SlotRole.PATROL, SlotRole.ORDERED_PATROL), sum(map(len, stages))
            fields = {
                "action": "patrol" if patrol else role,
                "ordered": role is SlotRole.ORDERED_PATROL,
                "span": slot.span,
            }
            groups = [slot.ids] if patrol or slot.any_one else [(place,) for place in slot.ids]
            last = [fields | {"name": f"g{count + n}", "targets": group} for n, group in enumerate(groups, start=1)]
            if link is not Link.BESIDE:
                stage = len(stages) if link is Link.AFTER else stage
                stages.insert(stage, [])
            stages[stage] += [goal["name"] for goal in last]
        goals[slot] = last
    return goals, stages
