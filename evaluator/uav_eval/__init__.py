"""Predictions in, scores out. Names load on first use, so that `uav-eval --help` imports no numerical library."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uav_eval.evaluation import Evaluation, evaluate
    from uav_eval.frames import load_results
    from uav_eval.gold import gold_predictions
    from uav_eval.inputs import export_inputs
    from uav_eval.scorer import Scorer

__all__ = ["Evaluation", "Scorer", "evaluate", "export_inputs", "gold_predictions", "load_results"]

_MODULES = {
    "Evaluation": "evaluation",
    "evaluate": "evaluation",
    "export_inputs": "inputs",
    "gold_predictions": "gold",
    "load_results": "frames",
    "Scorer": "scorer",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
