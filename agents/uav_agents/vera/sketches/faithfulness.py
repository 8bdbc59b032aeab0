"""Does a sketch account for all that the instruction says, and hold nothing else? This needs no gold."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from uav_agents.vera.masking import NUMBERS, Masked
from uav_agents.vera.sketches.notation import GOALS, SketchClause
from uav_agents.vera.sketches.plain import plain_clauses

# "Go to A" may be followed by "and inspect it", and "land at B" may be a fallback.
_ALLOWED_BY_CUE = {
    "reach": {*GOALS, "else"},
    "hold": {"hold", "land", "else"},
    "land": {"land", "else"},
    "patrol": {"patrol", "route"},
}


class Lapse(NamedTuple):
    placeholders: tuple[str, ...]
    reason: str
    omitted: bool = False


def roles(clauses: list[SketchClause]) -> dict[str, list[str]]:
    """What each placeholder is used as."""
    found = defaultdict(list)
    for clause in clauses:
        for role, arguments in ((clause.head, clause.arguments), *clause.details.items()):
            for argument in arguments:
                found[argument].append(role)
    return dict(found)


def lapses(clauses: list[SketchClause], masked: Masked) -> Iterator[Lapse]:
    used = roles(clauses)
    if missing := tuple(name for name in masked.spans if name not in used):
        yield Lapse(missing, f"nothing accounts for {masked.quoted(missing)}", omitted=True)
    for name, own in used.items():
        said = sum(letter == name for letter, _ in masked.mentions)
        if name in NUMBERS and len(set(own)) > 1:
            yield Lapse((name,), f"{masked.quoted([name])} has two roles")
        elif name not in NUMBERS and sum(role not in ("until", "skip") for role in own) > said + ("until" in own):
            yield Lapse((name,), f"{masked.quoted([name])} is used more often than it is said")
    for name, cues in roles(plain_clauses(masked)).items():
        for cue in cues:
            if name in used and not _ALLOWED_BY_CUE.get(cue, {cue}) & set(used[name]):
                yield Lapse((name,), f"the instruction plainly gives {masked.quoted([name])} the role '{cue}'")
