import pytest
from language_town import FIELD, HALL, PAD, A, B, C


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


@pytest.fixture(scope="module")
def town(world_of, box):
    def square(name, kind, centre, half=10, **more):
        return box(name, kind, centre[0] - half, centre[1] - half, centre[0] + half, centre[1] + half, **more)

    return world_of(
        *(square(name, "station", centre) for name, centre in zip("ABC", (A, B, C), strict=True)),
        square("pad", "pad", PAD),
        square("field", "zone", FIELD, 30, category="park"),
        square("hall", "building", HALL, z=(0, 20)),
        *(square(f"shed{n}", "building", (20 + 15 * n, 480), 3, z=(0, 5)) for n in range(30)),
        square("cafe", "point", (100, 200), 0.5, names=["Cafe"]),
        {
            "id": "lane",
            "kind": "corridor",
            "footprint": [(40, 240), (260, 240), (260, 400), (240, 400), (240, 260), (40, 260)],
            "z": (10, 100),
        },
        box("cut_lane", "corridor", 400, 240, 420, 440, z=(10, 100)),
        box("ban", "no_fly_zone", 390, 330, 430, 350),
    )
