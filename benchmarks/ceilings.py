"""What each chat method scores when its model makes no mistake: `python -m benchmarks.ceilings`.

The model is scripted from each task's gold, in the method's own format, as the examples in its prompt are.
"""

import argparse
import re
import sys
from collections.abc import Sequence

from uav_agents import Budget, Example, Settings, build_agent
from uav_agents.baselines.dialogue import ChatAgent, as_shown
from uav_agents.baselines.shown_commands import commands_of
from uav_agents.chat import ChatModel, Message, Reply, ScriptedModel
from uav_agents.chat.model import JsonSchema
from uav_eval import Scorer
from uav_eval.workflows.run import stratified_sample
from uav_nl2stl.verifier.flyability import is_flyable
from uav_schemas import Label, Prediction

METHODS = ("direct", "react", "saycan", "prompt-only", "ltlcodegen", "t3")


class PerfectChooser:
    """Picks, among SayCan's choices, the one on the way to the next right skill, or else the last."""

    name = "perfect"

    def __init__(self, example: Example) -> None:
        self._skills = [str(command) for command, _ in commands_of(example)]

    def chat(
        self,
        messages: Sequence[Message],
        *,
        schema: JsonSchema | None = None,
        sample: int = 0,
        likelihoods: bool = False,
    ) -> Reply:
        state, menu = messages[-1].content.rpartition("Done so far: ")[2].split("The next skill begins:")
        done = 0 if state.startswith("nothing") else state.partition(". At ")[0].count(", ") + 1
        wanted = "ask" if "Not possible" in state else self._skills[min(done, len(self._skills) - 1)]
        choices = dict(re.findall(r"^(\w): (.*)$", menu, re.MULTILINE))
        fitting = [letter for letter, choice in choices.items() if _leads_to(choice.split(), wanted.split())]
        return Reply(text=max(fitting, key=lambda letter: len(choices[letter]), default=list(choices)[-1]))


def _leads_to(choice: list[str], wanted: list[str]) -> bool:
    def alike(one: str, other: str) -> bool:
        numbers = [re.fullmatch(r"[\d.]+(,[\d.]+)?", word) and word.split(",") for word in (one, other)]
        if numbers[0] and numbers[1] and len(numbers[0]) == len(numbers[1]):
            slack = 1.0 if len(numbers[0]) == 2 else 0.02
            return all(abs(float(a) - float(b)) <= slack for a, b in zip(numbers[0], numbers[1], strict=True))
        return one == other

    return len(choice) <= len(wanted) and all(map(alike, choice, wanted))


def perfect_answer(method: str, example: Example, version: str, budget: Budget) -> Prediction:
    def built(model: ChatModel) -> ChatAgent:
        agent = build_agent(method, Settings(model, budget, data_version=version))
        assert isinstance(agent, ChatAgent)
        return agent

    if method == "saycan":
        return built(PerfectChooser(example)).solve(example.input)
    replies = [as_shown(answer) for _, answer in built(ScriptedModel()).demonstrate(example)]
    return built(ScriptedModel(*replies)).solve(example.input)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=METHODS)
    parser.add_argument("--data-version")
    parser.add_argument("--data")
    parser.add_argument("--limit", type=int, default=20, help="How many of dev's SAT tasks")
    options = parser.parse_args()
    scorer = Scorer("dev", version=options.data_version, data=options.data)
    feasible = [task for task in scorer.tasks.values() if task.satisfiability_label is Label.SAT]
    kept = stratified_sample(feasible, min(options.limit, len(feasible)))
    examples = [
        Example(each, scorer.tasks[each.instruction_id]) for each in scorer.inputs() if each.instruction_id in kept
    ]
    print(f"Data {scorer.dataset.version}, {len(examples)} SAT tasks of dev")
    print("\n| Method | Flown | Flyable |\n|---|--:|--:|")
    for method in options.methods:
        flown = flyable = 0
        for example in examples:
            answer = perfect_answer(method, example, scorer.dataset.version, Budget())
            score = scorer.score(answer)
            flown += score.success
            flyable += score.success and is_flyable(answer.trajectory or [], example.input.map.rules)
            if not score.success:
                print(f"{method} {answer.instruction_id}: {answer.message or score.reason}"[:300], file=sys.stderr)
        print(f"| `{method}` | {flown} | {flyable} |", flush=True)


if __name__ == "__main__":
    main()
