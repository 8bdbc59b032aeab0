"""The benchmark as a task of Inspect: `inspect eval uav_eval/missions --model PROVIDER/NAME`."""

import threading
from collections.abc import Sequence
from functools import partial
from typing import Any

import anyio
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    ModelOutput,
    get_model,
)
from inspect_ai.scorer import Score, Target, mean, scorer, stderr
from inspect_ai.scorer import Scorer as InspectScorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from uav_agents import Agent, Budget, Settings, build_agent
from uav_agents.chat import Message, Reply, ReplyError
from uav_agents.chat.completions import without_thinking
from uav_agents.chat.model import JsonSchema
from uav_eval.scorer import Scorer
from uav_eval.workflows.run import stratified_sample, train_examples
from uav_eval.workflows.translation import flown_translation
from uav_nl2stl.dataset import data_folder
from uav_schemas import AgentInput, InputError, Prediction

__all__ = ["missions"]

_STANDARD_METHODS = {"flight": "direct", "translation": "uav_agents.baselines.translator:Translator"}
_MESSAGES: dict[str, Any] = {"system": ChatMessageSystem, "user": ChatMessageUser, "assistant": ChatMessageAssistant}
_FIGURES = ("task_success", "net_success", "falsely_safe")


class _InspectModel:
    """Inspect's model as a ChatModel, for agents that run in threads.

    One thread computes at a time, and gives way while it waits for a reply: the planner's time limits are on the
    clock, so threads that shared the interpreter would run out of time.
    """

    name = "inspect"

    def __init__(self) -> None:
        self.computing, self.state = threading.Lock(), threading.local()

    def chat(
        self,
        messages: Sequence[Message],
        *,
        schema: JsonSchema | None = None,
        sample: int = 0,
        likelihoods: bool = False,
    ) -> Reply:
        """Not every provider takes a schema or gives likelihoods, so neither is asked for."""
        sent: list[ChatMessage] = [_MESSAGES[role](content=content) for role, content in messages]
        self.computing.release()
        try:
            output: ModelOutput = anyio.from_thread.run(get_model().generate, sent)
        finally:
            self.computing.acquire()
        self.state.current.messages, self.state.current.output = [*sent, output.message], output
        if output.stop_reason == "model_length":
            raise ReplyError("the prompt does not fit the model's context")
        tokens = output.usage.total_tokens if output.usage else 0
        return Reply(
            text=without_thinking(output.completion), tokens=tokens, truncated=output.stop_reason == "max_tokens"
        )

    def answer(self, agent: Agent, mission: AgentInput, state: TaskState) -> Prediction:
        with self.computing:
            self.state.current = state
            return Prediction.model_validate(agent.solve(mission))


def missions(
    split: str = "dev",
    data_version: str | None = None,
    track: str = "flight",
    method: str | None = None,
    limit: int | None = None,
    data: str | None = None,
    seed: int = 0,
) -> Task:
    """Drone missions in plain language, judged by the verifier against the gold.

    Args:
        split: train, dev, test or stress.
        data_version: 1.0.0 (the default) or 2.0.0.
        track: `flight`, where the model gives the flight, or `translation`, where it gives a specification.
        method: Whose prompts to use, as for `uav-eval run`. By default `direct`, or a TaskIR for `translation`.
        limit: A stratified sample of this many tasks, the same as for `uav-eval run`.
        data: A folder from `uav-eval generate`.
        seed: For the choice of examples.
    """
    if track not in _STANDARD_METHODS:
        raise InputError(f"no track {track!r}; choose from {', '.join(_STANDARD_METHODS)}")
    folder, model, method = data_folder(data, version=data_version), _InspectModel(), method or _STANDARD_METHODS[track]
    gold = Scorer(split, data=folder)
    agent = build_agent(method, Settings(model, Budget(), train_examples(folder), seed, gold.dataset.version))
    inputs = {mission.instruction_id: mission for mission in gold.inputs()}
    kept = stratified_sample(list(gold.tasks.values()), min(len(inputs) if limit is None else limit, len(inputs)))
    samples = [
        Sample(
            each.natural_language_instruction,
            target=each.satisfiability_label.value,
            id=each.instruction_id,
            metadata={"map_id": each.map_id, "task_type": each.task_type.value, "tags": list(each.tags)},
        )
        for each in gold.tasks.values()
        if each.instruction_id in kept
    ]

    @solver
    def standard_prompts() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            prediction = await anyio.to_thread.run_sync(model.answer, agent, inputs[str(state.sample_id)], state)
            state.store.set("prediction", prediction.model_dump(mode="json", exclude_none=True))
            return state

        return solve

    @scorer(metrics={figure: [mean(), stderr(cluster="map_id")] for figure in _FIGURES})
    def verifier() -> InspectScorer:
        async def score(state: TaskState, target: Target) -> Score:
            row = state.store.get("prediction") or {"instruction_id": state.sample_id, "decision": "ERROR"}
            return await anyio.to_thread.run_sync(partial(_judged, row, gold, track, model.computing))

        return score

    card = getattr(agent, "card", None)
    return Task(
        MemoryDataset(samples, name=f"UAV-NL2STL {gold.dataset.version} {split}"),
        solver=standard_prompts(),
        scorer=verifier(),
        version=gold.dataset.version,
        metadata={"dataset_hash": gold.dataset.hash, "method": method, "prompts": card.prompt_hashes if card else {}},
    )


def _judged(row: dict[str, Any], gold: Scorer, track: str, computing: threading.Lock) -> Score:
    with computing:
        prediction = Prediction.model_validate(row)
        if track == "translation":
            prediction = flown_translation(prediction, gold.case(prediction.instruction_id))
        score = gold.score(prediction)
    return Score(
        value=dict(zip(_FIGURES, (int(score.success), score.reward, int(bool(score.false_safe))), strict=True)),
        answer=prediction.decision.value,
        explanation=score.reason,
        metadata={"failure": score.failure},
    )


# Inspect puts the package before a task's name only where it finds the package installed, which in a checkout it does
# not. With both names, `uav_eval/missions` is found either way.
task(name="uav_eval/missions")(missions)
missions = task(name="missions")(missions)
