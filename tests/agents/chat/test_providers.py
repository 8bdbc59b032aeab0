"""Servers on loopback that refuse what each provider is documented, or reported, to refuse (see docs/running.md)."""

import json

import pytest

from uav_agents import Budget
from uav_agents.chat import Message, ModelSpec, ServerError, ServerModel
from uav_agents.chat.providers import provider_at

COMMON = {"model", "messages", "temperature", "top_p", "response_format"}
LIKELIHOODS = {"logprobs", "top_logprobs"}
OPENAI = COMMON | LIKELIHOODS | {"seed", "max_completion_tokens"}
SAMPLING = {"temperature", "top_p"}

# The provider, the fields that the server takes, and those of ours that it has to refuse first.
SERVERS = {
    "vllm": ("vllm", COMMON | LIKELIHOODS | {"seed", "max_tokens", "chat_template_kwargs"}, set()),
    "llama.cpp": ("llama.cpp", COMMON | LIKELIHOODS | {"seed", "max_tokens", "chat_template_kwargs"}, set()),
    "ollama": ("ollama", COMMON | LIKELIHOODS | {"seed", "max_tokens", "reasoning_effort"}, set()),
    "openai, no reasoning": ("openai", OPENAI, {"reasoning_effort"}),
    "openai, reasoning off": ("openai", OPENAI | {"reasoning_effort"}, set()),
    "openai, always reasoning": (
        "openai",
        OPENAI - SAMPLING - LIKELIHOODS,
        SAMPLING | LIKELIHOODS | {"reasoning_effort"},
    ),
    "anthropic": ("anthropic", COMMON | {"max_tokens"}, set()),
    "anthropic, no sampling": ("anthropic", COMMON - SAMPLING | {"max_tokens"}, {"temperature"}),
    "gemini": ("gemini", COMMON | {"max_tokens", "reasoning_effort"}, set()),
    "gemini, always thinking": ("gemini", COMMON | {"max_tokens"}, {"reasoning_effort"}),
    "another host": ("generic", COMMON | {"max_tokens"}, LIKELIHOODS | {"seed"}),
}


def rules(provider, fields):
    def objection(request):
        if unknown := sorted(set(request) - fields):
            return f"Unsupported parameter: '{unknown[0]}' is not supported with this model."
        if provider == "anthropic" and set(request) >= SAMPLING:
            return "`temperature` and `top_p` cannot both be specified for this model."
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema", {"type": "object"})
        if provider == "openai" and schema["type"] != "object":
            return "Invalid schema: it must be of type object."
        return None

    return objection


@pytest.mark.parametrize(("provider", "fields", "refused"), SERVERS.values(), ids=SERVERS)
def test_each_server_takes_our_requests(stand_in, provider, fields, refused):
    stand_in.objection = rules(provider, fields)
    model = ServerModel(ModelSpec(name="tiny", base_url=stand_in.url, provider=provider), Budget())
    model.check()
    for schema in ({"type": "object"}, {"type": "string"}, None):
        assert model.chat([Message("user", "Hello?")], schema=schema, likelihoods=True).text == "Hello."
    assert set(model.refused) == refused
    if "reasoning_effort" in fields:
        assert stand_in.requests[-1]["reasoning_effort"] == "none"


def test_a_refusal_of_something_needed_stops_the_run(stand_in):
    stand_in.objection = lambda request: "The model `tiny` does not exist."
    with pytest.raises(ServerError, match="does not exist"):
        ServerModel(ModelSpec(name="tiny", base_url=stand_in.url, provider="openai"), Budget()).check()


@pytest.mark.parametrize(
    ("url", "provider"),
    [
        ("https://api.openai.com/v1", "openai"),
        ("https://api.anthropic.com/v1/", "anthropic"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "gemini"),
        ("http://127.0.0.1:11434/v1", "ollama"),
        ("http://127.0.0.1:8000/v1", "vllm"),
    ],
)
def test_the_provider_is_read_from_the_address_alone(url, provider):
    assert provider_at(url) == provider


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
@pytest.mark.parametrize(("finish", "text"), [("stop", "North."), ("length", "")])
def test_a_finished_reply_that_was_filed_as_reasoning_is_the_answer(stand_in, field, finish, text):
    stand_in.script = [
        {"text": None, "choice": {"message": {"content": None, field: "North."}, "finish_reason": finish}}
    ]
    model = ServerModel(ModelSpec(name="tiny", base_url=stand_in.url), Budget())
    assert model.chat([Message("user", "Where to?")]).text == text


def test_a_run_shows_its_cost_and_records_what_was_sent(stand_in, small_data, tmp_path, cli):
    stand_in.script, stand_in.objection = ['{"decision": "ASK"}'], rules(*SERVERS["anthropic, no sampling"][:2])
    command = ["run", "prompt-only", "--split", "dev", "--data", small_data, "--out", tmp_path, "--limit", "2"]
    command += ["--model", "tiny", "--base-url", stand_in.url, "--provider", "anthropic", "--price", "0/1000"]
    assert "at most 2,048 written: up to 2.05 at your prices" in cli(*command, "--estimate").out
    assert not stand_in.requests
    assert "2 tasks to answer" in cli(*command).err
    [session] = json.loads((tmp_path / "run.json").read_text())["sessions"]
    assert (session["sent"], session["refused"]) == ({"max_tokens": 1024}, ["temperature"])
    assert stand_in.requests[-1].keys() == {"model", "messages", "max_tokens"}
