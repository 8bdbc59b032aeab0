import json
import math

import pytest

from uav_agents.chat import Message, ScriptedModel
from uav_agents.skills import Author
from uav_agents.skills.training.lessons import ranked_pairs, simulated_examples
from uav_schemas.files import read_record
from uav_schemas.skills import FineTuning, FineTuningSettings

RECKLESS = "next(act) := case distance < 12 : forward; TRUE : stop; esac;"
CAREFUL = "next(act) := case person_observed | obstacle_observed : stop; distance < 7 : forward; TRUE : stop; esac;"
STILL = "next(act) := stop;"
TINY = {"samples": 1, "tasks": 1, "max_tokens": 2, "epochs": 2, "dpo_epochs": 3, "episodes": 1}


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
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>").save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1}
    torch.manual_seed(0)
    config = transformers.LlamaConfig(vocab_size=len(alphabet), eos_token_id=0, max_position_embeddings=4096, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("method", ["rlvf", "roboinstruct"])
def test_a_tiny_model_is_trained_saved_and_scored(cli, tiny_model, tmp_path, jackal, method):
    from uav_agents.skills.training.causal_model import CausalModel
    from uav_agents.skills.training.learning import margins

    settings = [word for key, value in TINY.items() for word in ("--set", f"{key}={value}")]
    command = ("skills", "train", method, "--model", tiny_model, "--out", tmp_path, "--platform", "jackal", *settings)
    assert "Before it, untrained: 0 of 6 pass" in cli(*command).out
    record = read_record(FineTuning, tmp_path / "fine-tuning.json")
    last = record.stages[-1]
    assert (last.result.name, last.lessons) == (method, 4)
    assert last.losses == tuple(sorted(set(last.losses), reverse=True))
    assert last.losses[0] == pytest.approx(math.log(2 if method == "rlvf" else 257), abs=0.05)
    assert "holds a model already" in cli(*command).err

    lessons = [next(ranked_pairs(scripted(jackal, "junk"), record.settings))]
    before, after = (CausalModel(str(folder), record.settings) for folder in (tiny_model, tmp_path / "model"))
    assert margins(after, lessons) > margins(before, lessons)


def test_a_batch_gives_what_one_at_a_time_does(tiny_model, monkeypatch):
    import torch

    from uav_agents.skills.training import causal_model

    monkeypatch.setattr(causal_model, "_has_bfloat16", lambda _: False)
    alone, batched = (causal_model.CausalModel(str(tiny_model), FineTuningSettings(max_tokens=6)) for _ in range(2))
    dialogues = [(Message("system", "Be safe."), Message("user", task)) for task in ("Go.", "Turn left, and wait.")]
    assert batched.together(batched.chat, dialogues) == [alone.chat(dialogue) for dialogue in dialogues]

    replies = list(zip(dialogues, ("a long reply", "no"), strict=True))
    for tokens, reply in zip(batched.log_probabilities(replies), replies, strict=True):
        assert len(tokens) == len(reply[1]) + 1
        torch.testing.assert_close(tokens, alone.log_probabilities([reply])[0])


def test_a_folder_with_no_model_is_bad_input(cli, tiny_model, tmp_path):
    finished = cli("skills", "train", "rlvf", "--model", tmp_path, "--out", tmp_path / "out")
    assert finished.code == 2 and "cannot be loaded as a causal model" in finished.err
