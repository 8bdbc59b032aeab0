"""A run folder: `predictions.jsonl`, `submission.json` and `run.json`. The same run resumes; another is refused."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout

from uav_agents.agent import AgentCard
from uav_agents.chat import ServerModel
from uav_agents.examples import Example
from uav_agents.runner.journal import Journal
from uav_agents.runner.pool import solve_all
from uav_agents.runner.record import RunRecord, RunSettings, Selection, Session, differences
from uav_agents.runner.worker import Recipe
from uav_schemas import AgentInput, Decision, InputError, Prediction, SubmissionInfo
from uav_schemas.files import read_record, write_atomically

PREDICTIONS_FILE, SUBMISSION_FILE, RECORD_FILE = "predictions.jsonl", "submission.json", "run.json"


@dataclass(frozen=True)
class RunSummary:
    folder: Path
    predictions: tuple[Prediction, ...]
    resumed: int
    """How many were already on disk."""
    partial: bool

    @property
    def decisions(self) -> Counter[Decision]:
        return Counter(prediction.decision for prediction in self.predictions)

    def __str__(self) -> str:
        counts = ", ".join(f"{count} {decision}" for decision, count in self.decisions.most_common())
        notes = ("; partial" if self.partial else "") + (f"; {self.resumed} were already done" if self.resumed else "")
        errors = (prediction.message for prediction in self.predictions if prediction.decision is Decision.ERROR)
        first_error = "".join(f"\nFirst ERROR: {message!r}" for message in islice(errors, 1))
        return f"{len(self.predictions)} predictions in {self.folder / PREDICTIONS_FILE}: {counts}{notes}{first_error}"


@dataclass(frozen=True)
class Run:
    """An agent, the tasks that it is to answer, and the folder for its answers."""

    folder: Path
    settings: RunSettings
    selection: Selection
    tasks: Sequence[AgentInput]
    load_examples: Callable[[], Sequence[Example]]
    data_version: str | None = None

    def remaining(self) -> list[AgentInput]:
        """The tasks without an answer. Raises InputError if the folder holds another run."""
        with _exclusive(self.folder):
            done = self._recover()
        return [task for task in self.tasks if task.instruction_id not in done]

    def merge(self, shard: Path) -> None:
        """Take over the answers of a run that differs from this one only in its shard."""
        record = read_record(RunRecord, shard / RECORD_FILE)
        selection = record.selection.model_copy(update={"shard": self.selection.shard})
        _require_same(shard, differences(record.settings, self.settings) + differences(selection, self.selection))
        with _exclusive(shard):
            answers = Journal(shard / PREDICTIONS_FILE).recover()
        with _exclusive(self.folder):
            done = answers | self._recover()
            self._write_record(record.card, record.sessions)
            self._journal.rewrite(self._in_order(done))

    def finish(
        self, *, workers: int = 1, cache: Path | None = None, on_progress: Callable[[int], None] = lambda done: None
    ) -> RunSummary:
        """Answer what remains. A finished run needs neither its agent nor its server."""
        if workers < 1:
            raise InputError("workers must be at least 1")
        with _exclusive(self.folder):
            done = self._recover()
            resumed = len(done)
            on_progress(resumed)
            if remaining := [task for task in self.tasks if task.instruction_id not in done]:
                for prediction in self._solve(remaining, workers, cache or self.folder / "cache"):
                    self._journal.append(prediction)
                    done[prediction.instruction_id] = prediction
                    on_progress(len(done))
            predictions = self._in_order(done)
            self._journal.rewrite(predictions)
        return RunSummary(self.folder, predictions, resumed, self.selection.partial)

    @property
    def _journal(self) -> Journal:
        return Journal(self.folder / PREDICTIONS_FILE)

    def _in_order(self, done: dict[str, Prediction]) -> tuple[Prediction, ...]:
        return tuple(done[task.instruction_id] for task in self.tasks if task.instruction_id in done)

    def _solve(self, tasks: Sequence[AgentInput], workers: int, cache: Path) -> Iterator[Prediction]:
        spec = self.settings.model
        model = ServerModel(spec, self.settings.budget, seed=self.settings.seed) if spec else None
        if model:
            model.check()
        session = Session.now(workers, model)
        recipe = Recipe(self.settings, self.load_examples, cache, self.data_version)
        with closing(solve_all(recipe, tasks, workers)) as messages:
            for message in messages:
                if isinstance(message, AgentCard):
                    self._write_record(self._with_served_model(message), (session,))
                else:
                    yield message

    def _with_served_model(self, card: AgentCard) -> AgentCard:
        model = self.settings.model
        if model is None or card.model is not None:
            return card
        return card.model_copy(update={"model": model.name, "revision": model.revision})

    def _earlier_record(self) -> RunRecord | None:
        """The record behind the answers on disk. A start that answered nothing binds nothing."""
        if not self._journal.path.is_file() or self._journal.path.stat().st_size == 0:
            return None
        if not (self.folder / RECORD_FILE).is_file():
            raise InputError(f"{self.folder} holds predictions with no {RECORD_FILE}; choose another folder")
        return read_record(RunRecord, self.folder / RECORD_FILE)

    def _recover(self) -> dict[str, Prediction]:
        if earlier := self._earlier_record():
            changes = differences(earlier.settings, self.settings) + differences(earlier.selection, self.selection)
            _require_same(self.folder, changes)
        return self._journal.recover()

    def _write_record(self, card: AgentCard, sessions: Sequence[Session]) -> None:
        if earlier := self._earlier_record():
            _require_same(self.folder, differences(earlier.card, card))
            sessions = [*earlier.sessions, *(session for session in sessions if session not in earlier.sessions)]
        record = RunRecord(
            settings=self.settings,
            budget_overrides=self.settings.budget.overrides(),
            selection=self.selection,
            card=card,
            sessions=tuple(sessions),
        )
        info = SubmissionInfo(
            dataset_hash=self.selection.dataset_hash if self.selection.split else None,
            method=self.settings.agent,
            model=card.model,
            training_regime=card.training_regime,
            subset=tuple(task.instruction_id for task in self.tasks) if self.selection.partial else None,
        )
        write_atomically(self.folder / RECORD_FILE, record.model_dump_json(indent=1) + "\n")
        write_atomically(self.folder / SUBMISSION_FILE, info.model_dump_json(indent=1, exclude_none=True) + "\n")


def _require_same(folder: Path, changes: list[str]) -> None:
    if changes:
        raise InputError(f"{folder} holds a run with other settings ({'; '.join(changes)}); choose another folder")


@contextmanager
def _exclusive(folder: Path) -> Iterator[None]:
    """The operating system lifts this lock when its process dies, so a kill leaves nothing to clean up."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"another run is writing to {folder}") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    with held:
        yield
