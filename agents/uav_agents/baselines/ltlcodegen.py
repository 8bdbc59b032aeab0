"""LTLCodeGen: names become ids, the model writes code that builds a formula, and tries again if the code fails."""

from collections.abc import Iterator

from uav_agents.agent import Settings
from uav_agents.baselines.dialogue import DECISIONS, ChatAgent, Dialogue, pose_example, reason_of
from uav_agents.baselines.formula_code import Declined, interpret, to_code
from uav_agents.baselines.formulas import as_ltl, conclude_by_planner, read_formula, syntax_failure
from uav_agents.chat import ReplyError
from uav_agents.examples import Example
from uav_agents.grounding import find_mentions
from uav_agents.prompt import Prompt
from uav_nl2stl.logic import parse, to_text
from uav_nl2stl.logic.formula import conjuncts
from uav_nl2stl.world import World
from uav_schemas import AgentInput, Decision, Prediction, Specification


class LTLCodeGen(ChatAgent):
    prompt = Prompt.beside(__file__)

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self.most_replies = 1 + self.budget.llm_repairs

    def demonstrate(self, example: Example) -> Iterator[tuple[str, str]]:
        if example.gold.gold_stl is None:
            code = self.prompt.part("question", reason=reason_of(example))
        else:
            clauses = conjuncts(parse(example.gold.gold_stl))
            code = self.prompt.part("solution", clauses=[to_code(c, World.of(example.input.map)) for c in clauses])
        yield pose_example(example, with_ids(example.input, beside=self.wide)), code

    def converse(self, dialogue: Dialogue) -> Prediction:
        task = dialogue.task
        question = self.pose(task, with_ids(task, beside=self.wide))
        for _ in range(1 + self.budget.llm_repairs):
            try:
                result = interpret(dialogue.say(question).unfenced(), World.of(task.map))
                if isinstance(result, Declined):
                    return dialogue.conclude(DECISIONS[result.intent], result.reason)
                formula = read_formula(to_text(result), task)
            except ReplyError as error:
                dialogue.end_round(diagnostic=syntax_failure(error))
                question = self.prompt.part("retry", problem=error)
                continue
            dialogue.specification = Specification(stl=to_text(formula), ltl=to_text(as_ltl(formula)))
            return conclude_by_planner(dialogue, formula, self.budget)
        return dialogue.conclude(Decision.ERROR, "no usable code")


def with_ids(task: AgentInput, *, beside: bool = False) -> str:
    """The instruction with ids for its places. Unclear words stay as they are.

    With `beside` all words stay, for missions whose descriptions of places a look-up of names may get wrong.
    """
    text = task.natural_language_instruction
    for mention in reversed(find_mentions(text, World.of(task.map), task.initial_state)):
        if not (mention.doubt or mention.generic_noun):
            ids = (" or " if mention.number == "any" else " and ").join(mention.entity_ids)
            said = f"{text[slice(*mention.span)]} [{ids}?]" if beside else ids
            text = text[: mention.span[0]] + said + text[mention.span[1] :]
    return text


build = LTLCodeGen
