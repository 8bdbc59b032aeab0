"""A platform: what a robot senses and does, how its plant follows, and what it must never do."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from itertools import product
from pathlib import Path

from uav_agents.skills.comparisons import parse_rule
from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv.machine import Machine
from uav_agents.skills.smv.parser import parse_domain, parse_expression, parse_module
from uav_agents.skills.smv.scope import SymbolTable, TypedExpression
from uav_nl2stl.logic import Formula, FormulaError, to_text
from uav_nl2stl.logic import formula as f
from uav_schemas.errors import InputError
from uav_schemas.files import PathLike, read_text, validate
from uav_schemas.skills import LOCAL_RULE, MAX_RULE_NEXTS, MAX_RULE_NODES, MAX_RULE_TEMPORALS, PlatformSpec, Sensor

PLATFORMS = Path(__file__).with_name("platforms")


@contextmanager
def named(source: object) -> Iterator[None]:
    """Say where the bad input is."""
    try:
        yield
    except InputError as error:
        error.args = (f"{source}: {error}",)
        raise


class Platform:
    """A checked PlatformSpec. Its propositions are the actions and the Boolean names; a rule may also compare."""

    def __init__(self, spec: PlatformSpec) -> None:
        self.spec, self.name = spec, spec.name
        self.actions = tuple(spec.actions)
        if spec.idle not in self.actions:
            raise InputError(f"idle: {spec.idle} is not one of the actions")
        self._sensed: dict[str, s.Domain] = {}
        self.calm: dict[str, s.Value] = {}
        """What each sensor reads when nothing is happening."""
        for name, sensor in spec.sensors.items():
            with named(f"sensors.{name}"):
                self._sensed[name], self.calm[name] = sensor_values(sensor)
        with named("plant"):
            self.plant_module = parse_module(spec.plant)
            self.variables = self._variables()
            self.scope = SymbolTable(self.variables, self.plant_module.definitions)
            self.plant = Machine(self.plant_module, self.scope)
        if spec.readings.keys() != self.plant.start.keys():
            raise InputError(f"readings: give one for each plant variable ({', '.join(self.plant.start)}) and no other")

        names = (*spec.sensors, *self.plant_module.variables, *self.plant_module.definitions)
        self.meanings: dict[str, s.Expression] = {
            **{name: s.Name(name) for name in names if self.scope.term(s.Name(name)).kind is bool},
            **{action: s.Operation("=", (s.Name(s.ACTION), s.Name(action))) for action in self.actions},
        }
        self.propositions: dict[str, TypedExpression] = {
            name: self.scope.term(meaning) for name, meaning in self.meanings.items()
        }
        with named("assumptions"):
            self.assumptions = tuple(map(self.formula, spec.assumptions))
            self.recurring = tuple(map(self._recurring, self.assumptions))
            """The conditions that the assumptions promise again and again."""
        self.specifications: dict[str, Formula] = {}
        for name, text in spec.specifications.items():
            with named(f"specifications.{name}"):
                self.specifications[name] = self.formula(text)

    @cached_property
    def inputs(self) -> tuple[dict[str, s.Value], ...]:
        """Every reading of the sensors, for running a small plan by brute force."""
        domains: list[Sequence[s.Value]] = list(self._sensed.values())
        return tuple(dict(zip(self._sensed, values, strict=True)) for values in product(*domains))

    def alarms(self, state: s.Valuation) -> int:
        return sum(state[name] != value for name, value in self.calm.items())

    def formula(self, text: str) -> Formula:
        """LTL over this platform's propositions. A misspelt one is refused: Spot would take it for a free variable."""
        formula = parse_rule(text, self.scope)
        nodes = list(f.walk(formula))
        if len(nodes) > MAX_RULE_NODES:
            raise FormulaError(f"more than the limit of {MAX_RULE_NODES} operators and atoms")
        if sum(isinstance(node, f.Next | f.Always | f.Eventually | f.Until) for node in nodes) > MAX_RULE_TEMPORALS:
            raise FormulaError(f"more than the limit of {MAX_RULE_TEMPORALS} temporal operators")
        if sum(isinstance(node, f.Next) for node in nodes) > MAX_RULE_NEXTS:
            raise FormulaError(f"more than the limit of {MAX_RULE_NEXTS} X operators")
        if any(isinstance(node, f.Always | f.Eventually | f.Until) and node.interval != f.UNBOUNDED for node in nodes):
            raise FormulaError("a skill's formulas take no time bounds")
        for atom in f.atoms(formula):
            if (name := to_text(atom)) in self.variables and name not in self.propositions:
                raise FormulaError(f"{name} is not a Boolean; compare it, as in {name} = {self.variables[name][0]}")
            if name not in self.propositions and not name.startswith("("):
                known = ", ".join(self.propositions)
                raise FormulaError(f"{name} is not a proposition of {self.name}, which has {known}")
        return formula

    def obligations(self, rule: str | None) -> dict[str, Formula]:
        """The global specifications, and then the local rule if there is one."""
        return self.specifications | ({} if rule is None else {LOCAL_RULE: self.formula(rule)})

    def _variables(self) -> dict[str, s.Domain]:
        plant = self.plant_module
        names = [s.ACTION, *self.spec.sensors, *plant.variables]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"the name {repeated[0]} is already in use")
        if stray := [name for name in (*plant.initial, *plant.following) if name not in plant.variables]:
            raise InputError(f"it assigns {stray[0]}, which is not one of its variables")
        return {**self._sensed, **plant.variables, s.ACTION: self.actions}

    def _recurring(self, assumption: Formula) -> s.Expression:
        """Only fairness on the sensors: no plan can then falsify an assumption, and so pass for want of runs."""
        match assumption:
            case f.Always(f.Eventually(condition)) if not f.is_temporal(condition):
                expression, reads = self.condition(condition), self.reads(condition)
                if not reads <= self.calm.keys():
                    raise InputError(f"{to_text(assumption)} speaks of more than the sensors")
                if not self.scope.example(reads, lambda encoding: encoding.where(expression)):
                    raise InputError(f"{to_text(assumption)} can never hold, so every plan would pass")
                return expression
        raise InputError(f"{to_text(assumption)} is not of the form G F condition")

    def reads(self, formula: Formula) -> frozenset[str]:
        """The variables on which its atoms depend."""
        return frozenset().union(*(self.scope.term(self.condition(atom)).reads for atom in f.atoms(formula)))

    def condition(self, formula: Formula) -> s.Expression:
        """A formula without temporal operators, as an expression."""
        match formula:
            case f.Constant(value):
                return s.ConstantValue(value)
            case f.Proposition(name):
                return self.meanings.get(name) or parse_expression(name)
        operator = {f.Not: "!", f.And: "&", f.Or: "|", f.Implies: "->"}[type(formula)]
        return s.Operation(operator, tuple(map(self.condition, f.children(formula))))


def sensor_values(sensor: Sensor) -> tuple[s.Domain, s.Value]:
    """What it can read, and what it reads when calm."""
    domain = parse_domain(sensor.values)
    calm = domain[0] if sensor.calm is None else sensor.calm
    if type(calm) is not type(domain[0]) or calm not in domain:
        raise InputError(f"calm: {calm} is not one of its values, {sensor.values}")
    return domain, calm


def load_platform(source: PathLike) -> Platform:
    """A built-in platform by its name (such as `jackal` or `px4`), or a TOML file."""
    built_in = {path.stem: path for path in sorted(PLATFORMS.glob("*.toml"))}
    path = built_in.get(str(source), Path(source))
    if not path.suffix:
        raise InputError(f"unknown platform {source}: give one of {', '.join(built_in)}, or a .toml file")
    return _platform(read_text(path), str(source))


@cache
def _platform(text: str, source: str) -> Platform:
    try:
        spec = validate(PlatformSpec, tomllib.loads(text), source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source}: not valid TOML ({error})") from None
    with named(source):
        return Platform(spec)
