"""The `uav-eval` command. Each module here adds its commands, and imports what they need only when they run."""

import atexit
import gc
import pkgutil
import sys
from importlib import import_module

import typer

from uav_schemas.errors import InputError

__all__ = ["main"]

BAD_INPUT = 2


def build_app() -> typer.Typer:
    app = typer.Typer(
        name="uav-eval",
        help="UAV-NL2STL: from a drone mission in plain language to a verified flight.",
        no_args_is_help=True,
        add_completion=False,
        context_settings={"max_content_width": 120},
        rich_markup_mode=None,  # Rich would take longer to import than all the rest of --help
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            import_module(f"{__name__}.{module.name}").register(app)
    return app


def _collect_garbage_seldom() -> None:
    """Maps, tasks and modules live until the end. Searching them for cycles, there too, takes a quarter of a run."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 for success, 1 for a negative verdict, and 2, after one line on the cause, for bad input."""
    if arguments is None:
        _collect_garbage_seldom()
    try:
        build_app()(args=arguments)
    except InputError as error:
        print("error:", *str(error).split(), file=sys.stderr)
        sys.exit(BAD_INPUT)
    except ModuleNotFoundError as error:
        print(f"error: {error.name} is not installed. The light install only loads and scores.", file=sys.stderr)
        sys.exit(BAD_INPUT)
