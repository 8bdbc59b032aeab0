"""What makes a generated folder a dataset to other tools: a Hugging Face card, and Croissant metadata."""

import hashlib
import json
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from uav_nl2stl.dataset import MAPS_FILE, TASKS_FILE, DatasetInfo
from uav_schemas.files import read_text, write_atomically

CARD_FILE, CROISSANT_FILE = "README.md", "croissant.json"


def describe_folder(folder: Path, info: DatasetInfo) -> None:
    template = json.loads(files(__package__).joinpath("folder_card.json").read_text(encoding="utf-8"))
    configs = {"default": TASKS_FILE, "maps": MAPS_FILE}
    # Types are stated, since a small split may lack a column or hold nothing but nulls in it.
    features = template["features"] + (template["graded_features"] if info.version != "1.0.0" else [])
    header = {
        "license": "cc-by-4.0",
        "configs": [
            {"config_name": config, "data_files": [{"split": s, "path": f"{s}/{name}"} for s in info.splits]}
            for config, name in configs.items()
        ],
        "dataset_info": [{"config_name": "default", "features": features}],
    }
    # JSON is YAML.
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in header.items())
    body = f"# UAV-NL2STL {info.version}\n\nSeed {info.seed}, hash `{info.hash}`.\n\n{info.canary}\n"
    write_atomically(folder / CARD_FILE, f"---\n{lines}---\n\n{body}")
    parts = [(split, name) for split in info.splits for name in configs.values()]
    croissant = template["croissant"] | {
        "version": info.version,
        "distribution": [_file_object(folder, f"{split}/{name}") for split, name in parts],
        "recordSet": [_record_set(split, name, template["columns"][name].items()) for split, name in parts],
    }
    write_atomically(folder / CROISSANT_FILE, json.dumps(croissant, indent=1) + "\n")


def _file_object(folder: Path, path: str) -> dict[str, str]:
    digest = hashlib.sha256(read_text(folder / path).encode()).hexdigest()
    stated = {"@id": path, "name": path, "contentUrl": path, "sha256": digest}
    return {"@type": "cr:FileObject", "encodingFormat": "application/jsonlines"} | stated


def _record_set(split: str, name: str, columns: Iterable[tuple[str, list[str]]]) -> dict[str, Any]:
    own = f"{split}_{Path(name).stem}"
    fields = [
        {"@type": "cr:Field", "@id": f"{own}/{column}", "name": column, "dataType": kind, "description": description}
        | {"source": {"fileObject": {"@id": f"{split}/{name}"}, "extract": {"column": column}}}
        for column, (kind, description) in columns
    ]
    return {"@type": "cr:RecordSet", "@id": own, "name": own, "field": fields}
