"""A few tasks of dev are clean, and each kind of defect that is planted in them is found by the check meant for it."""

import copy
import json
from dataclasses import replace
from functools import cache

import pytest

from uav_eval.workflows.audit import audit, contents, leaks, places, runner
from uav_eval.workflows.audit.corpus import load_split
from uav_nl2stl import dataset
from uav_nl2stl.logic.rtamt_bridge import rtamt_available
from uav_nl2stl.logic.spot_bridge import spot_available
from uav_schemas import Label
from uav_schemas.files import read_json_lines

FILES = ("tasks", "manifest", "maps")
ROLES = {
    "flight": lambda task, ir: task["task_type"] == "reach_avoid" and ir["avoid"] and "by_name" in task["tags"],
    "bound": lambda task, ir: task["satisfiability_label"] == "SAT" and "speed_max" in task["tags"],
    "superlative": lambda task, ir: task["satisfiability_label"] == "SAT" and "superlative" in task["tags"],
    "late": lambda task, ir: task["failure_type"] == "deadline" and "twin" in task["tags"],
    "several": lambda task, ir: task["failure_type"] == "several_matches" and "twin" not in task["tags"],
    "plain": lambda task, ir: not {"unseen_names", "unseen_combination", "long_horizon", "twin"} & set(task["tags"]),
}


class Sample:
    """The rows of a small dataset, to be damaged and then written."""

    def __init__(self):
        self.rows = {split: {name: _shipped(split, name) for name in FILES} for split in ("train", "dev")}
        tasks = sorted(self.rows["dev"]["tasks"], key=lambda task: len(task["gold_task_ir"]))
        self.ids = {
            role: next(t["instruction_id"] for t in tasks if fits(t, json.loads(t["gold_task_ir"])))
            for role, fits in ROLES.items()
        }
        self.ids["twin"] = self.row("late")["twin_id"]
        self._keep("dev", {*self.ids.values(), *(self.row(role)["twin_id"] for role in self.ids)})
        self._keep("train", {next(r["instruction_id"] for r in self.rows["train"]["manifest"] if not r["twin_id"])})

    def _keep(self, split, ids):
        rows = self.rows[split]
        rows |= {name: [row for row in rows[name] if row["instruction_id"] in ids] for name in ("tasks", "manifest")}
        rows["maps"] = [row for row in rows["maps"] if row["map_id"] in {task["map_id"] for task in rows["tasks"]}]

    def task(self, role):
        return next(task for task in self.rows["dev"]["tasks"] if task["instruction_id"] == self.ids[role])

    def row(self, role):
        return next(row for row in self.rows["dev"]["manifest"] if row["instruction_id"] == self.ids[role])

    def train(self, name):
        return self.rows["train"][name][0]

    def edit_ir(self, role, edit):
        task_ir = json.loads(self.task(role)["gold_task_ir"])
        edit(task_ir)
        self.task(role)["gold_task_ir"] = json.dumps(task_ir)

    def edit_map(self, role, edit):
        row = next(row for row in self.rows["dev"]["maps"] if row["map_id"] == self.task(role)["map_id"])
        world_map = json.loads(row["map"])
        edit(world_map)
        row["map"] = json.dumps(world_map)

    def write(self, folder):
        for split, files in self.rows.items():
            (folder / split).mkdir()
            for name, rows in files.items():
                (folder / split / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        sizes = {split: len(files["tasks"]) for split, files in self.rows.items()}
        info = {"version": "0", "hash": dataset.content_hash(list(sizes), folder), "seed": 0, "splits": sizes}
        (folder / "dataset.json").write_text(json.dumps(info))
        return folder


def _shipped(split, name):
    return [row for _, row in read_json_lines(dataset.data_folder() / split / f"{name}.jsonl")]


_clean = cache(Sample)


@pytest.fixture
def sample():
    return copy.deepcopy(_clean())


@pytest.fixture(scope="module")
def clean_report(tmp_path_factory):
    return audit(_clean().write(tmp_path_factory.mktemp("clean")))


def test_undamaged_tasks_are_clean(clean_report):
    assert clean_report.findings == ()
    assert clean_report.status == ("clean" if rtamt_available() and spot_available() else "incomplete")
    assert all(check.checked or check.not_checked for check in clean_report.checks.values())


def never_leaves(sample):
    task = sample.task("flight")
    start = task["reference_trajectory"][0]
    task["reference_trajectory"] = [start, [1.0, *start[1:]]]


def makes_late_flyable(sample):
    sample.task("late")["gold_stl"] = sample.task("twin")["gold_stl"]


def names_another_place_alike(sample):
    place = next(a for a in sample.task("flight")["entity_annotations"] if len(a["entity_ids"]) == 1)

    def rename(world_map):
        next(e for e in world_map["entities"] if e["id"] not in place["entity_ids"])["names"].append(place["text"])

    sample.edit_map("flight", rename)


def picks_a_loser(sample):
    task = sample.task("superlative")
    entities = json.loads(next(m["map"] for m in sample.rows["dev"]["maps"] if m["map_id"] == task["map_id"]))[
        "entities"
    ]
    kinds = {entity["id"]: (entity["kind"], entity.get("category")) for entity in entities}
    for annotation in task["entity_annotations"]:
        (winner, *_) = annotation["entity_ids"]
        annotation["entity_ids"] = [next((i for i in kinds if i != winner and kinds[i] == kinds[winner]), winner)]


def scales_the_speed(task_ir):
    next(bound for bound in task_ir["metric_bounds"] if bound["signal"] == "speed")["max"] *= 3.6


def shares_a_layout(sample):
    sample.rows["train"]["maps"].append({**sample.rows["dev"]["maps"][0], "map_id": "other"})


def tag(name):
    return lambda sample: sample.task("plain")["tags"].append(name)


def change(kind, role, **fields):
    return lambda sample: getattr(sample, kind)(role).update(fields)


def edit_ir(role, edit):
    return lambda sample: sample.edit_ir(role, edit)


DEFECTS = [
    ("files", "same tasks in the same order", lambda s: s.rows["dev"]["manifest"].reverse()),
    ("files", "is missing", lambda s: s.rows["dev"]["maps"].pop()),
    ("files", "gold_task_ir", change("task", "flight", gold_task_ir="{")),
    ("files", "satisfiability_label", change("task", "flight", satisfiability_label="MAYBE")),
    ("schemas", "$.seed", change("row", "flight", seed="1")),
    ("hashes", "public input", change("task", "flight", natural_language_instruction="Fly.")),
    ("hashes", "another hash", lambda s: s.edit_map("flight", lambda m: m["rules"].update(dwell_s=99))),
    ("hashes", "the manifest says UNSAT", change("row", "flight", satisfiability_label="UNSAT")),
    ("hashes", "occurs 2 times", lambda s: [s.rows["dev"][n].append(s.rows["dev"][n][0]) for n in FILES[:2]]),
    ("gold", "gold_stl is not what", change("task", "flight", gold_stl="true")),
    ("gold", "gold_ltl is not what", change("task", "flight", gold_ltl="true")),
    ("gold", "column", change("task", "flight", gold_stl="F (")),
    ("gold", "lacks a certificate", change("row", "late", certificate=None)),
    ("gold", "lacks an uncertainty", edit_ir("several", lambda ir: ir.update(uncertainty=[]))),
    ("references", "do not single out", names_another_place_alike),
    ("references", "do not single out", picks_a_loser),
    ("references", "does nothing with a place", edit_ir("flight", lambda ir: ir.update(avoid=[]))),
    ("references", "does not speak of", change("task", "flight", entity_annotations=[])),
    ("references", "not the text of its span", lambda s: s.task("flight")["entity_annotations"][0].update(text="x")),
    ("numbers", "do not say", edit_ir("bound", scales_the_speed)),
    ("numbers", "lacks a quantity", edit_ir("bound", scales_the_speed)),
    ("flights", "fails at", never_leaves),
    ("flights", "non-empty list", change("task", "flight", reference_trajectory=None)),
    ("rtamt", "robustness of -", never_leaves),
    ("spot", "breaks gold_ltl", never_leaves),
    ("oracle", "oracle_cost is 1.0 s", change("task", "flight", oracle_cost=1.0)),
    ("oracle", "the endurance, 9999 s", lambda s: s.task("flight")["initial_state"].update(endurance_s=9999)),
    ("certificates", "no certificate", makes_late_flyable),
    ("certificates", "proof's kind", lambda s: s.row("late")["certificate"].update(kind="enclosure")),
    ("certificates", "more than can be", lambda s: s.row("late")["certificate"].update(lower_bound_s=9999)),
    ("search", "the planner flies it", makes_late_flyable),
    ("ambiguity", "candidates", edit_ir("several", lambda ir: ir["uncertainty"][0]["candidates"].pop())),
    ("ambiguity", "says no_match", edit_ir("several", lambda ir: ir["uncertainty"][0].update(reason="no_match"))),
    ("ambiguity", "does not cite", edit_ir("several", lambda ir: ir["uncertainty"][0].update(span=[0, 1]))),
    ("twins", "does not name it in turn", change("row", "twin", twin_id=None)),
    ("twins", "same label", change("task", "late", satisfiability_label="SAT")),
    ("twins", "not in one", edit_ir("late", lambda ir: ir["time_windows"].append({"goal": "g1", "earliest_s": 999}))),
    ("holdouts", "shares its layout", shares_a_layout),
    (
        "holdouts",
        "also in train",
        lambda s: s.train("tasks").update(natural_language_instruction=s.task("plain")["natural_language_instruction"]),
    ),
    ("holdouts", "used in train", lambda s: s.row("plain").update(paraphrase_id=s.train("manifest")["paraphrase_id"])),
    ("holdouts", "phrase banks lack", change("row", "plain", paraphrase_id="dev:nothing.1")),
    ("holdouts", "tagged unseen_names", tag("unseen_names")),
    ("holdouts", "tagged unseen_combination", tag("unseen_combination")),
    ("holdouts", "places to visit", tag("long_horizon")),
]


@pytest.mark.parametrize(("check", "words", "damage"), DEFECTS, ids=[f"{c}: {words}" for c, words, _ in DEFECTS])
def test_a_planted_defect_is_found(sample, tmp_path, clean_report, check, words, damage):
    if reason := clean_report.checks[check].not_checked:
        pytest.skip(reason)
    damage(sample)
    report = audit(sample.write(tmp_path), splits=["dev"], skip=list(clean_report.checks.keys() - {check, "files"}))
    assert report.status == "findings"
    assert [finding for finding in report.findings if finding.check == check and words in finding.problem]


def test_constraints_that_do_not_bite_are_found(sample, tmp_path, clean_report, monkeypatch):
    monkeypatch.setattr(runner, "LEAST_TASKS_FOR_BITE", 1)
    for role in ("flight", "bound"):
        sample.edit_ir(role, lambda ir: ir.update(metric_bounds=[{"signal": "altitude", "max": 500}]))
    report = audit(sample.write(tmp_path), splits=["dev"], skip=list(clean_report.checks.keys() - {"bite", "files"}))
    assert [finding.check for finding in report.findings] == ["bite"]
    assert report.figures["bite_all"]["dev"].value < clean_report.figures["bite_all"]["dev"].value


def test_the_command_exits_with_1_on_a_changed_file(sample, tmp_path, cli, clean_report):
    folder = sample.write(tmp_path)
    skips = [word for name in clean_report.checks.keys() - {"files"} for word in ("--skip", name)]
    finished = cli("audit", "--data", folder, *skips)
    assert (finished.code, finished.out.splitlines()[-1][:10]) == (0, "INCOMPLETE")
    with (folder / "dev" / "maps.jsonl").open("a") as maps:
        maps.write("\n")
    finished = cli("audit", "--data", folder, "--json", *skips)
    assert (finished.code, json.loads(finished.out)["findings"][0]["subject"]) == (1, "dataset.json")


def test_a_missing_extra_is_not_called_clean(sample, tmp_path, clean_report, monkeypatch):
    monkeypatch.setattr(runner, "rtamt_available", lambda: False)
    report = audit(sample.write(tmp_path), splits=["train"])
    assert (report.status, report.checks["rtamt"].checked) == ("incomplete", 0)
    assert "[rtamt]" in report.checks["rtamt"].not_checked


@pytest.mark.parametrize(("option", "words"), [("--split", "no split"), ("--skip", "no check"), ("--data", "no data")])
def test_bad_input_is_one_line(sample, tmp_path, cli, option, words):
    finished = cli("audit", "--data", sample.write(tmp_path), option, "nothing")
    assert (finished.code, finished.err.count("\n")) == (2, 1)
    assert words in finished.err


@pytest.fixture(scope="module")
def dev():
    return load_split("dev", dataset.data_folder())


@pytest.fixture(scope="module")
def train():
    return load_split("train", dataset.data_folder())


def test_the_shipped_references_and_twins_of_train_are_borne_out(train):
    """Among them are a superlative with no usual cue, and twins whose one number applies to several places."""
    assert [entry.id for entry in train.entries if list(places.references(entry))] == []
    assert list(contents.twins(train)) == []


def test_a_split_without_a_kind_of_clause_is_found(dev):
    assert list(contents.coverage(dev)) == []
    thinned = replace(dev, entries=tuple(entry for entry in dev.entries if "laps" not in entry.task.tags))
    assert ("dev", "no task has `laps`") in contents.coverage(thinned)


def _with(entry, **fields):
    return replace(entry, task=entry.task.model_copy(update=fields))


LEAKS = {
    "bag_of_words": lambda e: _with(e, natural_language_instruction=f"{e.text} Alas."),
    "length": lambda e: _with(e, natural_language_instruction=e.text * 4),
    "endurance": lambda e: _with(e, initial_state=e.task.initial_state.model_copy(update={"endurance_s": 900})),
    "id": lambda e: _with(e, instruction_id=f"{e.id}0"),
    "row_order": lambda e: e,
}


@pytest.mark.parametrize("probe", LEAKS)
def test_a_planted_leak_is_found(dev, train, probe):
    def leaking(split):
        entries = [LEAKS[probe](e) if e.label is Label.UNSAT else e for e in split.labelled(Label.SAT, Label.UNSAT)]
        return replace(split, entries=tuple(sorted(entries, key=lambda entry: entry.label)))

    figures = dict(leaks.measure(leaking(dev), leaking(train)))
    assert figures[f"{probe}_unsat"].value > 0.85
    assert leaks.gives_away(f"{probe}_unsat", figures[f"{probe}_unsat"])
