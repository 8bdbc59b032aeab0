"""The roles of the wider language, added to an assembled TaskIR. Each belongs to the nearest clause that takes it."""

from collections.abc import Mapping
from typing import Any

from uav_agents.baselines.template.roles import ClauseRole, SlotRole
from uav_agents.baselines.template.slots import Sentence, Slot
from uav_schemas.task_ir import HOME, Span

_Fields = dict[str, Any]
_ENDINGS = ("touch_down", "finish")


def widened(
    fields: _Fields, sentence: Sentence, roles: Mapping[Slot, SlotRole], clauses: Mapping[Span, ClauseRole]
) -> _Fields:
    goals, bounds = fields["goals"], fields["metric_bounds"]
    by_span = {slot.span: slot for slot in roles}
    for avoid in fields["avoid"]:
        avoid.pop("until", None)
    limits = [*(avoid for avoid in fields["avoid"] if "entries" not in avoid), *bounds]
    numeric = [bound for bound in bounds if bound["signal"] != "within"]
    windows = [window for window in fields["time_windows"] if "goal" in window]

    def nearest(slot: Slot, owners: list[_Fields]) -> _Fields:
        """With no owner, a record that nothing reads."""
        return min(owners, key=lambda owner: sentence.distance(slot, by_span[owner["span"]]), default={})

    for slot, role in roles.items():
        goal = next((goal["name"] for goal in goals if set(slot.ids) & set(goal["targets"])), None)
        match role:
            case SlotRole.AFTER | SlotRole.UNTIL if goal:
                nearest(slot, limits).setdefault("scope", {})[role.value] = goal
            case SlotRole.TIMED | SlotRole.TIMED_FROM if goal:
                nearest(slot, windows)["goal" if role is SlotRole.TIMED else "after"] = goal
            case SlotRole.OVER if slot.ids:
                nearest(slot, numeric)["over"] = slot.ids[0]
            case SlotRole.DISTANCE_M:
                areas = [bound for bound in bounds if bound["signal"] == "within" and "distance_m" not in bound]
                if not areas:
                    bounds += (areas := [{"signal": "within", "target": HOME, "span": slot.span}])
                nearest(slot, areas)["distance_m"] = slot.value
    for slot in (slot for slot, role in roles.items() if role is SlotRole.WITHIN_M):
        nearest(slot, [bound for bound in numeric if "over" in bound])["within_m"] = slot.value
    for (begins, _), clause_role in clauses.items():
        if clause_role is ClauseRole.WAY_BACK and limits:
            min(limits, key=lambda limit: abs(limit["span"][0] - begins)).setdefault("scope", {"way_back": True})
    if (
        ClauseRole.RETURN in clauses.values()
        and goals
        and (goals[-1]["action"] not in _ENDINGS or "dwell_s" in goals[-1])
    ):
        fields["sequence"] += [{"before": goal["name"], "after": "back"} for goal in goals]
        goals.append({"name": "back", "action": "reach", "targets": [HOME]})
    triggers, answers = (
        [s for s in roles if roles[s] is r and s.ids] for r in (SlotRole.TRIGGER, SlotRole.CONDITIONAL)
    )
    for number, (trigger, answer) in enumerate(zip(triggers, answers, strict=False)):
        goals.append({"name": f"if{number}", "action": "reach", "targets": answer.ids, "if_entering": trigger.ids[0]})
    return fields
