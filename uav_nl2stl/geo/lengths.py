"""Lengths as people write them in tags and properties."""

import re
from functools import lru_cache

from uav_schemas.units import SI_PER_UNIT

FOOT_M = SI_PER_UNIT["length"]["ft"]
_SPELLINGS = {
    1.0: "m mt mts mtr mtrs metre metres meter meters metro metros metri mètre mètres м 米",
    FOOT_M: "f ft feet foot '",
    SI_PER_UNIT["length"]["yd"]: "yd yard yards",
    0.01: "cm",
    1000.0: "km kilometre kilometres kilometer kilometers",
    1609.344: "mi mile miles",
    1852.0: "nm nmi",
}
METRES_PER_UNIT = {word: metres for metres, words in _SPELLINGS.items() for word in words.split()}
_ROUGHLY = re.compile(r"^(?:[~≈<>≤≥=]+|ca?\.|ca\b|circa|approx\.?|about)\s*|\s*(?:\+|\?|agl)$")
_FEET_AND_INCHES = re.compile(r"(\d+)\s*(?:'|ft)\s*(\d+(?:\.\d+)?)\s*(?:\"|''|in)?")
_QUANTITY = re.compile(r"(\d*\.?\d+(?:e\+?\d)?|\d+,\d{1,2}|\d{1,3},\d{3}(?=\s*[f']))\.?\s*([^\d\s.,]*)\.?")
_PRIMES = str.maketrans("′’″”–−", "''\"\"--")


@lru_cache(maxsize=4096)
def length_m(text: str | None, bare_unit_m: float = 1.0) -> float:
    """The greatest value in "12", "12,5 m", "~40 ft", "10;14", "3-5" or 7'4"; 0 if any part cannot be read."""
    if not text:
        return 0.0
    text = text[:100].lower().translate(_PRIMES)
    text = _FEET_AND_INCHES.sub(lambda match: f"{int(match[1]) + float(match[2]) / 12}'", text)
    values = []
    for part in re.split(r"[;/-]|\bto\b", text):
        match = _QUANTITY.fullmatch(_ROUGHLY.sub("", part.strip()))
        if match is None or (match[2] and match[2] not in METRES_PER_UNIT):
            return 0.0
        number = re.sub(r",(?=\d{3})", "", match[1]).replace(",", ".")
        values.append(float(number) * METRES_PER_UNIT.get(match[2], bare_unit_m))
    return max(values)
