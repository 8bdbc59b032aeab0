"""Each town's rows are kept as soon as they are made, so that a run that was stopped goes on where it was."""

import hashlib
from pathlib import Path

from uav_generator.graded.rows import TownRows, town_rows
from uav_generator.graded.schedule import TownOrder
from uav_schemas.files import read_record, write_atomically

UNFINISHED = ".unfinished"


def kept_town_rows(order: TownOrder, commit: str, folder: Path) -> TownRows:
    """The file's name is a hash of the order and the commit, so another run's towns are not taken for these."""
    path = folder / UNFINISHED / f"{hashlib.sha256(f'{order} {commit}'.encode()).hexdigest()[:24]}.json"
    if not path.is_file():
        write_atomically(path, town_rows(order, commit).model_dump_json())
    return read_record(TownRows, path)
