"""A gold TaskIR as the answer that a model should have given, for few-shot examples."""

import json
import re
from typing import Any

from uav_agents.grounding import find_quantities
from uav_agents.vera.chat.answer_places import Json
from uav_agents.vera.stretches import SEGMENT_END, overlap, stretches
from uav_schemas import TaskIR

_LANDS = re.compile(r"\bland|touch(?:ing)? ?down|(?:set|put)\w* (?:\w+ ){0,2}down", re.IGNORECASE)


def demonstration(task_ir: TaskIR, instruction: str) -> str:
    """Spans become quotes, and a place that the TaskIR defines becomes a query in the instruction's own words."""

    def quoted(item: Json) -> Json:
        fields = {key: value for key, value in item.items() if key not in ("span", "text")}
        return {"words": instruction[slice(*item["span"])], **fields} if item.get("span") else fields

    dumped = task_ir.model_dump(mode="json", exclude_defaults=True, exclude={"schema_version"})
    answer: dict[str, Any] = {field: list(map(quoted, items)) for field, items in dumped.items()}
    # An answer must account for every word, and the gold passes over small talk.
    if idle := _uncited(task_ir, instruction):
        answer["noted"] = [*answer.get("noted", ()), *idle]
    entities: dict[str, Json] = {}
    for mention in answer.get("entities", ()):
        name = mention["id"]
        words = mention.get("words") or _words_of_group(mention, instruction)
        aside = {"ignored": mention["ignored"]} if "ignored" in mention else {}
        entity = entities.setdefault(name, {"id": name, "words": [], **_meant(mention), **aside})
        entity["words"] += [words] * (words not in entity["words"])
    shared = [tuple(entity["words"]) for entity in entities.values()]
    if len(set(shared)) < len(shared):
        raise ValueError("a plural is several entities in the gold, and one in an answer")
    for goal in answer.get("goals", ()):
        if goal["action"] == "land":
            goal["action"] = "touch_down" if _LANDS.search(goal.get("words", "")) else "finish"
    return json.dumps(answer | {"entities": list(entities.values())}, ensure_ascii=False)


def _uncited(task_ir: TaskIR, instruction: str) -> list[str]:
    clauses = (item for _, items in task_ir if isinstance(items, tuple) for item in items)
    cited = [clause.span for clause in clauses if clause.span]
    segments = stretches(instruction, SEGMENT_END, cited)
    return [instruction[slice(*segment)] for segment in segments if not any(overlap(segment, span) for span in cited)]


def _meant(mention: Json) -> Json:
    """An id will not do for words that hold a measure, since an answer must give each measure to the map."""
    words = mention.get("words", "")
    if "every" in mention:
        return {"query": f"all {_plural(mention)}"}
    measured = any(said.dimension not in (None, "count") for said in find_quantities(words))
    return {"query": words} if measured or {"select", "position"} & set(mention) else {"is": mention["id"]}


def _plural(group: Json) -> str:
    sort: str = group["every"].get("category") or group["every"]["kind"]
    return re.sub(r"y$", "ie", sort.replace("_", " ")) + "s"


def _words_of_group(mention: Json, instruction: str) -> str:
    """The gold cites no words for a group."""
    if said := "every" in mention and re.search(_plural(mention), instruction, re.IGNORECASE):
        return said[0]
    raise ValueError("the gold has a place with no words")
