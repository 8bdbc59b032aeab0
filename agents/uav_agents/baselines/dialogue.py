"""What the chat baselines share: the layout of a prompt, and the log of what was said.

A prompt is the constant part (briefing, method, examples), then the map, then the task, so servers reuse its prefix.
"""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from pydantic import BaseModel

from uav_agents.agent import AgentCard, Settings
from uav_agents.baselines.replies import Intent
from uav_agents.chat import ChatModel, Message, ModelTimeout, Reply, ReplyError
from uav_agents.chat.model import Answer, ContextError, JsonSchema
from uav_agents.examples import Example, select_examples
from uav_agents.map_description import LEGEND, describe_map, describe_part, describe_start
from uav_agents.prompt import Prompt, prompt_hashes
from uav_schemas import AgentInput, Decision, Kind, Label, Prediction, Round, Specification, Usage

BRIEFING = Prompt.beside(__file__, "briefing")

DECISIONS: dict[Intent, Decision] = {"FLY": Decision.SAT, "REFUSE": Decision.UNSAT, "ASK": Decision.NEED_CLARIFICATION}
INTENTS: dict[Label, Intent] = {Label.SAT: "FLY", Label.UNSAT: "REFUSE", Label.NEED_CLARIFICATION: "ASK"}


class Dialogue:
    """One task's conversation. A round is one attempt at the task, and may take several replies."""

    def __init__(self, task: AgentInput, model: ChatModel, preamble: Sequence[Message]) -> None:
        self.task, self._model, self._preamble = task, model, preamble
        self.specification = Specification()
        """The method's latest reading, which goes into its rounds and its answer."""
        self._history: list[Message] = []
        self._rounds: list[Round] = []
        self._unlogged: list[tuple[str, Reply]] = []
        self._round_began_s = time.perf_counter()

    def say(self, text: str, schema: JsonSchema | None = None, *, likelihoods: bool = False) -> Reply:
        messages = [*self._preamble, *self._history, Message("user", text)]
        try:
            reply = self._model.chat(messages, schema=schema, likelihoods=likelihoods)
        except ContextError:
            if not self._history:
                raise
            raise ReplyError("the dialogue has outgrown the model's context") from None
        # Some servers refuse a message with no content.
        self._history += [messages[-1], Message("assistant", reply.text or "(no answer)")]
        self._unlogged.append((text, reply))
        return reply

    def ask(self, text: str, answer: type[Answer]) -> Answer:
        return self.say(text, _schema(answer)).parse(answer)

    def forget(self) -> None:
        self._history.clear()

    def end_round(self, source: str | None = None, **findings: Any) -> None:
        now_s = time.perf_counter()
        self._rounds.append(
            Round(
                source=source or ("model_repair" if self._rounds else "proposal"),
                prompt="\n\n".join(text for text, _ in self._unlogged) or None,
                output="\n\n".join(reply.text for _, reply in self._unlogged) or None,
                specification=self.specification if self.specification != Specification() else None,
                usage=Usage(seconds=now_s - self._round_began_s, tokens=sum(r.tokens for _, r in self._unlogged)),
                **findings,
            )
        )
        self._unlogged, self._round_began_s = [], now_s

    def conclude(self, decision: Decision, message: str | None = None, trajectory: Any = None) -> Prediction:
        if self._unlogged:
            self.end_round(trajectory=trajectory)
        return Prediction(
            instruction_id=self.task.instruction_id,
            decision=decision,
            message=message or None,
            trajectory=trajectory,
            rounds=tuple(self._rounds),
            usage=Usage(tokens=sum(attempt.usage.tokens or 0 for attempt in self._rounds if attempt.usage)),
            **dict(self.specification),
        )


class ChatAgent(ABC):
    """A method gives its prompt, how it would answer an example, and how it talks to the model."""

    prompt: ClassVar[Prompt]

    most_replies: int
    """For one task, which bounds its cost."""

    def __init__(self, name: str, settings: Settings, *included: Prompt, **parts: str) -> None:
        """`parts` go into the method's instructions, and come from the prompts that are `included`."""
        self.model, self.budget, self.wide = settings.require_model(name), settings.budget, settings.wide_language
        examples = select_examples(settings.examples, self.budget.examples, settings.seed)
        hashes = prompt_hashes(BRIEFING, self.prompt, *included)
        self.card = AgentCard(training_regime="few-shot" if examples else "zero-shot", prompt_hashes=hashes)
        shared = {"formulas": BRIEFING.part("formulas", wide=self.wide), "route": BRIEFING.part("route")}
        method = self.prompt.part("method", wide=self.wide, **shared, **parts)
        self.preamble = [Message("system", BRIEFING.part("system", legend=LEGEND, method=method, wide=self.wide))]
        for example in examples:
            for question, answer in self.demonstrate(example):
                self.preamble += [Message("user", question), Message("assistant", as_shown(answer))]

    @abstractmethod
    def demonstrate(self, example: Example) -> Iterable[tuple[str, BaseModel | str]]:
        """The exchanges of a solved example."""

    @abstractmethod
    def converse(self, dialogue: Dialogue) -> Prediction: ...

    def solve(self, task: AgentInput) -> Prediction:
        dialogue = Dialogue(task, self.model, self.preamble)
        try:
            return self.converse(dialogue)
        except ModelTimeout as error:
            return dialogue.conclude(Decision.TIMEOUT, str(error))
        except ReplyError as error:
            return dialogue.conclude(Decision.ERROR, str(error))

    def pose(self, task: AgentInput, instruction: str | None = None) -> str:
        return _pose(task, describe_map(task, self.budget.map_places), instruction)


def pose_example(example: Example, instruction: str | None = None) -> str:
    """An example shows the places that it speaks of, and the no-fly zones."""
    ids = {entity for annotation in example.gold.entity_annotations for entity in annotation.entity_ids}
    ids |= {entity.id for entity in example.input.map.entities if entity.kind is Kind.NO_FLY_ZONE}
    return _pose(example.input, describe_part(example.input, ids), instruction)


def reason_of(example: Example) -> str:
    """Why an example is not flown, as a model should say it."""
    text = example.input.natural_language_instruction
    for doubt in example.task_ir.uncertainty:
        words = doubt.text or (text[slice(*doubt.span)] if doubt.span else "")
        choice = f" ({' or '.join(doubt.candidates[:4])}?)" if doubt.candidates else ""
        return doubt.reason.replace("_", " ") + (f": '{words}'" if words else "") + choice
    quotes = dict.fromkeys(f"'{text[slice(*clause.span)]}'" for clause in example.gold.conflict if clause.span)
    return ": ".join(filter(None, [(example.gold.failure_type or "").replace("_", " "), " with ".join(quotes)]))


def _pose(task: AgentInput, places: str, instruction: str | None) -> str:
    instruction = instruction or task.natural_language_instruction
    return BRIEFING.part("task", places=places, start=describe_start(task), instruction=instruction)


def _schema(answer: type[BaseModel]) -> JsonSchema:
    """Every field is required of the model, in order; replies from servers that ignore that may still omit some."""
    schema = answer.model_json_schema()
    return schema | {"required": list(schema["properties"]), "additionalProperties": False}


def as_shown(answer: BaseModel | str) -> str:
    if isinstance(answer, str):
        return answer
    # Each digit is a token, so 30.0 is written 30.
    plain = json.loads(answer.model_dump_json(), parse_float=lambda text: json.loads(f"{float(text):.6g}"))
    return json.dumps(plain, separators=(",", ":"), ensure_ascii=False)
