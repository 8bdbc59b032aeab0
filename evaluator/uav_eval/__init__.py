"""Predictions in, scores out. Names load on first use, so that `uav-eval --help` imports no numerical library."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uav_eval.evaluation import Evaluation, evaluate
    from uav_eval.gold import gold_predictions
    from uav_eval.inputs import export_inputs

__all__ = ["Evaluation", "evaluate", "export_inputs", "gold_predictions"]

_MODULES = {"Evaluation": "evaluation", "evaluate": "evaluation", "export_inputs": "inputs", "gold_predictions": "gold"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
