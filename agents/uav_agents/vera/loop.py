"""The flying half of VERA-UAV: plan and verify the likeliest reading. The others can only hold it back."""

from uav_agents.vera import questions
from uav_agents.vera.flying import IMPOSSIBLE, Pilot
from uav_agents.vera.reading import Reading
from uav_agents.vera.rejection import Rejection
from uav_agents.vera.understanding import Understanding, share, surest
from uav_nl2stl.planning import FlightOutcome, FlightStatus
from uav_schemas import Decision, Prediction, Stage

_NEGLIGIBLE = 0.005
_MOST_PLANNED = 4


class Loop:
    """One task."""

    def __init__(self, understanding: Understanding, pilot: Pilot) -> None:
        self.understanding, self.pilot = understanding, pilot
        self.scene, self.options, self.log = understanding.scene, understanding.options, understanding.log

    def run(self) -> Prediction:
        understanding = self.understanding
        if readings := understanding.readings():
            return self.decide(readings)
        if not understanding.room:
            return self.log.answer(
                Decision.TIMEOUT, f"no faithful reading among {len(understanding.checked)} candidates"
            )
        return self.ask(*questions.unread(next(iter(understanding.rejections), None), self.scene))

    def decide(self, readings: list[Reading]) -> Prediction:
        best = readings[0]
        if best.is_question:
            return self.ask(*questions.asked(best, self.scene))
        flyable = [reading for reading in readings if not reading.is_question]
        if share(flyable) < self.options.confidence:
            doubtful = next((reading for reading in readings if reading.is_question), None)
            return self.ask(*questions.disagreement(best, doubtful, self.scene))
        strict = surest(readings, self.options.confidence)
        if (
            strict
            and strict is not best
            and (flight := self.pilot.fly(strict).trajectory) is not None
            and self.pilot.serves(flight, best)
        ):
            return self.flown(strict, self.pilot.fly(strict))
        outcome = self.pilot.fly(best)
        if outcome.status in IMPOSSIBLE:
            return self.refuse(readings)
        if outcome.trajectory is None:
            self.log.read(best)
            decision = Decision.TIMEOUT if outcome.status is FlightStatus.TIMEOUT else Decision.ERROR
            return self.log.answer(decision, outcome.reason, best)

        # A flight for a stricter rival may serve both: staying at a place also reaches it.
        rival = None
        for planned in [reading for reading in flyable if reading.probability > _NEGLIGIBLE][:_MOST_PLANNED]:
            outcome = self.pilot.fly(planned)
            if (flight := outcome.trajectory) is None or (planned is not best and not self.pilot.serves(flight, best)):
                continue
            served = best.probability
            for other in readings[1:]:
                if served >= self.options.confidence:
                    break
                if other is planned or self.pilot.serves(flight, other):
                    served += other.probability
                else:
                    rival = rival or other
            if served >= self.options.confidence:
                return self.flown(best, outcome)
        return self.ask(*questions.disagreement(best, rival, self.scene))

    def flown(self, reading: Reading, outcome: FlightOutcome) -> Prediction:
        assert outcome.trajectory is not None
        self.log.flown(reading, outcome)
        flight = {"trajectory": outcome.trajectory.tolist(), "flyable": outcome.flyable}
        return self.log.answer(Decision.SAT, " ".join(outcome.notes) or None, reading, **flight)

    def refuse(self, readings: list[Reading]) -> Prediction:
        """The likeliest reading cannot be flown. No other is flown in its place."""
        best, outcome = readings[0], self.pilot.fly(readings[0])
        if not self.options.unsat_detection:
            return self.log.answer(Decision.SAT, None, best, trajectory=self.pilot.forced(best))
        if rival := self.possible_rival(readings):
            return self.ask(*questions.disagreement(best, rival, self.scene))
        conflict = self.pilot.conflict(best)
        proof = "" if outcome.certificate else " This is proven on the lattice only."
        reason = (
            conflict.describe(self.scene.masked.instruction) if conflict else f"Impossible: {outcome.reason}.{proof}"
        )
        self.log.read(best, Stage.SATISFIABILITY if outcome.certificate else Stage.PLANNING, reason)

        # The conflicting set goes back to the model, in case it misread. A second opinion can only lead to a question.
        if conflict and self.understanding.may_repair:
            spans = tuple(part.clause.span for part in conflict.parts if part.clause.span)
            again = self.understanding.repaired(Rejection(best.text, Stage.SATISFIABILITY, reason, spans))
            if rival := self.possible_rival(again):
                return self.ask(*questions.disagreement(best, rival, self.scene))
        return self.log.answer(Decision.UNSAT, reason, best)

    def possible_rival(self, readings: list[Reading]) -> Reading | None:
        """The likeliest of the readings that are not impossible, if they leave the rest short of confidence."""
        impossible, possible = 0.0, []
        for reading in readings:
            if impossible >= self.options.confidence:
                return None
            if reading.is_question or self.pilot.fly(reading).status not in IMPOSSIBLE:
                possible.append(reading)
            else:
                impossible += reading.probability
            if share(readings) - share(possible) < self.options.confidence:
                break
        return next(iter(possible), None) if impossible < self.options.confidence else None

    def ask(self, reading: Reading, question: str) -> Prediction:
        self.log.read(reading)
        return self.log.answer(Decision.NEED_CLARIFICATION, question, reading)
