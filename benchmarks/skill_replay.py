"""The skill experiment on the suite, for a model that has no server and answers in files.

`ask DIR SITTING` writes the prompts that come next to `DIR/SITTING/prompts.txt`, and shows no score. Answers go beside
it in `answers*.jsonl`. `score DIR OUT` then runs the whole experiment on the stored answers.

A model remembers what it has seen, so each sitting is for a model of its own, and its stages are so ordered that no
feedback on a test task comes before any first try.
"""

import argparse
import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.answer_files import AnswerAwaited, as_reply, stored_replies, transcript
from uav_agents.chat import Message, Reply
from uav_agents.skills import Platform, load_platform, run_experiment
from uav_agents.skills.author import Author, PlanDraft
from uav_agents.skills.baselines import react
from uav_agents.skills.methods import SkillMethods
from uav_schemas.errors import InputError
from uav_schemas.files import write_atomically
from uav_schemas.skills import SKILLS_RESULT_FILE, SkillSettings

S = TypeVar("S")
T = TypeVar("T")

PLATFORMS = ("jackal_depot", "px4_field")
SETTINGS = SkillSettings(steps=4, constrained=False, task_rules=False)
"""Four steps are one pass over the train tasks."""
SITTINGS = {
    "a": ("direct", "vaso-initial", "llm-p", "vaso", "vaso-mend"),
    "b": ("react-first-try", "optimise-prompt", "lad-vf", "react"),
    "c": ("optimise-skill", "icl", "llm-planner"),
}
ANSWERING = (
    "It answered many prompts at a time, in three sittings, without running a plan. It remembered its earlier answers "
    "of a sitting, so neither the tasks nor the methods are independent, and the intervals are too narrow."
)


class SittingsOnFile:
    """A prompt's key is its hash, so an answer serves only the very prompt that it was written for."""

    name = "replayed"

    def __init__(self, folder: Path) -> None:
        self._replies = {key: reply for name in SITTINGS for key, reply in stored_replies(folder / name).items()}
        self.awaited: dict[str, tuple[Sequence[Message], list[str]]] = {}

    def chat(self, messages: Sequence[Message], *, schema: Any = None, sample: int = 0, **_: Any) -> Reply:
        key = hashlib.sha256(json.dumps([messages, sample]).encode()).hexdigest()[:8]
        if key not in self._replies:
            self.awaited[key] = messages, schema["required"]
            raise AnswerAwaited
        return as_reply(self._replies[key])


class BatchingAuthor(Author):
    def each(self, write: Callable[[S], T], items: Iterable[S]) -> list[T]:
        """Goes on past a missing answer, so that one round asks for all of them."""
        prompts, written = list(items), []
        for task in prompts:
            with suppress(AnswerAwaited):
                written.append(write(task))
        if len(written) < len(prompts):
            raise AnswerAwaited
        return written


def _stage(name: str, methods: SkillMethods, model: SittingsOnFile) -> object:
    author = methods.author
    if name == "optimise-skill":
        return methods.optimised_skill
    if name == "optimise-prompt":
        return methods.optimised_prompt

    def first_try(task: str) -> PlanDraft:
        return react(author, methods.settings.model_copy(update={"tries": 1}), task)

    asked = dict(model.awaited)
    try:
        write = first_try if name == "react-first-try" else methods.method(name)[1]
    except AnswerAwaited:
        model.awaited = asked  # what the method needs first is another sitting's to answer
        raise
    return author.each(write, (task.prompt for task in author.platform.spec.tasks.test))


def _prompts(model: SittingsOnFile) -> Iterator[str]:
    """The lines that all of a platform's prompts start with come once."""
    groups: defaultdict[Message, dict[str, list[str]]] = defaultdict(dict)
    for key, (messages, fields) in model.awaited.items():
        groups[messages[0]][f"{key}, to be answered with {', '.join(fields)}"] = transcript(messages).split("\n")
    for group in groups.values():
        columns = zip(*(lines[:-2] for lines in group.values()), strict=False)
        shared = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
        yield "\n".join([f"########## the start of each of the next {len(group)} prompts", *shared])
        yield from ("\n".join([f"===== key {key}", *lines[len(shared) :]]) for key, lines in group.items())


def ask(folder: Path, sitting: str, platforms: Sequence[Platform], settings: SkillSettings = SETTINGS) -> str:
    model, prompts, finished = SittingsOnFile(folder), folder / sitting / "prompts.txt", folder / sitting / "finished"
    runs = [SkillMethods(BatchingAuthor(model, platform, constrained=False), settings) for platform in platforms]
    prompts.unlink(missing_ok=True)
    finished.mkdir(parents=True, exist_ok=True)
    for stage in SITTINGS[sitting]:
        # A finished stage is marked, or each round would check all of its plans again.
        marks = {finished / f"{stage}-{run.author.platform.name}": run for run in runs}
        for mark, run in marks.items():
            with suppress(AnswerAwaited):
                if not mark.exists():
                    _stage(stage, run, model)
                    mark.touch()
        if model.awaited:
            write_atomically(prompts, "\n\n".join(_prompts(model)) + "\n")
            return f"{len(model.awaited)} prompts in {prompts}"
        if not all(mark.exists() for mark in marks):
            return "Waiting for another sitting."
    return "None is left."


def score(folder: Path, out: Path, model_name: str) -> str:
    model, platforms = SittingsOnFile(folder), [load_platform(name) for name in PLATFORMS]
    model.name = model_name
    try:
        result = run_experiment(model, platforms, SETTINGS, print)
    except AnswerAwaited:
        raise InputError(f"{folder} has no answer to {next(iter(model.awaited))}; finish every sitting first") from None
    result = result.model_copy(update={"answering": ANSWERING})
    write_atomically(out / SKILLS_RESULT_FILE, result.model_dump_json(indent=1) + "\n")
    return f"Wrote {out / SKILLS_RESULT_FILE}"


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.skill_replay", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    asking, scoring = commands.add_parser("ask"), commands.add_parser("score")
    for command in (asking, scoring):
        command.add_argument("folder", type=Path)
    asking.add_argument("sitting", choices=SITTINGS)
    scoring.add_argument("out", type=Path)
    scoring.add_argument("--model", required=True, help="Which model answered, and how")
    options = parser.parse_args(argv)
    try:
        if options.command == "ask":
            print(ask(options.folder, options.sitting, [load_platform(name) for name in PLATFORMS]))
        else:
            print(score(options.folder, options.out, options.model))
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
