"""What a file is, by its first bytes: downloads are often misnamed, and sometimes are not the file at all."""

import re
from enum import Enum, auto
from pathlib import Path

from uav_schemas.errors import InputError
from uav_schemas.limits import MAX_FILE_BYTES

_HEAD_BYTES = 4096
_STRAY_ZEROS = 40  # converters of DJI's records leave some in their text
_NOT_FLIGHTS = {
    rb"\s*\Z": "is empty",
    rb"\x00{64}": "holds only zeros at its start, as a broken download or a damaged card does",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html)": "is a web page, not a flight; download the file itself",
    rb"version https://git-lfs": "is a Git LFS pointer, not the file; fetch it with `git lfs pull`",
    rb"\xff\xfe|\xfe\xff": "is UTF-16, not UTF-8 text; save it as UTF-8",
    rb"%PDF": "is a PDF, not a flight",
    rb"\x89PNG|\xff\xd8\xff": "is a picture, not a flight",
    rb"(?s).{4}ftyp": "is a video; give the .SRT subtitles that the aircraft writes beside it",
}
_ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"
_EXPECTED = {".bin": "an ArduPilot DataFlash log", ".ulg": "a PX4 ULog file", ".tlog": "a MAVLink telemetry log"}


class FileKind(Enum):
    ULOG = auto()
    DATAFLASH = auto()
    DATAFLASH_TEXT = auto()
    TELEMETRY = auto()
    BY_NAME = auto()
    """Text, or an archive that the name accounts for."""


def kind_of(path: Path) -> FileKind:
    """Raises an InputError for what holds no flight."""
    try:
        with path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MB")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    suffix, is_binary = path.suffix.lower(), b"\x00" in head.partition(b"\n")[0] or head.count(0) > _STRAY_ZEROS
    if head.startswith(b"ULog\x01\x12\x35"):
        return FileKind.ULOG
    if head.startswith(b"\xa3\x95"):
        return FileKind.DATAFLASH
    if re.search(rb"FMT, ?\d+, ?\d+, ?\w+,", head) and not head.startswith(_ZIP):
        return FileKind.DATAFLASH_TEXT
    if re.match(rb"(?s)\x00[\x04-\x07].{6}[\xfd\xfe]", head):
        return FileKind.TELEMETRY
    cause = next((cause for pattern, cause in _NOT_FLIGHTS.items() if re.match(pattern, head)), None)
    if head.startswith(_ZIP) and suffix != ".kmz":
        cause = "is a ZIP archive or a spreadsheet; unpack it, or save it as CSV"
    elif head.startswith(_GZIP) and (suffix != ".gz" or Path(path.stem).suffix.lower() in _EXPECTED):
        cause = "is compressed with gzip; unpack it first"
    if suffix == ".tlog" and is_binary and not cause:
        return FileKind.TELEMETRY
    if suffix in _EXPECTED:
        cause = f"not {_EXPECTED[suffix]}" + (f": it {cause}" if cause else "")
    elif is_binary and not cause and suffix not in (".kmz", ".gz"):
        cause = "is binary, and no ULog, DataFlash or telemetry log"
        if suffix in (".txt", ".dat"):
            cause += "; DJI's own flight records have to be turned into CSV first, with AirData or the like"
    if cause:
        raise InputError(f"{path}: {cause}")
    return FileKind.BY_NAME
