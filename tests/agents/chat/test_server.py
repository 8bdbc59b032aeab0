import math
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel, ValidationError

from uav_agents import Budget
from uav_agents.chat import Message, ModelSpec, ModelTimeout, Reply, ReplyError, ServerError, ServerModel

QUESTION = [Message("user", "Where to?")]


@pytest.fixture
def connect(stand_in):
    def model(*script, name="tiny", revision=None, timeout_s=20, **options):
        stand_in.script = script or stand_in.script
        spec = ModelSpec(name=name, base_url=stand_in.url, revision=revision)
        return ServerModel(spec, Budget(llm_timeout_s=timeout_s), **options)

    return model


def test_every_sampling_setting_and_the_nested_schema_are_sent(connect, stand_in):
    reply = connect("North.", seed=5).chat(QUESTION, schema={"type": "string"}, sample=2)
    assert (reply.text, reply.tokens, reply.truncated) == ("North.", 5007, False)
    assert stand_in.requests == [
        {
            "model": "tiny",
            "messages": [{"role": "user", "content": "Where to?"}],
            "temperature": 0.2,
            "top_p": 0.9,
            "max_tokens": 1024,
            "seed": 7,
            "chat_template_kwargs": {"enable_thinking": False},
            "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": {"type": "string"}}},
        }
    ]


@pytest.mark.parametrize(
    ("content", "answer"),
    [("<think>South?</think> North.", "North."), ("South?</think>\nNorth.", "North."), ("<think>Sou", ""), (None, "")],
)
def test_thinking_stays_out_of_the_answer(connect, content, answer):
    assert connect({"text": content}).chat(QUESTION).text == answer


def test_likelihoods_come_from_the_answer_and_not_from_the_thinking(connect):
    def token(text, **options):
        top = [{"token": option, "logprob": math.log(share)} for option, share in options.items()]
        return {"token": text, "logprob": 0, "top_logprobs": top}

    tokens = [token("B", B=1), token("</think>"), token('"B', **{'"B': 0.5, "B": 0.1, "A": 0.4}), token('"')]
    model = connect({"text": 'B</think>"B"', "choice": {"logprobs": {"content": tokens}}})
    assert model.chat(QUESTION, likelihoods=True).likelihoods == pytest.approx({"B": 0.6, "A": 0.4})


def test_the_cache_is_keyed_by_content(connect, stand_in, tmp_path):
    first = connect("one", "two", "three", "four", "five", cache=tmp_path).chat(QUESTION)
    again = connect(cache=tmp_path)
    assert again.chat(QUESTION) == first
    assert again.replayed_s == first.seconds > 0
    assert again.chat(QUESTION, sample=1).text == "two"
    assert again.chat([Message("user", "Where?")]).text == "three"
    assert connect(cache=tmp_path, revision="new").chat(QUESTION).text == "four"
    for path in tmp_path.rglob("*.json"):
        path.write_text("{")
    assert again.chat(QUESTION).text == "five"


def test_threads_share_a_model(connect, tmp_path):
    model = connect("North.", cache=tmp_path)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: model.chat(QUESTION).text, range(32))) == {"North."}


def test_passing_faults_are_retried(connect):
    assert connect(429, 500, 503, "North.").chat(QUESTION).text == "North."


def test_a_prompt_that_fails_on_a_working_server_fails_alone(connect):
    with pytest.raises(ReplyError, match="500"):
        connect(500, 500, 500, 500, "Hello.").chat(QUESTION)


def test_a_hang_on_a_working_server_is_a_timeout_and_is_not_retried(connect, stand_in):
    with pytest.raises(ModelTimeout):
        connect("hang", "Hello.", timeout_s=1).chat(QUESTION)
    assert [request["max_tokens"] for request in stand_in.requests] == [1024, 1]


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        (429, "429", 4),
        (500, "500", 5),
        (400, "400", 1),
        (404, "404", 1),
        ("hang", "timed out", 2),
        (b"<html>", "not a chat completion", 1),
        (b'{"choices": []}', "not a chat completion", 1),
    ],
)
def test_a_broken_server_is_named_after_bounded_tries(connect, stand_in, fault, cause, requests):
    with pytest.raises(ServerError, match=cause):
        connect(fault, timeout_s=0.5 if fault == "hang" else 20).chat(QUESTION)
    assert len(stand_in.requests) == requests


def test_a_server_that_cuts_the_prompt_is_refused(connect):
    with pytest.raises(ServerError, match="context length"):
        connect({"text": "North.", "usage": {"prompt_tokens": 100}}).chat([Message("user", "word " * 2000)])


def test_the_server_must_have_the_model(connect):
    connect().check()
    with pytest.raises(ServerError, match="serves tiny, not large"):
        connect(name="large").check()


def test_a_dead_server_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        with pytest.raises(ServerError, match=url):
            ServerModel(ModelSpec(name="tiny", base_url=url, retries=0), Budget()).chat(QUESTION)


def test_no_key_reaches_a_message_or_the_wrong_server(connect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-service")
    monkeypatch.delenv("UAV_EVAL_API_KEY", raising=False)
    with pytest.raises(ServerError, match="Bearer none"):
        connect(401).chat(QUESTION)
    monkeypatch.setenv("UAV_EVAL_API_KEY", "made-up-key")
    with pytest.raises(ServerError, match=r"Bearer \[key\]"):
        connect(401).chat(QUESTION)


@pytest.mark.parametrize("url", ["", "127.0.0.1:8000", "http://me:key@127.0.0.1/v1", "http://127.0.0.1/v1?key=k"])
def test_an_address_must_be_whole_and_hold_no_key(url):
    with pytest.raises(ValidationError):
        ModelSpec(name="tiny", base_url=url)


def test_a_reply_is_validated_again():
    class Answer(BaseModel):
        metres: int

    assert Reply(text='Sure:\n```json\n{"metres": 3}\n```').parse(Answer).metres == 3
    for text in (
        'It is {"metres": 3}, I think.',
        '{"metres": 3, // far\n}',
        "{'metres': 3}",
        '```JSON\n{"metres": "3",}\n```',
    ):
        assert Reply(text=text).parse(Answer).metres == 3
    with pytest.raises(ReplyError, match="metres"):
        Reply(text='{"metres": "far"}').parse(Answer)
    with pytest.raises(ReplyError, match="cut off"):
        Reply(text='{"metr', truncated=True).parse(Answer)
