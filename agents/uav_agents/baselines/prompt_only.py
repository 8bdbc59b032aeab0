"""Prompt-only translation: the model writes LTL and STL once, with no typed form and no repair."""

from collections.abc import Iterator

from uav_agents.baselines.dialogue import DECISIONS, ChatAgent, Dialogue, pose_example, reason_of
from uav_agents.baselines.formulas import conclude_by_planner, read_formula
from uav_agents.baselines.replies import Decided
from uav_agents.examples import Example
from uav_agents.prompt import Prompt
from uav_schemas import Prediction, Specification


class FormulaReply(Decided):
    stl: str = ""
    ltl: str = ""


class PromptOnly(ChatAgent):
    prompt = Prompt.beside(__file__)
    most_replies = 1

    def demonstrate(self, example: Example) -> Iterator[tuple[str, FormulaReply]]:
        if example.gold.gold_stl is None:
            yield pose_example(example), FormulaReply(decision="ASK", reason=reason_of(example))
        else:
            # In the wider language, the two formulas together may not fit one reply.
            ltl = "" if self.wide else example.gold.gold_ltl or ""
            yield pose_example(example), FormulaReply(decision="FLY", stl=example.gold.gold_stl, ltl=ltl)

    def converse(self, dialogue: Dialogue) -> Prediction:
        answer = dialogue.ask(self.pose(dialogue.task), FormulaReply)
        dialogue.specification = Specification(stl=answer.stl or None, ltl=answer.ltl or None)
        if answer.decision != "FLY":
            return dialogue.conclude(DECISIONS[answer.decision], answer.reason)
        return conclude_by_planner(dialogue, read_formula(answer.stl or answer.ltl, dialogue.task), self.budget)


build = PromptOnly
