"""Does each task's evidence bear out its label?"""

import math
from collections.abc import Iterator

from uav_eval.workflows.audit.corpus import AuditedTask
from uav_nl2stl.certificates import certify, certify_mission
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import rtamt_bridge, spot_bridge, to_text
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.planning import PlanStatus, plan
from uav_nl2stl.verifier import Flight, FlightTrace, standing_rules, verify
from uav_nl2stl.world import as_trajectory
from uav_schemas import Label

ENDURANCE_RATIOS = (1.3, 2.0)
ROUNDING_S = 0.1
PLANNING_BUDGET_S = 300.0


def gold(entry: AuditedTask) -> Iterator[str]:
    """The fields that go with the label, and formulas that say what the TaskIR does."""
    task, label = entry.task, entry.label
    unclear = label is Label.NEED_CLARIFICATION
    for field, present, wanted in (
        ("reference_trajectory", task.reference_trajectory is not None, label is Label.SAT),
        ("oracle_cost", task.oracle_cost is not None, label is Label.SAT),
        ("failure_type", task.failure_type is not None, label is not Label.SAT),
        ("a certificate", entry.row.certificate is not None, label is Label.UNSAT),
        ("an uncertainty", bool(entry.task_ir.uncertainty), unclear),
        ("gold_stl", task.gold_stl is not None, not unclear),
        ("gold_ltl", task.gold_ltl is not None, not unclear),
        ("endurance_s", task.initial_state.endurance_s is not None, True),
    ):
        if present != wanted:
            yield f"is {label}, but {'has' if present else 'lacks'} {field}"
    if not unclear:
        mission = compile_mission(entry.task_ir, entry.world, task.initial_state)
        for field, stored, compiled in (("gold_stl", entry.stl, mission.stl), ("gold_ltl", entry.ltl, mission.ltl)):
            if to_text(stored) != to_text(compiled):
                yield f"{field} is not what the gold TaskIR compiles to"


def flights(entry: AuditedTask) -> Iterator[str]:
    task, flight = entry.task, as_trajectory(entry.task.reference_trajectory)
    diagnostic = verify(flight, entry.world, entry.stl, ltl=entry.ltl, start=task.initial_state)
    if not diagnostic.passed:
        yield f"the reference flight fails at {diagnostic.stage}: {diagnostic.violated_clause or 'the wrong start'}"


def oracle(entry: AuditedTask) -> Iterator[str]:
    """The cost is planned again from the stored gold, and the endurance is in proportion to it."""
    cost_s, endurance_s = entry.task.oracle_cost or 0.0, entry.task.initial_state.endurance_s or 0.0
    result = plan(entry.stl, entry.world, entry.task.initial_state, timeout_s=PLANNING_BUDGET_S)
    if result.cost_s is None:
        yield f"the planner finds no flight ({result.status})"
    elif not math.isclose(result.cost_s, cost_s, abs_tol=ROUNDING_S):
        yield f"oracle_cost is {cost_s:.1f} s, but the quickest flight on the lattice takes {result.cost_s:.1f} s"
    least_s, most_s = (ratio * cost_s for ratio in ENDURANCE_RATIOS)
    if not least_s - ROUNDING_S <= endurance_s <= most_s + ROUNDING_S:
        yield f"the endurance, {endurance_s:g} s, is outside {least_s:.0f} to {most_s:.0f} s"


def rtamt(entry: AuditedTask) -> Iterator[str]:
    rules = standing_rules(entry.world, entry.task.initial_state.endurance_s, bool(entry.form.landing_areas))
    formula = f.all_of([entry.stl, *(rule.formula for rule in rules)])
    if not (robustness := rtamt_bridge.robustness(formula, _trace(entry))) > 0:
        yield f"RTAMT gives the reference flight a robustness of {robustness:g}"


def spot(entry: AuditedTask) -> Iterator[str]:
    if not spot_bridge.holds(entry.ltl, _trace(entry)):
        yield "Spot finds that the reference flight breaks gold_ltl"


def certificates(entry: AuditedTask) -> Iterator[str]:
    """The proof is made again, and has to agree with the stored one."""
    stored, proof = entry.row.certificate, certify(entry.stl, entry.world, entry.task.initial_state)
    if proof is None:
        yield "no certificate proves it impossible"
    elif certify_mission(entry.form, entry.world, entry.task.initial_state) is None:
        yield "a certificate refutes its formula, but none its normal form"
    elif stored and {stored.kind, entry.task.failure_type} != {proof.kind}:
        yield f"the certificate or failure_type is not of the proof's kind, {proof.kind}"
    elif stored and stored.lower_bound_s is not None and stored.deadline_s is not None:
        if stored.lower_bound_s <= stored.deadline_s:
            yield "the certificate's lower bound is within its deadline"
        elif proof.needed_s is None or stored.lower_bound_s > proof.needed_s + ROUNDING_S:
            yield "the certificate's lower bound is more than can be proven"


def search(entry: AuditedTask) -> Iterator[str]:
    """A second opinion from the planner. The endurance is lifted: the defect has to be the cause."""
    tireless = entry.task.initial_state.model_copy(update={"endurance_s": None})
    result = plan(entry.stl, entry.world, tireless, timeout_s=PLANNING_BUDGET_S)
    if result.status is PlanStatus.FOUND:
        yield f"is UNSAT, but the planner flies it in {result.cost_s:.1f} s"
    elif result.status is not PlanStatus.INFEASIBLE:
        yield f"the planner cannot confirm that it is impossible ({result.status})"


def _trace(entry: AuditedTask) -> FlightTrace:
    flight = as_trajectory(entry.task.reference_trajectory)
    return Flight(flight, entry.world, may_land=bool(entry.form.landing_areas)).sampled()
