"""Release 1's functions, classes and commands still take all that they took."""

import inspect
from enum import Enum
from importlib import import_module
from pathlib import Path

import pytest
import typer
from pydantic import BaseModel

from uav_eval.cli import build_app

RELEASE_1 = Path(__file__).parent / "release_1"
NAMES = [line.split() for line in (RELEASE_1 / "names.txt").read_text().splitlines()]


def check(value, parameters):
    names = [word.rstrip("?") for word in parameters if word != "*"]
    required = [word for word in parameters if word != "*" and not word.endswith("?")]
    if isinstance(value, type) and issubclass(value, Enum):
        assert set(names) <= {member.value for member in value}
    elif isinstance(value, type) and issubclass(value, BaseModel):
        assert set(names) <= set(value.model_fields)
        assert {name for name, field in value.model_fields.items() if field.is_required()} <= set(required)
    elif parameters:
        signature = inspect.signature(value)
        signature.bind(**dict.fromkeys(required))
        signature.bind(**dict.fromkeys(names))
        by_position = names[: parameters.index("*")] if "*" in parameters else names
        assert list(signature.bind_partial(*by_position).arguments) == by_position


@pytest.mark.parametrize("module", dict.fromkeys(row[0] for row in NAMES))
def test_every_name_takes_its_arguments(module):
    for _, name, *parameters in (row for row in NAMES if row[0] == module):
        try:
            check(getattr(import_module(module), name), parameters)
        except (AssertionError, TypeError) as error:
            pytest.fail(f"{module}.{name}({' '.join(parameters)}): {error}")


def test_every_command_takes_its_flags():
    root = typer.main.get_command(build_app())
    for words in map(str.split, (RELEASE_1 / "flags.txt").read_text().splitlines()):
        command, flags = root, {word for word in words if word.startswith("-")}
        for name in words[: len(words) - len(flags)]:
            command = command.commands[name]
        assert flags <= {flag for option in command.params for flag in option.opts + option.secondary_opts}, words
