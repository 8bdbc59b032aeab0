"""The pre-registered budget, which every method shares."""

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from uav_schemas.base import StrictRecord


class Budget(StrictRecord):
    """The defaults are the registered values; a run records any that it changes."""

    llm_repairs: NonNegativeInt = Field(3, description="K_LLM: rounds of model repair per task")
    candidates: PositiveInt = Field(256, description="B: candidate readings per task")
    depth: PositiveInt = Field(4, description="D: words that enumeration may place anew")
    horizon: PositiveInt = Field(8, description="H: goals of a candidate")
    plan_timeout_s: PositiveFloat = Field(30.0, description="T_plan: one call of the planner")
    llm_timeout_s: PositiveFloat = Field(20.0, description="T_llm: one reply of the model")
    task_timeout_s: PositiveFloat = Field(600.0, description="One whole task; the runner stops it then")
    temperature: float = Field(0.2, ge=0, le=2)
    top_p: float = Field(0.9, gt=0, le=1)
    max_new_tokens: PositiveInt = 1024
    examples: NonNegativeInt = Field(6, description="Train examples in a prompt")
    steps: PositiveInt = Field(30, description="Steps of a method that acts one step at a time")
    map_places: PositiveInt = Field(300, description="Entities in a prompt's description of the map")

    def overrides(self) -> dict[str, float]:
        """The values that differ from the registered ones."""
        return self.model_dump(exclude_defaults=True)
