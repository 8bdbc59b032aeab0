"""Naming what a file is when it is not what its name promises, as after a broken download."""

from pathlib import Path

from uav_schemas.errors import InputError

_OPENINGS = {
    b"<!doctype html": "a web page, not the data; download the file itself",
    b"<html": "a web page, not the data; download the file itself",
    b"version https://git-lfs": "a Git LFS pointer, not the data; fetch it with `git lfs pull`",
    b"%pdf": "a PDF document",
    b"\x89png": "a PNG picture",
    b"\xff\xd8\xff": "a JPEG picture",
    b"sqlite format": "a GeoPackage or other database; export it as GeoJSON",
    b"\x00\x00\x27\x0a": "a shapefile; export it as GeoJSON",
}
_TIFF = (b"ii*\x00", b"mm\x00*", b"ii+\x00")


def check_kind(path: Path, *, is_text: bool = False) -> None:
    """Refuse a file that is missing or empty, or plainly of another kind."""
    try:
        with path.open("rb") as stream:
            opening = stream.read(512).removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    suffix = path.suffix.lower()
    if not opening:
        raise InputError(f"{path}: the file is empty; download it again")
    if suffix == ".hgt":  # bare numbers, which may begin with any bytes
        return
    if opening.startswith(b"pk\x03\x04") and suffix != ".kmz":
        raise InputError(f"{path}: this is a ZIP archive; unpack it first")
    if opening.startswith(_TIFF) and suffix not in (".tif", ".tiff"):
        raise InputError(f"{path}: this is a TIFF; an elevation model ends in .tif and goes after --terrain")
    for start, description in _OPENINGS.items():
        if opening.startswith(start):
            raise InputError(f"{path}: this is {description}")
    if is_text and b"\x00" in opening and suffix != ".gz" and not opening.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"{path}: this is a binary file, not GeoJSON or ED-269")
