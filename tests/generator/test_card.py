"""The dataset card is up to date, and its header makes the folder a Hugging Face dataset."""

import json
import shutil

import datasets
import pytest

from uav_generator.card import CARD, current_card
from uav_generator.folder_card import CARD_FILE, CROISSANT_FILE, describe_folder
from uav_nl2stl.dataset import data_folder, dataset_info, load_dataset, load_maps
from uav_schemas import SPLITS, Task, WorldMap
from uav_schemas.files import read_text

ADDED = ("grade", "pair_id", "clarification", "conflict")


def test_the_card_has_the_current_statistics_and_the_canary():
    card = CARD.read_text(encoding="utf-8")
    assert card == current_card(), "run `python -m uav_generator.card`, and measure the card's other figures again"
    assert all(dataset_info(version=version).hash[:12] in card for version in ("1.0.0", "2.0.0"))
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
        assert loaded[split].column_names == [name for name in Task.model_fields if name not in ADDED]
        same = [Task.model_validate(row) for row in loaded[split].to_list()] == load_dataset(split)
        assert same, split


def test_the_datasets_library_reads_the_same_maps(from_checkout):
    loaded = from_checkout("maps")
    assert tuple(loaded) == SPLITS
    assert {row["map_id"]: WorldMap.model_validate(json.loads(row["map"])) for row in loaded["dev"]} == load_maps("dev")


def test_the_datasets_library_reads_version_2(from_checkout):
    rows = [{name: value for name, value in row.items() if value is not None} for row in from_checkout("v2")["dev"]]
    blank = dict.fromkeys(("gold_ltl", "gold_stl", "reference_trajectory", "failure_type", "oracle_cost"))
    assert [Task.model_validate(blank | row) for row in rows] == load_dataset("dev", version="2.0.0")
    assert set(from_checkout("v2_maps")["dev"]["map_id"]) == set(load_maps("dev", version="2.0.0"))


@pytest.mark.parametrize("version", ["1.0.0", "2.0.0"])
def test_the_shipped_metadata_is_current(version, tmp_path):
    shipped = data_folder(version=version)
    for split in SPLITS:
        shutil.copytree(shipped / split, tmp_path / split)
    describe_folder(tmp_path, dataset_info(shipped))
    assert all(read_text(tmp_path / name) == read_text(shipped / name) for name in (CARD_FILE, CROISSANT_FILE))
