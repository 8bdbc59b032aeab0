"""Does a split of data 2 hold what the card says: minimal pairs, variety, and nothing that train has?"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from uav_eval.workflows.audit.corpus import AuditedTask, Corpus, Problem, Split
from uav_generator.graded.meaning import LIMITS, STEPS, TIME_LIMITS, WAITS
from uav_generator.graded.rows import CAUSES
from uav_nl2stl.logic import formula as f
from uav_nl2stl.verifier import verify
from uav_schemas import Label

LEAST_TASKS = 400
"""A smaller split need not hold everything."""
LEAST_SHAPES = 200
MOST_REFUSAL_SHARE = 0.2


def shape_of(formula: f.Formula) -> Hashable:
    """Its operators alone. All atoms are alike, as are all bounded intervals, and `a & b` has no order or repeats."""
    parts = [shape_of(child) for child in f.children(formula)]
    if isinstance(formula, f.And | f.Or):
        return type(formula).__name__, frozenset(parts)
    bounded = getattr(formula, "interval", f.UNBOUNDED) != f.UNBOUNDED
    return (type(formula).__name__, bounded, *parts) if parts else "atom"


def shapes_of(split: Split) -> set[Hashable]:
    return {shape_of(entry.stl) for entry in split.labelled(Label.SAT, Label.UNSAT)}


def pairs(split: Split) -> Iterator[Problem]:
    groups, starts = defaultdict(list), defaultdict(list)
    for entry in split.entries:
        groups[entry.task.pair_id].append(entry)
        starts[entry.task.map_id].append(entry.task.initial_state.position)
    for map_id in (map_id for map_id, own in starts.items() if len(set(own)) > 2):
        yield map_id, "its tasks have more than two starts, so a shared start marks a pair"
    for members in (members for pair_id, members in groups.items() if pair_id):
        if len(members) != 2:
            yield members[0].id, f"its pair has {len(members)} tasks"
        else:
            yield from ((members[0].id, problem) for problem in _pair_faults(*members))


def _pair_faults(one: AuditedTask, other: AuditedTask) -> Iterator[str]:
    words, others = one.text.split(), other.text.split()
    if len(words) != len(others) or sum(a != b for a, b in zip(words, others, strict=True)) != 1:
        yield "does not differ from its twin in just one word"
    if (one.task.map_id, one.task.initial_state) != (other.task.map_id, other.task.initial_state):
        yield "has another map or start than its twin"
    if one.label is other.label and all(
        verify(a.task.reference_trajectory, b.world, b.stl, start=b.task.initial_state).passed
        for a, b in ((one, other), (other, one))
    ):
        yield "has the label of its twin, and each one's flight serves the other"


def coverage(split: Split) -> Iterator[Problem]:
    if len(split.entries) < LEAST_TASKS:
        return
    tags = {tag for entry in split.entries for tag in entry.task.tags}
    for wanted in (*STEPS, *LIMITS, *WAITS, *TIME_LIMITS, *CAUSES, "minimal_pair", "hills"):
        if wanted not in tags:
            yield split.name, f"no task has `{wanted}`"
    for label, count in Counter(entry.label for entry in split.entries).items():
        if label is not Label.SAT and count > MOST_REFUSAL_SHARE * len(split.entries):
            yield split.name, f"over {MOST_REFUSAL_SHARE:.0%} of its tasks are {label}"
    if split.name == "test" and (count := len(shapes_of(split))) < LEAST_SHAPES:
        yield split.name, f"has {count} shapes of formula, not the {LEAST_SHAPES} promised"


def held_out(split: Split, corpus: Corpus) -> Iterator[Problem]:
    """No voice and no outline is in two splits, and no style of map but in test and stress."""
    for other in (other for other in corpus.splits.values() if other is not split):
        for (what, ours), theirs in zip(_marks(split).items(), _marks(other).values(), strict=True):
            if ours & theirs and not (what == "style" and {split.name, other.name} == {"test", "stress"}):
                yield split.name, f"shares a {what} with {other.name}"
    if split.name == "train":
        for entry in split.entries:
            yield from ((entry.id, f"is in train, but tagged {t}") for t in entry.task.tags if t.startswith("unseen_"))


def _marks(split: Split) -> dict[str, set[str]]:
    return {
        "voice": {entry.row.paraphrase_id.partition(":")[0] for entry in split.entries},
        "mission outline": {entry.row.template_id for entry in split.entries},
        "style": {tag for entry in split.entries for tag in entry.task.tags if tag.startswith("style_")},
    }
