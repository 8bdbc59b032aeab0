"""The record of one task: every round, and the answer."""

import time
from typing import Any

from uav_agents.vera.proposer import Draft
from uav_agents.vera.reading import Reading
from uav_agents.vera.rejection import Rejection
from uav_nl2stl.planning import FlightOutcome
from uav_schemas import Decision, Diagnostic, Prediction, Round, Specification, Stage, Status, Usage


class Log:
    def __init__(self, instruction_id: str) -> None:
        self._instruction_id = instruction_id
        self._rounds: list[Round] = []
        self._source, self._tokens = "proposal", 0
        self._prompt: str | None = None
        self._began_s = self._round_began_s = time.perf_counter()

    def begin(self, source: str, draft: Draft) -> None:
        self._source, self._prompt = source, draft.prompt
        self._tokens += draft.tokens

    def rejected(self, rejection: Rejection) -> None:
        specification = Reading(rejection.text, rejection.task_ir).specification if rejection.task_ir else None
        self._add(output=rejection.text, specification=specification, diagnostic=rejection.diagnostic)

    def read(self, reading: Reading, stage: Stage | None = None, reason: str | None = None) -> None:
        """A reading that led to no flight."""
        diagnostic = Diagnostic(status=Status.FAILED, stage=stage, repair_hint=reason) if stage else None
        self._add(output=reading.text, specification=reading.specification, diagnostic=diagnostic)

    def flown(self, reading: Reading, outcome: FlightOutcome) -> None:
        for attempt in outcome.attempts:
            flight = {"trajectory": attempt.trajectory.tolist(), "diagnostic": attempt.diagnostic}
            self._add(output=reading.text, specification=reading.specification, **flight)
            self._source = "planner_repair"

    def answer(
        self, decision: Decision, message: str | None, reading: Reading | None = None, **flight: Any
    ) -> Prediction:
        tokens = self._tokens + sum(each.usage.tokens or 0 for each in self._rounds if each.usage)
        return Prediction(
            instruction_id=self._instruction_id,
            decision=decision,
            message=message,
            rounds=tuple(self._rounds),
            usage=Usage(seconds=time.perf_counter() - self._began_s, tokens=tokens),
            **dict(reading.specification if reading else Specification()),
            **flight,
        )

    def _add(self, **findings: Any) -> None:
        now_s = time.perf_counter()
        usage = Usage(seconds=now_s - self._round_began_s, tokens=self._tokens)
        self._rounds.append(Round(source=self._source, prompt=self._prompt, usage=usage, **findings))
        self._prompt, self._tokens, self._round_began_s = None, 0, now_s
