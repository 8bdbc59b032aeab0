"""Sets of states as binary decision diagrams, so that no check has to list the values of the inputs."""

from collections.abc import Callable, Iterable, Mapping

from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv import words as w
from uav_agents.skills.smv.syntax import NEXT_ACTION, Valuation
from uav_agents.skills.smv.words import Bdd, Word

_ARITHMETIC = {"+": w.add, "-": w.subtract, "*": w.multiply}
_RELATIONS: dict[str, Callable[[Word, Word], Bdd]] = {
    "->": lambda a, b: a[0].imp(b[0]),
    "=": w.equal,
    "!=": lambda a, b: ~w.equal(a, b),
    "<": w.less,
    ">": lambda a, b: w.less(b, a),
    "<=": lambda a, b: ~w.less(b, a),
    ">=": lambda a, b: ~w.less(a, b),
}


def after(name: str) -> str:
    """The name of a variable's value one step later."""
    return f"next({name})"


class Encoding:
    """A variable is the binary index of its value in its domain. Expressions must have been type-checked.

    Variables get their bits when first used, each beside the same bit of its next value. Those that are used together
    so lie together, which keeps the diagrams small.
    """

    def __init__(self, variables: Mapping[str, s.Domain], definitions: Mapping[str, s.Expression]) -> None:
        self.domains = {**variables, **{after(name): domain for name, domain in variables.items()}}
        self._definitions = definitions
        self._numbers: dict[str, range] = {}
        self._used = 0
        self._symbols: dict[str, int] = {}
        self._words: dict[str, Word] = {}
        self.numbers(s.ACTION)

    def fresh(self, size: int, name: str | None = None) -> str:
        """One more variable, from 0 to below `size`. By default it has a name that no module can have."""
        name = name or f"state {len(self.domains)}"
        self.domains[name] = self.domains[after(name)] = range(size)
        self.numbers(name)
        return name

    def numbers(self, name: str) -> range:
        """The diagram variables of its bits, the lowest bit first."""
        if name not in self._numbers:
            first, width = self._used, (len(self.domains[name]) - 1).bit_length()
            self._used += 2 * width
            w.manager().add_vars(max(0, self._used - w.manager().num_vars()))
            present = name.removeprefix("next(").removesuffix(")")
            self._numbers[present] = range(first, self._used, 2)[::-1]
            self._numbers[after(present)] = range(first + 1, self._used, 2)[::-1]
        return self._numbers[name]

    def bits(self, name: str) -> Word:
        return tuple(map(w.manager().var, self.numbers(name)))

    def variable_set(self, names: Iterable[str]) -> Bdd:
        """For quantifying over `names`."""
        return w.conjunction(bit for name in names for bit in self.bits(name))

    def in_range(self, names: Iterable[str]) -> Bdd:
        return w.conjunction(w.less(w.unsigned(*self.bits(n)), w.constant(len(self.domains[n]))) for n in names)

    def exactly(self, valuation: Valuation) -> Bdd:
        manager, states = w.manager(), w.manager().true()
        for name, value in valuation.items():
            index = self.domains[name].index(value)  # type: ignore[arg-type]
            for place, number in enumerate(self.numbers(name)):
                states &= manager.var(number) if index >> place & 1 else manager.not_var(number)
        return states

    def example(self, states: Bdd, names: Iterable[str]) -> dict[str, s.Value]:
        """The values of `names` in one of `states`, which must not be empty."""
        numbers = {name: self.numbers(name) for name in names}
        cube = states.pick_cube()
        assert cube is not None
        return {
            name: self.domains[name][sum(1 << place for place, number in enumerate(bits) if cube[number])]
            for name, bits in numbers.items()
        }

    def count(self, states: Bdd, names: Iterable[str]) -> int:
        """Of the values of `names`, which are all that `states` may depend on."""
        used = sum(len(self.numbers(name)) for name in names)
        return states.sat_count(w.manager().num_vars()) >> w.manager().num_vars() - used

    def where(self, condition: s.Expression) -> Bdd:
        return self._word(condition)[0]

    def fits(self, name: str, expression: s.Expression) -> Bdd:
        """Where the value of `expression` is in the domain of `name`."""
        word, domain = self._word(expression), self.domains[name]
        if isinstance(domain, range):
            return ~w.less(word, w.constant(domain[0])) & w.less(word, w.constant(domain[-1] + 1))
        return w.disjunction(w.equal(word, self._constant(value)) for value in domain)

    def stored(self, name: str, expression: s.Expression) -> Word:
        """The bits that `name` has once it takes the value of `expression`."""
        word, domain = self._word(expression), self.domains[name]
        if isinstance(domain, range):
            index = w.subtract(word, w.constant(domain[0]))
        else:
            index = w.constant(0)
            for place in range(len(domain)):
                index = w.choose(w.equal(word, self._constant(domain[place])), w.constant(place), index)
        return w.widened(index, len(self.numbers(name)))

    def _constant(self, value: s.Value) -> Word:
        return w.constant(self._symbols.setdefault(value, len(self._symbols)) if isinstance(value, str) else value)

    def _word(self, expression: s.Expression) -> Word:
        match expression:
            case s.ConstantValue(value):
                return w.constant(value)
            case s.NextAction():
                return self._word(s.Name(NEXT_ACTION))
            case s.Name(name):
                if name not in self._words:
                    self._words[name] = self._named(name)
                return self._words[name]
            case s.CaseExpression(arms):
                *tested, (_, word) = [(self.where(arm.guard), self._word(arm.value)) for arm in arms]
                for guard, then in reversed(tested):
                    word = w.choose(guard, then, word)
                return word
            case s.Operation("!", (operand,)):
                return w.unsigned(~self.where(operand))
            case s.Operation("&" | "|" as junction, operands):
                return w.unsigned((w.conjunction if junction == "&" else w.disjunction)(map(self.where, operands)))
        left, right = map(self._word, expression.operands)
        if expression.operator in _ARITHMETIC:
            return _ARITHMETIC[expression.operator](left, right)
        return w.unsigned(_RELATIONS[expression.operator](left, right))

    def _named(self, name: str) -> Word:
        if name in self._definitions:
            return self._word(self._definitions[name])
        if name not in self.domains:
            return self._constant(name)
        domain = self.domains[name]
        if isinstance(domain, range):
            return w.add(w.unsigned(*self.bits(name)), w.constant(domain[0]))
        word = self._constant(domain[0])
        for value in domain[1:]:
            word = w.choose(self.exactly({name: value}), self._constant(value), word)
        return word
