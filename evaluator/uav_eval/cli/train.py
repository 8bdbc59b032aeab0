"""`uav-eval train`."""

from collections import deque
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

_REPORT_STEPS = 50


def register(app: typer.Typer) -> None:
    app.command()(train)


def train(
    out: Annotated[Path, typer.Option(help="The weights to write (.safetensors). The same command resumes.")],
    examples: Annotated[int, typer.Option(min=1, help="Missions to learn from, each seen once.")] = 48_000,
    formulas: Annotated[bool, typer.Option("--formulas", help="Train the adapter of vera-no-typed-ir.")] = False,
    start_from: Annotated[Path | None, typer.Option(metavar="FILE", help="Train these weights further.")] = None,
    seed: int = 0,
) -> None:
    """Retrain VERA's reader on missions in the train voices. Needs the train extra."""
    from uav_eval.workflows.train import train_adapter

    losses: deque[float] = deque(maxlen=_REPORT_STEPS)

    def report(step: int, steps: int, loss: float) -> None:
        losses.append(loss)
        if step % _REPORT_STEPS == 0 or step == steps:
            print(f"step {step} of {steps}: loss {fmean(losses):.4f}", flush=True)

    train_adapter(out, examples=examples, formulas=formulas, seed=seed, start_from=start_from, report=report)
