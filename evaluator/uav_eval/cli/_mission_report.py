"""A planned mission for people: what was understood, the formulas, the rounds and the verdict."""

from collections.abc import Iterator

from uav_agents.vera import PlannedMission
from uav_eval.cli._report import print_diagnostic, print_lines
from uav_nl2stl.mission import lower, read_back
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World, as_trajectory
from uav_nl2stl.world.trajectory import length_m
from uav_schemas import Decision, Round


def print_mission(planned: PlannedMission, world: World) -> None:
    prediction, task_ir = planned.prediction, planned.task_ir
    if task_ir and not task_ir.uncertainty:
        x, y, z = planned.start.position
        understood = [
            f"Start at x = {x:.1f}, y = {y:.1f}, z = {z:.1f}.",
            *read_back(lower(task_ir, world, planned.start), world),
        ]
        print_lines(["Understood as", *(f"  {sentence}" for sentence in understood), ""])
        print_lines([f"LTL  {prediction.ltl}", f"STL  {prediction.stl}", ""])
    if prediction.rounds and prediction.decision is not Decision.NEED_CLARIFICATION:
        print_lines(["Rounds", *_rounds(prediction.rounds), ""])
    if prediction.decision is not Decision.SAT:
        print_lines([f"{prediction.decision}: {prediction.message}"])
        return
    flight = as_trajectory(prediction.trajectory)
    print_diagnostic(verify(flight, world, prediction.stl, start=planned.start))
    manner = "flyable" if prediction.flyable else "NOT flyable as it stands: it breaks the acceleration or turn limit"
    print_lines([f"SAT: {length_m(flight):.0f} m in {flight[-1, 0]:.1f} s, {manner}."])
    print_lines([f"Note: {prediction.message}"] if prediction.message else [])


def _rounds(rounds: tuple[Round, ...]) -> Iterator[str]:
    for number, each in enumerate(rounds, 1):
        found = each.diagnostic
        verdict = "read" if found is None else "passed" if found.passed else f"failed at {found.stage}"
        hint = f": {found.repair_hint}" if found and not found.passed and each is not rounds[-1] else ""
        yield f"  {number}. {each.source.replace('_', ' ')}, {verdict}{hint}"
