"""`uav-eval submit`."""

from pathlib import Path
from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    @app.command()
    def submit(
        predictions: Annotated[Path, typer.Argument(help="A JSON Lines file, or a folder with predictions.jsonl.")],
        split: Annotated[str, typer.Option(help="train, dev, test or stress.")],
        name: Annotated[str | None, typer.Option(help="The method's name on the leaderboard.")] = None,
        out: Annotated[Path | None, typer.Option(help="Write the result and each task's score to this folder.")] = None,
        data: Annotated[Path | None, typer.Option(help="A folder from `generate`, in place of the benchmark.")] = None,
        monitor: Annotated[str, typer.Option(help="The STL monitor: native, or rtamt as a cross-check.")] = "native",
        new_attempt: Annotated[
            bool, typer.Option("--new-attempt", help="Record other answers under a name used on test or stress.")
        ] = False,
        as_json: Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")] = False,
    ) -> None:
        """Score predictions against the gold of a split."""
        from uav_eval import evaluate

        evaluation = evaluate(predictions, split=split, data=data, name=name, monitor=monitor)
        result = evaluation.result if out is None else evaluation.write(out, new_attempt=new_attempt)
        if as_json:
            typer.echo(result.model_dump_json(indent=1))
        else:
            from uav_eval.report import print_report

            print_report(result)
