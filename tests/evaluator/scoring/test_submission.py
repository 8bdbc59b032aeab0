import gzip
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uav_eval import evaluate, gold_predictions
from uav_schemas import InputError, TaskIR
from uav_schemas.limits import MAX_FORMULA_DEPTH, MAX_LINE_BYTES


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "spell",
    [
        lambda rows: "\ufeff" + lines(rows),
        lambda rows: lines(rows).replace("\n", "\r\n"),
        lambda rows: "\n  \n" + lines(rows).replace("\n", "\n\n"),
        lambda rows: lines(rows).strip(),
        lambda rows: lines(reversed(rows)),
        lambda rows: lines(row | {"decision": row["decision"].lower()} for row in rows),
        lambda rows: lines(row | {"confidence": 0.9, "rounds": None} for row in rows),
        lambda rows: lines(row | {"task_ir": json.dumps(row["task_ir"])} for row in rows),
    ],
    ids=["bom", "crlf", "blank", "unended", "reversed", "lower", "extra", "text"],
)
def test_files_as_people_save_them_score_the_same(data, gold, save, spell):
    path = save(gold.values())
    clean = evaluate(path, "dev", data=data)
    path.write_bytes(spell(list(gold.values())).encode())
    again = evaluate(path, "dev", data=data)
    assert (again.result, again.scores) == (clean.result, clean.scores)


def test_every_kind_of_source_scores_the_same(data, gold, save, tmp_path):
    path, packed = save(gold.values()), tmp_path / "mine.jsonl.gz"
    packed.write_bytes(gzip.compress(path.read_bytes()))
    rich = [
        row | {"task_ir": TaskIR(**row["task_ir"]), "trajectory": np.array(row.get("trajectory", []))}
        for row in gold.values()
    ]
    evaluate(rich, "dev", data=data).write(tmp_path / "result")
    sources = [path, str(path), tmp_path, packed, iter(rich), gold_predictions("dev", data), tmp_path / "result"]
    evaluations = [evaluate(source, "dev", data=data) for source in sources]
    assert all(evaluation.scores == evaluations[0].scores for evaluation in evaluations)
    assert (evaluations[0].result.method, evaluations[3].result.method) == (tmp_path.name, "mine")


@pytest.mark.parametrize(
    ("second_line", "message"),
    [
        ('{"instruction_id": "dev-late", "decis', "line 2: not valid JSON"),
        ("[", "line 2: not valid JSON .* no array around them"),
        ('["dev-late"]', "line 2: expected one JSON object"),
        ('{"decision": "SAT"}', "line 2: instruction_id"),
        ('{"instruction_id": "dev-late"}', "line 2: decision"),
        ('{"instruction_id": "dev-late", "decision": "maybe"}', "line 2: decision: .*'UNSAT'"),
        ('{"instruction_id": "dev-late", "decision": "SAT", "decision": "UNSAT"}', "line 2: .*twice"),
        ('{"instruction_id": "dev-late", "decision": "SAT", "schema_version": 2}', "line 2: schema_version"),
        ('{"instruction_id": "dev-reach", "decision": "SAT"}', "line 2: dev-reach was already answered at line 1"),
        ('{"instruction_id": "dev-0123", "decision": "SAT"}', "line 2: 'dev-0123' is not a task .* --data"),
        ('{"instruction_id": "test-late", "decision": "SAT"}', "line 2: .* looks like the test split"),
        (" " * MAX_LINE_BYTES + "{}", "line 2: longer than the limit"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_file_is_refused_by_line(data, gold, save, second_line, message):
    path = save([gold["reach"]])
    path.write_text(path.read_text() + second_line)
    with pytest.raises(InputError, match=message):
        evaluate(path, "dev", data=data)


@pytest.mark.parametrize(
    ("info", "message"),
    [
        ({"dataset_hash": "cd" * 32}, "hash cdcdcd.* hash ababab"),
        ({"subset": ["dev-late"]}, "line 1: dev-reach is not in the subset"),
        ({"subset": []}, "not in the subset"),
        ({"subset": ["dev-reach", "dev-0123"]}, "subset: 'dev-0123' is not a task"),
        ({"schema_version": 2}, "submission.json: schema_version"),
    ],
)
def test_submission_json_must_fit(data, gold, save, info, message):
    save([info], "submission.json")
    with pytest.raises(InputError, match=message):
        evaluate(save([gold["reach"]]), "dev", data=data)


def test_nothing_to_score_is_refused(data, save, tmp_path):
    with pytest.raises(InputError, match=r"no predictions\.jsonl"):
        evaluate(tmp_path, "dev", data=data)
    with pytest.raises(InputError, match="holds no predictions"):
        evaluate(save([]), "dev", data=data)


def test_malformed_work_is_left_out_and_the_rest_kept(score, gold):
    flown = gold["reach"]["trajectory"]
    rounds = [{"trajectory": [], "diagnostic": "it broke"}, {"trajectory": flown, "source": "symbolic"}]
    scored = score("reach", trajectory=flown, rounds=rounds, usage={"seconds": -1}, message=["hello"])
    assert scored.ignored == ("message", "rounds.diagnostic", "usage")
    assert (scored.ess, scored.by_fallback, scored.runtime_s) == (True, True, None)


AWKWARD = [
    math.nan,
    10**400,
    "\ud800",
    {"\ud800": "\ud800"},
    "!" * (MAX_FORMULA_DEPTH * 50) + "true",
    "[" * 5000,
    {"seconds": 1e308, "tokens": 10**400},
    [{"usage": {"seconds": 1e308, "tokens": 10**400}}] * 3,
    {"avoid": [{"target": "nowhere"}] * 5000},
    json.loads("[" * 400 + "]" * 400),
]
KEYS = st.sampled_from(["trajectory", "specification", "task_ir", "stl", "goals", "usage", "seconds", "diagnostic"])
JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=8) | st.sampled_from(AWKWARD[:4]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
OPTIONAL = ("task_ir", "ltl", "stl", "message", "flyable", "rounds", "usage")


def check_costs_no_ess(data, folder, work):
    rows = [dict(prediction) | work for prediction in gold_predictions("dev", data)]
    evaluation = evaluate(rows, "dev", data=data)
    assert (evaluation.metrics.ess, evaluation.metrics.task_success) == (1, 1)
    evaluation.write(folder)
    for line in gzip.decompress((folder / "predictions.jsonl.gz").read_bytes()).splitlines():
        json.loads(line, parse_constant=pytest.fail)
    assert evaluate(folder, "dev", data=data).metrics == evaluation.metrics


@pytest.mark.parametrize("value", AWKWARD, ids=range(len(AWKWARD)))
def test_awkward_work_never_lowers_ess(data, tmp_path, value):
    check_costs_no_ess(data, tmp_path, dict.fromkeys(OPTIONAL, value))


@given(st.dictionaries(st.sampled_from(OPTIONAL), JUNK))
def test_showing_any_work_never_lowers_ess(data, tmp_path_factory, work):
    check_costs_no_ess(data, tmp_path_factory.getbasetemp() / "junk", work)
