"""What happens inside a worker process: build the agent, then answer one task at a time."""

import json
import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from uav_agents.agent import Agent, AgentCard, Settings
from uav_agents.chat import ServerError, ServerModel
from uav_agents.examples import Example
from uav_agents.registry import build_agent
from uav_agents.runner.journal import to_line
from uav_agents.runner.record import RunSettings
from uav_schemas import AgentInput, Decision, InputError, Prediction, Usage
from uav_schemas.errors import MissingExtraError
from uav_schemas.files import validate
from uav_schemas.limits import MAX_LINE_BYTES


@dataclass(frozen=True)
class Recipe:
    """How a worker builds its own agent. It crosses a process boundary, so `load_examples` must be picklable."""

    settings: RunSettings
    load_examples: Callable[[], Sequence[Example]]
    cache: Path | None = None
    data_version: str | None = None


@dataclass(frozen=True)
class Fatal:
    """A fault of the whole run, which must not become a task's answer."""

    cause: str


def serve(recipe: Recipe, pipe: Connection) -> None:
    """Send the agent's card, then a Prediction for each input received; or a Fatal, and stop."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    run = recipe.settings
    model = ServerModel(run.model, run.budget, seed=run.seed, cache=recipe.cache) if run.model else None
    try:
        settings = Settings(model, run.budget, recipe.load_examples(), run.seed, recipe.data_version)
        agent = build_agent(run.agent, settings)
        pipe.send(validate(AgentCard, getattr(agent, "card", None) or {}, f"the card of {run.agent}"))
        while True:
            pipe.send(_timed_answer(agent, pipe.recv(), model))
    except EOFError:
        return
    except InputError as error:
        pipe.send(Fatal(str(error)))
    except Exception as error:
        pipe.send(Fatal(f"cannot build {run.agent}: {_describe(error)}"))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _timed_answer(agent: Agent, task: AgentInput, model: ServerModel | None) -> Prediction:
    def clock_s() -> float:
        return time.perf_counter() + (model.replayed_s if model else 0.0)

    began_s = clock_s()
    try:
        prediction = _checked(agent.solve(task), task)
    except (ServerError, MissingExtraError):
        raise
    except Exception as error:
        decision = Decision.TIMEOUT if isinstance(error, TimeoutError) else Decision.ERROR
        prediction = Prediction(instruction_id=task.instruction_id, decision=decision, message=_describe(error))
    usage = Usage(seconds=round(clock_s() - began_s, 4), tokens=prediction.usage.tokens if prediction.usage else None)
    return prediction.model_copy(update={"usage": usage})


def _checked(answer: object, task: AgentInput) -> Prediction:
    """A Prediction or a dict, which may hold arrays, as plain data that the journal can write and read again."""
    prediction = validate(Prediction, json.loads(json.dumps(answer, default=_plain)), "the prediction")
    if prediction.instruction_id != task.instruction_id:
        raise InputError(f"the prediction is for {prediction.instruction_id}, not {task.instruction_id}")
    if len(to_line(prediction)) > MAX_LINE_BYTES:
        raise InputError(f"the prediction is longer than the limit of {MAX_LINE_BYTES // 2**20} MB")
    return prediction


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_none=True)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InputError(f"the prediction holds a {type(value).__name__}, which is not JSON")


def _describe(error: Exception) -> str:
    text = f"{type(error).__name__}: {error}"[:1000]
    if not isinstance(error, InputError | TimeoutError):
        frame = traceback.extract_tb(error.__traceback__)[-1]
        text += f" ({Path(frame.filename).name}, line {frame.lineno})"
    return text.encode(errors="replace").decode()
