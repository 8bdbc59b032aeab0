"""How hard the data is for a model with no tools, and how often a careful reader disputes its labels.

python -m benchmarks.blind ask DIR       writes the rules and the inputs of a sample, with no gold
python -m benchmarks.blind score DIR     scores DIR/answers*.jsonl
python -m benchmarks.blind review DIR    writes the same tasks with label, readback and evidence
python -m benchmarks.blind tally DIR     counts DIR/verdicts*.jsonl, each row an `id`, a `verdict` and a `note`

The model writes a TaskIR, which the reference planner flies; or, with --own-flights, the flight itself.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from random import Random

from pydantic import ValidationError
from statsmodels.stats.proportion import proportion_confint

from uav_eval import Scorer
from uav_eval.answer import GoldTask
from uav_nl2stl.dataset import data_folder, load_manifest, load_maps
from uav_nl2stl.mission import lower, read_back
from uav_nl2stl.planning import FlightOptions, FlightStatus, fly_mission
from uav_nl2stl.world import World
from uav_schemas import InputError, Label, Task, TaskIR, WorldMap
from uav_schemas.files import read_json_lines, read_text, write_atomically

_DOCS = Path(__file__).parent.parent / "docs"
_PARTS = 4
_TASK = """# Your task

Each task is an instruction, a start and a map. Answer once, by thought alone. Write one line of JSON for each:

{{"id": "...", "decision": "SAT" or "UNSAT" or "NEED_CLARIFICATION", {}

A map lists `id | names | address | z | when active | footprint corners`; an id begins with its kind or category.
"""
_WITH_PLANNER = """"task_ir": {...}}

Give the TaskIR with SAT and with UNSAT; spans may be left out. A planner flies the TaskIR of a SAT answer, and the
flight is judged against the true meaning. Whether the mission can be flown at all is for you to decide."""
_OWN_FLIGHT = """"trajectory": [[t, x, y, z], ...]}

Give the trajectory with SAT alone. It is judged against the true meaning and the standing rules, exactly and on whole
segments. Acceleration is not bounded. No TaskIR is wanted: its description below says what the words demand."""


def sample_of(tasks: list[Task], size: int) -> list[Task]:
    """In proportion by grade and label, with at most one task of a pair, since each would give the other away."""
    strata, taken = defaultdict(list), set[str]()
    for task in Random(0).sample(tasks, len(tasks)):
        strata[task.grade or 0, task.satisfiability_label].append(task)
    chosen: list[Task] = []
    passed = 0
    for _, members in sorted(strata.items()):
        passed += len(members)
        for task in members:
            if len(chosen) < round(size * passed / len(tasks)) and (task.pair_id or task.instruction_id) not in taken:
                taken.add(task.pair_id or task.instruction_id)
                chosen.append(task)
    return sorted(chosen, key=lambda task: (task.map_id, task.instruction_id))


def _map_lines(world_map: WorldMap) -> Iterator[str]:
    yield f"\n## Map {world_map.map_id}\nsize: {list(world_map.size)}\nrules: {world_map.rules.model_dump_json()}"
    if terrain := world_map.terrain:
        yield f"ground heights every {terrain.cell_m:g} m; each line runs east from x = 0, and the first is y = 0:"
        yield from (" ".join(f"{height:g}" for height in row) for row in terrain.heights_m)
    for entity in sorted(world_map.entities, key=lambda entity: entity.id.rpartition("_")[0]):
        active = f"{entity.active[0]:g} s to {entity.active[1] or 'no end'}" if entity.active else ""
        corners = " ".join(f"{x:g},{y:g}" for x, y in entity.footprint)
        heights = f"{entity.z[0]:g}-{entity.z[1]:g}"
        yield "|".join([entity.id, ";".join(entity.names), entity.address or "", heights, active, corners])


def _input_lines(task: Task) -> Iterator[str]:
    yield f"\n### {task.instruction_id}\nstart: {task.initial_state.model_dump_json()}"
    yield task.natural_language_instruction


def _evidence_lines(task: Task, world: World, reason: str) -> Iterator[str]:
    yield from _input_lines(task)
    yield f"LABEL: {task.satisfiability_label} {reason}"
    yield from (f"  place: {a.text!r} = {list(a.entity_ids)} ({a.role})" for a in task.entity_annotations)
    for doubt in TaskIR.model_validate_json(task.gold_task_ir).uncertainty:
        reply = task.clarification and task.clarification.answer
        yield f"  question: {doubt.text!r} ({doubt.reason}); the reply is {reply!r}"
    meant = TaskIR.model_validate_json(task.clarification.task_ir if task.clarification else task.gold_task_ir)
    yield from (f"  readback: {line}" for line in read_back(lower(meant, world, task.initial_state), world))
    if task.reference_trajectory:
        yield f"  evidence: a verified flight of {task.reference_trajectory[-1][0]:.1f} s"
    if task.conflict:
        yield f"  conflict: {', '.join(clause.field for clause in task.conflict)}"


def _write_parts(
    stem: Path, preface: str, tasks: list[Task], maps: dict[str, WorldMap], lines_of: Callable[[Task], Iterator[str]]
) -> None:
    missions, dataset = (read_text(_DOCS / name) for name in ("missions.md", "dataset.md"))
    conventions = re.findall(r"^## Conventions$.*?(?=^## )", dataset, re.DOTALL | re.MULTILINE)
    rules = [preface, missions[missions.index("## The world") :], *conventions]
    write_atomically(stem.with_name("rules.md"), "\n".join(rules))
    parts: dict[int, list[str]] = defaultdict(list)
    for number, (map_id, own) in enumerate(groupby(tasks, key=lambda task: task.map_id)):
        parts[number % _PARTS + 1] += [*_map_lines(maps[map_id]), *(line for task in own for line in lines_of(task))]
    for number, lines in parts.items():
        write_atomically(stem.with_name(f"{stem.name}-{number}.md"), "\n".join(lines) + "\n")


def _by_own_flight(case: GoldTask, answer: dict[str, object], scorer: Scorer) -> dict[str, bool]:
    row = {"decision": answer.get("decision", "ERROR"), "trajectory": answer.get("trajectory")}
    score = scorer.score({"instruction_id": case.task.instruction_id, **row})
    return {
        "Task success": score.success,
        "Right decision": score.decision.value == score.label.value if score.decision else False,
        "Falsely called safe": bool(score.false_safe),
    }


def _by_planner(case: GoldTask, answer: dict[str, object], scorer: Scorer) -> dict[str, bool]:
    """By the model's own decision; and with the planner deciding, from its TaskIR, between SAT and UNSAT."""
    task, decision = case.task, answer.get("decision")
    label = task.satisfiability_label
    own = planners = label == decision
    if Label.NEED_CLARIFICATION not in (label, decision):
        status = flight = None
        with suppress(InputError, ValidationError):
            task_ir = TaskIR.model_validate(answer.get("task_ir"))
            outcome = fly_mission(task_ir, case.world, task.initial_state, FlightOptions(smooth=False, timeout_s=300))
            status, flight = outcome.status, None if outcome.trajectory is None else outcome.trajectory.tolist()
        if label is Label.UNSAT:
            planners = status is FlightStatus.IMPOSSIBLE
        else:
            planners = _by_own_flight(case, {"decision": "SAT", "trajectory": flight}, scorer)["Task success"]
            own = own and planners
    return {"Task success": own, "With the planner deciding": planners}


def _rows_by_id(folder: Path, stem: str) -> dict[str, dict[str, object]]:
    return {row["id"]: row for path in sorted(folder.glob(f"{stem}*.jsonl")) for _, row in read_json_lines(path)}


def _tally(folder: Path, tasks: list[Task]) -> None:
    given = _rows_by_id(folder, "verdicts")
    rows = {task.instruction_id: given.get(task.instruction_id, {"verdict": "not read"}) for task in tasks}
    print(*(f"{count} {name}" for name, count in Counter(row["verdict"] for row in rows.values()).items()), sep=", ")
    for task_id, row in rows.items():
        if row["verdict"] != "right":
            print(task_id, row["verdict"], row.get("note", ""))


def _score(folder: Path, tasks: list[Task], scorer: Scorer, own_flights: bool) -> None:
    answers = _rows_by_id(folder, "answers")
    judge, groups = _by_own_flight if own_flights else _by_planner, defaultdict(list)
    scores = {
        t.instruction_id: judge(scorer.case(t.instruction_id), answers.get(t.instruction_id, {}), scorer) for t in tasks
    }
    for task in tasks:
        for group in ("all", f"grade {task.grade}", f"label {task.satisfiability_label}"):
            groups[group].append(scores[task.instruction_id])
    print(f"{len(answers.keys() & scores.keys())} of {len(tasks)} answered; data {scorer.dataset.hash:.12}\n")
    columns = list(groups["all"][0])
    print(f"| Tasks | n | {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) + 1)}")
    for group, rows in sorted(groups.items()):
        counts = [sum(row[column] for row in rows) for column in columns]
        intervals = ((count / len(rows), *proportion_confint(count, len(rows), method="wilson")) for count in counts)
        print(f"| {group} | {len(rows)} | {' | '.join('{:.2f} ({:.2f} to {:.2f})'.format(*i) for i in intervals)} |")
    print("\nFailed:", *(task_id for task_id, score in scores.items() if not score["Task success"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("ask", "score", "review", "tally"))
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--split", default="test")
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--data", type=Path, help="a folder from `uav-eval generate`; default: data 2.0.0")
    parser.add_argument("--own-flights", action="store_true", help="the model has no planner")
    options = parser.parse_args()
    data = options.data or data_folder(version="2.0.0")
    scorer, maps = Scorer(options.split, data=data), load_maps(options.split, data)
    tasks = sample_of(list(scorer.tasks.values()), options.size)
    if options.action == "score":
        _score(options.folder, tasks, scorer, options.own_flights)
    elif options.action == "tally":
        _tally(options.folder, tasks)
    elif options.action == "ask":
        preface = _TASK.format(_OWN_FLIGHT if options.own_flights else _WITH_PLANNER)
        _write_parts(options.folder / "tasks", preface, tasks, maps, _input_lines)
    else:
        proofs = {row.instruction_id: row.certificate for row in load_manifest(options.split, data)}

        def lines_of(task: Task) -> Iterator[str]:
            proof = proofs[task.instruction_id]
            return _evidence_lines(task, World.of(maps[task.map_id]), proof.reason if proof else "")

        _write_parts(options.folder / "review", "", tasks, maps, lines_of)


if __name__ == "__main__":
    main()
