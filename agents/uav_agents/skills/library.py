"""A skill library: a folder with one `NAME/SKILL.md` for each skill."""

import os
import re
from collections.abc import Collection
from pathlib import Path

import yaml
from pydantic import RootModel

from uav_agents.skills.platform import Platform, load_platform, named
from uav_schemas.errors import InputError
from uav_schemas.files import PathLike, read_text, validate, write_atomically
from uav_schemas.skills import Skill, SkillName

LIBRARY = Path(__file__).with_name("library")
SKILL_FILE = "SKILL.md"
_LAYOUT = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n(.*))?", re.DOTALL)


class _Loader(yaml.SafeLoader):
    """Refuses what YAML would drop without a word: the first of two equal keys, and a leading `!`, read as a tag."""

    def get_event(self) -> yaml.Event:
        event: yaml.Event = super().get_event()  # type: ignore[no-untyped-call]
        if getattr(event, "tag", None) or getattr(event, "anchor", None):
            raise yaml.YAMLError("tags and anchors are not allowed")
        return event

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:  # type: ignore[type-arg]
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise yaml.YAMLError("a key is given twice")
        return mapping


def load_skill(source: PathLike) -> Skill:
    """A built-in skill by its name (such as `drive`), a SKILL.md, or its folder."""
    built_in = {path.parent.name: path for path in LIBRARY.glob(f"*/{SKILL_FILE}")}
    path = built_in.get(str(source), Path(source))
    path = path / SKILL_FILE if os.path.isdir(path) else path  # noqa: PTH112 (is_dir raises on a name too long)
    if not path.suffix and not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"unknown skill {source}: give one of {', '.join(sorted(built_in))}, or a {SKILL_FILE}")
    if not (parts := _LAYOUT.fullmatch(read_text(path))):
        raise InputError(f"{path}: a skill starts with YAML between two lines of ---")
    try:
        front = yaml.load(parts[1], _Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: not valid YAML (a formula that starts with ! needs quotes): {cause}") from None
    if not isinstance(front, dict) or "contract" in front:
        raise InputError(f"{path}: expected keys and values between the lines of ---, and the contract after them")
    return validate(Skill, front | {"contract": (parts[2] or "").strip()}, str(path))


def save_skill(skill: Skill, library: PathLike) -> Path:
    path = Path(library, skill.name, SKILL_FILE)
    front = yaml.safe_dump(skill.model_dump(exclude={"contract"}), sort_keys=False, width=120, allow_unicode=True)
    write_atomically(path, f"---\n{front}---\n\n{skill.contract}\n")
    return path


def vacant_path(library: PathLike, name: str) -> Path:
    """Where a new skill would go. To be asked before the model is, so that no work and no skill is lost."""
    path = Path(library, validate(RootModel[SkillName], name, "the skill's name").root, SKILL_FILE)
    if path.exists():
        raise InputError(f"{path} exists already; choose another name")
    return path


def require_replaceable(skill: Skill, contracts: Collection[str], library: PathLike) -> None:
    """Refuse unless the library lacks this skill or has it with one of `contracts`: anything else is someone's work."""
    path = Path(library, skill.name, SKILL_FILE)
    if path.exists() and load_skill(path) not in [skill.model_copy(update={"contract": text}) for text in contracts]:
        raise InputError(f"{path} holds another version of {skill.name}; optimise that one, or choose another library")


def platform_of(skill: Skill, source: PathLike | None = None) -> Platform:
    """The skill's platform, from `source` if it is not built in. The two must agree on the global specifications."""
    platform = load_platform(source or skill.platform)
    with named(f"skill {skill.name}"):
        if platform.name != skill.platform:
            raise InputError(f"it is for {skill.platform}, not {platform.name}")
        stated = {name: platform.formula(text) for name, text in skill.global_specifications.items()}
        if differing := sorted({name for name, _ in stated.items() ^ platform.specifications.items()}):
            raise InputError(f"its global specifications are not those of {platform.name}: see {', '.join(differing)}")
        platform.formula(skill.local_rule)
    return platform
