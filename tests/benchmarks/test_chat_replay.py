import json

import pytest

from benchmarks.chat_replay import ReplayedModel, UnansweredError
from uav_agents.chat import Message


def test_an_answer_is_replayed_and_a_prompt_without_one_is_written_out(tmp_path):
    (tmp_path / "answers-1.jsonl").write_text(json.dumps({"key": "m1/1", "reply": {"goals": []}}))
    model, messages = ReplayedModel(tmp_path, mission_id="m1"), [Message("system", "rules"), Message("user", "fly")]
    assert model.chat(messages).text == '{"goals": []}'
    with pytest.raises(UnansweredError):
        model.chat(messages, sample=1)
    model.write_prompts()
    assert "===== key m1/2\n[user]\nfly" in (tmp_path / "prompts.txt").read_text()
