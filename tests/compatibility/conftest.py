from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def release_1():
    return Path(__file__).parent / "release_1"
