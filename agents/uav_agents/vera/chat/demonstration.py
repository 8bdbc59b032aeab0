"""A gold TaskIR as the answer that a model should have given, for few-shot examples."""

import json
import re
from typing import Any

from uav_agents.vera.chat.answer_places import Json
from uav_schemas import TaskIR

_LANDS = re.compile(r"\bland|touch(?:ing)? ?down|(?:set|put)\w* (?:\w+ ){0,2}down", re.IGNORECASE)


def demonstration(task_ir: TaskIR, instruction: str) -> str:
    """Spans become quotes, and a place that the TaskIR defines becomes a query in the instruction's own words."""

    def quoted(item: Json) -> Json:
        fields = {key: value for key, value in item.items() if key not in ("span", "text")}
        return {"words": instruction[slice(*item["span"])], **fields} if item.get("span") else fields

    dumped = task_ir.model_dump(mode="json", exclude_defaults=True, exclude={"schema_version"})
    answer: dict[str, Any] = {field: list(map(quoted, items)) for field, items in dumped.items()}
    entities: dict[str, Json] = {}
    for mention in answer.get("entities", ()):
        name, words = mention["id"], mention.get("words", "")
        meant = {"query": words} if {"select", "position", "every"} & set(mention) else {"is": name}
        aside = {"ignored": mention["ignored"]} if "ignored" in mention else {}
        entity = entities.setdefault(name, {"id": name, "words": [], **meant, **aside})
        entity["words"] += [words] * (words not in entity["words"])
    shared = [tuple(entity["words"]) for entity in entities.values()]
    if len(set(shared)) < len(shared):
        raise ValueError("a plural is several entities in the gold, and one in an answer")
    for goal in answer.get("goals", ()):
        if goal["action"] == "land":
            goal["action"] = "touch_down" if _LANDS.search(goal.get("words", "")) else "finish"
    return json.dumps(answer | {"entities": list(entities.values())}, ensure_ascii=False)
