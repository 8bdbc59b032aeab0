"""The operator's side of a dialogue, in a terminal or from `--answer`."""

import sys
from collections.abc import Iterable, Iterator

import typer

from uav_agents.vera import MissionDialogue
from uav_eval.cli._report import print_lines
from uav_schemas import InputError


def in_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def typed(prompt: str) -> str:
    """Empty at the end of input, too."""
    try:
        return str(typer.prompt(prompt, default="", show_default=False, prompt_suffix=" ")).strip()
    except typer.Abort:
        return ""


def typed_missions() -> Iterator[str]:
    print_lines(["Type a mission, or nothing to stop."])
    while mission := typed("Mission>"):
        yield mission


def answer_questions(dialogue: MissionDialogue, given: Iterable[str], *, quiet: bool, ask: bool) -> None:
    """The given answers in turn, then the operator's, until there is no question or no answer."""
    for answer in given:
        dialogue.answer(answer)
        print_lines([] if quiet else [f"Mission: {dialogue.planned.instruction}", ""])
    while ask and (question := dialogue.question):
        how = "A number, or words" if question.choices else "Answer in words"
        print_lines([*question.lines(), f"{how}; nothing to stop. The rest of the mission stays as it is."])
        if not (answer := typed(">")):
            return
        try:
            print_lines([f"Mission: {dialogue.answer(answer).instruction}", ""])
        except InputError as error:
            print_lines([f"That will not do: {error}.", ""])
