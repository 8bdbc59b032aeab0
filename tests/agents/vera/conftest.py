"""A proposer that says what it was told to, and missions on the riverside map."""

import pytest

from uav_agents.vera import Draft, Proposal, Vera
from uav_schemas import AgentInput, InitialState


class Scripted:
    """Each turn is a sketch, or a list of (sketch, probability). The last turn repeats."""

    def __init__(self, *turns, scores=None):
        self.turns, self.scores, self.feedback = turns, scores, []

    def propose(self, masked, feedback, turn):
        self.feedback.append(feedback)
        said = self.turns[min(turn, len(self.turns) - 1)]
        return Draft([Proposal(said)] if isinstance(said, str) else [Proposal(*each) for each in said])

    def score(self, text, outputs):
        return self.scores and [self.scores.get(output, 0.0) for output in outputs]


@pytest.fixture(scope="session")
def scripted():
    return Scripted


@pytest.fixture(scope="session")
def solve(riverside):
    def run(instruction, proposer, **settings):
        task = AgentInput(
            instruction_id="task",
            natural_language_instruction=instruction,
            initial_state=InitialState(x=40, y=40, z=60),
            map=riverside.map,
        )
        return Vera(proposer, **settings).solve(task)

    return run
