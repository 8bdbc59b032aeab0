"""Are the files what they say they are?"""

import json
from collections import Counter
from collections.abc import Iterator
from functools import cache

from jsonschema import Draft202012Validator

from uav_eval.workflows.audit.corpus import Corpus, Problem, Split
from uav_nl2stl import dataset
from uav_schemas.files import read_json_lines, read_text
from uav_schemas.json_schema import schema_path


def schemas(split: Split, corpus: Corpus) -> Iterator[Problem]:
    """Each stored record against the shipped JSON Schema, which is stricter about types than the loader is."""
    for place, name, record in _records(split, corpus):
        if error := next(_validator(name).iter_errors(record), None):
            yield place, f"{error.json_path} breaks the rule `{error.validator}` of the {name} schema"


def hashes(split: Split, corpus: Corpus) -> Iterator[Problem]:
    if len(split.entries) != (declared := corpus.info.splits[split.name]):
        yield split.name, f"holds {len(split.entries)} tasks, but {dataset.INFO_FILE} says {declared}"
    for task_id, count in Counter(entry.id for entry in split.entries).items():
        if count > 1:
            yield task_id, f"occurs {count} times"
    for entry in split.entries:
        task, row = entry.task, entry.row
        map_hash = split.map_hashes[task.map_id]
        if entry.id != dataset.instruction_id(split.name, entry.text, task.initial_state, map_hash):
            yield entry.id, "the id is not the hash of the task's public input"
        if (row.map_id, row.map_hash) != (task.map_id, map_hash):
            yield entry.id, "the manifest names another map, or another hash of it"
        if row.satisfiability_label is not entry.label:
            yield entry.id, f"the task is {entry.label}, but the manifest says {row.satisfiability_label}"


def whole_hash(corpus: Corpus) -> Iterator[Problem]:
    if dataset.content_hash(list(corpus.info.splits), corpus.folder) != corpus.info.hash:
        yield dataset.INFO_FILE, "its hash is not that of the tasks and maps"


def _records(split: Split, corpus: Corpus) -> Iterator[tuple[str, str, object]]:
    def lines(name: str) -> Iterator[tuple[str, dict[str, str]]]:
        for place, record in read_json_lines(corpus.folder / split.name / name):
            yield f"{split.name}/{place[place.rindex(name) :]}", record

    for place, task in lines(dataset.TASKS_FILE):
        yield place, "task", task
        yield place, "task_ir", json.loads(task["gold_task_ir"])
    yield from ((place, "manifest", row) for place, row in lines(dataset.MANIFEST_FILE))
    yield from ((place, "map", json.loads(row["map"])) for place, row in lines(dataset.MAPS_FILE))


@cache
def _validator(name: str) -> Draft202012Validator:
    return Draft202012Validator(json.loads(read_text(schema_path(name))))
