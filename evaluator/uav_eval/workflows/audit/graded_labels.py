"""The evidence that data 2 adds: replies, conflicts, tight deadlines, and limits that bite one by one."""

from collections.abc import Iterator

from uav_eval.workflows.audit import labels
from uav_eval.workflows.audit.corpus import AuditedTask
from uav_nl2stl.certificates import certify_mission
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.planning import FlightOptions, FlightStatus, fly_mission
from uav_nl2stl.verifier import verify
from uav_schemas import Label, TaskIR

TIGHT_SHARE = 0.05
_QUICKEST = FlightOptions(smooth=False, timeout_s=labels.PLANNING_BUDGET_S)


def gold(entry: AuditedTask) -> Iterator[str]:
    task = entry.task
    yield from labels.gold(entry)
    if bool(task.conflict) != (entry.label is Label.UNSAT):
        yield "a conflict goes with UNSAT, and only with it"
    if (task.clarification is not None) != (entry.label is Label.NEED_CLARIFICATION):
        yield "a reply goes with NEED_CLARIFICATION, and only with it"
    if not entry.world.on_surface(*task.initial_state.position):
        yield "it starts in the air"


def replies(entry: AuditedTask) -> Iterator[str]:
    if reply := entry.task.clarification:
        start = entry.task.initial_state
        mission = compile_mission(TaskIR.model_validate_json(reply.task_ir), entry.world, start)
        if not verify(reply.reference_trajectory, entry.world, mission.stl, ltl=mission.ltl, start=start).passed:
            yield "the flight for the mended mission fails"


def certificates(entry: AuditedTask) -> Iterator[str]:
    stored, proof = entry.row.certificate, certify_mission(entry.form, entry.world, entry.task.initial_state)
    if proof is None:
        yield "no certificate proves it impossible"
    elif stored and {stored.kind, entry.task.failure_type} != {proof.kind}:
        yield f"the certificate or failure_type is not of the proof's kind, {proof.kind}"
    elif "tight_deadline" in entry.task.tags and (proof.limit_s or 0) < (1 - TIGHT_SHARE) * (proof.needed_s or 1):
        yield "is tagged tight_deadline, but its limit is over 5% short"


def oracle(entry: AuditedTask) -> Iterator[str]:
    outcome = fly_mission(entry.task_ir, entry.world, entry.task.initial_state, _QUICKEST)
    if outcome.status is not FlightStatus.FLOWN:
        yield f"the reference planner finds no flight ({outcome.status})"


def idle_limits(entry: AuditedTask) -> Iterator[bool]:
    """For each avoid and bound: does the quickest flight that ignores it, and the deadlines, keep it all the same?"""
    waits = tuple(window for window in entry.task_ir.time_windows if window.earliest_s)
    timeless, start = entry.task_ir.model_copy(update={"time_windows": waits}), entry.task.initial_state
    whole = compile_mission(timeless, entry.world, start).stl
    for field in ("avoid", "metric_bounds"):
        for clause in getattr(timeless, field):
            others = tuple(other for other in getattr(timeless, field) if other is not clause)
            flight = fly_mission(timeless.model_copy(update={field: others}), entry.world, start, _QUICKEST).trajectory
            yield flight is None or verify(flight, entry.world, whole, start=start).passed
