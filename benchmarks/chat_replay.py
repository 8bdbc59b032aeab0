"""A chat model's blind answers, replayed through VERA's chat back end and through a plain prompt.

A run writes each prompt that has no answer yet to `DIR/<method>/prompts.txt`, and scores once none is left. Answers go
in `DIR/<method>/answers*.jsonl`, one `{"key": ..., "reply": ...}` a line. VERA's repairs are later rounds of prompts.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.strangers.asking import MissionReader, ask_for_reading, fly_if_different
from benchmarks.strangers.judging import Judgement, judge, reads_as_gold
from benchmarks.strangers.missions import SETS, LabelledMission, load_missions, load_worlds, spread
from uav_agents import Budget
from uav_agents.chat import Message, Reply, ReplyError
from uav_agents.prompt import Prompt
from uav_agents.vera import Vera
from uav_agents.vera.chat.answer import json_in
from uav_agents.vera.chat.candidates import map_lines
from uav_agents.vera.chat_proposer import PROMPT, ChatProposer
from uav_nl2stl import World
from uav_schemas import Decision, InitialState, InputError, Prediction, TaskIR
from uav_schemas.files import read_text

_PLAIN = Prompt.beside(__file__)


class UnansweredError(Exception):
    """A prompt whose answer is not on file."""


@dataclass
class ReplayedModel:
    """Answers by the mission's id and the turn, so that they outlive a change to the wording of a prompt."""

    folder: Path
    name: str = "replayed"
    mission_id: str = ""
    replies: dict[str, str] = field(default_factory=dict)
    unanswered: dict[str, Sequence[Message]] = field(default_factory=dict)
    repairs: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        lines = (line for path in sorted(self.folder.glob("answers*.jsonl")) for line in read_text(path).splitlines())
        for row in map(json.loads, filter(str.strip, lines)):
            self.replies[row["key"]] = row["reply"] if isinstance(row["reply"], str) else json.dumps(row["reply"])

    def chat(self, messages: Sequence[Message], *, sample: int = 0, **_: Any) -> Reply:
        key = f"{self.mission_id}/{sample + 1}"
        if sample:
            self.repairs[re.sub(r'"[^"]*"', '"..."', messages[-1].content.splitlines()[0])] += 1
        if key not in self.replies:
            self.unanswered[key] = messages
            raise UnansweredError(key)
        return Reply(text=self.replies[key])

    def write_prompts(self) -> None:
        path, conversations = self.folder / "prompts.txt", self.unanswered
        if not conversations:
            path.unlink(missing_ok=True)
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        system = next(iter(conversations.values()))[0].content
        cases = (
            f"===== key {key}\n" + "\n".join(f"[{turn.role}]\n{turn.content}" for turn in messages[1:])
            for key, messages in conversations.items()
        )
        path.write_text("\n\n".join([f"===== system prompt, for every case\n{system}", *cases]) + "\n", "utf-8")


@dataclass(frozen=True)
class PlainPrompt:
    """The same model, places and description of TaskIR. What it writes is flown with no check of the words."""

    model: ReplayedModel

    def read(self, instruction: str, world: World, start: InitialState) -> TaskIR:
        system = _PLAIN.render(language=PROMPT.part("language", loose=False))
        posed = PROMPT.part(
            "mission", places=map_lines(instruction, world, start), start=start, instruction=instruction
        )
        try:
            return TaskIR.model_validate(
                json_in(self.model.chat([Message("system", system), Message("user", posed)]).text)
            )
        except (ReplyError, ValueError) as error:
            raise InputError(str(error)) from None


def _readings(
    reader: MissionReader, model: ReplayedModel, missions: list[LabelledMission], worlds: dict[str, World]
) -> dict[str, Prediction]:
    readings = {}
    for mission in missions:
        model.mission_id = mission.id
        try:
            readings[mission.id] = ask_for_reading(reader, mission, worlds[mission.map])
        except UnansweredError:
            continue
    model.write_prompts()
    return readings


def _row(name: str, readings: dict[str, Prediction], missions: list[LabelledMission], worlds: dict[str, World]) -> str:
    verdicts, exact = Counter[Judgement](), 0
    for mission in missions:
        reading, world = readings[mission.id], worlds[mission.map]
        flown = fly_if_different(reading, mission, world)
        verdicts[judge(mission, world, flown)[0] if flown else Judgement.RIGHT] += 1
        exact += reading.decision is Decision.SAT and reads_as_gold(mission, world, reading.task_ir)
    return f"| {name} | {' | '.join(str(verdicts[each]) for each in Judgement)} | {exact} |"


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chat_replay", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--maps", required=True, type=Path, metavar="DIR", help="as for benchmarks.strangers")
    parser.add_argument("--set", default="test", choices=SETS)
    parser.add_argument("--limit", type=int, default=60, metavar="N", help="N missions, evenly spread over the set")
    parser.add_argument("--offset", type=int, default=0, metavar="N", help="shift the sample by N missions")
    parser.add_argument("--repairs", type=int, default=1, metavar="K", help="VERA's rounds of repair")
    arguments = parser.parse_args(argv)
    missions = spread(load_missions(arguments.set), arguments.limit, arguments.offset)
    try:
        worlds = load_worlds(missions, arguments.maps)
    except InputError as error:
        parser.error(str(error))
    models = {name: ReplayedModel(arguments.folder / name) for name in ("vera", "plain")}
    vera = Vera(ChatProposer(models["vera"]), budget=Budget(llm_repairs=arguments.repairs))
    readers: dict[str, MissionReader] = {"vera": vera, "plain": PlainPrompt(models["plain"])}
    readings = {name: _readings(reader, models[name], missions, worlds) for name, reader in readers.items()}
    print(*(f"sent back {count}: {reason}" for reason, count in models["vera"].repairs.most_common()), sep="\n")
    if waiting := [model for model in models.values() if model.unanswered]:
        print(
            *(f"{len(model.unanswered)} prompts to answer in {model.folder}/prompts.txt" for model in waiting), sep="\n"
        )
        return 1
    answerable = sum(bool(mission.readings) for mission in missions)
    print(f"{len(missions)} missions of {arguments.set}, {answerable} of them answerable\n")
    print(f"| Method | {' | '.join(Judgement)} | read exactly |\n|---{'|--:' * (len(Judgement) + 1)}|")
    print(*(_row(name, readings[name], missions, worlds) for name in readers), sep="\n")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
