"""A table, apart from any format. Every string in it is plain text: each format does its own escaping."""

from dataclasses import dataclass
from enum import Enum

__all__ = ["Better", "Blank", "Cell", "Column", "Estimate", "Row", "Table"]


@dataclass(frozen=True)
class Estimate:
    """A figure, its 95% interval where there is one, and the number of tasks behind it."""

    value: float
    low: float | None = None
    high: float | None = None
    n: int | None = None


class Blank(Enum):
    NOT_APPLICABLE = "N/A"
    NOT_RUN = "not run"


class Better(Enum):
    HIGHER = "↑"
    LOWER = "↓"


Cell = str | Estimate | Blank


@dataclass(frozen=True)
class Column:
    key: str
    """The heading in CSV, which holds shares as fractions and nothing rounded for show."""
    title: str
    digits: int | None = None
    """Decimals shown; None for a column of text."""
    unit: str = ""
    """With "%" or "pts", a value is shown times 100."""
    better: Better | None = None
    signed: bool = False
    is_p_value: bool = False

    @property
    def heading(self) -> str:
        return " ".join(filter(None, (self.title, self.subheading)))

    @property
    def subheading(self) -> str:
        return " ".join(filter(None, (self.unit and f"({self.unit})", self.better and self.better.value)))

    def show(self, cell: Cell) -> str:
        if isinstance(cell, Estimate):
            return self._number(cell.value, "+" if self.signed else "")
        return cell.value if isinstance(cell, Blank) else cell

    def show_interval(self, cell: Cell) -> str:
        if not isinstance(cell, Estimate) or cell.low is None or cell.high is None:
            return ""
        return f"[{self._number(cell.low)}, {self._number(cell.high)}]"

    def _number(self, value: float, sign: str = "") -> str:
        digits = self.digits or 0
        if self.is_p_value and value < 10**-digits:
            return f"<{10**-digits:.{digits}f}"
        scaled = value * 100 if self.unit in ("%", "pts") else value
        style = f"{digits}f" if abs(scaled) < 1e6 else "1e"
        return f"{scaled:{sign}z.{style}}".replace("-", "−")


@dataclass(frozen=True)
class Row:
    label: str
    cells: tuple[Cell, ...]
    detail: str = ""
    """Small print under the label, such as the model and how it was trained."""
    group: str = ""
    """Rows of one group stand together under this heading."""
    rank: int | None = None
    link: str | None = None
    """Where the label leads on the site."""
    cell_links: tuple[str, ...] = ()
    """For the first cells: where the site shows the tasks behind each."""

    @property
    def not_run(self) -> bool:
        return all(cell is Blank.NOT_RUN for cell in self.cells)


@dataclass(frozen=True)
class Table:
    name: str
    """The file's stem. Tables with the same name share a file, and must have the same column keys."""
    title: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    caption: str = ""
    scope: str = ""
    """The data that the figures come from."""
    row_heading: str = "Method"
    narrow: bool = False
    """It fits one column of a paper."""

    @property
    def ranked(self) -> bool:
        return any(row.rank is not None for row in self.rows)

    @property
    def full_caption(self) -> str:
        return f"{self.title}{f' on {self.scope}' if self.scope else ''}. {self.caption}".strip()
