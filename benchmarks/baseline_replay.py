"""Any model's answers, given in files, replayed through the chat methods turn by turn.

A run writes the prompts that have no answer yet to `DIR/<method>/prompts.txt`, and shows no gold and no score. Answers
go in `DIR/<method>/answers*.jsonl`, one `{"key": ..., "reply": ...}` a line. VERA's variants that write the typed form
share the folder `vera`. Once no prompt is left, `--score OUT` scores the predictions in `DIR/predictions`.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.answer_files import AnswerAwaited
from benchmarks.replayed_dialogue import AnswersOnFile
from uav_agents import Budget, Settings, build_agent
from uav_agents.runner.journal import Journal
from uav_agents.vera.options import VARIANTS
from uav_eval.evaluation import Evaluation, evaluate
from uav_eval.workflows.run import stratified_sample, train_examples
from uav_nl2stl.dataset import data_folder, dataset_info, load_dataset, load_inputs
from uav_schemas import AgentInput, InputError, Prediction, SubmissionInfo

METHODS = (
    *("direct", "react", "saycan", "prompt-only", "ltlcodegen", "t3"),
    *("vera", "vera-no-repair", "vera-llm-repair", "vera-no-stl-feedback", "vera-no-final-check"),
)
BUDGET = Budget(plan_timeout_s=300)
"""The planner's clock is long, so that a busy machine asks the same questions as an idle one."""


def _answers_folder(method: str) -> str:
    return "vera" if method in VARIANTS and VARIANTS[method].typed_ir else method


def _journal(folder: Path, method: str) -> Journal:
    return Journal(folder / "predictions" / f"{method}.jsonl")


def _replay(method: str, model: AnswersOnFile, settings: Settings, tasks: Sequence[AgentInput]) -> None:
    journal = _journal(model.folder.parent, method)
    journal.path.parent.mkdir(parents=True, exist_ok=True)
    done = journal.recover()
    if remaining := [task for task in tasks if task.instruction_id not in done]:
        agent = build_agent(method, settings)
        for task in remaining:
            model.begin(task.instruction_id)
            try:
                journal.append(agent.solve(task))
            except AnswerAwaited:
                continue


def _ask(folder: Path, methods: Sequence[str], tasks: Sequence[AgentInput], data: Path) -> None:
    examples, version = train_examples(data), dataset_info(data).version
    for name in dict.fromkeys(map(_answers_folder, methods)):
        model = AnswersOnFile(folder / name)
        for method in methods:
            if _answers_folder(method) == name:
                _replay(method, model, Settings(model, BUDGET, examples, data_version=version), tasks)
        model.write_prompts()
        left = f"{len(model.awaited)} prompts in {model.folder / 'prompts.txt'}" if model.awaited else "none is left"
        print(f"{name}: {left}", flush=True)


def _untimed(prediction: Prediction) -> Prediction:
    """The replay's seconds and tokens are not the model's."""
    rounds = tuple(attempt.model_copy(update={"usage": None}) for attempt in prediction.rounds or ())
    return prediction.model_copy(update={"usage": None, "rounds": rounds})


def _score(folder: Path, method: str, tasks: Sequence[AgentInput], data: Path, model: str) -> Evaluation:
    if len(done := _journal(folder, method).recover()) < len(tasks):
        raise InputError(f"{method} has answered {len(done)} of {len(tasks)} tasks")
    regime = "few-shot" if "train" in dataset_info(data).splits else "zero-shot"
    info = SubmissionInfo(method=method, model=model, training_regime=regime, subset=tuple(done))
    evaluation = evaluate(map(_untimed, done.values()), "dev", data=data, info=info)
    counts = Counter(str(score.failure or "success") for score in evaluation.scores)
    print(f"{method}: {', '.join(f'{n} {kind}' for kind, n in counts.most_common())}")
    for score in evaluation.scores:
        if not score.success:
            print(f"  {score.instruction_id}: {score.reason}")
    return evaluation


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.baseline_replay", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("methods", nargs="*", default=METHODS)
    parser.add_argument("--score", type=Path, metavar="OUT", help="Write each method's result, and list its failures")
    parser.add_argument("--model", default="a Claude model answering through files", help="The name in the results")
    parser.add_argument("--data-version")
    parser.add_argument("--data")
    parser.add_argument("--limit", type=int, default=30, help="How many tasks of dev")
    options = parser.parse_args(argv)
    try:
        data = data_folder(options.data, version=options.data_version)
        split = load_dataset("dev", data)
        ids = stratified_sample(split, min(options.limit, len(split)))
        tasks = [task for task in load_inputs("dev", data) if task.instruction_id in ids]
        if options.score is None:
            _ask(options.folder, options.methods, tasks, data)
            return
        for method in options.methods:
            _score(options.folder, method, tasks, data, options.model).write(options.score / f"{method}--replayed")
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
