"""What the viewer shows of one task's gold, and of the answers to it."""

from uav_leaderboard.benchmark import MappedTask, flight_or_none
from uav_leaderboard.site.views import Json, VerdictViews, clipped, flight_view, scene_view, violations_view
from uav_nl2stl.verifier import verify
from uav_schemas import InputError, Prediction, Round, Specification
from uav_schemas.result import TaskScore

MOST_ROUNDS = 24


class TaskViews:
    """Runs often give the same reading, and a last round repeats the answer, so each is worked out once."""

    def __init__(self, mission: MappedTask) -> None:
        self._mission = mission
        self._verdicts = VerdictViews(
            mission.gold, mission.task.natural_language_instruction, bool(mission.gold.form.landing_areas)
        )
        self._readings: list[tuple[object, Json]] = []

    def gold(self) -> Json:
        task, scene = self._mission.task, self._mission.gold
        return scene_view(scene) | {
            "start": task.initial_state.model_dump(),
            "flight": flight_view(flight_or_none(task.reference_trajectory)),
            "sentences": [sentence for sentence, _ in scene.sentences],
            "stl": clipped(task.gold_stl),
            "defect": task.failure_type,
        }

    def answer(self, score: TaskScore, prediction: Prediction | None) -> Json:
        view: Json = {"reason": clipped(score.reason), "difference": clipped(score.difference)}
        if prediction is None:
            return view
        rounds = list(enumerate(prediction.rounds or (), start=1))
        if len(rounds) > MOST_ROUNDS:
            rounds = rounds[: MOST_ROUNDS // 2] + rounds[-MOST_ROUNDS // 2 :]
        flight, diagnostic, task = flight_or_none(prediction.trajectory), score.diagnostic, self._mission.task
        view |= self._reading(prediction) | {
            "message": clipped(prediction.message),
            "flight": flight_view(flight),
            "rounds": [self._round(number, attempt, prediction) for number, attempt in rounds],
        }
        if diagnostic and flight is not None:
            if any(not clause.passed and not clause.violation for clause in diagnostic.clauses):
                # Scores from the first release do not say when a clause first broke.
                diagnostic = verify(flight, self._mission.world, task.gold_stl, start=task.initial_state)
            first = min(diagnostic.clauses, key=lambda each: each.violation.t if each.violation else 1e9, default=None)
            view |= self._verdicts.view(diagnostic, flight, lambda clause: clause is first and not clause.passed)
        return view

    def _reading(self, specification: Specification) -> Json:
        view: Json = {"stl": clipped(specification.stl), "ltl": clipped(specification.ltl)}
        if (task_ir := specification.task_ir) is None:
            return view
        known = next((reading for given, reading in self._readings if given == task_ir), None)
        if known is None:
            try:
                scene = self._mission.scene_of(task_ir)
                problem, known = scene.problem, {"sentences": [clipped(sentence) for sentence, _ in scene.sentences]}
            except InputError as error:
                problem = str(error)
            known = known if known and not problem else {"unreadable": clipped(problem), "raw": clipped(task_ir)}
            self._readings.append((task_ir, known))
        return view | known

    def _round(self, number: int, attempt: Round, final: Prediction) -> Json:
        view = self._reading(attempt.specification or Specification()) | {
            "number": number,
            "source": clipped(attempt.source),
            "prompt": clipped(attempt.prompt),
            "output": clipped(attempt.output),
        }
        if attempt.trajectory != final.trajectory:
            view["flight"] = flight_view(flight_or_none(attempt.trajectory))
        if claim := attempt.diagnostic:
            view |= {"passed": claim.passed, "stage": claim.stage, "violations": violations_view(claim)}
            view["clause"] = clipped(claim.violated_clause)
        return view
