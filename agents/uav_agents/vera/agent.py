"""VERA-UAV as an agent."""

from dataclasses import replace

from uav_agents.agent import AgentCard, Settings
from uav_agents.budget import Budget
from uav_agents.chat import ModelTimeout
from uav_agents.examples import select_examples
from uav_agents.prompt import prompt_hashes
from uav_agents.vera import questions
from uav_agents.vera.chat_proposer import PROMPT, ChatProposer
from uav_agents.vera.flying import Pilot
from uav_agents.vera.log import Log
from uav_agents.vera.loop import Loop
from uav_agents.vera.masking import TooLongError, mask
from uav_agents.vera.options import VARIANTS, Options
from uav_agents.vera.proposer import Proposer
from uav_agents.vera.reading import Scene
from uav_agents.vera.sketches.panel import Panel
from uav_agents.vera.understanding import Understanding, surest
from uav_nl2stl.mission import MissionError
from uav_nl2stl.planning.mission_flight import with_endurance_of
from uav_nl2stl.world import World
from uav_schemas import AgentInput, Decision, InitialState, Prediction, TaskIR
from uav_schemas.vehicle import Vehicle


class Vera:
    """With no proposer, the embedded model is loaded. With no vehicle, the flight is the quickest that is allowed."""

    def __init__(
        self,
        proposer: Proposer | None = None,
        *,
        budget: Budget | None = None,
        options: Options | None = None,
        vehicle: Vehicle | None = None,
    ) -> None:
        self.budget, self.options, self.card = budget or Budget(), options or Options(), AgentCard()
        if proposer is None:
            proposer, self.card = _embedded(self.options)
        self.proposer, self.vehicle = proposer, vehicle

    def solve(self, task: AgentInput) -> Prediction:
        log = Log(task.instruction_id)
        try:
            understanding = self._understanding(
                task.natural_language_instruction, World.of(task.map), task.initial_state, log
            )
            return Loop(
                understanding, Pilot(understanding.scene, self.options, self.budget.plan_timeout_s, self.vehicle)
            ).run()
        except (TooLongError, MissionError) as error:
            return log.answer(Decision.ERROR, str(error))
        except ModelTimeout as error:
            return log.answer(Decision.TIMEOUT, str(error))

    def read(self, instruction: str, world: World, start: InitialState) -> TaskIR:
        """The instruction's meaning, with no flight. If its `uncertainty` is not empty, that is what to ask."""
        understanding = self._understanding(instruction, world, start, Log("read"))
        scene, readings = understanding.scene, understanding.readings()
        if not readings:
            best, _ = questions.unread(next(iter(understanding.rejections), None), scene)
        elif (best := readings[0]).is_question:
            best, _ = questions.asked(best, scene)
        else:
            rival = next((other for other in readings if not best.implies(other)), None)
            best = surest(readings, self.options.confidence) or questions.disagreement(best, rival, scene)[0]
        return best.task_ir or TaskIR()

    def _understanding(self, instruction: str, world: World, start: InitialState, log: Log) -> Understanding:
        start = with_endurance_of(self.vehicle, start)
        masked = replace(mask(instruction, world, start), counts_shown=not self.options.typed_ir)
        return Understanding(Scene(masked, self.options.first_language), self.proposer, self.budget, self.options, log)


def _embedded(options: Options) -> tuple[Proposer, AgentCard]:
    from uav_agents.vera.embedded.proposer import FORMULA_ADAPTER, READER, SKETCH_ADAPTER, EmbeddedProposer

    typed = (READER, SKETCH_ADAPTER) if options.first_language else (READER,)
    models = [EmbeddedProposer(path) for path in (typed if options.typed_ir else (FORMULA_ADAPTER,))]
    names, revisions = " + ".join(each.model for each in models), "+".join(each.revision for each in models)
    card = AgentCard(model=names, revision=revisions, training_regime="fine-tuned")
    return Panel(*models) if len(models) > 1 else models[0], card


def build(name: str, settings: Settings) -> Vera:
    options = VARIANTS[name]
    if settings.data_version is not None and settings.data_version.startswith("1."):
        options = replace(options, first_language=True)
    if settings.model is None:
        return Vera(budget=settings.budget, options=options)
    examples = select_examples(settings.examples, settings.budget.examples, settings.seed)
    places = settings.budget.map_places
    proposer = ChatProposer(settings.model, examples, formulas=not options.typed_ir, map_places=places)
    agent = Vera(proposer, budget=settings.budget, options=options)
    agent.card = AgentCard(training_regime="few-shot" if examples else "zero-shot", prompt_hashes=prompt_hashes(PROMPT))
    return agent
