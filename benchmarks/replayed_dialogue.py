"""A chat model whose replies to a method's turns are on file, and the prompts from which they are written."""

import hashlib
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.answer_files import AnswerAwaited, as_reply, stored_replies, transcript
from uav_agents.chat import Message, Reply

_MENU = "The next skill begins:\n"
_POSITION = re.compile(r"\d+(?:\.\d+)?,\d+(?:\.\d+)?")
_FAILURES = ("Failed", "That failed")
_IMPOSSIBLE = "That failed: Impossible together"
"""The conflict that follows is cut down for as long as a clock allows, so its words differ from run to run."""


class AnswersOnFile:
    """A key names the task and the turn, and after the first turn a hash of what was asked.

    So methods that ask the same get the same reply, and no reply is given to feedback that it was not written for.
    A reply that is a list answers the turns that follow as well, until one of them is told that it failed.
    """

    name = "replayed"

    def __init__(self, folder: Path) -> None:
        self.folder, self._replies = folder, stored_replies(folder)
        self.awaited: dict[str, Sequence[Message]] = {}
        self._start: Sequence[Message] = ()
        self.begin("")

    def begin(self, task_id: str) -> None:
        self._task_id, self._turn, self._ahead, self._progress = task_id, 0, list[Any](), ""

    def chat(self, messages: Sequence[Message], **_: Any) -> Reply:
        self._turn += 1
        key, question = f"{self._task_id}/{self._turn}", messages[-1].content
        if self._turn == 1:
            self._start = messages[:-1]
        elif question.startswith(_IMPOSSIBLE):
            key += "-impossible"
        else:
            key += "-" + _digest(_split(question)[1])
        self._advance(question)
        if key in self._replies:
            self._ahead = list(reply) if isinstance(reply := self._replies[key], list) else [reply]
        reply = self._ahead[0] if self._ahead else None
        if reply is not None and _MENU in question:
            reply = _choice(str(reply), question)
        if reply is None:
            self.awaited[key] = messages[len(self._start) :]
            raise AnswerAwaited
        return as_reply(reply)

    def _advance(self, question: str) -> None:
        """One of SayCan's skills answers its questions until the drone has done it, or cannot."""
        if _MENU not in question:
            self._ahead = [] if question.startswith(_FAILURES) else self._ahead[1:]
            return
        progress = question.rpartition("Done so far: ")[2].partition(_MENU)[0]
        if progress.count("\n") > self._progress.count("\n"):
            self._ahead = []
        elif progress != self._progress or (self._ahead and len(str(self._ahead[0])) == 1):
            self._ahead = self._ahead[1:]
        self._progress = progress

    def write_prompts(self) -> None:
        """What all cases share goes in `start.txt` and each map in `maps.txt`; the cases go in `prompts.txt`."""
        prompts = self.folder / "prompts.txt"
        if not self.awaited:
            prompts.unlink(missing_ok=True)
            return
        maps, cases = dict[str, str](), list[tuple[str, str]]()
        for key, (first, *later) in self.awaited.items():
            places, rest = _split(first.content)
            label = maps.setdefault(places, f"map {_digest(places)}") if places else ""
            posed = Message("user", f"({label})\n{rest}" if label else rest)
            cases.append((label, f"===== key {key}\n{transcript([posed, *later])}\n"))
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "start.txt").write_text(transcript(self._start), "utf-8")
        for places, label in maps.items():
            listing = self.folder / "maps.txt"
            if not listing.exists() or f"===== {label}\n" not in listing.read_text("utf-8"):
                with listing.open("a", encoding="utf-8") as stream:
                    stream.write(f"===== {label}\n{places}\n\n")
        prompts.write_text("\n".join(case for _, case in sorted(cases)), "utf-8")


def _choice(skill: str, question: str) -> str | None:
    """The letter of the choice that leads to a whole skill; none if the menu does not offer that skill."""
    if len(skill) == 1:
        return skill
    letters = {words: letter for letter, words in re.findall(r"(?m)^(\w): (.*)$", question.rpartition(_MENU)[2])}
    skill = _POSITION.sub(lambda said: _as_offered(said[0], question.rpartition(_MENU)[2]), skill)
    # The last question of a skill gives its numbers, and there only the very skill will do.
    last = any(re.search(r" [\d.]+( laps)?$", words) for words in letters)
    fitting = [words for words in letters if words == skill or (not last and skill.startswith(f"{words} "))]
    if any(" " in words for words in letters) and re.match(r"\S+ (?![\d.]+( |$))", skill):
        fitting = [words for words in fitting if " " in words]  # a bare verb among places means "with no place"
    return letters.get(max(fitting, key=len, default="none of these"))


def _as_offered(position: str, menu: str) -> str:
    """The map and the menu both round to whole metres, so a position that is worked out may differ by that much."""
    said = [float(metres) for metres in position.split(",")]
    near = (each for each in _POSITION.findall(menu) if math.dist(said, [*map(float, each.split(","))]) < 1.5)
    return next(near, position)


def _split(question: str) -> tuple[str, str]:
    """The whole map that a question begins with, if it does, and the rest."""
    places, mark, rest = question.partition("\nStart ")
    return (places, f"Start {rest}") if mark and places.startswith("Map:") else ("", question)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:4]
