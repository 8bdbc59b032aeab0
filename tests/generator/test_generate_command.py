import pytest

from uav_nl2stl.dataset import dataset_info


def test_private_data_can_be_run_and_scored_and_is_not_written_over(cli, tmp_path):
    data, run = tmp_path / "data", tmp_path / "run"
    generate = ("generate", "--out", data, "--seed", 7, "--split", "test", "--size", 3)
    assert cli(*generate).code == 0
    assert cli("run", "template", "--split", "test", "--data", data, "--out", run).code == 0
    assert dataset_info(data).hash in cli("submit", run, "--split", "test", "--data", data, "--json").out
    refused = cli(*generate)
    assert (refused.code, "--replace" in refused.err) == (2, True)
    assert cli(*generate, "--replace").code == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--split", "validation"], "no split named 'validation'"),
        (["--size", "0"], "the size must be"),
        (["--size", "1000001"], "the size must be"),
        (["--shard", "half"], "a shard is I/N"),
        (["--shard", "3/2"], "a shard is I/N"),
        (["--size", "5", "--shard", "1/9"], "too few for 9 shards"),
        (["--workers", "0"], "at least one worker"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(cli, tmp_path, arguments, words):
    finished = cli("generate", "--out", tmp_path / "data", *arguments)
    assert (finished.code, finished.err.count("\n")) == (2, 1)
    assert words in finished.err
    assert not (tmp_path / "data").exists()


def test_a_file_in_the_way_is_refused_before_any_work(cli, tmp_path):
    (tmp_path / "taken").touch()
    finished = cli("generate", "--out", tmp_path / "taken")
    assert (finished.code, "cannot write" in finished.err) == (2, True)
