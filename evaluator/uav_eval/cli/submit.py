"""`uav-eval submit`."""

from pathlib import Path
from typing import Annotated

import typer

from uav_eval.cli._options import DataFolder, DataVersion
from uav_schemas.errors import InputError


def register(app: typer.Typer) -> None:
    @app.command()
    def submit(
        predictions: Annotated[Path, typer.Argument(help="A JSON Lines file, or a folder with predictions.jsonl.")],
        split: Annotated[str, typer.Option(help="train, dev, test or stress.")],
        name: Annotated[str | None, typer.Option(help="The method's name on the leaderboard.")] = None,
        out: Annotated[Path | None, typer.Option(help="Write the result and each task's score to this folder.")] = None,
        data: DataFolder = None,
        data_version: DataVersion = None,
        track: Annotated[str, typer.Option(help="flight, or translation for rows with no trajectory.")] = "flight",
        follow_ups: Annotated[Path | None, typer.Option(help="The answers to what `export --questions` wrote.")] = None,
        monitor: Annotated[str, typer.Option(help="The STL monitor: native, or rtamt as a cross-check.")] = "native",
        new_attempt: Annotated[
            bool, typer.Option("--new-attempt", help="Record other answers under a name used on test or stress.")
        ] = False,
        as_json: Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")] = False,
    ) -> None:
        """Score predictions against the gold of a split."""
        if track == "flight":
            from uav_eval import evaluate

            evaluation = evaluate(
                predictions, split, data=data, version=data_version, name=name, monitor=monitor, follow_ups=follow_ups
            )
        elif track != "translation":
            raise InputError(f"no track named {track!r}; choose from flight, translation")
        elif follow_ups or monitor != "native":
            raise InputError("--follow-ups and --monitor are for the flight track")
        else:
            from uav_eval.workflows.translation import evaluate_translation

            evaluation = evaluate_translation(predictions, split, data=data, version=data_version, name=name)
        result = evaluation.result if out is None else evaluation.write(out, new_attempt=new_attempt)
        if as_json:
            typer.echo(result.model_dump_json(indent=1))
        else:
            from uav_eval.report import print_report

            print_report(result)
