"""Any chat model as the proposer. It sees the sentence as it was typed, and the places that it may be speaking of."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from uav_agents.chat import ChatModel, Message, ReplyError
from uav_agents.examples import Example
from uav_agents.map_description import LEGEND, describe_map, describe_start
from uav_agents.prompt import Prompt
from uav_agents.vera.chat.answer import task_ir_of
from uav_agents.vera.chat.candidates import map_lines
from uav_agents.vera.chat.demonstration import demonstration
from uav_agents.vera.masking import Masked, mask
from uav_agents.vera.proposer import Draft, Feedback, Proposal
from uav_agents.vera.sketches.formula_words import write_formula
from uav_agents.vera.sketches.training.targets import target_sketch
from uav_nl2stl.world import World
from uav_schemas import AgentInput

PROMPT = Prompt.beside(__file__)


class _LastTurn(NamedTuple):
    reply: str
    fault: str = ""
    """Why it could not be made into a proposal at all."""


class ChatProposer:
    """With `formulas`, for the ablation with no typed IR, the model writes a formula over the masked sentence.

    A map of at most `map_places` entities is shown as the baselines see it, with its ground, heights and closures.
    """

    def __init__(
        self, model: ChatModel, examples: Sequence[Example] = (), *, formulas: bool = False, map_places: int = 0
    ) -> None:
        self._model, self._formulas, self._map_places, self._last = model, formulas, map_places, _LastTurn("")
        self._preamble = [Message("system", PROMPT.part("formulas" if formulas else "task_ir"))]
        for example in examples:
            task = example.input
            # Not every gold can be put as an answer.
            with suppress(ValueError):
                masked = mask(task.natural_language_instruction, World.of(task.map), task.initial_state)
                if formulas:
                    answer = write_formula(target_sketch(example.task_ir, masked), masked.counts)
                else:
                    answer = demonstration(example.task_ir, masked.instruction)
                self._preamble += [self._posed(masked, brief=True), Message("assistant", answer)]

    def _posed(self, masked: Masked, *, brief: bool = False) -> Message:
        if self._formulas:
            return Message("user", PROMPT.part("task", masked=replace(masked, counts_shown=True)))
        text, start = masked.instruction, masked.start
        if not brief and len(masked.world.map.entities) <= self._map_places:
            task = AgentInput(
                instruction_id="posed", natural_language_instruction=text, initial_state=start, map=masked.world.map
            )
            whole = {"legend": LEGEND, "places": describe_map(task, self._map_places), "start": describe_start(task)}
            return Message("user", PROMPT.part("whole_map", instruction=text, **whole))
        places = map_lines(text, masked.world, start, brief=brief)
        return Message("user", PROMPT.part("mission", places=places, start=start, instruction=text))

    def propose(self, masked: Masked, feedback: Feedback | None, turn: int) -> Draft:
        messages = [*self._preamble, self._posed(masked)]
        if feedback and self._last.reply:
            feedback = replace(feedback, reason=self._last.fault or feedback.reason)
            messages += [
                Message("assistant", self._last.reply),
                Message("user", PROMPT.part("repair", feedback=feedback)),
            ]
        try:
            reply = self._model.chat(messages, sample=turn)
        except ReplyError:
            self._last = self._last if feedback else _LastTurn("")
            return Draft([], messages[-1].content)
        self._last, proposals = _LastTurn(reply.text), []
        try:
            # What was cut off might have been a constraint.
            if reply.truncated:
                raise ReplyError("the answer was cut off; keep it short")
            proposals.append(
                Proposal(" ".join(reply.unfenced().split()) if self._formulas else _read(reply.text, masked))
            )
        except ReplyError as error:
            self._last = _LastTurn(reply.text, str(error))
        return Draft(proposals, messages[-1].content, reply.tokens)

    def score(self, text: str, outputs: Sequence[str]) -> None:
        return None


def _read(reply: str, masked: Masked) -> str:
    return task_ir_of(reply, masked.instruction, masked.world, masked.start).model_dump_json(exclude_defaults=True)
