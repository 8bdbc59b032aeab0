"""A planned mission for people: the formulas, the rounds, the verdict and the preflight summary."""

from collections.abc import Iterator

from uav_agents.vera import PlannedMission, Question, read_back
from uav_eval.cli._report import print_diagnostic, print_lines
from uav_nl2stl.preflight import Preflight
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas import Decision, Round, TaskIR

_MOST_FORMULA_CHARS = 1200


def print_mission(planned: PlannedMission, world: World, question: Question | None = None) -> None:
    prediction, task_ir, preflight = planned.prediction, planned.task_ir, planned.preflight(world)
    if task_ir and not task_ir.uncertainty:
        if preflight is None:
            print_lines(["Understood as", *(f"  {line}" for line in read_back(task_ir, world, planned.start)), ""])
        print_lines([f"LTL  {_shortened(prediction.ltl)}", f"STL  {_shortened(prediction.stl)}", ""])
    if prediction.rounds and prediction.decision is not Decision.NEED_CLARIFICATION:
        print_lines(["Rounds", *_rounds(prediction.rounds), ""])
    if question:
        asked, *choices = question.lines()
        others = [
            f'"{doubt.text}"' for doubt in (task_ir or TaskIR()).uncertainty if doubt.span not in (question.span, None)
        ]
        print_lines([f"{prediction.decision}: {asked}", *choices])
        print_lines([f"There are also questions about {', '.join(others)}."] if others else [])
        print_lines([f"To answer, run this again with one more --answer: {'a number or ' if choices else ''}words."])
        return
    if preflight is None:
        print_lines([f"{prediction.decision}: {prediction.message}"])
        print_lines(f"Map: {assumption}" for assumption in world.map.assumptions)
        return
    print_diagnostic(verify(prediction.trajectory, world, prediction.stl, start=planned.start))
    manner = "flyable" if prediction.flyable else "NOT flyable as it stands"
    print_lines([f"SAT: {preflight.distance_m:.0f} m in {preflight.duration_s:.1f} s, {manner}.", ""])
    print_lines(_preflight(preflight))


def _preflight(preflight: Preflight) -> Iterator[str]:
    yield "Preflight"
    for heading, lines in preflight.rows():
        if lines is preflight.enforced or heading == "Only noted":
            yield from (f"  {heading}:", *(f"    {line}" for line in lines))
        else:
            yield from (f"  {heading}: {line}" for line in lines)


def _shortened(formula: str | None) -> str:
    text = formula or ""
    return text if len(text) <= _MOST_FORMULA_CHARS else f"{text[:_MOST_FORMULA_CHARS]} ... (--json has it whole)"


def _rounds(rounds: tuple[Round, ...]) -> Iterator[str]:
    for number, each in enumerate(rounds, 1):
        found = each.diagnostic
        verdict = "read" if found is None else "passed" if found.passed else f"failed at {found.stage}"
        hint = f": {found.repair_hint}" if found and not found.passed and each is not rounds[-1] else ""
        yield f"  {number}. {each.source.replace('_', ' ')}, {verdict}{hint}"
