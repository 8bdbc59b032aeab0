"""VERA-UAV: propose, check, plan, verify, repair, enumerate. Repair mends a reading and never changes the mission."""

from dataclasses import replace

from uav_agents.budget import Budget
from uav_agents.vera import questions
from uav_agents.vera.enumeration import enumerate_readings
from uav_agents.vera.flying import IMPOSSIBLE, Pilot
from uav_agents.vera.log import Log
from uav_agents.vera.options import Options
from uav_agents.vera.proposer import Draft, Feedback, Proposer
from uav_agents.vera.reading import Reading, Rejection, Scene, ranked
from uav_agents.vera.sketch import skipped_in
from uav_nl2stl.planning import FlightStatus
from uav_schemas import Decision, Prediction, Stage

UNFAITHFUL_WEIGHT = 0.1
"""What the probability that a model spends on unfaithful readings counts for, against the faithful ones."""
_NEGLIGIBLE = 0.005


class Loop:
    """One task."""

    def __init__(self, scene: Scene, proposer: Proposer, budget: Budget, options: Options, log: Log) -> None:
        self.scene, self.proposer, self.budget, self.options, self.log = scene, proposer, budget, options, log
        self.pilot = Pilot(scene, options, budget.plan_timeout_s)
        self.checked: dict[str, Reading | Rejection] = {}
        self.rejections: list[Rejection] = []
        self.may_skip: set[str] | None = None
        most = options.most_model_repairs
        self.repairs_left = budget.llm_repairs if most is None else min(most, budget.llm_repairs)
        self.turns = 0

    def run(self) -> Prediction:
        masked = self.scene.masked
        draft = self.proposer.propose(masked, None, 0)
        readings = self.check("proposal", draft)
        self.may_skip = {name for proposal in draft.proposals for name in skipped_in(proposal.text)}

        while not readings and self.repairs_left and self.room:
            feedback = self.feedback_on(self.rejections[-1] if self.rejections else None)
            readings = self.check("model_repair", self.repair(feedback))

        first_rejection = next(iter(self.rejections), None)
        if not readings and self.options.enumeration:
            candidates = enumerate_readings(masked, first_rejection, self.proposer, self.budget, self.room)
            readings = self.check("symbolic", Draft(candidates))

        if not readings and not self.room:
            return self.log.answer(Decision.TIMEOUT, f"no faithful reading among {self.budget.candidates} candidates")
        return self.decide(readings) if readings else self.ask(*questions.unread(first_rejection, masked))

    def check(self, source: str, draft: Draft) -> list[Reading]:
        """Type-check, ground, check faithfulness and compile; then rank. A repeated candidate is not tried again."""
        self.log.begin(source, draft)
        read = self.scene.read_sketch if self.options.typed_ir else self.scene.read_formula
        readings = []
        for rank, (text, probability) in enumerate(draft.proposals):
            if text not in self.checked and self.room:
                self.checked[text] = verdict = read(text, self.may_skip)
                if isinstance(verdict, Rejection) and rank == 0:
                    self.rejections.append(verdict)
                    self.log.rejected(verdict)
            if isinstance(reading := self.checked.get(text), Reading) and 0 < probability <= 1.001:
                readings.append(replace(reading, probability=probability))
        faithful = sum(reading.probability for reading in readings)
        whole = faithful + UNFAITHFUL_WEIGHT * max(1 - faithful, 0)
        if faithful < self.options.confidence * whole:
            return []
        return ranked([replace(reading, probability=reading.probability / whole) for reading in readings])

    def decide(self, readings: list[Reading]) -> Prediction:
        """Plan, smooth and verify. The likeliest reading decides; the others can only hold it back."""
        best = readings[0]
        if best.stl is None:
            return self.ask(*questions.asked(best, self.scene, self.proposer))
        outcome = self.pilot.fly(best)
        if outcome.status in IMPOSSIBLE:
            return self.refuse(readings)
        if outcome.trajectory is None:
            self.log.read(best)
            decision = Decision.TIMEOUT if outcome.status is FlightStatus.TIMEOUT else Decision.ERROR
            return self.log.answer(decision, outcome.reason, best)

        # A flight for a stricter rival may serve both: staying at a place also reaches it.
        rival = None
        for planned in (reading for reading in readings if reading.stl and reading.probability > _NEGLIGIBLE):
            outcome = self.pilot.fly(planned)
            if (flight := outcome.trajectory) is None or not self.pilot.serves(flight, best):
                continue
            unserved = [other for other in readings[1:] if not self.pilot.serves(flight, other)]
            if _share(readings) - _share(unserved) >= self.options.confidence:
                self.log.flown(best, outcome)
                return self.log.answer(Decision.SAT, None, best, trajectory=flight.tolist(), flyable=outcome.flyable)
            rival = rival or next(iter(unserved), None)
        return self.ask(*questions.disagreement(best, rival, self.scene, self.proposer))

    def refuse(self, readings: list[Reading]) -> Prediction:
        """The likeliest reading cannot be flown. No other is flown in its place."""
        best, outcome = readings[0], self.pilot.fly(readings[0])
        if not self.options.unsat_detection:
            return self.log.answer(Decision.SAT, None, best, trajectory=self.pilot.forced(best))
        if rival := self.possible_rival(readings):
            return self.ask(*questions.disagreement(best, rival, self.scene, self.proposer))
        conflict = self.pilot.conflict(best)
        proof = "" if outcome.certificate else " This is proven on the lattice only."
        reason = (
            conflict.describe(self.scene.masked.instruction) if conflict else f"Impossible: {outcome.reason}.{proof}"
        )
        self.log.read(best, Stage.SATISFIABILITY if outcome.certificate else Stage.PLANNING, reason)

        # The conflicting set goes back to the model, in case it misread. A second opinion can only lead to a question.
        if conflict and self.repairs_left and self.room:
            named = self.scene.masked.placeholders_in(part.clause.span for part in conflict.parts)
            again = self.repair(self.feedback_on(Rejection(best.text, Stage.SATISFIABILITY, reason, named)))
            if rival := self.possible_rival(self.check("model_repair", again)):
                return self.ask(*questions.disagreement(best, rival, self.scene, self.proposer))
        return self.log.answer(Decision.UNSAT, reason, best)

    def possible_rival(self, readings: list[Reading]) -> Reading | None:
        """The likeliest of the readings that are not impossible, if they leave the rest short of confidence."""
        close = [reading for reading in readings if reading.probability > _NEGLIGIBLE]
        possible = [each for each in close if each.stl is None or self.pilot.fly(each).status not in IMPOSSIBLE]
        return possible[0] if possible and _share(readings) - _share(possible) < self.options.confidence else None

    def feedback_on(self, rejection: Rejection | None) -> Feedback:
        if rejection is None or not self.options.counterexamples:
            return Feedback("again", rejection.text if rejection else "")
        if not rejection.placeholders:
            return Feedback("again", rejection.text, reason=rejection.reason)
        return Feedback(
            "missing" if rejection.omitted else "check", rejection.text, rejection.placeholders, rejection.reason
        )

    def repair(self, feedback: Feedback) -> Draft:
        self.repairs_left -= 1
        self.turns += 1
        return self.proposer.propose(self.scene.masked, feedback, self.turns)

    def ask(self, reading: Reading, question: str) -> Prediction:
        self.log.read(reading)
        return self.log.answer(Decision.NEED_CLARIFICATION, question, reading)

    @property
    def room(self) -> int:
        """Candidates left in the budget."""
        return self.budget.candidates - len(self.checked)


def _share(readings: list[Reading]) -> float:
    return sum(reading.probability for reading in readings)
