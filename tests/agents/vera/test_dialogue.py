import json
from dataclasses import dataclass, field

import pytest

from uav_agents.vera import Draft, MissionDialogue, Options, Proposal, Vera
from uav_schemas import InputError, Prediction

REST = " Keep 40 m from the hospital, and stay below 90 m."


@dataclass
class Asker:
    """Asks about some words for as long as they stand in the instruction."""

    words: str
    reason: str
    tasks: list = field(default_factory=list)

    def solve(self, task):
        self.tasks.append(task)
        at = task.natural_language_instruction.find(self.words)
        if at < 0 or len(self.tasks) > 1:
            return Prediction(instruction_id="plan", decision="TIMEOUT")
        doubt = {"reason": self.reason, "text": self.words, "span": (at, at + len(self.words))}
        windows = [{"reserve_share": 0.2, "span": doubt["span"]}] * ("reserve" in self.words)
        task_ir = {"uncertainty": [doubt], "time_windows": windows}
        return Prediction(instruction_id="plan", decision="NEED_CLARIFICATION", task_ir=task_ir, message="?")


def asking(world, marked, reason):
    """The words in braces are asked about."""
    words = marked[marked.index("{") + 1 : marked.index("}")]
    return MissionDialogue(Asker(words, reason), marked.replace("{", "").replace("}", "") + REST, world, (40, 40, 60))


@pytest.mark.parametrize(
    ("marked", "reason", "answer", "mended"),
    [
        ("Go to {the school}.", "several_matches", "2", "Go to East School."),
        ("Go to {the school}.", "several_matches", "the first one", "Go to North School."),
        ("Go to {the school}.", "several_matches", "I mean the east one.", "Go to East School."),
        ("Go to {the school}.", "several_matches", "both", "Go to North School and East School."),
        ("Go to {the school}.", "several_matches", "pad B", "Go to pad B."),
        ("Go {50 m west of the school}.", "several_matches", "2", "Go 50 m west of East School."),
        ("Go {50 m west of the zoo}.", "no_match", "the Mill", "Go 50 m west of the Mill."),
        ("Use {the pad nearest the zoo}.", "no_match", "the Mill", "Use the pad nearest the Mill."),
        ("Use {the pad nearest the zoo}.", "no_match", "pad B", "Use pad B."),
        ("Go to pad B and {stay low}.", "missing_number", "30 m", "Go to pad B and stay below 30 m."),
        ("Go to pad B, {not too fast}.", "missing_number", "8 kn", "Go to pad B, not faster than 8 kn."),
        ("Hover at pad B {for a while}.", "missing_number", "20 s", "Hover at pad B for 20 s."),
        ("Go to pad B {within 5}.", "missing_number", "5 min", "Go to pad B within 5 min."),
        ("Go to pad B, {if the wind allows}.", "unsupported", "1", "Go to pad B."),
        ("{Dawdle at pad B, avoid the schools}.", "unsupported", "Wait at pad B", "Wait at pad B, avoid the schools."),
    ],
)
def test_an_answer_fills_its_gap_and_all_else_stays(riverside, marked, reason, answer, mended):
    assert asking(riverside, marked, reason).answer(answer).instruction == mended + REST


def test_an_answer_to_a_question_about_everything_deletes_no_limit(riverside):
    instruction = "Mosey over to pad B." + REST
    dialogue = MissionDialogue(Asker(instruction, "unsupported"), instruction, riverside, (40, 40, 60))
    assert dialogue.answer("Fly to pad B").instruction == "Fly to pad B." + REST


def test_choices_are_numbered_and_told_apart(riverside):
    lines = asking(riverside, "Go to {the school}.", "several_matches").question.lines()
    assert [line.split(" (")[0] for line in lines[1:]] == ["  1. North School", "  2. East School"]
    assert all("of the start" in line for line in lines[1:])


@pytest.mark.parametrize(
    ("marked", "reason", "answer", "cause"),
    [("Go to {the school}.", "several_matches", "3", "no choice 3"), ("{Stay low}.", "missing_number", "30", "unit")],
)
def test_an_answer_that_will_not_do_leaves_the_question_open(riverside, marked, reason, answer, cause):
    dialogue = asking(riverside, marked, reason)
    with pytest.raises(InputError, match=cause):
        dialogue.answer(answer)
    assert dialogue.question.reason == reason


def test_a_reserve_asks_for_the_endurance(riverside):
    planned = asking(riverside, "Go to pad B. {Keep 20% in reserve}.", "missing_number").answer("15 minutes")
    assert (planned.start.endurance_s, "20% in reserve" in planned.instruction) == (900, True)


def test_a_reading_can_be_chosen_by_its_number(riverside):
    def reading(first, second):
        spans = {"pad_A": (3, 8), "pad_B": (10, 15)}
        return json.dumps(
            {
                "entities": [{"id": pad, "span": span} for pad, span in spans.items()],
                "goals": [{"name": pad, "action": "reach", "targets": [pad], "span": (0, 15)} for pad in spans],
                "sequence": [{"before": first, "after": second}],
            }
        )

    class Torn:
        def propose(self, masked, feedback, turn):
            return Draft([Proposal(reading("pad_A", "pad_B"), 0.55), Proposal(reading("pad_B", "pad_A"), 0.45)])

    vera = Vera(Torn(), options=Options(enumeration=False))
    dialogue = MissionDialogue(vera, "Do pad A, pad B", riverside, (40, 40, 60))
    assert dialogue.question.choices[1].label == "Reach pad B. Then reach pad A."
    planned = dialogue.answer(2)
    assert (planned.prediction.decision, planned.task_ir.sequence[0].before) == ("SAT", "pad_B")
