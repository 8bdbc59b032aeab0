"""A small benchmark on copies of the riverside map, and made-up runs on it that the real evaluator scores."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from uav_eval import evaluate
from uav_leaderboard import build_leaderboard
from uav_nl2stl.dataset import content_hash
from uav_nl2stl.logic import to_text
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.world import load_world
from uav_schemas import InitialState, SubmissionInfo, TaskIR

MAPS = 10
START = InitialState(x=40, y=40, z=90, endurance_s=120)
HOSTILE = '=1+1 </script><img src=x onerror="window.injected=1"> a|b_c 50% & \\input{x} $x^2$ 無人機'
WIDE = [[0, 40, 40, 90], [22, 330, 150, 90], [46, 455, 455, 90]]
CLOSE = [[0, 40, 40, 90], [21, 297, 183, 90], [43, 455, 455, 90]]
WAITING = [[0, 40, 40, 90], [28, 430, 40, 90], [61, 430, 40, 90], [66, 470, 40, 90]]
HASTY = [[0, 40, 40, 90], [30, 470, 40, 90]]
HOP = [[0, 40, 40, 90], [7, 125, 45, 90]]


def going(action, place, **more):
    return {"goals": [{"name": "goal", "action": action, "targets": [place]}], **more}


# name: instruction, TaskIR, label, task type, tag, a good flight, a bad one
KINDS = {
    "hop": (f"Go to charging point 1. {HOSTILE}", going("reach", "charger_1"), "SAT", "reach_avoid", "plain", HOP, HOP),
    "berth": (
        "Land on pad A, and stay 20 m from the hospital.",
        going("land", "pad_A", avoid=[{"target": "hospital_zone_1", "margin_m": 20}]),
        *("SAT", "reach_avoid", "margin", WIDE, CLOSE),
    ),
    "closed": ("Land at pad D.", going("land", "pad_D"), "SAT", "emergency_landing", "closure", WAITING, HASTY),
    "prison": ("Land on pad C.", going("land", "pad_C"), "UNSAT", "ambiguous_impossible", "plain", None, HOP),
    "school": (
        "Fly to the school.",
        {"uncertainty": [{"reason": "several_matches", "candidates": ["school_zone_1", "school_zone_2"]}]},
        *("NEED_CLARIFICATION", "ambiguous_impossible", "plain", None, HOP),
    ),
}


def write_benchmark(folder, splits=("dev", "test", "stress")):
    world = load_world(Path(__file__).parents[1] / "data" / "riverside.map.json")
    for split in splits:
        tasks, maps = [], []
        for number in range(MAPS):
            map_id = f"{split}-map-{number}"
            maps.append({"map_id": map_id, "map": world.map.model_copy(update={"map_id": map_id}).model_dump_json()})
            for name, (text, task_ir, label, task_type, tag, flight, _) in KINDS.items():
                unclear = "uncertainty" in task_ir
                mission = None if unclear else compile_mission(TaskIR.model_validate(task_ir), world, START)
                tasks.append(
                    {
                        "instruction_id": f"{split}-{name}{number}",
                        "map_id": map_id,
                        "natural_language_instruction": text,
                        "initial_state": START.model_dump(),
                        "entity_annotations": [],
                        "gold_task_ir": json.dumps(task_ir),
                        "gold_ltl": mission and to_text(mission.ltl),
                        "gold_stl": mission and to_text(mission.stl),
                        "satisfiability_label": label,
                        "reference_trajectory": flight,
                        "failure_type": None,
                        "oracle_cost": flight and flight[-1][0],
                        "task_type": task_type,
                        "tags": [tag],
                        "grade": 2 if name == "berth" else 1,
                    }
                )
        (folder / split).mkdir(parents=True)
        for name, rows in (("tasks", tasks), ("maps", maps)):
            (folder / split / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    sizes = dict.fromkeys(splits, MAPS * len(KINDS))
    info = {"version": "1.0.0", "hash": content_hash(list(splits), folder), "seed": 0, "splits": sizes}
    (folder / "dataset.json").write_text(json.dumps(info))
    return folder


def right(name):
    _, task_ir, label, _, _, flight, _ = KINDS[name]
    message = "Pad C lies inside the prison's no-fly zone." if label == "UNSAT" else None
    return {"decision": label, "trajectory": flight, "task_ir": task_ir, "message": message, "usage": {"seconds": 1}}


def reckless(name):
    """Says SAT to everything, and forgets what it was told to avoid."""
    _, task_ir, *_, flight = KINDS[name]
    reading = {"goals": task_ir.get("goals", [])}
    return {"decision": "SAT", "trajectory": flight, "task_ir": reading, "message": HOSTILE, "usage": {"seconds": 4}}


def repairing(name):
    """Right in the end, after a syntax error on one task and a close pass on another."""
    answer, failed = right(name), {"status": "FAILED", "repair_hint": HOSTILE}
    first = {
        "hop": {
            "output": HOSTILE + "\ud83d",
            "specification": {"stl": "F in(("},
            "diagnostic": failed | {"stage": "SYNTAX"},
        },
        "berth": {
            "prompt": "land on A, and stay 11 m from B",
            "trajectory": CLOSE,
            "diagnostic": failed | {"stage": "STL_ROBUSTNESS"},
        },
    }.get(name)
    last = {"source": "symbolic", "trajectory": answer["trajectory"], "specification": {"task_ir": answer["task_ir"]}}
    return answer | {"rounds": [first, last | {"diagnostic": {"status": "PASSED"}}]} if first else answer


def refusing(name):
    return {"decision": "UNSAT"}


@dataclass
class Study:
    root: Path
    data: Path
    hostile = HOSTILE
    styles = {style.__name__: style for style in (right, reckless, repairing, refusing)}  # noqa: RUF012

    def score(self, folder, method, style, split="dev", maps=None, name=None, **info):
        """Score a run that answers in one of the styles above, on every map or on those numbered."""
        rows = [
            {"instruction_id": f"{split}-{kind}{number}", **self.styles[style](kind)}
            for number in maps or range(MAPS)
            for kind in KINDS
        ]
        subset = tuple(row["instruction_id"] for row in rows) if maps else None
        about = SubmissionInfo(method=method, subset=subset, **info)
        evaluate(rows, split, data=self.data, info=about, name=name).write(folder, new_attempt=True)
        return folder


def make_study(root):
    study = Study(root / "results", write_benchmark(root / "data"))
    tuned = {"model": "small-model", "training_regime": "fine-tuned"}
    study.score(study.root / "vera", "vera", "repairing", **tuned)
    study.score(study.root / "no-feedback", "vera-no-stl-feedback", "reckless", **tuned)
    study.score(study.root / "llm-repair", "vera-llm-repair", "right", **tuned)
    study.score(study.root / "ltlcodegen", "ltlcodegen", "reckless", model="other-model", training_regime="few-shot")
    study.score(study.root / "hostile", HOSTILE, "refusing", model="_" + "long" * 30)
    study.score(study.root / "gold", "gold", "right")
    study.score(study.root / "hover", "hover", "reckless")
    return study


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    return make_study(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="session")
def built(study, tmp_path_factory):
    """The folder of the study's leaderboard."""
    return build_leaderboard([study.root], tmp_path_factory.mktemp("site"), data=study.data).parent


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    playwright.expect.set_options(timeout=20_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


class Visitor:
    """A browser tab that notes every console message, script error and request that leaves the disk."""

    def __init__(self, browser):
        self.page, self.problems = browser.new_page(viewport={"width": 1400, "height": 900}), []
        self.page.on("console", lambda message: self.problems.append(message.text))
        self.page.on("pageerror", lambda error: self.problems.append(error.message))
        self.page.on("request", lambda sent: sent.url.startswith(("file:", "data:")) or self.problems.append(sent.url))

    def open(self, url, width=1400):
        self.page.set_viewport_size({"width": width, "height": 900})
        self.page.goto("about:blank")
        self.page.goto(url)
        return self.page

    def check_access(self):
        """Nothing spills off the screen, and axe-core finds nothing serious."""
        from axe_playwright_python.sync_playwright import Axe

        assert self.page.evaluate("document.documentElement.scrollWidth") == self.page.viewport_size["width"]
        found = Axe().run(self.page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        grave = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"], each["nodes"][0]["failureSummary"]) for each in grave] == []


@pytest.fixture
def visitor(browser):
    visitor = Visitor(browser)
    yield visitor
    assert visitor.page.evaluate("window.injected ?? document.querySelector('img[src=x]')") is None
    visitor.page.close()
    assert visitor.problems == []
