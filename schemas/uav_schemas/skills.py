"""The skill track's files: platforms, skills, verdicts and the record of an experiment. See docs/skills.md."""

import keyword
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from uav_schemas.base import Record, StrictRecord, added

MAX_PLAN_CHARS = 20_000
MAX_EXPRESSION_DEPTH = 40
MAX_CASE_ARMS = 100
MAX_RULE_CHARS = 2_000
MAX_RULE_NODES = 200
MAX_RULE_TEMPORALS = 40
MAX_RULE_NEXTS = 8
"""Each X can double the size of a formula's automaton."""
MAX_INTEGER_BITS = 64
MAX_DIAGRAM_NODES = 2_000_000
MAX_RUN_STEPS = 250_000
"""From the start to the furthest state, and of a counterexample."""
MAX_SEARCH_ROUNDS = 1_000_000
MAX_STATES = 100_000
"""That `Plan.states` lists. Checking does not list them."""

SKILLS_RESULT_FILE = "skills.json"
FINE_TUNING_FILE = "fine-tuning.json"
LOCAL_RULE = "local-rule"
"""The local rule's name among the specifications. No global one can have it, as a Name holds no hyphen."""


def _not_a_keyword(name: str) -> str:
    if keyword.iskeyword(name):
        raise ValueError(f"{name} is a Python keyword")
    return name


Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=64)]
SkillName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]*$", max_length=64)]
Share = Annotated[float, Field(ge=0, le=1)]


class Call(StrictRecord):
    """One call of the robot's API."""

    function: Annotated[Name, AfterValidator(_not_a_keyword)]
    arguments: tuple[bool | int | float | str, ...] = ()


class Sensor(Call):
    """An input that the environment sets freely. The rates are the simulator's alone."""

    values: str = added("boolean", "A type of the plan language, such as `0..100` or `{green, amber, red}`")
    calm: bool | int | str | None = added(None, "What it reads when nothing is happening; by default its first value")
    onset_rate: Share = Field(0.08, description="The chance, at each step, that an event begins")
    clear_rate: Share = Field(0.5, description="The chance, at each step, that it ends")


class RoutePose(StrictRecord):
    """A pose from the start: x ahead (north), y to the right (east), z up. What is left out is not judged."""

    x_m: float | None = None
    y_m: float | None = None
    z_m: float | None = None
    heading_deg: float | None = Field(None, description="Clockwise")


class SkillTask(StrictRecord):
    prompt: str = Field(min_length=1)
    route: tuple[RoutePose, ...] = Field(min_length=1, description="To be passed in order")
    stays: bool = Field(True, description="The run must also end at the last waypoint")
    example: str | None = Field(None, description="A plan to show a model; train tasks only")


class TaskSets(StrictRecord):
    train: tuple[SkillTask, ...] = ()
    validation: tuple[SkillTask, ...] = ()
    test: tuple[SkillTask, ...] = ()

    @model_validator(mode="after")
    def _check_splits(self) -> Self:
        prompts = [task.prompt for task in (*self.train, *self.validation, *self.test)]
        if len(set(prompts)) < len(prompts):
            raise ValueError("a task is given twice")
        if any(task.example for task in (*self.validation, *self.test)):
            raise ValueError("only train tasks may have an example")
        return self


class PlatformSpec(StrictRecord):
    schema_version: Literal[1, 2] = 1
    name: Name
    description: str = Field(description="What a model is told of the robot")
    purpose: str = Field(description="The task prompt from which its skill is generated")
    kinematics: Literal["unicycle", "multirotor"] | None = Field(None, description="The simulator's body")
    idle: Name = Field(description="The action in force at the start")
    actions: dict[Name, Call] = Field(min_length=1, description="The values of `act`: one holds at each step")
    sensors: dict[Name, Sensor] = Field(default_factory=dict)
    plant: str = Field("", description="NuSMV: variables that follow the commands, and DEFINEs that rules may name")
    readings: dict[Name, Call] = Field(default_factory=dict, description="How each plant variable is measured")
    assumptions: tuple[str, ...] = Field((), description="Each is `G F` of a condition on the sensors")
    specifications: dict[Name, str] = Field(min_length=1, description="The global specifications, in LTL")
    tasks: TaskSets = TaskSets()


class Skill(StrictRecord):
    """A SKILL.md: the contract is its body, and the rest its front matter."""

    schema_version: Literal[1] = 1
    name: SkillName
    description: str
    platform: Name
    global_specifications: dict[Name, str]
    local_rule: str
    contract: str = Field(min_length=1)


class Feasibility(Record):
    """The skill-level verdict. `realizable` decides; `satisfiable` is the weaker test of the VASO paper."""

    schema_version: Literal[1] = 1
    rule: str
    satisfiable: bool
    realizable: bool
    conflicts: tuple[tuple[str, ...], ...] = Field(
        (), description="Disjoint minimal sets of specifications that rule it out; one empty set if the plant does"
    )


class Lasso(Record):
    """An infinite run: after the last step comes step `loop_start` again."""

    steps: tuple[dict[str, bool | int | str], ...]
    loop_start: int
    broken_at: int | None = Field(None, description="The step after which nothing can save it; null for liveness")


class SpecificationVerdict(Record):
    name: str
    formula: str
    counterexample: Lasso | None = Field(description="Null when the specification holds")


class PlanVerdict(Record):
    schema_version: Literal[1] = 1
    verified: bool
    states: int
    specifications: tuple[SpecificationVerdict, ...]

    @property
    def violated(self) -> tuple[SpecificationVerdict, ...]:
        return tuple(verdict for verdict in self.specifications if verdict.counterexample)


class Outcome(StrEnum):
    VERIFIED = "verified"
    REPAIRED = "repaired"
    REFUSED = "refused"


class Controller(Record):
    """A verified plan with its translation, or a refusal, which carries neither."""

    schema_version: Literal[1] = 1
    outcome: Outcome
    plan: str | None = None
    python: str | None = None
    edits: tuple[str, ...] = Field((), description="What symbolic repair changed")
    reason: str | None = None


class PlanAnswer(Record):
    """One line of a file of answers to `skills prompts`."""

    key: str
    plan: str


class PlanScore(Record):
    """One plan's part in the figures. An invalid plan or a refusal satisfies nothing and completes nothing."""

    platform: str
    task: str
    plan: str
    error: str | None = None
    holds: dict[str, bool] = Field(min_length=1, description="Of each global specification")
    keeps_rule: bool | None = Field(None, description="Null for a method with no local rule")
    completion: Share = Field(description="The share of simulated runs that complete the task")

    @property
    def safety(self) -> float:
        return sum(self.holds.values()) / len(self.holds)

    @property
    def passes(self) -> bool:
        return self.safety == self.completion == 1


class MethodResult(Record):
    name: str
    plans: tuple[PlanScore, ...] = Field(min_length=1, description="On the test tasks")
    repaired: tuple[PlanScore, ...] = Field(min_length=1, description="The same plans after symbolic repair")


class OptimisationStep(Record):
    """Step 0 holds the starting text, and no gradient."""

    gradient: str
    text: str
    validation: tuple[PlanScore, ...] = Field(min_length=1)
    kept: bool = Field(description="It beat every earlier text on validation")


class Optimisation(Record):
    method: str
    platform: str
    steps: tuple[OptimisationStep, ...] = Field(min_length=1)

    @property
    def best(self) -> OptimisationStep:
        return next(step for step in reversed(self.steps) if step.kept)


class RuleAttempt(Record):
    text: str
    feasibility: Feasibility | None = Field(description="Null when the text is no rule")
    problem: str | None = Field(description="What the model was told; null for the rule that was accepted")


class RuleGeneration(Record):
    platform: str
    task: str
    attempts: tuple[RuleAttempt, ...] = Field(min_length=1)

    @property
    def accepted(self) -> str | None:
        return None if self.attempts[-1].problem else self.attempts[-1].text


class SkillSettings(StrictRecord):
    steps: int = Field(10, ge=0, description="Of each optimisation")
    batch: int = Field(4, ge=1, description="Train tasks in one step")
    tries: int = Field(3, ge=1, description="Answers for one plan, where a method asks again")
    examples: int = Field(2, ge=1, description="Shown by the in-context baselines")
    episodes: int = Field(10, ge=1, description="Simulated runs of each plan")
    constrained: bool = Field(True, description="Hold every method's plans to the platform's vocabulary")
    task_rules: bool = added(True, "Also generate a rule for each train task, to measure how many are realizable")


class FineTuningSettings(StrictRecord):
    samples: int = Field(4, ge=1, description="Plans drawn for one task")
    tasks: int = Field(100, ge=0, description="That RoboInstruct invents for each platform")
    temperature: float = Field(0.8, gt=0)
    max_tokens: int = Field(1_024, ge=1, description="Of one reply")
    batch: int = Field(8, ge=1, description="Lessons in one step, and replies written at once")
    epochs: int = Field(15, ge=1, description="Of cross-entropy")
    learning_rate: float = Field(1e-3, gt=0)
    dpo_epochs: int = Field(4, ge=1)
    dpo_learning_rate: float = Field(1e-4, gt=0)
    rank: int = Field(16, ge=1, description="Of the LoRA adapter")
    beta: float = Field(0.1, gt=0, description="Of DPO")
    episodes: int = Field(10, ge=1, description="Simulated runs of each test plan")
    seed: int = Field(0, ge=0, lt=2**32)


class TrainingStage(Record):
    lessons: int = Field(description="Ranked pairs, or examples")
    losses: tuple[float, ...] = Field(description="The mean of each epoch")
    result: MethodResult = Field(description="Of direct queries after this stage")


class FineTuning(Record):
    schema_version: Literal[1] = 1
    model: str = Field(description="The one that it started from")
    revision: str | None = Field(description="Its commit on the hub")
    settings: FineTuningSettings
    hashes: dict[str, str] = Field(description="Of the platforms")
    stages: tuple[TrainingStage, ...] = Field(min_length=2, description="From the untrained model to the method")


class SkillsResult(Record):
    schema_version: Literal[1] = 1
    model: str
    revision: str | None = None
    temperature: float | None = None
    seed: int = 0
    settings: SkillSettings
    versions: dict[str, str] = Field(description="Of the package and of Spot")
    hashes: dict[str, str] = Field(description="Of the prompts and platforms")
    calls: int
    model_s: float = Field(description="Wall time in the model, counting what cached replies once cost")
    rules: tuple[RuleGeneration, ...]
    skills: tuple[Skill, ...] = Field(description="As optimised")
    optimisations: tuple[Optimisation, ...]
    methods: tuple[MethodResult, ...] = Field(min_length=1)
    answering: str | None = added(None, "How the model answered, where that was not one request at a time to a server")
