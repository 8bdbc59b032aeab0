"""VERA-UAV as an agent."""

from dataclasses import replace

from uav_agents.agent import AgentCard, Settings
from uav_agents.budget import Budget
from uav_agents.chat import ModelTimeout
from uav_agents.examples import select_examples
from uav_agents.prompt import prompt_hashes
from uav_agents.vera.chat_proposer import PROMPT, ChatProposer
from uav_agents.vera.log import Log
from uav_agents.vera.loop import Loop
from uav_agents.vera.masking import TooLongError, mask
from uav_agents.vera.options import VARIANTS, Options
from uav_agents.vera.proposer import Proposer
from uav_agents.vera.reading import Scene
from uav_nl2stl.world import World
from uav_schemas import AgentInput, Decision, Prediction


class Vera:
    """With no proposer, the embedded model is loaded."""

    def __init__(
        self, proposer: Proposer | None = None, *, budget: Budget | None = None, options: Options | None = None
    ) -> None:
        self.budget, self.options, self.card = budget or Budget(), options or Options(), AgentCard()
        if proposer is None:
            from uav_agents.vera.embedded.base_model import BASE_MODEL
            from uav_agents.vera.embedded.proposer import FORMULA_ADAPTER, SKETCH_ADAPTER, EmbeddedProposer

            proposer = EmbeddedProposer(SKETCH_ADAPTER if self.options.typed_ir else FORMULA_ADAPTER)
            self.card = AgentCard(model=BASE_MODEL, revision=proposer.revision, training_regime="fine-tuned")
        self.proposer = proposer

    def solve(self, task: AgentInput) -> Prediction:
        log, world = Log(task.instruction_id), World.of(task.map)
        try:
            masked = mask(task.natural_language_instruction, world, task.initial_state)
            scene = Scene(replace(masked, counts_shown=not self.options.typed_ir), world, task.initial_state)
            return Loop(scene, self.proposer, self.budget, self.options, log).run()
        except TooLongError as error:
            return log.answer(Decision.ERROR, str(error))
        except ModelTimeout as error:
            return log.answer(Decision.TIMEOUT, str(error))


def build(name: str, settings: Settings) -> Vera:
    options = VARIANTS[name]
    if settings.model is None:
        return Vera(budget=settings.budget, options=options)
    examples = select_examples(settings.examples, settings.budget.examples, settings.seed)
    proposer = ChatProposer(settings.model, examples, formulas=not options.typed_ir)
    agent = Vera(proposer, budget=settings.budget, options=options)
    agent.card = AgentCard(training_regime="few-shot" if examples else "zero-shot", prompt_hashes=prompt_hashes(PROMPT))
    return agent
