"""The readings of another checkout's VERA, such as release 1's. It runs in a process of its own, as this file."""

import os
import subprocess
import sys
from pathlib import Path

from uav_agents.vera import Vera
from uav_nl2stl.world import World
from uav_schemas import AgentInput, InitialState, TaskIR
from uav_schemas.task_ir import Doubt, Uncertainty


def read_by(checkout: Path, sentences: list[str], world: World, start: InitialState) -> list[TaskIR]:
    tasks = (
        AgentInput(instruction_id=str(at), natural_language_instruction=text, initial_state=start, map=world.map)
        for at, text in enumerate(sentences)
    )
    roots = os.pathsep.join(str(checkout.resolve() / folder) for folder in ("", "schemas", "agents"))
    answers = subprocess.run(
        [sys.executable, "-P", __file__],
        input="\n".join(task.model_dump_json(exclude_defaults=True) for task in tasks),
        env=os.environ | {"PYTHONPATH": roots},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return [TaskIR.model_validate_json(line) for line in answers.stdout.splitlines()]


def main() -> None:
    agent, unread = Vera(), TaskIR(uncertainty=(Uncertainty(reason=Doubt.UNSUPPORTED),))
    for line in sys.stdin:
        read = agent.solve(AgentInput.model_validate_json(line)).task_ir
        print((TaskIR.model_validate(read) if read else unread).model_dump_json())


if __name__ == "__main__":
    main()
