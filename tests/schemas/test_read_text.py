import gzip
import tracemalloc

import pytest

from uav_schemas import InputError, files


@pytest.fixture(params=[("a.txt", bytes), ("a.txt.gz", gzip.compress)], ids=["plain", "packed"])
def written(request, tmp_path):
    name, pack = request.param

    def write(text):
        (tmp_path / name).write_bytes(pack(text.encode()))
        return tmp_path / name

    return write


def test_memory_follows_the_file_and_not_the_limit(written):
    text = "a" + "é" * 100_000
    path = written(text)
    tracemalloc.start()
    try:
        assert files.read_text(path) == text
        assert tracemalloc.get_traced_memory()[1] < 10 * 2**20
    finally:
        tracemalloc.stop()


def test_a_file_is_read_up_to_the_limit_and_refused_past_it(written, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2**20)
    assert len(files.read_text(written("a" * 2**20))) == 2**20
    with pytest.raises(InputError, match="larger than the limit of 1 MB"):
        files.read_text(written("a" * (2**20 + 1)))
