"""The errors that mean "bad input" rather than "bug"."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(ValueError):
    """Input that cannot be used. The message is one line and names the cause."""

    def __init__(self, message: str) -> None:
        # The message may quote the input, line breaks and terminal codes included.
        super().__init__(re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda match: repr(match[0])[1:-1], message))

    def __reduce__(self) -> tuple[object, ...]:
        """Survive the trip from a worker process, whatever arguments a subclass takes."""
        return type(self).__new__, (type(self), *self.args), self.__dict__


class MissingExtraError(InputError):
    """A feature needs an optional dependency that is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f'{feature} needs the [{extra}] extra: run pip install ".[{extra}]" in a checkout')


def first_problem(error: "ValidationError") -> str:
    """One line on the first thing that pydantic refused, with its place in the record."""
    problem = error.errors(include_url=False, include_input=False)[0]
    place = ".".join(str(part) for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message
