"""Made-up places and amounts for the slots of a wording."""

import re
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from random import Random

NAME_OPEN, NAME_CLOSE = "\x01", "\x02"
"""Around a name that the map is taken to spell the same way."""
DIMENSIONS = dict.fromkeys("TUS", "time") | dict.fromkeys("LMJ", "length") | dict.fromkeys("VW", "speed")
DIMENSIONS |= {"N": "count", "R": "share"}
_FORMS = {
    "named": 52,
    "generic": 21,
    "ranked": 7,
    "described": 14,
    "positions": 6,
    "written": 5,
    "letter": 3,
    "groups": 1,
}
_ON_THE_MAP = 0.8
_FILLER = re.compile(r"\$(\w+)|(?<![\w'/-])([KPXLMTUVNR])(?![\w/])")


class Fillers:
    def __init__(self, rng: Random, places: Sequence[str] = (), groups: Sequence[str] = ()) -> None:
        """`places` and `groups` are the voices' own forms."""
        self._rng = rng
        self._table = tomllib.loads((files(__package__) / "fillers.toml").read_text("utf-8"))
        self._kinds: list[str] = [kind.strip() for kind in self._table["kinds"].split(",")]
        self._table |= {"written": places or ["X"], "letter": list("abcdehABCDE")}
        self._table["groups"] += groups

    def place(self, role: str) -> str:
        weights = _FORMS | {"groups": {"avoid": 22, "anchor": 8, "patrol": 4, "hold": 3, "go": 2}.get(role, 0)}
        (family,) = self._rng.choices(list(weights), list(weights.values()))
        form: str = self._rng.choice(self._table[family])
        return form if family == "letter" else self.filled(form)

    def home(self) -> str:
        return str(self._rng.choice(self._table["homes"]))

    def amount(self, dimension: str, *, bare: bool = False) -> str:
        rng = self._rng
        if dimension == "count":
            return rng.choice(("2", "3", "4", "5", "two", "three", "four"))
        number = str(rng.choice((2, 5, 8, 15, 20, 30, 45, 60, 90)))
        return number if bare else f"{number}{rng.choice(self._table['units'][dimension])}"

    def filled(self, form: str) -> str:
        # The N of "43.7 N" is no count.
        return _FILLER.sub(lambda m: "N" if m[2] == "N" and "$degrees" in form else self._part(m[1] or m[2]), form)

    def _perhaps_on_the_map(self, name: str) -> str:
        spelt = name.replace(NAME_OPEN, "").replace(NAME_CLOSE, "")
        return f"{NAME_OPEN}{spelt}{NAME_CLOSE}" if self._rng.random() < _ON_THE_MAP else spelt

    def _part(self, name: str) -> str:
        rng = self._rng
        match name:
            case "K":
                return rng.choice(self._kinds)
            case "Kind":
                return rng.choice(self._kinds).title()
            case "P":
                return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|ch|sh)$", r"\1e", rng.choice(self._kinds))) + "s"
            case "X":
                return self._perhaps_on_the_map(self.filled(rng.choice(self._table["names"])))
            case "street":
                return self._perhaps_on_the_map(self.filled(rng.choice(self._table["streets"])))
            case "address":
                return self.filled(rng.choice(("$number $street", "$number $street", "$street $number")))
            case "nonce":
                return "".join(self._part("syllable") for _ in range(rng.randint(2, 3))).title()
            case "number":
                return str(rng.randint(1, rng.choice((12, 400))))
            case "degrees":
                return f"{rng.uniform(-20, 70):.4f}"
        if name in DIMENSIONS:
            return self.amount(DIMENSIONS[name])
        return str(rng.choice(self._table["parts"][name].split())).replace("_", " ")
