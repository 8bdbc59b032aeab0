"""VERA-UAV for one mission. A chat model is handed train examples, as in a run."""

from uav_agents import Budget, Settings
from uav_agents.chat import ModelSpec, ServerModel
from uav_agents.vera import Vera
from uav_agents.vera.agent import build
from uav_eval.workflows.run import require_server, train_examples
from uav_schemas.files import validate

__all__ = ["vera_on"]


def vera_on(model: str | None, base_url: str | None) -> Vera:
    """With no model, the embedded one."""
    if not (model or base_url):
        return Vera()
    require_server(model, base_url)
    spec = validate(ModelSpec, {"name": model, "base_url": base_url}, "the model")
    return build("vera", Settings(ServerModel(spec, Budget()), examples=train_examples()))
