"""The standard prompt of the translation track: the model writes a TaskIR once, and the track flies it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import RootModel

from uav_agents.agent import Settings
from uav_agents.baselines.dialogue import ChatAgent, Dialogue, pose_example
from uav_agents.examples import Example
from uav_agents.prompt import Prompt
from uav_schemas import Decision, Prediction, Specification

_LANGUAGE = Prompt(Path(__file__).parents[1] / "vera" / "chat_proposer.jinja")


class TaskIrReply(RootModel[dict[str, Any]]):
    """Any object: the track judges whether it is a TaskIR."""


class Translator(ChatAgent):
    prompt = Prompt.beside(__file__)
    most_replies = 1

    def __init__(self, settings: Settings) -> None:
        super().__init__("the translator", settings, _LANGUAGE, language=_LANGUAGE.part("language", loose=False))

    def demonstrate(self, example: Example) -> Iterator[tuple[str, TaskIrReply]]:
        said = example.task_ir.model_dump(mode="json", exclude_defaults=True, exclude={"schema_version", "noted"})
        defined = [each for each in said.pop("entities", ()) if each.keys() & {"select", "position", "every"}]
        fields = ({"entities": defined} if defined else {}) | said
        shown = {
            name: [{k: v for k, v in item.items() if k != "span"} for item in items] for name, items in fields.items()
        }
        yield pose_example(example), TaskIrReply(shown)

    def converse(self, dialogue: Dialogue) -> Prediction:
        task_ir = dialogue.say(self.pose(dialogue.task)).parse(TaskIrReply).root
        dialogue.specification = Specification(task_ir=task_ir)
        return dialogue.conclude(Decision.NEED_CLARIFICATION if task_ir.get("uncertainty") else Decision.SAT)
