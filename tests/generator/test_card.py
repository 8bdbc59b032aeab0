"""The dataset card is up to date, and its header makes the folder a Hugging Face dataset."""

import json

import datasets
import pytest

from uav_generator.card import CARD, current_card
from uav_nl2stl.dataset import dataset_info, load_dataset, load_maps
from uav_schemas import SPLITS, Task, WorldMap


def test_the_card_has_the_current_statistics_and_the_canary():
    card = CARD.read_text(encoding="utf-8")
    assert card == current_card(), "run `python -m uav_generator.card`, and measure the card's other figures again"
    assert dataset_info().hash[:12] in card
    assert dataset_info().canary in card


@pytest.fixture
def from_checkout(monkeypatch, tmp_path):
    monkeypatch.chdir(CARD.parent.parent)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return lambda *config: datasets.load_dataset("./uav_nl2stl", *config, cache_dir=str(tmp_path))


def test_the_datasets_library_reads_the_same_tasks(from_checkout):
    loaded = from_checkout()
    assert tuple(loaded) == SPLITS
    for split in SPLITS:
        assert loaded[split].column_names == list(Task.model_fields)
        same = [Task.model_validate(row) for row in loaded[split].to_list()] == load_dataset(split)
        assert same, split


def test_the_datasets_library_reads_the_same_maps(from_checkout):
    loaded = from_checkout("maps")
    assert tuple(loaded) == SPLITS
    assert {row["map_id"]: WorldMap.model_validate(json.loads(row["map"])) for row in loaded["dev"]} == load_maps("dev")
