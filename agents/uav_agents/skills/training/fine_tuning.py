"""One run of a fine-tuned baseline: gather lessons, train, save the model, and score its direct queries."""

from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from uav_agents.skills.author import Author
from uav_agents.skills.experiment import platform_hashes, require_tasks, score_method
from uav_agents.skills.platform import Platform
from uav_agents.skills.training.lessons import PlanLesson, example_lessons, ranked_pairs, simulated_examples
from uav_schemas.errors import InputError, MissingExtraError
from uav_schemas.files import write_atomically
from uav_schemas.skills import FINE_TUNING_FILE, FineTuning, FineTuningSettings, MethodResult, PlanScore, TrainingStage


def fine_tune(
    method: Literal["rlvf", "roboinstruct"],
    model_name: str,
    platforms: Sequence[Platform],
    settings: FineTuningSettings,
    out: Path,
    report: Callable[[str], None] = lambda _: None,
) -> FineTuning:
    """Writes the adapter to `out/model`, and the record beside it. `model_name` is a Hugging Face name or a folder."""
    if not all(map(find_spec, ("torch", "transformers", "peft"))):
        raise MissingExtraError("Fine-tuning", "train")
    require_tasks(platforms)
    if (out / "model").exists():
        raise InputError(f"{out} holds a model already; choose another folder")
    from uav_agents.skills.training.causal_model import CausalAuthor, CausalModel
    from uav_agents.skills.training.learning import imitate, prefer

    model = CausalModel(model_name, settings)
    authors, stages = [CausalAuthor(model, platform) for platform in platforms], []

    def stage(
        name: str,
        gather: Callable[[Author], Iterable[PlanLesson]],
        learn: Callable[[CausalModel, Sequence[PlanLesson]], Iterable[float]],
    ) -> None:
        lessons, losses = [lesson for author in authors for lesson in gather(author)], list[float]()
        if name == method and not lessons:
            raise InputError(f"{model_name} wrote nothing to learn from; give the train tasks examples")
        for loss in learn(model, lessons) if lessons else ():
            losses.append(loss)
            report(f"{name}: epoch {len(losses)} on {len(lessons)} lessons, loss {loss:.4f}")
        report(f"{name}: scoring the test tasks")
        result = _direct_queries(name, authors, settings.episodes)
        stages.append(TrainingStage(lessons=len(lessons), losses=tuple(losses), result=result))

    stage("untrained", lambda _: (), imitate)
    if method == "rlvf":
        # DPO only shifts weight among what a model already writes, so it starts from one that has learnt the form.
        stage("examples-only", example_lessons, imitate)
        stage(method, lambda author: ranked_pairs(author, settings), prefer)
    else:
        stage(method, lambda author: simulated_examples(author, settings), imitate)
    model.save(out / "model")
    record = FineTuning(
        model=model_name,
        revision=model.revision,
        settings=settings,
        hashes=platform_hashes(platforms),
        stages=tuple(stages),
    )
    write_atomically(out / FINE_TUNING_FILE, record.model_dump_json(indent=1) + "\n")
    return record


def _direct_queries(name: str, authors: Sequence[Author], episodes: int) -> MethodResult:
    scored: list[tuple[PlanScore, PlanScore]] = []
    for author in authors:
        prompts = [task.prompt for task in author.platform.spec.tasks.test]
        drafts = dict(zip(prompts, author.each(author.draft, prompts), strict=True))
        scored += score_method(drafts.__getitem__, author.platform, None, episodes)
    plans, repaired = zip(*scored, strict=True)
    return MethodResult(name=name, plans=plans, repaired=repaired)
