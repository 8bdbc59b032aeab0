import pytest


@pytest.fixture(scope="session")
def street(world_of, box):
    """Places in a row along y = 50. A flight at 10 m/s is inside A from 4.35 to 5.65 s if it starts at x = 50."""
    places = [
        box(name, kind, x - 6.5, 40, x + 6.5, 60)
        for name, kind, x in [("A", "station", 100), ("B", "pad", 150), ("C", "pad", 200), ("D", "pad", 450)]
    ]
    return world_of(
        *places,
        box("lawn", "zone", 120, 40, 130, 60, z=(0, 10)),
        box("lane", "corridor", 30, 30, 170, 70, z=(20, 100)),
        box("tower", "building", 240, 80, 260, 100, z=(0, 90)),
        box("shut", "pad", 40, 140, 60, 160),
        box("ban", "no_fly_zone", 30, 130, 70, 170),
        box("closure", "no_fly_zone", 430, 30, 470, 70, active=(0, 60)),
    )
