"""What the replays share: a model with no server answers in `answers*.jsonl`, one `{"key", "reply"}` a line."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from uav_agents.chat import Message, Reply
from uav_schemas.errors import InputError
from uav_schemas.files import read_json_lines


class AnswerAwaited(Exception):
    """The next reply is not on file."""


def stored_replies(folder: Path) -> dict[str, Any]:
    """By key. A key answered twice is refused, since the second answer may have seen what became of the first."""
    replies: dict[str, Any] = {}
    for path in sorted(folder.glob("answers*.jsonl")):
        for source, row in read_json_lines(path):
            if not (isinstance(row, dict) and isinstance(row.get("key"), str) and "reply" in row):
                raise InputError(f"{source}: an answer needs a key and a reply")
            if row["key"] in replies:
                raise InputError(f"{source}: {row['key']} is answered twice")
            replies[row["key"]] = row["reply"]
    return replies


def as_reply(stored: Any) -> Reply:
    return Reply(text=stored if isinstance(stored, str) else json.dumps(stored))


def transcript(messages: Iterable[Message]) -> str:
    return "\n\n".join(f"[{role}]\n{content}" for role, content in messages)
