"""Ids and hashes do not move when a record gains an optional field."""

import pytest

from uav_nl2stl import dataset_info, load_dataset, load_manifest, load_maps
from uav_nl2stl.dataset import content_hash, instruction_id, map_hash
from uav_schemas import Entity, InitialState, WorldMap
from uav_schemas.files import read_record

DATA_1_HASH = "fa8d992b94febdb4f589819ba2d5bc1d6f6464672a39c430ed5c5148c19907f5"
MAP_HASHES = {
    "map.json": "ed45d8dd2293ec18c27773e38aae696e6d5b86c722933d91fb9c623abd743fbf",
    "imported.map.json": "465bea3aea306b528e476661c9db2fb070cb095f224a4960f2e43568af871f03",
}


class LaterEntity(Entity):
    owners: tuple[str, ...] = ()


class LaterMap(WorldMap):
    entities: tuple[LaterEntity, ...]
    wind_mps: float = 0.0


class LaterState(InitialState):
    heading_deg: float | None = None


@pytest.mark.parametrize("model", [WorldMap, LaterMap])
@pytest.mark.parametrize("name", MAP_HASHES)
def test_a_map_keeps_its_hash(release_1, name, model):
    assert map_hash(read_record(model, release_1 / name)) == MAP_HASHES[name]


@pytest.mark.parametrize("model", [InitialState, LaterState])
def test_a_task_keeps_its_id(model):
    assert instruction_id("dev", "Reach pad A.", model(x=40, y=40, z=60), MAP_HASHES["map.json"]) == "dev-9848f5e2b423"


def test_a_later_field_counts_once_it_is_set(release_1):
    windy = read_record(LaterMap, release_1 / "map.json").model_copy(update={"wind_mps": 4.0})
    assert map_hash(windy) != MAP_HASHES["map.json"]
    turned = LaterState(x=40, y=40, z=60, heading_deg=90)
    assert instruction_id("dev", "Reach pad A.", turned, MAP_HASHES["map.json"]) != "dev-9848f5e2b423"


def test_data_1_keeps_its_hash():
    info = dataset_info()
    assert (info.version, info.hash, content_hash(list(info.splits))) == ("1.0.0", DATA_1_HASH, DATA_1_HASH)


def test_the_ids_of_data_1_follow_from_its_inputs():
    hashes = {map_id: map_hash(world_map) for map_id, world_map in load_maps("stress").items()}
    for task, row in zip(load_dataset("stress"), load_manifest("stress"), strict=True):
        assert row.map_hash == hashes[task.map_id]
        said = task.natural_language_instruction
        assert instruction_id("stress", said, task.initial_state, row.map_hash) == task.instruction_id
