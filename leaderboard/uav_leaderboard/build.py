"""From result folders to a folder of tables, figures and the site."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from uav_leaderboard.benchmark import load_missions
from uav_leaderboard.boards import Board, Contest, arrange
from uav_leaderboard.cases import CaseKind
from uav_leaderboard.entries import Entry, load_entry
from uav_leaderboard.figures.style import save_figure
from uav_leaderboard.report import PIPELINE, board_section, case_plates
from uav_leaderboard.section import Section
from uav_leaderboard.site.pages import INDEX, table_files, write_pages
from uav_leaderboard.site.viewer_data import write_board_data, write_board_list
from uav_leaderboard.skills import skills_section
from uav_leaderboard.tables.formats import write_tables
from uav_leaderboard.tables.terminal import to_terminal
from uav_nl2stl.dataset import published_folder
from uav_schemas import InputError
from uav_schemas.base import Record
from uav_schemas.files import PathLike, read_record, write_atomically
from uav_schemas.result import RESULT_FILE, Result
from uav_schemas.skills import FINE_TUNING_FILE, SKILLS_RESULT_FILE

__all__ = ["build_leaderboard"]

TERMINAL_FILE = "table.txt"
LISTING_FILE = "leaderboard.json"


class Listing(Record):
    """The files of a build, so that the next one can take away those that it does not write again."""

    schema_version: Literal[1] = 1
    files: tuple[str, ...]


def build_leaderboard(
    results: Iterable[PathLike],
    out: PathLike,
    *,
    data: PathLike | None = None,
    reference: str | None = None,
    published: bool = False,
) -> Path:
    """Write every table and figure, and the site, to `out`. Returns the path of index.html.

    `results` are folders that `submit`, `skills experiment` or `skills train` wrote, or folders that hold such folders.
    `data` is the folder from `generate` that they were scored on, if not the shipped benchmark. The paired tests set
    every method against the method named `reference`: by default VERA-UAV or, where that was not run, the first on
    the board. With `published`, the published runs on the same data, split and track stand beside them.
    """
    paths = [Path(results)] if isinstance(results, str | os.PathLike) else [Path(path) for path in results]
    files = [file for path in paths for file in _result_files(path)]
    entries = [load_entry(file.parent) for file in files if file.name == RESULT_FILE]
    boards = arrange(entries + (_published_beside(entries) if published else []))
    skill_files = sorted({file.resolve() for file in files if file.name != RESULT_FILE})
    if not boards and not skill_files:
        raise InputError("no results: give the folders that `uav-eval submit --out` wrote")
    methods = sorted({entry.result.method for board in boards for entry in board.entries})
    if reference is not None and reference not in methods:
        raise InputError(f"no result has the method {reference!r}; choose from {', '.join(methods)}")

    # Everything is made apart first, so that bad input leaves an earlier build whole.
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch)
        sections, viewable = _board_sections(boards, data, reference, draft / "data")
        if skill_files:
            sections.append(skills_section(skill_files))
        leading = sections[: len(boards) or 1]
        write_tables([section.tables[0] for section in leading], draft, "table")
        narrow = [table for section in leading for table in section.tables if table.narrow]
        write_atomically(draft / TERMINAL_FILE, "\n".join(map(to_terminal, narrow)))
        for section in sections:
            _write_section(section, draft)
        write_pages(sections, [board.slug for board in viewable], draft)
        _publish(draft, Path(out))
    return Path(out) / INDEX


def _published_beside(entries: list[Entry]) -> list[Entry]:
    contests = {Contest.of(entry.result) for entry in entries}
    files = [file for file in _result_files(published_folder()) if file.name == RESULT_FILE]
    wanted = [file.parent for file in files if Contest.of(read_record(Result, file)) in contests]
    return [load_entry(folder, published=True) for folder in wanted]


def _board_sections(
    boards: list[Board], data: PathLike | None, reference: str | None, viewer_folder: Path
) -> tuple[list[Section], list[Board]]:
    """Writes the viewer's data too, and gives the boards that have it. Each case study is the first found."""
    sections, viewable, lacking = [], [], list(CaseKind)
    for board in boards:
        section, missions = board_section(board, reference), load_missions(board, data)
        if missions is None:
            note = "No mission viewer or case studies: these runs were scored on other data. Give it with --data."
            section = replace(section, notes=(*section.notes, note))
        else:
            write_board_data(board, missions, viewer_folder)
            viewable.append(board)
            cases = case_plates(board, missions, lacking)
            lacking = [kind for kind in lacking if kind not in cases]
            section = replace(section, figures=(*section.figures, *cases.values()))
        sections.append(section)
    write_board_list(viewable, viewer_folder)
    if sections:
        first = sections[0]
        notes = [f"No run logged {kind.value}, so that case study is left out." for kind in lacking if viewable]
        sections[0] = replace(first, figures=(*first.figures, PIPELINE), notes=(*first.notes, *notes))
    return sections, viewable


def _result_files(path: Path) -> list[Path]:
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise InputError(f"{path}: no such file or folder")
    names = (RESULT_FILE, SKILLS_RESULT_FILE, FINE_TUNING_FILE)
    found = [path] if path.name in names else sorted(file for name in names for file in path.rglob(name))
    found = [file for file in found if "attempts" not in file.relative_to(path).parts[:-2]]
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
