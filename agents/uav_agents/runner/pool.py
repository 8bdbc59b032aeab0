"""Worker processes. A process, unlike a thread, can be stopped when its task hangs, and takes only itself down."""

import math
import multiprocessing
import time
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import wait

from uav_agents.agent import AgentCard
from uav_agents.runner.worker import Fatal, Recipe, serve
from uav_schemas import AgentInput, Decision, InputError, Prediction, Usage

_LONGEST_WAIT_S = 60.0


class _Worker:
    def __init__(self, recipe: Recipe) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=serve, args=(recipe, far_end))
        self.process.start()
        far_end.close()
        self.task: AgentInput | None = None
        self.began_s = math.inf

    def give(self, task: AgentInput) -> None:
        self.task, self.began_s = task, time.monotonic()
        with suppress(ConnectionError):  # the next receive reports the death
            self.pipe.send(task)

    def receive(self) -> AgentCard | Prediction:
        try:
            message: AgentCard | Prediction | Fatal = self.pipe.recv()
        except (EOFError, ConnectionError):
            self.process.join(timeout=1)
            return self.abandon(Decision.ERROR, f"the agent's process died (exit status {self.process.exitcode})")
        if isinstance(message, Fatal):
            raise InputError(message.cause)
        return message

    def abandon(self, decision: Decision, why: str) -> Prediction:
        self.stop()
        if self.task is None:
            raise InputError(f"{why} before its first task")
        usage = Usage(seconds=round(time.monotonic() - self.began_s, 4))
        return Prediction(instruction_id=self.task.instruction_id, decision=decision, message=why, usage=usage)

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def solve_all(
    recipe: Recipe, tasks: Sequence[AgentInput], workers: int
) -> Generator[AgentCard | Prediction, None, None]:
    """Each task's prediction as it finishes, and the card of each worker before it is given any task."""
    limit_s = recipe.settings.budget.task_timeout_s
    waiting = deque(tasks)
    pool: list[_Worker] = []
    try:
        while waiting or pool:
            while len(pool) < workers and len(waiting) > sum(worker.task is None for worker in pool):
                pool.append(_Worker(recipe))
            due_s = min(worker.began_s for worker in pool) + limit_s - time.monotonic()
            wait([worker.pipe for worker in pool], timeout=min(max(due_s, 0.0), _LONGEST_WAIT_S))
            for worker in pool:
                if worker.pipe.poll():
                    yield worker.receive()
                elif time.monotonic() - worker.began_s >= limit_s:
                    yield worker.abandon(Decision.TIMEOUT, f"no answer within {limit_s:g} s")
                else:
                    continue
                if waiting and not worker.pipe.closed:
                    worker.give(waiting.popleft())
                else:
                    worker.stop()
            pool = [worker for worker in pool if not worker.pipe.closed]
    finally:
        for worker in pool:
            worker.stop()
