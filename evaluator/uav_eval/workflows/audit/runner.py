"""Runs each check on each split. Damage that keeps a check from running is itself a finding."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from uav_eval.workflows.audit import (
    contents,
    descriptions,
    graded_contents,
    graded_labels,
    holdouts,
    integrity,
    labels,
    leaks,
    numbers,
    places,
)
from uav_eval.workflows.audit.corpus import AuditedTask, Corpus, Problem, Split, load_split
from uav_eval.workflows.audit.report import AuditFinding, AuditReport, Coverage, Figure
from uav_generator.bite import bite_shares
from uav_nl2stl.dataset import data_folder, dataset_info
from uav_nl2stl.logic.rtamt_bridge import rtamt_available
from uav_nl2stl.logic.spot_bridge import spot_available
from uav_schemas import InputError, Label
from uav_schemas.errors import MissingExtraError
from uav_schemas.files import PathLike

LEAST_BITE, LEAST_BITE_OF_EACH = 0.8, 0.95
LEAST_TASKS_FOR_BITE = 20
FILES = "files"
_GRADED = "2.0.0"

Figures = dict[str, dict[str, Figure]]


@dataclass(frozen=True)
class Check:
    run: Callable[[Split], Iterator[Problem]]
    of: str = "tasks"
    labels: tuple[Label, ...] = tuple(Label)
    unavailable: str | None = field(default=None, kw_only=True)


def audit(
    data: PathLike | None = None,
    *,
    version: str | None = None,
    splits: Sequence[str] = (),
    skip: Sequence[str] = (),
    on_progress: Callable[[str], None] = lambda step: None,
) -> AuditReport:
    """Audit the benchmark, or the folder `data`: every split unless `splits` names some, less the checks in `skip`."""
    data = data_folder(data, version=version)
    info = dataset_info(data)
    wanted = tuple(dict.fromkeys(splits or info.splits))
    if unknown := [name for name in wanted if name not in info.splits]:
        raise InputError(f"no split named {unknown[0]!r}; choose from {', '.join(info.splits)}")
    corpus, findings = _read(data)
    figures: Figures = defaultdict(dict)
    checks = _checks(corpus, figures)
    if unknown := [name for name in skip if name not in checks]:
        raise InputError(f"no check named {unknown[0]!r}; choose from {', '.join(checks)}")

    readable = [corpus.splits[name] for name in wanted if name in corpus.splits]
    coverage = {FILES: Coverage(checked=len(info.splits), of="splits")}
    for name, check in checks.items():
        reason = "skipped" if name in skip else check.unavailable
        for split in () if reason else readable:
            on_progress(f"{name}: {split.name}")
            problems = _guarded(split.name, partial(check.run, split))
            findings += [AuditFinding(check=name, subject=subject, problem=problem) for subject, problem in problems]
        count = 0 if reason else sum(len(split.labelled(*check.labels)) for split in readable)
        coverage[name] = Coverage(checked=count, of=check.of, not_checked=reason)
    complete = not any(each.not_checked for each in coverage.values())
    return AuditReport(
        dataset_version=info.version,
        dataset_hash=info.hash,
        splits=wanted,
        status="findings" if findings else "clean" if complete else "incomplete",
        checks=coverage,
        findings=tuple(findings),
        figures=dict(figures),
    )


def _read(data: PathLike | None) -> tuple[Corpus, list[AuditFinding]]:
    folder, info, splits, problems = data_folder(data), dataset_info(data), {}, []
    for name in info.splits:
        try:
            splits[name] = load_split(name, folder)
        except InputError as error:
            problems.append((name, str(error)))
    # Private splits with no train of their own are used with the benchmark's.
    train = (
        splits.get("train")
        if "train" in info.splits
        else load_split("train", data_folder(version=_GRADED if info.version == _GRADED else None))
    )
    corpus = Corpus(folder, info, splits, train)
    problems += _guarded(folder.name, partial(integrity.whole_hash, corpus))
    return corpus, [AuditFinding(check=FILES, subject=subject, problem=problem) for subject, problem in problems]


def _checks(corpus: Corpus, figures: Figures) -> dict[str, Check]:
    def each(
        check: Callable[[AuditedTask], Iterator[str]], of: str, *kept: Label, unavailable: str | None = None
    ) -> Check:
        kept = kept or tuple(Label)
        return Check(lambda split: _on_each(split.labelled(*kept), check), of, kept, unavailable=unavailable)

    def held_out(split: Split) -> Iterator[Problem]:
        yield from holdouts.separation(split, corpus)
        yield from holdouts.shares(split)
        yield from _on_each(split.entries, partial(holdouts.claims, split=split, seen=seen))

    train = corpus.train or Split("train", (), {})
    seen, no_train = holdouts.Seen(train), None if corpus.train else "train cannot be read"
    no_rtamt = None if rtamt_available() else str(MissingExtraError("RTAMT (Python 3.11 and 3.12)", "rtamt"))
    no_spot = None if spot_available() else str(MissingExtraError("Spot", "spot"))
    checks = {
        "schemas": Check(partial(integrity.schemas, corpus=corpus)),
        "hashes": Check(partial(integrity.hashes, corpus=corpus)),
        "gold": each(labels.gold, "tasks"),
        "references": each(places.references, "tasks"),
        "numbers": each(numbers.numbers, "tasks"),
        "flights": each(labels.flights, "reference flights", Label.SAT),
        "rtamt": each(labels.rtamt, "reference flights", Label.SAT, unavailable=no_rtamt),
        "spot": each(labels.spot, "reference flights", Label.SAT, unavailable=no_spot),
        "oracle": each(labels.oracle, "SAT tasks", Label.SAT),
        "certificates": each(labels.certificates, "UNSAT tasks", Label.UNSAT),
        "search": each(labels.search, "UNSAT tasks", Label.UNSAT),
        "ambiguity": each(places.ambiguity, "tasks that need clarification", Label.NEED_CLARIFICATION),
        "twins": Check(contents.twins),
        "coverage": Check(contents.coverage),
        "holdouts": Check(held_out, unavailable=no_train),
        "leaks": Check(partial(_leaks, train=train, figures=figures), unavailable=no_train),
        "bite": Check(partial(_bite, figures=figures), "SAT tasks", (Label.SAT,)),
    }
    if corpus.info.version != _GRADED:
        return checks

    def kept_apart(split: Split) -> Iterator[Problem]:
        yield from holdouts.separation(split, corpus)
        yield from graded_contents.held_out(split, corpus)
        shapes, count = graded_contents.shapes_of(split), len(split.labelled(Label.SAT, Label.UNSAT))
        figures["shapes"][split.name] = Figure(value=len(shapes), n=count)
        figures["shapes_not_in_train"][split.name] = Figure(
            value=len(shapes - graded_contents.shapes_of(train)), n=count
        )

    del checks["search"]  # the lattice, whose search is complete, cannot fly these missions
    return checks | {
        "gold": each(graded_labels.gold, "tasks"),
        "references": each(descriptions.references, "tasks"),
        "numbers": each(numbers.stated_anywhere, "tasks"),
        "oracle": each(graded_labels.oracle, "SAT tasks", Label.SAT),
        "certificates": each(graded_labels.certificates, "UNSAT tasks", Label.UNSAT),
        "ambiguity": each(descriptions.ambiguity, "tasks that need clarification", Label.NEED_CLARIFICATION),
        "replies": each(graded_labels.replies, "tasks that need clarification", Label.NEED_CLARIFICATION),
        "twins": Check(graded_contents.pairs),
        "coverage": Check(graded_contents.coverage),
        "holdouts": Check(kept_apart, unavailable=no_train),
        "bite": Check(partial(_bite_of_each, figures=figures), "SAT tasks", (Label.SAT,)),
    }


def _on_each(entries: Sequence[AuditedTask], check: Callable[[AuditedTask], Iterator[str]]) -> Iterator[Problem]:
    for entry in entries:
        try:
            yield from ((entry.id, problem) for problem in check(entry))
        except InputError as error:
            yield entry.id, str(error)


def _guarded(subject: str, check: Callable[[], Iterator[Problem]]) -> Iterator[Problem]:
    try:
        yield from check()
    except InputError as error:
        yield subject, str(error)


def _leaks(split: Split, train: Split, figures: Figures) -> Iterator[Problem]:
    for name, figure in () if split is train else leaks.measure(split, train):
        figures[name][split.name] = figure
        if leaks.gives_away(name, figure):
            yield split.name, f"{name} has a balanced accuracy of {figure.value:.2f}, over {leaks.MOST_ACCURACY}"


def _bite(split: Split, figures: Figures) -> Iterator[Problem]:
    maps = {map_id: world.map for map_id, world in split.worlds.items()}
    for kind, (bitten, count) in bite_shares((entry.task for entry in split.entries), maps).items():
        figures[f"bite_{kind}"][split.name] = Figure(value=round(bitten / count, 4), n=count)
        if kind == "all" and count >= LEAST_TASKS_FOR_BITE and bitten < LEAST_BITE * count:
            yield split.name, f"the constraints bite in {bitten / count:.0%} of its tasks, under {LEAST_BITE:.0%}"


def _bite_of_each(split: Split, figures: Figures) -> Iterator[Problem]:
    if idle := [each for entry in split.labelled(Label.SAT) for each in graded_labels.idle_limits(entry)]:
        share = 1 - sum(idle) / len(idle)
        figures["bite_limits"][split.name] = Figure(value=round(share, 4), n=len(idle))
        if len(idle) >= LEAST_TASKS_FOR_BITE and share < LEAST_BITE_OF_EACH:
            yield split.name, f"{share:.0%} of its limits bite, under {LEAST_BITE_OF_EACH:.0%}"
