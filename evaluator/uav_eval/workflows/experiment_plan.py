"""The file that describes an experiment."""

import tomllib
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from uav_agents import BUILT_IN, Budget
from uav_agents.chat import ModelSpec
from uav_agents.runner import RunSettings
from uav_schemas import InputError
from uav_schemas.base import StrictRecord
from uav_schemas.files import PathLike, read_text, validate


class ServedModel(ModelSpec):
    methods: tuple[str, ...] | None = Field(None, description="In place of the experiment's chat_methods")
    workers: PositiveInt | None = None
    budget: Budget = Field(default_factory=Budget, description="Changes to the experiment's budget")
    serve: tuple[str, ...] = Field((), description="A command that starts the server, run in the file's folder")
    start_timeout_s: PositiveFloat = 3600.0

    @property
    def spec(self) -> ModelSpec:
        return ModelSpec(**self.model_dump(include=set(ModelSpec.model_fields)))


class Experiment(StrictRecord):
    schema_version: Literal[1] = 1
    data_version: str | None = Field(None, description="1.0.0, the default, or 2.0.0")
    splits: tuple[str, ...] = Field(min_length=1)
    methods: tuple[str, ...] = Field((), description="Run once, with no served model")
    chat_methods: tuple[str, ...] = Field((), description="Run on each of the models")
    models: tuple[ServedModel, ...] = ()
    limit: PositiveInt | None = None
    workers: PositiveInt = 1
    seed: NonNegativeInt = 0
    budget: Budget = Field(default_factory=Budget)

    @model_validator(mode="after")
    def _check_matrix(self) -> Self:
        if self.chat_methods and not self.models:
            raise ValueError("chat_methods need at least one [[models]] table")
        if len({model.name for model in self.models}) < len(self.models):
            raise ValueError("two models have the same name")
        if not self._all_methods():
            raise ValueError("no methods are named")
        for method in self._all_methods():
            if method not in BUILT_IN and ":" not in method:
                raise ValueError(f"unknown method {method!r}; give module:Class or one of {', '.join(BUILT_IN)}")
        return self

    def settings(self, model: ServedModel | None) -> list[RunSettings]:
        """The runs on one model, or those that need none."""
        budget = self.budget.model_copy(update=model.budget.model_dump(exclude_unset=True) if model else {})
        spec = model.spec if model else None
        return [RunSettings(agent=method, model=spec, budget=budget, seed=self.seed) for method in self._on(model)]

    def narrowed(self, names: Sequence[str]) -> "Experiment":
        """Only these methods, on only these models. Naming none of a kind keeps all of that kind."""
        models = [model for model in self.models if model.name in names]
        methods = set(names) - {model.name for model in models}
        for name in methods - self._all_methods():
            raise InputError(f"the experiment has no method or model named {name!r}")

        def kept(model: ServedModel | None) -> tuple[str, ...]:
            return tuple(method for method in self._on(model) if not methods or method in methods)

        served = tuple(model.model_copy(update={"methods": kept(model)}) for model in models or self.models)
        return self.model_copy(update={"methods": () if models else kept(None), "models": served})

    def _on(self, model: ServedModel | None) -> tuple[str, ...]:
        if model is None:
            return self.methods
        return self.chat_methods if model.methods is None else model.methods

    def _all_methods(self) -> set[str]:
        return {method for model in (None, *self.models) for method in self._on(model)}


def read_experiment(path: PathLike) -> Experiment:
    try:
        return validate(Experiment, tomllib.loads(read_text(path)), str(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML ({error})") from None
