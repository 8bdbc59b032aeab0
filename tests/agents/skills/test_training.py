import json
import math

import pytest

from uav_agents.chat import ScriptedModel
from uav_agents.skills import Author, run_experiment
from uav_agents.skills.training.lessons import ranked_pairs, simulated_examples
from uav_schemas.errors import InputError
from uav_schemas.files import read_record
from uav_schemas.skills import FineTuning, FineTuningSettings, SkillSettings

RECKLESS = "next(act) := case distance < 12 : forward; TRUE : stop; esac;"
CAREFUL = "next(act) := case person_observed | obstacle_observed : stop; distance < 7 : forward; TRUE : stop; esac;"
STILL = "next(act) := stop;"
TINY = {"samples": 1, "tasks": 1, "max_tokens": 2, "epochs": 3, "learning_rate": 0.01, "episodes": 1}


def plan_of(reply):
    return json.loads(reply)["plan"]


def scripted(platform, *replies):
    texts = (json.dumps({"plan" if "next(" in reply else "task": reply}) for reply in replies)
    return Author(ScriptedModel(*texts), platform, constrained=False)


def test_rlvf_ranks_by_specifications_and_then_by_completion(jackal):
    task = jackal.spec.tasks.train[0]
    lessons = ranked_pairs(scripted(jackal, RECKLESS, STILL, CAREFUL), FineTuningSettings(samples=3))
    pairs = {(plan_of(each.good), plan_of(each.bad)) for each in lessons if task.prompt in each.dialogue[-1].content}
    assert pairs == {(STILL, RECKLESS), (CAREFUL, RECKLESS)} | {(task.example, p) for p in (RECKLESS, STILL, CAREFUL)}


def test_roboinstruct_keeps_what_the_simulator_passes_and_no_held_out_task(jackal):
    held_out = jackal.spec.tasks.test[0].prompt.upper()
    author = scripted(
        jackal, "Go far.", RECKLESS, CAREFUL, "Go 7 m.", "Rush.", RECKLESS, STILL, "Go on.", CAREFUL, held_out
    )
    *seeds, invented = simulated_examples(author, FineTuningSettings(samples=2, tasks=3))
    assert [plan_of(seed.good) for seed in seeds] == [task.example for task in jackal.spec.tasks.train]
    assert "Go 7 m." in invented.dialogue[-1].content and plan_of(invented.good) == CAREFUL


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    """Randomly initialised, with one token for each byte."""
    pytest.importorskip("peft", reason="needs the [train] extra")
    import tokenizers
    import torch
    import transformers

    folder, alphabet = (
        tmp_path_factory.mktemp("tiny"),
        ["<end>", *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())],
    )
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({token: index for index, token in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = tokenizers.pre_tokenizers.ByteLevel(), tokenizers.decoders.ByteLevel()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>").save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1}
    torch.manual_seed(0)
    config = transformers.LlamaConfig(vocab_size=len(alphabet), eos_token_id=0, max_position_embeddings=4096, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("method", ["rlvf", "roboinstruct"])
def test_a_tiny_model_is_trained_saved_and_scored(cli, tiny_model, tmp_path, jackal, px4, method):
    from uav_agents.skills.training.causal_model import CausalModel

    settings = [word for key, value in TINY.items() for word in ("--set", f"{key}={value}")]
    command = ("skills", "train", method, "--model", tiny_model, "--out", tmp_path, "--platform", "jackal", *settings)
    assert "0 of 6 pass" in cli(*command).out
    record = read_record(FineTuning, tmp_path / "fine-tuning.json")
    assert record.lessons == 4 and record.losses == tuple(sorted(set(record.losses), reverse=True))
    assert record.losses[0] == pytest.approx(math.log(2 if method == "rlvf" else 257), abs=0.05)
    assert "holds a model already" in cli(*command).err

    lesson = next(ranked_pairs(scripted(jackal, "junk"), record.settings))
    before, after = (CausalModel(str(folder), record.settings) for folder in (tiny_model, tmp_path / "model"))
    assert after.margin(lesson) > before.margin(lesson)

    small = SkillSettings(steps=0, episodes=1)
    result = run_experiment(ScriptedModel("junk"), [jackal], small, fine_tunings=[record])
    assert result.methods[-1] == record.method and result.fine_tuned == {method: str(tiny_model)}
    with pytest.raises(InputError, match="other platforms"):
        run_experiment(ScriptedModel("junk"), [px4], small, fine_tunings=[record])


def test_a_folder_with_no_model_is_bad_input(cli, tiny_model, tmp_path):
    finished = cli("skills", "train", "rlvf", "--model", tmp_path, "--out", tmp_path / "out")
    assert finished.code == 2 and "cannot be loaded as a causal model" in finished.err
