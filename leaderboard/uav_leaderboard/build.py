"""From result folders to a folder of tables, figures and the site."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from uav_leaderboard.benchmark import load_missions
from uav_leaderboard.boards import arrange
from uav_leaderboard.entries import load_entry
from uav_leaderboard.figures.style import save_figure
from uav_leaderboard.report import board_section
from uav_leaderboard.section import Section
from uav_leaderboard.site.pages import INDEX, table_files, write_pages
from uav_leaderboard.site.viewer_data import write_board_data, write_board_list
from uav_leaderboard.skills import skills_section
from uav_leaderboard.tables.formats import write_tables
from uav_schemas import InputError
from uav_schemas.base import Record
from uav_schemas.files import PathLike, read_record, write_atomically
from uav_schemas.result import RESULT_FILE
from uav_schemas.skills import SKILLS_RESULT_FILE

__all__ = ["build_leaderboard"]

LISTING_FILE = "leaderboard.json"


class Listing(Record):
    """The files of a build, so that the next one can take away those that it does not write again."""

    schema_version: Literal[1] = 1
    files: tuple[str, ...]


def build_leaderboard(
    results: Iterable[PathLike], out: PathLike, *, data: PathLike | None = None, reference: str | None = None
) -> Path:
    """Write every table and figure, and the site, to `out`. Returns the path of index.html.

    `results` are folders that `submit --out` or `skills experiment --out` wrote, or folders that hold such folders.
    `data` is the folder from `generate` that they were scored on, if not the shipped benchmark. The paired tests set
    every method against the method named `reference`: by default VERA-UAV or, where that was not run, the first on
    the board.
    """
    paths = [Path(results)] if isinstance(results, str | os.PathLike) else [Path(path) for path in results]
    files = [file for path in paths for file in _result_files(path)]
    boards = arrange(load_entry(file.parent) for file in files if file.name == RESULT_FILE)
    skill_files = sorted({file.resolve() for file in files if file.name == SKILLS_RESULT_FILE})
    if not boards and not skill_files:
        raise InputError("no results: give the folders that `uav-eval submit --out` wrote")
    methods = sorted({entry.result.method for board in boards for entry in board.entries})
    if reference is not None and reference not in methods:
        raise InputError(f"no result has the method {reference!r}; choose from {', '.join(methods)}")

    # Everything is made apart first, so that bad input leaves an earlier build whole.
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch)
        sections, viewable = [], []
        for board in boards:
            missions = load_missions(board, data)
            sections.append(board_section(board, missions, reference, with_pipeline=board is boards[0]))
            if missions is not None:
                write_board_data(board, missions, draft / "data")
                viewable.append(board)
        write_board_list(viewable, draft / "data")
        if skill_files:
            sections.append(skills_section(skill_files))
        write_tables([section.tables[0] for section in sections[: len(boards) or 1]], draft, "table")
        for section in sections:
            _write_section(section, draft)
        write_pages(sections, [board.slug for board in viewable], draft)
        _publish(draft, Path(out))
    return Path(out) / INDEX


def _result_files(path: Path) -> list[Path]:
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise InputError(f"{path}: no such file or folder")
    names = (RESULT_FILE, SKILLS_RESULT_FILE)
    found = [path] if path.name in names else sorted(file for name in names for file in path.rglob(name))
    if not found:
        raise InputError(f"{path}: no {RESULT_FILE} here; score predictions first, with `uav-eval submit --out DIR`")
    return found


def _write_section(section: Section, out: Path) -> None:
    for name, tables in table_files(section).items():
        write_tables(tables, out / "tables" / section.slug, name)
    for plate in section.figures:
        save_figure(plate.draw, [out / "figures" / section.slug / f"{plate.name}.{kind}" for kind in ("pdf", "png")])


def _publish(draft: Path, out: Path) -> None:
    """Copy the draft, and remove what is left of the last build: a stale table would pass for a current one."""
    files = sorted(path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file())
    earlier = read_record(Listing, out / LISTING_FILE).files if os.path.isfile(out / LISTING_FILE) else ()  # noqa: PTH113
    for name in files:
        write_atomically(out / name, (draft / name).read_bytes())
    for stale in (out / name for name in set(earlier) - set(files)):
        if stale.resolve().is_relative_to(out.resolve()):
            with suppress(OSError):
                stale.unlink()
                stale.parent.rmdir()
    write_atomically(out / LISTING_FILE, Listing(files=tuple(files)).model_dump_json(indent=1) + "\n")
