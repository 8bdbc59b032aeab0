import pytest

from uav_agents.skills import load_platform
from uav_nl2stl.logic.spot_bridge import spot_available


@pytest.fixture(autouse=True)
def _needs_spot(request):
    if not spot_available() and "without_spot" not in request.node.name:
        pytest.skip("needs the [spot] extra")


@pytest.fixture(scope="session")
def jackal():
    return load_platform("jackal")


@pytest.fixture(scope="session")
def px4():
    return load_platform("px4")
