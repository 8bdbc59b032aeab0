"""The reading half of VERA-UAV: propose, check, repair, enumerate. Repair never changes the mission."""

from dataclasses import replace

from uav_agents.budget import Budget
from uav_agents.vera.log import Log
from uav_agents.vera.options import Options
from uav_agents.vera.proposer import Draft, Feedback, Proposer
from uav_agents.vera.reading import Reading, Scene, ranked
from uav_agents.vera.rejection import Rejection
from uav_agents.vera.sketches.enumeration import enumerate_readings
from uav_agents.vera.word_check import set_aside
from uav_schemas import Stage
from uav_schemas.task_ir import Doubt, Span

UNFAITHFUL_WEIGHT = 0.1
"""What the probability that a model spends on unfaithful readings counts for, against the faithful ones."""


class Understanding:
    """One instruction."""

    def __init__(self, scene: Scene, proposer: Proposer, budget: Budget, options: Options, log: Log) -> None:
        self.scene, self.proposer, self.budget, self.options, self.log = scene, proposer, budget, options, log
        self.checked: dict[str, Reading | Rejection] = {}
        self.rejections: list[Rejection] = []
        self.may_set_aside: list[Span] | None = None
        most = options.most_model_repairs
        self.repairs_left = budget.llm_repairs if most is None else min(most, budget.llm_repairs)
        self.turns = 0

    def readings(self) -> list[Reading]:
        """The faithful readings, likeliest first; none if there are none that the proposer believes in."""
        masked = self.scene.masked
        readings = self.check("proposal", self.proposer.propose(masked, None, 0))
        # An answer that could not be read at all has set nothing aside, and is no measure for those that follow.
        while not self.checked and self.may_repair:
            readings = self.repaired(None)
        first = [verdict.task_ir for verdict in self.checked.values() if verdict.task_ir][:1]
        self.may_set_aside = [span for task_ir in first for span in set_aside(task_ir)]

        while not readings and self.may_repair:
            readings = self.repaired(self.rejections[-1] if self.rejections else None)
        if readings and self.may_repair and (lost := _not_found(readings[0])):
            again = self.repaired(lost)
            readings = again if again and not again[0].is_question else readings
        if not readings and self.options.enumeration:
            first_rejection = next(iter(self.rejections), None)
            candidates = enumerate_readings(masked, first_rejection, self.proposer, self.budget, self.room)
            readings = self.check("symbolic", Draft(candidates))
        return readings

    def check(self, source: str, draft: Draft) -> list[Reading]:
        """Type-check, check the words and lower; then rank. A repeated candidate is not tried again."""
        self.log.begin(source, draft)
        read = self.scene.read if self.options.typed_ir else self.scene.read_formula
        readings = []
        for rank, (text, probability) in enumerate(draft.proposals):
            if text not in self.checked and self.room:
                self.checked[text] = verdict = read(text, self.may_set_aside)
                if isinstance(verdict, Rejection) and rank == 0:
                    self.rejections.append(verdict)
                    self.log.rejected(verdict)
            if isinstance(reading := self.checked.get(text), Reading) and 0 < probability <= 1.001:
                readings.append(replace(reading, probability=probability))
        faithful = share(readings)
        whole = faithful + UNFAITHFUL_WEIGHT * max(1 - faithful, 0)
        if faithful < self.options.confidence * whole:
            return []
        return ranked([replace(reading, probability=reading.probability / whole) for reading in readings])

    def repaired(self, rejection: Rejection | None) -> list[Reading]:
        self.repairs_left -= 1
        self.turns += 1
        return self.check(
            "model_repair", self.proposer.propose(self.scene.masked, self._feedback(rejection), self.turns)
        )

    def _feedback(self, rejection: Rejection | None) -> Feedback:
        if rejection is None or not self.options.counterexamples:
            return Feedback("again", rejection.text if rejection else "")
        if not rejection.spans:
            return Feedback("again", rejection.text, reason=rejection.reason)
        named = () if rejection.text.startswith("{") else self.scene.masked.placeholders_in(rejection.spans)
        return Feedback(
            "missing" if rejection.omitted else "check", rejection.text, named, rejection.reason, rejection.spans
        )

    @property
    def room(self) -> int:
        """Candidates left in the budget."""
        return self.budget.candidates - len(self.checked)

    @property
    def may_repair(self) -> bool:
        return bool(self.repairs_left and self.room)


def share(readings: list[Reading]) -> float:
    return sum(reading.probability for reading in readings)


def surest(readings: list[Reading], confidence: float) -> Reading | None:
    """The likeliest reading, or a stricter one, if any flight of it serves readings of that much probability."""
    stricter = (reading for reading in readings if reading.implies(readings[0]))
    return next((each for each in stricter if share(list(filter(each.implies, readings))) >= confidence), None)


def _not_found(reading: Reading) -> Rejection | None:
    """If all that a reading asks is where some places are, the proposer may have taken the wrong words for them."""
    doubts = reading.task_ir.uncertainty if reading.task_ir else ()
    if not doubts or any(doubt.reason is not Doubt.NO_MATCH or not doubt.span for doubt in doubts):
        return None
    reason = "; ".join(f'the map has no "{doubt.text}"' for doubt in doubts)
    return Rejection(reading.text, Stage.GROUNDING, reason, tuple(doubt.span for doubt in doubts if doubt.span))
