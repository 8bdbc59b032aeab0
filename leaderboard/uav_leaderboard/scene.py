"""What a picture of a mission needs to know of its TaskIR."""

from enum import StrEnum

from uav_schemas import TaskIR
from uav_schemas.task_ir import Bound, StayWithin


class Part(StrEnum):
    """The part that a place plays in a mission."""

    GOAL = "goal"
    AVOID = "avoid"
    WITHIN = "within"
    FALLBACK = "fallback"
    CANDIDATE = "candidate"


def parts_of(task_ir: TaskIR) -> dict[str, Part]:
    """By entity id, for a TaskIR whose selections are resolved. Of two parts, the later one here is shown."""
    return {
        **{place: Part.CANDIDATE for doubt in task_ir.uncertainty for place in doubt.candidates},
        **{place: Part.FALLBACK for fallback in task_ir.fallbacks for place in fallback.targets},
        **{bound.target: Part.WITHIN for bound in task_ir.metric_bounds if isinstance(bound, StayWithin)},
        **{avoid.target: Part.AVOID for avoid in task_ir.avoid},
        **{place: Part.GOAL for goal in task_ir.goals for place in goal.targets},
    }


def altitude_limits_m(task_ir: TaskIR) -> list[float]:
    bounds = [bound for bound in task_ir.metric_bounds if isinstance(bound, Bound) and bound.signal == "altitude"]
    return sorted({limit for bound in bounds for limit in (bound.min, bound.max) if limit is not None})
