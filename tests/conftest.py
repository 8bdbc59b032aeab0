import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    return Path(__file__).parent / "data"


@pytest.fixture(scope="session")
def riverside(data_dir):
    from uav_nl2stl.world import load_world

    return load_world(data_dir / "riverside.map.json")


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run `uav-eval` in this process."""
    from uav_eval.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Finished(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def keep_denormals():
    """Training turns them off for the whole process, which Hypothesis cannot work with."""
    yield
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)
