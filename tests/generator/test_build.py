"""The same seed gives the same data, however the work is divided."""

import pytest

from uav_generator import build, schedule
from uav_generator.schedule import PROFILES, batches
from uav_nl2stl.dataset import dataset_info, load_dataset, load_manifest, load_maps
from uav_schemas import SPLITS, WorldMap


@pytest.mark.parametrize("split", SPLITS)
def test_the_first_orders_of_a_city_rebuild_the_shipped_rows(split):
    whole = batches(split, PROFILES[split].size, dataset_info().seed)[1]
    manifest, maps = {row.instruction_id: row for row in load_manifest(split)}, load_maps(split)
    tasks = {task.instruction_id: task for task in load_dataset(split)}
    (commit,) = {row.generator_commit for row in manifest.values()}
    rows = build.build_batch(schedule.Batch(whole.seed, split, whole.number, whole.orders[:6]), commit)
    assert len(rows) >= 6
    for row in rows:
        assert row.task == tasks[row.task.instruction_id]
        assert row.manifest == manifest[row.task.instruction_id]
        assert WorldMap.model_validate_json(row.map.map) == maps[row.task.map_id]


def test_the_shipped_data_names_this_version_and_a_clean_commit():
    info = dataset_info()
    assert (info.version, info.seed, info.canary) == (build.VERSION, build.BENCHMARK_SEED, build.CANARY)
    assert info.splits == {split: profile.size for split, profile in PROFILES.items()}
    (commit,) = {row.generator_commit for split in SPLITS for row in load_manifest(split)}
    assert len(commit) == 40


@pytest.fixture
def small(tmp_path, monkeypatch):
    """Writes eight tasks in several cities, and returns their folder."""
    monkeypatch.setattr(schedule, "ORDERS_PER_CITY", 3)

    def write(name, **options):
        build.generate(tmp_path / name, **{"seed": 7, "splits": ["train"], "size": 8} | options)
        return tmp_path / name

    return write


def test_workers_and_shards_do_not_change_the_content(small):
    whole = small("whole")
    assert dataset_info(small("parallel", workers=2)) == dataset_info(whole)
    shards = [load_dataset("train", small(f"part{part}", shard=(part, 2))) for part in (1, 2)]
    assert all(shards)
    assert sorted(shards[0] + shards[1], key=lambda task: task.instruction_id) == load_dataset("train", whole)


def test_another_seed_gives_other_maps(small):
    first, second = (load_maps("train", small(f"seed{seed}", seed=seed, size=2)) for seed in (7, 8))
    assert first and second and first.keys().isdisjoint(second)


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("size", [1, 2, 3, 17, 1001])
def test_a_split_has_just_the_size_asked_for(split, size):
    assert sum(1 + order.twin for batch in batches(split, size, 7) for order in batch.orders) == size
