"""Starts a model's server for as long as its runs take, since the cards hold one model at a time."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from uav_agents import Budget
from uav_agents.chat import ServerError, ServerModel
from uav_eval.workflows.experiment_plan import ServedModel

_POLL_S = 0.5
_SHUTDOWN_S = 60.0


@contextmanager
def serving(model: ServedModel | None, folder: Path, log: Path) -> Iterator[None]:
    """Run the model's `serve` command in `folder`, unless it has none or the model is being served already."""
    if model is None or not model.serve or _answers(model):
        yield
        return
    try:
        with log.open("ab") as stream:
            server = subprocess.Popen(model.serve, cwd=folder, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream)
    except OSError as error:
        raise ServerError(f"cannot start {model.serve[0]} for {model.name}: {error.strerror}") from None
    try:
        give_up_s = time.monotonic() + model.start_timeout_s
        while not _answers(model):
            if server.poll() is not None or time.monotonic() > give_up_s:
                raise ServerError(f"the server for {model.name} did not come up at {model.base_url}; see {log}")
            time.sleep(_POLL_S)
        yield
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(_SHUTDOWN_S)
        server.kill()


def _answers(model: ServedModel) -> bool:
    try:
        ServerModel(model.spec.model_copy(update={"retries": 0}), Budget()).check()
    except ServerError:
        return False
    return True
