"""The look that all figures share, and how they are saved."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from uav_schemas.errors import InputError
from uav_schemas.files import PathLike, write_atomically

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, SKY, GREEN, YELLOW = "#0072B2", "#56B4E9", "#009E73", "#F0E442"
ORANGE, VERMILION, PURPLE = "#E69F00", "#D55E00", "#CC79A7"
INK, MUTED, RULE, PAPER = "#1C2530", "#66707C", "#D5D9DE", "#F7F6F2"

COLUMN_IN, PAGE_IN = 3.3, 7.0

SETTINGS: Any = {
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.5,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": RULE,
    "grid.linewidth": 0.4,
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "text.color": INK,
    "text.parse_math": False,  # a $ in a name or an instruction is a dollar sign
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "savefig.dpi": 220,
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in {"color": MUTED, "labelsize": 7}.items()},
    **{f"{axis}tick.major.{key}": value for axis in "xy" for key, value in {"width": 0.5, "size": 2}.items()},
}
# No clock time in the files, so that the same results give the same bytes.
METADATA: dict[str, dict[str, None]] = {"png": {}, "pdf": {"CreationDate": None}}


def save_figure(draw: Callable[[], Figure], paths: Iterable[PathLike]) -> None:
    """Draw once in the shared style, and write each path in the format that its ending names."""
    formats = {path: Path(path).suffix.lower().removeprefix(".") for path in paths}
    for path, kind in formats.items():
        if kind not in METADATA:
            raise InputError(f"{path}: a figure's name must end in .png or .pdf")
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(SETTINGS)
        figure = draw()
        for path, kind in formats.items():
            image = io.BytesIO()
            figure.savefig(image, format=kind, metadata=METADATA[kind])
            figure.set_layout_engine(None)  # or each format would work the layout out again
            write_atomically(path, image.getvalue())


def fit(text: str, width: int, lines: int = 1) -> str:
    """Any text as at most `lines` printable lines of `width` characters."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text[: 4 * width * lines])
    wrapped = textwrap.wrap(" ".join(printable.split()), width)
    if len(wrapped) > lines:
        wrapped[lines - 1] = " ".join(wrapped[lines - 1 :])[: width - 1] + "…"
    return "\n".join(wrapped[:lines])
