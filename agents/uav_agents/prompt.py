"""Prompts are Jinja files, rendered strictly and known by their hash."""

import hashlib
from functools import cached_property
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template

from uav_schemas.files import read_text


class Prompt:
    """One template file. A variable that is not given is an error; values are never read as templates."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def beside(cls, module_file: str, name: str | None = None) -> "Prompt":
        """`Prompt.beside(__file__)` is the `.jinja` file of that name; `name` picks another in the same folder."""
        module = Path(module_file)
        return cls(module.with_name(f"{name or module.stem}.jinja"))

    @cached_property
    def _template(self) -> Template:
        environment = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
        return environment.from_string(read_text(self.path))

    @property
    def sha256(self) -> str:
        return hashlib.sha256(read_text(self.path).encode()).hexdigest()

    def render(self, **variables: object) -> str:
        return self._template.render(variables).strip()

    def part(self, macro: str, **arguments: object) -> str:
        """One `{% macro %}` of the file, so that a method's system prompt and feedback can share it."""
        return str(getattr(self._template.module, macro)(**arguments)).strip()


def prompt_hashes(*prompts: Prompt) -> dict[str, str]:
    return {prompt.path.name: prompt.sha256 for prompt in prompts}
