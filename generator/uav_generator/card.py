"""The statistics in the dataset card. After the data changes, run `python -m uav_generator.card`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from statistics import median

from uav_generator.bank import load_bank
from uav_generator.schedule import PROFILES
from uav_nl2stl.dataset import data_folder, dataset_info, load_dataset, load_manifest
from uav_schemas.dataset import Label, TaskType
from uav_schemas.files import read_text, write_atomically

CARD = data_folder().parent / "README.md"
_BLOCK = re.compile(r"(?<=<!-- statistics -->\n).*(?=<!-- /statistics -->)", re.DOTALL)
_TAGS = ("twin", "tight_window", "unseen_names", "unseen_combination", "long_horizon")


def current_card() -> str:
    """The card with the statistics of the shipped data."""
    info = dataset_info()
    columns = {split: _statistics(split) for split in info.splits}
    rows = [
        ["", *columns],
        ["---", *["--:"] * len(columns)],
        *([name, *(f"{column[name]:,.0f}" for column in columns.values())] for name in columns["train"]),
    ]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    block = f"Version {info.version}, seed {info.seed}, hash `{info.hash:.12}`.\n\n{table}"
    return _BLOCK.sub(lambda _: block, read_text(CARD))


def _statistics(split: str) -> Mapping[str, float]:
    tasks = load_dataset(split)
    used = {name for row in load_manifest(split) for name in row.paraphrase_id.partition(":")[2].split(",")}

    def counts(heading: str, names: Iterable[str], found: Iterable[str]) -> dict[str, int]:
        counter = Counter(found)
        return {f"{heading} `{name}`": counter[name] for name in names}

    return {
        "Tasks": len(tasks),
        "Maps": len({task.map_id for task in tasks}),
        **counts("Label", Label, (task.satisfiability_label for task in tasks)),
        **counts("Type", TaskType, (task.task_type for task in tasks)),
        **counts("Tag", _TAGS, (tag for task in tasks for tag in task.tags)),
        "Wordings in the bank": sum(map(len, load_bank(PROFILES[split].bank).wordings.values())),
        "Wordings used": len(used),
        "Median words in an instruction": median(len(task.natural_language_instruction.split()) for task in tasks),
        "Median `oracle_cost` (s)": median(task.oracle_cost for task in tasks if task.oracle_cost),
    }


if __name__ == "__main__":
    write_atomically(CARD, current_card())
