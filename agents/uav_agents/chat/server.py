"""The back end for vLLM, llama.cpp and Ollama, on the `openai` client."""

import hashlib
import json
import math
import os
import re
import threading
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeInt, field_validator

from uav_agents.budget import Budget
from uav_agents.chat.model import ContextError, JsonSchema, Message, ModelTimeout, Reply, ReplyError, ServerError
from uav_schemas.base import StrictRecord
from uav_schemas.errors import InputError
from uav_schemas.files import read_record, write_atomically

if TYPE_CHECKING:
    from openai import OpenAI

API_KEY_VARIABLE = "UAV_EVAL_API_KEY"
"""Not OPENAI_API_KEY: a key for one service must not go to whichever server is named."""

_TOP_LOGPROBS = 20
_MOST_CHARS_PER_TOKEN = 8
_TOO_LONG = re.compile("maximum context length|exceeds the available context size")
"""As vLLM and llama.cpp put it."""
_WRITING = threading.Lock()


class ModelSpec(StrictRecord):
    """A model on a server. There is no default address."""

    name: str = Field(min_length=1)
    base_url: str = Field(description="Such as http://127.0.0.1:8000/v1")
    revision: str | None = Field(None, description="The weights' commit or hash, which servers do not report")
    thinking: bool = Field(False, description="Let a model that can switch its thinking think")
    retries: NonNegativeInt = Field(3, description="After a lost connection, a 429 or a 5xx")

    @field_validator("base_url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("expected an address such as http://127.0.0.1:8000/v1")
        if "@" in parts.netloc or parts.query:
            raise ValueError(f"the address is recorded, so it may hold no key; set {API_KEY_VARIABLE}")
        return url


class ServerModel:
    """A ChatModel that threads may share. Replies are kept in `cache`, keyed by the whole request."""

    def __init__(self, spec: ModelSpec, budget: Budget, *, seed: int = 0, cache: Path | None = None) -> None:
        self.name, self.spec, self.budget, self.seed, self.cache = spec.name, spec, budget, seed, cache
        self.replayed_s = 0.0
        """What the replies taken from the cache once cost, so that a cache does not flatter a run time."""

    def chat(
        self,
        messages: Sequence[Message],
        *,
        schema: JsonSchema | None = None,
        sample: int = 0,
        likelihoods: bool = False,
    ) -> Reply:
        request = self._request(messages, schema, sample, likelihoods)
        if self.cache is None:
            return self._ask(request)
        key = hashlib.sha256(json.dumps([self.spec.revision, request]).encode()).hexdigest()
        path = self.cache / key[:2] / f"{key}.json"
        try:
            reply = read_record(Reply, path)
        except InputError:
            return _kept(self._ask(request), path)
        self.replayed_s += reply.seconds
        return reply

    def check(self) -> None:
        """Raise ServerError unless the server has this model. llama.cpp would answer to any name."""
        import openai

        try:
            served = [model.id for model in self._client.with_options(max_retries=self.spec.retries).models.list()]
        except (openai.APIError, ValueError, TypeError, AttributeError) as error:
            raise self._broken(_cause(error)) from None
        if not {self.name, f"{self.name}:latest"} & set(served):
            raise self._broken(f"it serves {', '.join(map(str, served)) or 'no model'}, not {self.name}")

    @cached_property
    def _client(self) -> "OpenAI":
        import openai

        key = os.environ.get(API_KEY_VARIABLE, "").strip() or "none"
        return openai.OpenAI(base_url=self.spec.base_url, api_key=key, timeout=self.budget.llm_timeout_s, max_retries=0)

    def _request(
        self, messages: Sequence[Message], schema: JsonSchema | None, sample: int, likelihoods: bool
    ) -> dict[str, Any]:
        request: dict[str, Any] = {
            "model": self.name,
            "messages": [message._asdict() for message in messages],
            "temperature": self.budget.temperature,
            "top_p": self.budget.top_p,
            "max_tokens": self.budget.max_new_tokens,
            "seed": self.seed + sample,
            "extra_body": {"chat_template_kwargs": {"enable_thinking": self.spec.thinking}},
        }
        if schema is not None:
            request["response_format"] = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
        if likelihoods:
            request |= {"logprobs": True, "top_logprobs": _TOP_LOGPROBS}
        return request

    def _ask(self, request: dict[str, Any]) -> Reply:
        """Retry what may pass. The client's own retries would also repeat a timeout, and so overrun the budget."""
        import openai

        attempt = 0
        while True:
            try:
                return self._send(request)
            except openai.APITimeoutError:
                self._require_alive(request)
                raise ModelTimeout(f"no reply within {self.budget.llm_timeout_s:g} s") from None
            except (openai.APIConnectionError, openai.RateLimitError, openai.InternalServerError) as error:
                if attempt < self.spec.retries:
                    time.sleep(_pause_s(error, attempt))
                    attempt += 1
                    continue
                if getattr(error, "status_code", None) != 500:
                    raise self._broken(_cause(error)) from None
                self._require_alive(request)
                raise ReplyError(f"the server failed on this prompt: {_cause(error)}") from None
            except openai.APIError as error:
                kind = ContextError if _TOO_LONG.search(str(error)) else ServerError
                raise self._broken(_cause(error), kind) from None

    def _require_alive(self, request: dict[str, Any]) -> None:
        """Tell a prompt that fails from a server that fails: ask for one token with the same settings."""
        import openai

        try:
            self._send(request | {"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 1})
        except openai.APIError as error:
            raise self._broken(_cause(error)) from None

    def _send(self, request: dict[str, Any]) -> Reply:
        began = time.perf_counter()
        try:
            response = self._client.chat.completions.create(**request)
            choice, usage = response.choices[0], response.usage
            text = _without_thinking(choice.message.content or "")
            reply = Reply(
                text=text,
                tokens=usage.total_tokens if usage else 0,
                seconds=time.perf_counter() - began,
                truncated=choice.finish_reason == "length",
                likelihoods=_likelihoods(text, choice.logprobs.content or ()) if choice.logprobs else {},
            )
            read = usage.prompt_tokens if usage else 0
        except (ValueError, TypeError, AttributeError, IndexError):
            raise self._broken("its answer is not a chat completion") from None
        sent = sum(len(message["content"]) for message in request["messages"])
        if read and sent > read * _MOST_CHARS_PER_TOKEN:
            raise self._broken(f"it read only {read} tokens of {sent} characters; raise its context length")
        return reply

    def _broken(self, cause: str, kind: type[ServerError] = ServerError) -> ServerError:
        return kind(f"the model server at {self.spec.base_url} cannot be used: {cause}")


def _kept(reply: Reply, path: Path) -> Reply:
    try:
        with _WRITING:  # threads of one process would share a temporary file
            write_atomically(path, reply.model_dump_json())
    except InputError as error:
        raise ServerError(f"the reply cache cannot be used: {error}") from None
    return reply


def _cause(error: Exception) -> str:
    """One short line. Servers quote a refused key, so it is struck out."""
    text = f"{error} {error.__cause__ or ''}"
    if key := os.environ.get(API_KEY_VARIABLE, "").strip():
        text = text.replace(key, "[key]")
    return " ".join(text.split())[:400]


def _pause_s(error: Exception, attempt: int) -> float:
    asked = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
    return min(float(asked) if asked.isdecimal() else 0.5 * 2**attempt, 30.0)


def _without_thinking(content: str) -> str:
    """Thinking may come inline, even with no opening tag; thinking that never closes leaves no answer."""
    answer = content.rpartition("</think>")[2].partition("<think>")[0]
    return answer.strip().encode(errors="replace").decode()


def _likelihoods(text: str, tokens: Sequence[Any]) -> dict[str, float]:
    """The alternatives at the token that holds a one-token answer, which comes after any thinking."""
    marks = ' \n"'
    found: dict[str, float] = {}
    answer = next((token for token in reversed(tokens) if token.token.strip(marks) == text.strip(marks)), None)
    for option in (answer.top_logprobs or ()) if answer else ():
        word = option.token.strip(marks)
        found[word] = found.get(word, 0.0) + math.exp(min(option.logprob, 0.0))
    return found
