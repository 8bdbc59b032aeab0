"""`uav-eval submit` on the gold answers, with their TaskIR and formulas, to the first tasks of train."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Measurement, best_of, peak_mb
from uav_eval import evaluate, gold_predictions
from uav_eval.submission import PLAIN_FILE, to_json_line
from uav_nl2stl import dataset
from uav_nl2stl.logic import parse
from uav_nl2stl.logic.rtamt_bridge import rtamt_available
from uav_schemas.files import read_json_lines, write_atomically
from uav_schemas.result import SCORES_FILE

SPLIT = "train"
TASKS = 400
TENFOLD_AT_MOST = 12.0


def run() -> Iterator[Measurement]:
    with TemporaryDirectory() as scratch:
        few, many = (_first_tasks(count, Path(scratch)) for count in (TASKS // 10, TASKS))
        if rtamt_available():
            ours_s, ours = best_of(partial(_submit, many, "native"))
            rtamt_s, theirs = best_of(partial(_submit, many, "rtamt"), repeats=1)
            yield Measurement(
                f"{TASKS} tasks, whole process", ours_s, "with RTAMT", rtamt_s, ours == theirs, at_least=5
            )

        name, other = f"{TASKS // 10} tasks", "ten times the tasks"
        (few_s, few_ess), (many_s, many_ess) = (best_of(partial(_ess, folder), repeats=2) for folder in (few, many))
        agree = few_ess == many_ess == 1
        yield Measurement(name, few_s, other, many_s, agree, at_most=TENFOLD_AT_MOST)
        few_mb, many_mb = (peak_mb(partial(_ess, folder)) for folder in (few, many))
        yield Measurement(f"{name}, memory", few_mb, other, many_mb, agree, at_most=TENFOLD_AT_MOST, unit="MB")


def _first_tasks(count: int, parent: Path) -> Path:
    """A folder that is both the data and the submission."""
    folder, tasks, maps = parent / str(count), dataset.load_dataset(SPLIT)[:count], dataset.load_maps(SPLIT)
    used = dict.fromkeys(task.map_id for task in tasks)
    rows = {
        dataset.TASKS_FILE: [task.model_dump_json() for task in tasks],
        dataset.MAPS_FILE: [json.dumps({"map_id": key, "map": maps[key].model_dump_json()}) for key in used],
    }
    for name, lines in rows.items():
        write_atomically(folder / SPLIT / name, "\n".join(lines))
    info = dataset.dataset_info().model_copy(update={"splits": {SPLIT: count}})
    write_atomically(folder / dataset.INFO_FILE, info.model_dump_json())
    write_atomically(folder / PLAIN_FILE, "".join(map(to_json_line, gold_predictions(SPLIT, folder))))
    return folder


def _submit(folder: Path, monitor: str) -> list[object]:
    """Every task's score, each clause's margin included."""
    options = ["--split", SPLIT, "--data", str(folder), "--monitor", monitor, "--out", str(folder / monitor)]
    subprocess.run([sys.executable, "-m", "uav_eval", "submit", folder, *options], check=True, capture_output=True)
    return [score for _, score in read_json_lines(folder / monitor / SCORES_FILE)]


def _ess(folder: Path) -> float | None:
    parse.cache_clear()
    return evaluate(folder, SPLIT, data=folder).metrics.ess
