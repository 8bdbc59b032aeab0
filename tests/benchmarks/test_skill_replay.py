import json
import re

import pytest

from benchmarks.skill_replay import SITTINGS, SittingsOnFile, ask
from uav_agents.skills import load_platform, run_experiment
from uav_schemas.skills import SkillSettings

pytest.importorskip("spot", reason="needs the [spot] extra")

SETTINGS = SkillSettings(steps=1, batch=1, tries=2, episodes=1, constrained=False, task_rules=False)
RECKLESS = "next(act) := case distance < 6 : forward; TRUE : stop; esac;"


def test_the_sittings_answer_the_whole_experiment_and_show_no_verdict_before_a_first_try(tmp_path):
    platforms, shown, left = [load_platform("jackal")], {name: [] for name in SITTINGS}, list(SITTINGS)
    for number in range(40):
        left = [name for name in left if ask(tmp_path, name, platforms, SETTINGS) != "None is left."]
        for path in tmp_path.glob("*/prompts.txt"):
            shown[path.parent.name].append(text := path.read_text("utf-8"))
            with path.with_name(f"answers-{number}.jsonl").open("w") as file:
                for key, fields in re.findall(r"===== key (\w+), to be answered with (.*)", text):
                    known = {"plan": RECKLESS, "rule": "F forward"}
                    reply = {field: known.get(field, f"Advice {number}.") for field in fields.split(", ")}
                    print(json.dumps({"key": key, "reply": reply}), file=file)
    assert not left

    for rounds in shown.values():
        assert "[assistant]" not in rounds[0]
    *first_tries, mending = shown["a"]
    assert "The cause is" in mending and not any("The cause is" in text for text in first_tries)
    result = run_experiment(SittingsOnFile(tmp_path), platforms, SETTINGS)
    assert {plan.plan for plan in result.methods[1].plans} == {RECKLESS} and len(result.rules) == 1
