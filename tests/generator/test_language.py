"""The phrase banks, and the instructions that are composed from them. No assertion quotes a held-out wording."""

import re
from itertools import combinations

import pytest

from uav_generator.bank import BANKS, load_bank, plain_words
from uav_generator.sampler import hard_to_read
from uav_generator.training import training_examples


def slots(wording):
    return tuple(sorted(slot.replace("times", "count") for slot in re.findall(r"{(\w+)}", wording)))


@pytest.mark.parametrize("name", BANKS)
def test_every_wording_of_a_key_has_the_same_slots_in_every_bank(name):
    train, bank = load_bank("train").wordings, load_bank(name).wordings
    assert bank.keys() == train.keys()
    assert [key for key, wordings in bank.items() if set(map(slots, wordings)) != {slots(train[key][0])}] == []


@pytest.mark.parametrize("pair", list(combinations(BANKS, 2)), ids="-".join)
def test_no_wording_is_in_two_banks(pair):
    first, second = ({plain_words(w) for listed in load_bank(name).wordings.values() for w in listed} for name in pair)
    shared = len(first & second)
    assert shared == 0


def test_training_examples_are_seeded_and_cite_their_words():
    examples = list(training_examples(60, seed=3))
    assert examples == list(training_examples(60, seed=3))
    mentions = [(task.natural_language_instruction, each) for task, task_ir in examples for each in task_ir.entities]
    assert len(mentions) > 60
    assert all(text[slice(*mention.span)] == mention.text for text, mention in mentions)


@pytest.mark.parametrize(
    ("text", "hard"),
    [
        ("Before you go and go and check A, fly to B.", True),
        ("Fly to A, then go on and go and park at B.", True),
        ("Go to A, then B, within 30 s, then C, by 90 s, land at D, avoid E", True),
        ("Go to A, then B, within 30 s. Then C, by 90 s; land at D, then stop, and avoid E, F and G.", False),
    ],
)
def test_stutters_and_long_comma_chains_are_hard_to_read(text, hard):
    assert hard_to_read(text) is hard
