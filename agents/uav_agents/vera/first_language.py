"""Data 1.0.0 was written before the wider language, and gives some of its words a looser meaning."""

from uav_schemas.task_ir import Action, Goal, TaskIR


def in_first_language(task_ir: TaskIR) -> TaskIR:
    """There, to land is to finish at a place, and to survey or circle a place is to stay at it."""

    def loosened(goal: Goal) -> Goal:
        if goal.action in (Action.TOUCH_DOWN, Action.FINISH) and goal.dwell_s is None:
            return goal.model_copy(update={"action": Action.LAND})
        if goal.action in (Action.SURVEY, Action.ORBIT) and (goal.laps, goal.radius_m, goal.spacing_m) == (
            1,
            None,
            None,
        ):
            return goal.model_copy(update={"action": Action.HOLD})
        return goal

    return task_ir.model_copy(update={"goals": tuple(map(loosened, task_ir.goals))})
