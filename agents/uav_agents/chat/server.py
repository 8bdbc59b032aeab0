"""The back end for any OpenAI-compatible server, on the `openai` client."""

import hashlib
import json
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
from uav_agents.chat.completions import reply_of
from uav_agents.chat.model import ContextError, JsonSchema, Message, ModelTimeout, Reply, ReplyError, ServerError
from uav_agents.chat.providers import OPTIONAL, PROVIDERS, Provider, ProviderName, provider_at
from uav_schemas.base import StrictRecord, added
from uav_schemas.errors import InputError
from uav_schemas.files import read_record, write_atomically

if TYPE_CHECKING:
    from openai import OpenAI

API_KEY_VARIABLE = "UAV_EVAL_API_KEY"
"""Not OPENAI_API_KEY: a key for one service must not go to whichever server is named."""

_MOST_CHARS_PER_TOKEN = 8
_TOO_LONG = re.compile(
    "maximum context length|exceeds the available context size|context_length_exceeded|prompt is too long"
    "|exceeds the maximum number of tokens"
)
_TRIAL_MESSAGES = [{"role": "user", "content": 'Answer with this JSON: {"ok": true}'}]
_TRIAL_SCHEMA = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
_WRITING = threading.Lock()


class ModelSpec(StrictRecord):
    """A model on a server. There is no default address."""

    name: str = Field(min_length=1)
    base_url: str = Field(description="Such as http://127.0.0.1:8000/v1")
    revision: str | None = Field(None, description="The weights' commit or hash, which servers do not report")
    thinking: bool = Field(False, description="Let a model that can switch its thinking think")
    retries: NonNegativeInt = Field(3, description="After a lost connection, a 429 or a 5xx")
    provider: ProviderName | None = added(description="The kind of server; absent: as its address shows, or else vllm")

    @property
    def dialect(self) -> Provider:
        return PROVIDERS[self.provider or provider_at(self.base_url)]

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
        key = hashlib.sha256(json.dumps([self.name, self.spec.revision, request]).encode()).hexdigest()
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

        if self.spec.dialect.hosted:
            self.parameters()
            return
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

    def parameters(
        self, schema: JsonSchema | None = None, sample: int = 0, likelihoods: bool = False
    ) -> dict[str, Any]:
        """All that a request holds beside the model and the messages."""
        wanted = self._wanted(schema, sample, likelihoods)
        return {key: value for key, value in wanted.items() if key not in self.refused}

    @cached_property
    def refused(self) -> tuple[str, ...]:
        """The optional parameters that this hosted model answers 400 to, found by a short trial request."""
        import openai

        body, refused = self._wanted(_TRIAL_SCHEMA, 0, True), list[str]()
        while self.spec.dialect.hosted:
            try:
                client = self._client.with_options(max_retries=self.spec.retries)
                client.chat.completions.create(
                    model=self.name, messages=[], extra_body=body | {"messages": _TRIAL_MESSAGES}
                )
                break
            except openai.APIError as error:
                blamed = _blamed(error, body) if getattr(error, "status_code", None) in (400, 403, 422) else []
                if not blamed:
                    raise self._broken(_cause(error)) from None
                refused += blamed
                body = {key: value for key, value in body.items() if key not in refused}
        return tuple(refused)

    def _wanted(self, schema: JsonSchema | None, sample: int, likelihoods: bool) -> dict[str, Any]:
        return self.spec.dialect.parameters(
            self.budget, seed=self.seed + sample, thinking=self.spec.thinking, schema=schema, likelihoods=likelihoods
        )

    def _request(
        self, messages: Sequence[Message], schema: JsonSchema | None, sample: int, likelihoods: bool
    ) -> dict[str, Any]:
        return {"messages": [message._asdict() for message in messages]} | self.parameters(schema, sample, likelihoods)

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

        # A hosted model that thinks answers 400 when its tokens run out before its answer.
        shortest = {} if self.spec.dialect.hosted else {"max_tokens": 1}
        try:
            self._send(request | {"messages": _TRIAL_MESSAGES} | shortest)
        except openai.APIError as error:
            raise self._broken(_cause(error)) from None

    def _send(self, request: dict[str, Any]) -> Reply:
        began = time.perf_counter()
        try:
            response = self._client.chat.completions.create(model=self.name, messages=[], extra_body=request)
            reply = reply_of(response, time.perf_counter() - began)
            read = response.usage.prompt_tokens if response.usage else 0
        except (ValueError, TypeError, AttributeError, IndexError):
            raise self._broken("its answer is not a chat completion") from None
        sent = sum(len(message["content"]) for message in request["messages"])
        if read and not self.spec.dialect.hosted and sent > read * _MOST_CHARS_PER_TOKEN:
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


def _blamed(error: Exception, body: dict[str, Any]) -> list[str]:
    """The optional parameter that a refusal names first. The two that ask for likelihoods go together."""
    words = re.findall(r"\w+", f"{getattr(error, 'param', None)} {error}")
    named = next((word for word in words if word in OPTIONAL and word in body), None)
    return [] if named is None else ["logprobs", "top_logprobs"] if named.endswith("logprobs") else [named]
