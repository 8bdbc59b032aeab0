"""Any model's answers, given in files, replayed through the chat baselines turn by turn.

A run writes each prompt that has no answer yet to `DIR/<method>/prompts.txt`, and scores a method once none is left.
Answers go in `DIR/<method>/answers*.jsonl`, one `{"key": ..., "reply": ...}` a line. A reply that is a list answers
the turns that follow as well, until one of them is told that it failed.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from uav_agents import Settings, build_agent
from uav_agents.chat import Message, Reply
from uav_agents.runner.journal import Journal
from uav_eval import Scorer
from uav_eval.workflows.run import stratified_sample, train_examples
from uav_nl2stl.dataset import data_folder
from uav_schemas.files import read_json_lines

METHODS = ("direct", "react", "saycan", "prompt-only", "ltlcodegen", "t3")


class AnswerAwaited(Exception):
    """The next reply is not on file."""


class AnswersOnFile:
    name = "replayed"

    def __init__(self, folder: Path) -> None:
        rows = (row for path in sorted(folder.glob("answers*.jsonl")) for _, row in read_json_lines(path))
        self._replies: dict[str, Any] = {row["key"]: row["reply"] for row in rows}
        self.awaited: dict[str, Sequence[Message]] = {}
        self.begin("")

    def begin(self, task_id: str) -> None:
        self._task_id, self._turn, self._ahead = task_id, 0, list[Any]()

    def chat(self, messages: Sequence[Message], **_: Any) -> Reply:
        self._turn += 1
        key = f"{self._task_id}/{self._turn}"
        if key in self._replies:
            self._ahead = list(reply) if isinstance(reply := self._replies[key], list) else [reply]
        elif messages[-1].content.startswith(("Failed", "That failed")):
            self._ahead = []
        if not self._ahead:
            self.awaited[key] = messages
            raise AnswerAwaited
        reply = self._ahead.pop(0)
        return Reply(text=reply if isinstance(reply, str) else json.dumps(reply))


def _prompts(awaited: dict[str, Sequence[Message]], shared: int) -> Iterator[str]:
    """The part that all prompts share comes once, and so does each map."""
    yield "===== the start of every case"
    yield from (f"[{role}]\n{content}" for role, content in next(iter(awaited.values()))[:shared])
    maps: dict[str, int] = {}
    for key, messages in sorted(awaited.items(), key=lambda item: item[1][shared].content):
        places, mark, rest = messages[shared].content.partition("\nStart ")
        if places not in maps:
            maps[places] = len(maps) + 1
            yield f"===== map {maps[places]}\n{places}"
        yield f"===== key {key}\n[user]\n(map {maps[places]}){mark}{rest}"
        yield from (f"[{role}]\n{content}" for role, content in messages[shared + 1 :])


def _replay(method: str, folder: Path, scorer: Scorer, ids: set[str], data: Path) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    model, journal = AnswersOnFile(folder), Journal(folder / "predictions.jsonl")
    agent = build_agent(method, Settings(model, examples=train_examples(data), data_version=scorer.dataset.version))
    done = journal.recover()
    for task in (task for task in scorer.inputs() if task.instruction_id in ids - done.keys()):
        model.begin(task.instruction_id)
        try:
            done[task.instruction_id] = agent.solve(task)
        except AnswerAwaited:
            continue
        journal.append(done[task.instruction_id])
    prompts = folder / "prompts.txt"
    if model.awaited:
        prompts.write_text("\n\n".join(_prompts(model.awaited, len(getattr(agent, "preamble", ())))) + "\n", "utf-8")
        return f"{method}: {len(model.awaited)} prompts in {prompts}"
    prompts.unlink(missing_ok=True)
    scores = [scorer.score(prediction) for prediction in done.values()]
    counts = Counter(str(score.failure or "success") for score in scores)
    failures = (f"  {score.instruction_id}: {score.reason}"[:300] for score in scores if not score.success)
    return "\n".join([f"{method}: {', '.join(f'{n} {kind}' for kind, n in counts.most_common())}", *failures])


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.baseline_replay", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("methods", nargs="*", default=METHODS)
    parser.add_argument("--data-version")
    parser.add_argument("--data")
    parser.add_argument("--limit", type=int, default=30, help="How many tasks of dev")
    options = parser.parse_args(argv)
    data = data_folder(options.data, version=options.data_version)
    scorer = Scorer("dev", data=data)
    ids = stratified_sample(list(scorer.tasks.values()), min(options.limit, len(scorer.tasks)))
    for method in options.methods:
        print(_replay(method, options.folder / method, scorer, ids, data), flush=True)


if __name__ == "__main__":
    main()
