"""One run of a fine-tuned baseline: gather lessons, train, save the model, and score its direct queries."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

from uav_agents.skills.author import Author
from uav_agents.skills.experiment import platform_hashes, require_tasks, score_method
from uav_agents.skills.platform import Platform
from uav_agents.skills.training.lessons import ranked_pairs, simulated_examples
from uav_schemas.errors import InputError, MissingExtraError
from uav_schemas.files import write_atomically
from uav_schemas.skills import FINE_TUNING_FILE, FineTuning, FineTuningSettings, MethodResult

LESSONS = {"rlvf": ranked_pairs, "roboinstruct": simulated_examples}


def fine_tune(
    method: str,
    model_name: str,
    platforms: Sequence[Platform],
    settings: FineTuningSettings,
    out: Path,
    report: Callable[[str], None] = lambda _: None,
) -> FineTuning:
    """Writes the model to `out/model`, and the record beside it. `model_name` is a Hugging Face name or a folder."""
    if not all(map(find_spec, ("torch", "transformers", "peft"))):
        raise MissingExtraError("Fine-tuning", "train")
    require_tasks(platforms)
    if (out / "model").exists():
        raise InputError(f"{out} holds a model already; choose another folder")
    from uav_agents.skills.training.causal_model import CausalModel

    model = CausalModel(model_name, settings)
    authors = [Author(model, platform, constrained=False) for platform in platforms]
    report("gathering lessons")
    if not (lessons := [lesson for author in authors for lesson in LESSONS[method](author, settings)]):
        raise InputError(f"{model_name} wrote nothing to learn from, and no train task has an example")
    losses = model.learn(lessons, report)
    model.save(out / "model")
    report("scoring the test tasks")
    scored = [
        pair for author in authors for pair in score_method(author.draft, author.platform, None, settings.episodes)
    ]
    plans, repaired = zip(*scored, strict=True)
    record = FineTuning(
        model=model_name,
        settings=settings,
        hashes=platform_hashes(platforms),
        lessons=len(lessons),
        losses=tuple(losses),
        method=MethodResult(name=method, plans=plans, repaired=repaired),
    )
    write_atomically(out / FINE_TUNING_FILE, record.model_dump_json(indent=1) + "\n")
    return record
