"""What each kind of server takes. docs/running.md names the sources."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

from uav_agents.budget import Budget

ProviderName = Literal["vllm", "llama.cpp", "ollama", "openai", "anthropic", "gemini", "generic"]

OPTIONAL = ("reasoning_effort", "temperature", "top_p", "seed", "logprobs", "top_logprobs", "response_format")
"""What a request can do without. Which of them a hosted API takes differs from model to model."""
_TOP_LOGPROBS = 20


@dataclass(frozen=True)
class Provider:
    hosted: bool = False
    length_key: str = "max_tokens"
    left_out: tuple[str, ...] = ()
    thinking_off: Mapping[str, Any] = field(default_factory=dict)
    thinking_on: Mapping[str, Any] = field(default_factory=dict)

    def parameters(
        self, budget: Budget, *, seed: int, thinking: bool, schema: Mapping[str, Any] | None, likelihoods: bool
    ) -> dict[str, Any]:
        """A request's body, less the model and the messages."""
        body: dict[str, Any] = {
            "temperature": budget.temperature,
            "top_p": budget.top_p,
            self.length_key: budget.max_new_tokens,
            "seed": seed,
            **(self.thinking_on if thinking else self.thinking_off),
        }
        # Hosted APIs take no schema but an object's.
        if schema is not None and (schema.get("type") == "object" or not self.hosted):
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
        if likelihoods:
            body |= {"logprobs": True, "top_logprobs": _TOP_LOGPROBS}
        return {key: value for key, value in body.items() if key not in self.left_out}


_NO_REASONING = {"reasoning_effort": "none"}
_BY_TEMPLATE = Provider(
    thinking_off={"chat_template_kwargs": {"enable_thinking": False}},
    thinking_on={"chat_template_kwargs": {"enable_thinking": True}},
)
PROVIDERS: dict[ProviderName, Provider] = {
    "vllm": _BY_TEMPLATE,
    "llama.cpp": _BY_TEMPLATE,
    "ollama": Provider(thinking_off=_NO_REASONING),
    "openai": Provider(hosted=True, length_key="max_completion_tokens", thinking_off=_NO_REASONING),
    "anthropic": Provider(hosted=True, left_out=("top_p", "seed", "logprobs", "top_logprobs", "response_format")),
    "gemini": Provider(hosted=True, left_out=("seed", "logprobs", "top_logprobs"), thinking_off=_NO_REASONING),
    "generic": Provider(hosted=True),
}
_BY_HOST: dict[str | None, ProviderName] = {
    "api.openai.com": "openai",
    "api.anthropic.com": "anthropic",
    "generativelanguage.googleapis.com": "gemini",
}
_OLLAMA_PORT = 11434


def provider_at(base_url: str) -> ProviderName:
    """What an address shows of its server."""
    parts = urlsplit(base_url)
    return _BY_HOST.get(parts.hostname) or ("ollama" if parts.port == _OLLAMA_PORT else "vllm")
