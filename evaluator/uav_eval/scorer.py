"""One answer against one task, for training loops and dialogues."""

from collections.abc import Mapping
from typing import Any

from uav_eval.answer import Answer, GoldTask
from uav_eval.refusals import question_is_apt
from uav_eval.scoring import SuppliedFields, score_task
from uav_eval.submission import read_row, why_unknown
from uav_nl2stl.dataset import data_folder, dataset_info, load_dataset, load_maps, public_input
from uav_nl2stl.logic.monitor import robustness
from uav_nl2stl.verifier import Monitor
from uav_nl2stl.world import World
from uav_schemas import AgentInput, InputError, Prediction, Task, WorldMap
from uav_schemas.files import PathLike
from uav_schemas.result import TaskScore

_VERDICT_ALONE = SuppliedFields(frozenset(), rounds=False, spot=False, flight_figures=False)


class Scorer:
    """Loads a split once. With no split it starts empty, for tasks that come through `add`."""

    def __init__(
        self,
        split: str | None = None,
        *,
        version: str | None = None,
        data: PathLike | None = None,
        monitor: Monitor = robustness,
    ) -> None:
        folder = data_folder(data, version=version)
        self.split, self.dataset, self._monitor = split, dataset_info(folder), monitor
        self.tasks = {task.instruction_id: task for task in (load_dataset(split, folder) if split else ())}
        self._maps = load_maps(split, folder) if split else {}
        if lost := {task.map_id for task in self.tasks.values()}.difference(self._maps):
            raise InputError(f"the data is damaged: {split} lacks the map {min(lost)}")
        self._worlds: dict[str, World] = {}
        self._cases: dict[str, GoldTask] = {}

    def add(self, task: Task, world_map: WorldMap) -> AgentInput:
        """Take on one more task, such as a fresh one from the generator, and return what an agent may see of it."""
        if self._maps.get(task.map_id) != world_map:
            self._worlds.pop(task.map_id, None)
        self.tasks[task.instruction_id], self._maps[task.map_id] = task, world_map
        self._cases[task.instruction_id] = self._prepared(task)
        return public_input(task, world_map)

    def inputs(self) -> list[AgentInput]:
        return [public_input(task, self._maps[task.map_id]) for task in self.tasks.values()]

    def score(self, prediction: Prediction | Mapping[str, Any]) -> TaskScore:
        """The task's score, with its `reward` and the verifier's diagnostic. Other measures stay null."""
        answer, ignored = read_row(prediction, "the prediction")
        return score_task(self.case(answer.instruction_id), answer, _VERDICT_ALONE, ignored)[0]

    def reply(self, prediction: Prediction | Mapping[str, Any]) -> AgentInput | None:
        """The operator's reply to a question: the input with the defect mended. None unless the question is apt."""
        answer = read_row(prediction, "the prediction")[0]
        case = self.case(answer.instruction_id)
        if case.clarified is None or not question_is_apt(Answer.final(case, answer)):
            return None
        return public_input(case.clarified.task, case.world.map)

    def case(self, instruction_id: str) -> GoldTask:
        if instruction_id not in self._cases:
            if instruction_id not in self.tasks:
                raise InputError(why_unknown(instruction_id, self.split or "given", self.dataset))
            self._cases[instruction_id] = self._prepared(self.tasks[instruction_id])
        return self._cases[instruction_id]

    def _prepared(self, task: Task) -> GoldTask:
        if task.map_id not in self._worlds:
            self._worlds[task.map_id] = World(self._maps[task.map_id])
        return GoldTask(task, self._worlds[task.map_id], self._monitor)
