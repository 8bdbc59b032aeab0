"""The statistics in the dataset card. After the data changes, run `python -m uav_generator.card`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from statistics import median

from uav_generator.bank import load_bank
from uav_generator.graded.rows import CAUSES
from uav_generator.schedule import PROFILES
from uav_nl2stl.dataset import data_folder, dataset_info, load_dataset, load_manifest
from uav_schemas.dataset import Label, TaskType
from uav_schemas.files import read_text, write_atomically

CARD = data_folder().parent / "README.md"
_TAGS = {
    "1.0.0": ("twin", "tight_window", "unseen_names", "unseen_combination", "long_horizon"),
    "2.0.0": (*CAUSES, "minimal_pair", "hills", "unseen_combination"),
}


def current_card() -> str:
    """The card with the statistics of the shipped data."""
    return re.sub(
        r"(?<=<!-- statistics )(\S+) -->\n.*?(?=<!-- /statistics -->)",
        lambda found: f"{found[1]} -->\n{_table(found[1])}",
        read_text(CARD),
        flags=re.DOTALL,
    )


def _table(version: str) -> str:
    info = dataset_info(version=version)
    columns = {split: _statistics(split, version) for split in info.splits}
    rows = [
        ["", *columns],
        ["---", *["--:"] * len(columns)],
        *([name, *(f"{column[name]:,.0f}" for column in columns.values())] for name in columns["train"]),
    ]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"Version {info.version}, seed {info.seed}, hash `{info.hash:.12}`.\n\n{table}"


def _statistics(split: str, version: str) -> Mapping[str, float]:
    tasks, used = (
        load_dataset(split, version=version),
        {row.paraphrase_id for row in load_manifest(split, version=version)},
    )

    def counts(heading: str, names: Iterable[object], found: Iterable[object]) -> dict[str, int]:
        counter = Counter(found)
        return {f"{heading} `{name}`": counter[name] for name in names}

    if version == "1.0.0":
        kinds = counts("Type", TaskType, (task.task_type for task in tasks))
        wordings = {
            "Wordings in the bank": sum(map(len, load_bank(PROFILES[split].bank).wordings.values())),
            "Wordings used": len({name for listed in used for name in listed.partition(":")[2].split(",")}),
        }
    else:
        kinds = counts("Grade", (1, 2, 3), (task.grade for task in tasks))
        wordings = {"Voices": len({name.partition(":")[0] for name in used}), "Wordings used": len(used)}
    return {
        "Tasks": len(tasks),
        "Maps": len({task.map_id for task in tasks}),
        **counts("Label", Label, (task.satisfiability_label for task in tasks)),
        **kinds,
        **counts("Tag", _TAGS[version], (tag for task in tasks for tag in task.tags)),
        **wordings,
        "Median words in an instruction": median(len(task.natural_language_instruction.split()) for task in tasks),
        "Median `oracle_cost` (s)": median(task.oracle_cost for task in tasks if task.oracle_cost),
    }


if __name__ == "__main__":
    write_atomically(CARD, current_card())
