"""`uav-eval run`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

from uav_eval.cli._options import DataFolder, DataVersion, parse_shard
from uav_schemas.errors import InputError

INTERRUPTED = 130


def register(app: typer.Typer) -> None:
    app.command()(run)


def run(
    agent: Annotated[str, typer.Argument(help="A built-in name (vera, template, react, ...) or module:Class.")],
    out: Annotated[Path, typer.Option(help="The folder for predictions.jsonl. The same command resumes there.")],
    split: Annotated[str | None, typer.Option(help="train, dev, test or stress.")] = None,
    inputs: Annotated[Path | None, typer.Option(help="A JSON Lines file of inputs, in place of a split.")] = None,
    data: DataFolder = None,
    data_version: DataVersion = None,
    model: Annotated[str | None, typer.Option(help="The model's name on the server.")] = None,
    base_url: Annotated[str | None, typer.Option(help="The server, such as http://127.0.0.1:8000/v1.")] = None,
    revision: Annotated[str | None, typer.Option(help="The commit or hash of the model, for the record.")] = None,
    thinking: Annotated[bool, typer.Option("--thinking", help="Let the model think before it answers.")] = False,
    limit: Annotated[int | None, typer.Option(help="Only a stratified sample of this many tasks.")] = None,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Only part I of N, counted from 1.")] = None,
    merge: Annotated[list[Path] | None, typer.Option(help="Take over a shard's folder. Repeatable.")] = None,
    workers: Annotated[int, typer.Option(help="Tasks at a time.")] = 1,
    budget: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Change a budget. Repeatable.")] = None,
    seed: Annotated[int, typer.Option(help="For sampling and the choice of examples.")] = 0,
    cache: Annotated[Path | None, typer.Option(help="For the model's replies; by default OUT/cache.")] = None,
    provider: Annotated[
        str | None,
        typer.Option(
            help="vllm, llama.cpp, ollama, openai, anthropic, gemini or generic; by default as the address shows."
        ),
    ] = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="Show the tokens that it would take, and stop.")] = False,
    price: Annotated[str | None, typer.Option(metavar="IN/OUT", help="Of a million tokens, for the estimate.")] = None,
) -> None:
    """Run an agent on a split or a file of inputs."""
    from uav_agents.runner import RunSettings
    from uav_agents.runner.estimate import estimate_tokens
    from uav_eval.workflows.run import finish_run, prepare_run, require_server
    from uav_nl2stl.dataset import data_folder
    from uav_schemas.files import validate

    spec, prices = None, None if price is None else _parse_prices(price)
    if model or base_url or revision or thinking or provider:
        require_server(model, base_url)
        spec = {"name": model, "base_url": base_url, "revision": revision, "thinking": thinking, "provider": provider}
    changes = dict(change.partition("=")[::2] for change in budget or ())
    settings = validate(RunSettings, {"agent": agent, "model": spec, "budget": changes, "seed": seed}, "run")
    if ":" in agent:
        sys.path.append(str(Path.cwd()))
    data, part = data_folder(data, version=data_version), None if shard is None else parse_shard(shard)
    prepared = prepare_run(settings, out, split=split, inputs=inputs, data=data, limit=limit, shard=part)
    for folder in merge or ():
        prepared.merge(folder)
    if estimate:
        print(estimate_tokens(prepared).describe(prices))
        return
    if (prices or (settings.model and settings.model.dialect.hosted)) and prepared.remaining():
        print(estimate_tokens(prepared).describe(prices), file=sys.stderr)
    with resumable(out):
        print(finish_run(prepared, workers=workers, cache=cache))


def _parse_prices(text: str) -> tuple[float, float]:
    with suppress(ValueError):
        read, written = map(float, text.replace("$", "").split("/"))
        if read >= 0 and written >= 0:
            return read, written
    raise InputError(f"--price {text}: expected the prices of a million tokens read and written, such as 1.25/10")


@contextmanager
def resumable(out: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print(f"Stopped. The answers so far are in {out}; the same command resumes.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
