"""The errors that mean "bad input" rather than "bug"."""

from pydantic import ValidationError


class InputError(ValueError):
    """Input that cannot be used. The message is one line and names the cause."""


class MissingExtraError(InputError):
    """A feature needs an optional dependency that is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f'{feature} needs the [{extra}] extra: run pip install ".[{extra}]" in a checkout')


def first_problem(error: ValidationError) -> str:
    """One line on the first thing that pydantic refused, with its place in the record."""
    problem = error.errors(include_url=False, include_input=False)[0]
    place = ".".join(str(part) for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message
