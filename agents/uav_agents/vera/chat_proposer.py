"""Any chat model as the proposer. It sees the instruction, its masked form, and what each placeholder stands for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from uav_agents.chat import ChatModel, Message, ReplyError
from uav_agents.examples import Example
from uav_agents.prompt import Prompt
from uav_agents.vera.masking import Masked, mask
from uav_agents.vera.proposer import Draft, Feedback, Proposal
from uav_agents.vera.sketches.formula_words import write_formula
from uav_agents.vera.sketches.notation import write_sketch
from uav_agents.vera.sketches.training.targets import target_sketch
from uav_nl2stl.world import World

PROMPT = Prompt.beside(__file__)


class ChatProposer:
    def __init__(self, model: ChatModel, examples: Sequence[Example] = (), *, formulas: bool = False) -> None:
        self._model = model
        self._preamble = [Message("system", PROMPT.part("formulas" if formulas else "sketches"))]
        for example in examples:
            task = example.input
            # An example in which the grounder has a doubt has no sketch to show.
            with suppress(ValueError):
                masked = mask(task.natural_language_instruction, World.of(task.map), task.initial_state)
                clauses = target_sketch(example.task_ir, masked)
                answer = write_formula(clauses, masked.counts) if formulas else write_sketch(clauses)
                masked = replace(masked, counts_shown=formulas)
                self._preamble += [Message("user", PROMPT.part("task", masked=masked)), Message("assistant", answer)]

    def propose(self, masked: Masked, feedback: Feedback | None, turn: int) -> Draft:
        messages = [*self._preamble, Message("user", PROMPT.part("task", masked=masked))]
        if feedback:
            messages += [
                Message("assistant", feedback.rejected),
                Message("user", PROMPT.part("repair", feedback=feedback)),
            ]
        try:
            reply = self._model.chat(messages, sample=turn)
        except ReplyError:
            return Draft([], messages[-1].content)
        # What was cut off might have been a constraint.
        proposals = [] if reply.truncated else [Proposal(" ".join(reply.unfenced().split()))]
        return Draft(proposals, messages[-1].content, reply.tokens)

    def score(self, text: str, outputs: Sequence[str]) -> None:
        return None
