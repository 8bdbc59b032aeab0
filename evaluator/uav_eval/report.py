"""A result, for a person at a terminal."""

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Table

from uav_schemas.result import Metrics, Result

_HEADLINE = ("ess", "fsr", "task_success", "net_success")


def print_report(result: Result) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    method = "".join(letter if letter.isprintable() else " " for letter in result.title)
    scope = f"{'a subset of ' if result.subset else ''}{result.metrics.tasks} {result.split} tasks"
    attempt = f", attempt {result.attempt}" if result.attempt > 1 else ""
    console.print(f"{method} on {scope} (data {result.dataset_version}, {result.dataset_hash:.12}){attempt}")

    metrics = _table("metric", "value", "of tasks")
    for name, count in result.denominators.items():
        if count or name in _HEADLINE:
            title = f"{name} (self-reported)" if name in result.self_reported else name
            metrics.add_row(title, _figure(result.metrics, name), str(count))
    console.print(metrics)

    for title, groups in (("task type", result.by_task_type), ("tag", result.by_tag)):
        breakdown = _table(title, "tasks", *_HEADLINE)
        for group, figures in groups.items():
            breakdown.add_row(group, str(figures.tasks), *(_figure(figures, name) for name in _HEADLINE))
        if groups:
            console.print(breakdown)

    failures = _table("failure", "first round", "final")
    for failure, final in result.failures.final.items():
        if final or result.failures.first[failure]:
            failures.add_row(failure, str(result.failures.first[failure]), str(final))
    if failures.row_count:
        console.print(failures)
    for note in result.notes:
        console.print(f"note: {note}")


def _table(title: str, *columns: str) -> Table:
    table = Table(title, box=SIMPLE_HEAD)
    for column in columns:
        table.add_column(column, justify="right")
    return table


def _figure(metrics: Metrics, name: str) -> str:
    value = getattr(metrics, name)
    return "N/A" if value is None else f"{value:.3f}"
