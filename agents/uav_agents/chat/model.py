"""What a method needs of a chat model."""

import ast
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from pydantic import BaseModel, Field

from uav_schemas import InputError
from uav_schemas.base import Record
from uav_schemas.files import parse_json, validate

Answer = TypeVar("Answer", bound=BaseModel)
JsonSchema = Mapping[str, Any]

_STRING_OR_CLUTTER = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|,(?=\s*(?://[^\n]*\s*)?[\]}])')
_LONGEST_MENDED_CHARS = 50_000


class ServerError(InputError):
    """The server is dead or misconfigured. An agent lets this through: it stops the run, and is no task's answer."""


class ContextError(ServerError):
    """The prompt does not fit. That is the set-up's fault, unless the model's own replies made it so long."""


class ModelTimeout(TimeoutError):
    """One reply took longer than the budget allows, from a server that still works."""


class ReplyError(ValueError):
    """One reply is unusable: not what was asked for, cut off, or failed by a server that still works."""


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


class Reply(Record):
    text: str = Field(description="The answer, without the model's thinking")
    tokens: int = Field(0, description="Read and written, together")
    seconds: float = 0.0
    truncated: bool = Field(False, description="It stopped at the token limit")
    likelihoods: dict[str, float] = Field(default_factory=dict, description="Of each one-token answer, if asked for")

    def unfenced(self) -> str:
        """The first fenced code block, or else the whole text."""
        block = re.search(r"```[A-Za-z]*[ \r]*\n(.*?)```", self.text, re.DOTALL)
        return (block[1] if block else self.text).strip()

    def parse(self, answer: type[Answer]) -> Answer:
        """The text as JSON of this type, or a ReplyError. Servers enforce only part of a schema, so always use this."""
        source = "the reply, cut off at the token limit" if self.truncated else "the reply"
        try:
            return validate(answer, _json_in(self.unfenced(), source), source)
        except InputError as error:
            raise ReplyError(str(error)) from None


def _json_in(text: str, source: str) -> object:
    """JSON as models write it: amid prose, with comments or trailing commas, or in Python's spelling."""
    try:
        return parse_json(text, source)
    except InputError:
        if len(text) <= _LONGEST_MENDED_CHARS:
            braced = text[text.find("{") : text.rfind("}") + 1]
            with suppress(InputError):
                return parse_json(_STRING_OR_CLUTTER.sub(lambda found: found[1] or "", braced), source)
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                return ast.literal_eval(braced)
        raise


class ChatModel(Protocol):
    name: str

    def chat(
        self,
        messages: Sequence[Message],
        *,
        schema: JsonSchema | None = None,
        sample: int = 0,
        likelihoods: bool = False,
    ) -> Reply:
        """One reply, constrained to `schema`. Another `sample` is another draw for the same messages."""
        ...
