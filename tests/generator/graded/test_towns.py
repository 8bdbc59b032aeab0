"""Data 2 is made again from its seed, in whole or in part, and fresh tasks come from another."""

from dataclasses import replace

import datasets
import pytest

from uav_generator import build
from uav_generator.graded import resuming, schedule
from uav_generator.graded.fillers import SpokenUnits
from uav_generator.graded.rows import town_rows
from uav_generator.graded.schedule import SIZES, town_orders
from uav_nl2stl.dataset import dataset_info, load_dataset, load_maps
from uav_schemas import SPLITS, InputError

VERSION = "2.0.0"


def test_the_first_jobs_of_a_town_rebuild_the_shipped_rows():
    assert dataset_info(version=VERSION).splits == SIZES
    order = next(town_orders("dev", dataset_info(version=VERSION).seed, SIZES["dev"]))
    town = town_rows(replace(order, jobs=order.jobs[:3]))
    shipped = {task.instruction_id: task for task in load_dataset("dev", version=VERSION)}
    assert town.map == load_maps("dev", version=VERSION)[town.map.map_id]
    assert town.tasks == [shipped.get(task.instruction_id) for task in town.tasks]


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("size", [1, 2, 17, 1001])
def test_a_split_has_just_the_size_asked_for(split, size):
    assert sum(recipe.tasks for order in town_orders(split, 7, size) for recipe, _ in order.jobs) == size


@pytest.fixture
def small_towns(monkeypatch):
    monkeypatch.setattr(schedule, "_TASKS_A_TOWN", 1)


def test_a_stopped_run_goes_on_to_the_same_hash_and_opens_as_a_dataset(tmp_path, monkeypatch, small_towns):
    def stop(done, total):
        raise KeyboardInterrupt

    options, made = {"seed": 7, "splits": ["train"], "size": 3, "version": VERSION}, []
    whole = build.generate(tmp_path / "whole", **options)
    monkeypatch.setattr(resuming, "town_rows", lambda order, commit: made.append(order) or town_rows(order, commit))
    with pytest.raises(KeyboardInterrupt):
        build.generate(tmp_path / "resumed", on_progress=stop, **options)
    assert build.generate(tmp_path / "resumed", **options) == whole
    assert len(made) == len(set(made)) > 1
    assert not (tmp_path / "resumed" / resuming.UNFINISHED).exists()

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    tasks, maps = (
        datasets.load_dataset(str(tmp_path / "whole"), *config, split="train", cache_dir=str(tmp_path / "cache"))
        for config in ([], ["maps"])
    )
    stored = load_dataset("train", tmp_path / "whole")
    assert [(row["instruction_id"], row["grade"]) for row in tasks] == [(t.instruction_id, t.grade) for t in stored]
    assert set(maps["map_id"]) == set(tasks["map_id"])

    streamed, world_map = next(build.stream_tasks(seed=7))
    assert streamed in stored
    assert world_map.map_id == streamed.map_id not in load_maps("train", version=VERSION)


def test_an_unknown_version_is_refused(tmp_path):
    with pytest.raises(InputError, match="no data version"):
        build.generate(tmp_path, version="3")


@pytest.mark.parametrize(
    ("slot", "amount", "words", "value"),
    [
        ("h1", 30, "98 ft", 29.8704),
        ("v1", 5.1, "18 km/h", 5),
        ("t1", 61.4, "1 minute 1 second", 61),
        ("p1", 0.204, "20%", 0.2),
    ],
)
def test_an_amount_is_worth_what_its_words_say(slot, amount, words, value):
    said = SpokenUnits(("ft", 0.3048), ("km/h", 1 / 3.6), ("minutes", "seconds")).say(slot, amount)
    assert (said.words, said.value) == (words, pytest.approx(value))
