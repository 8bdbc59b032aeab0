"""Integers as binary decision diagrams: one diagram for each bit, in two's complement, the lowest bit first."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, reduce
from operator import and_, or_

from oxidd.bcdd import BCDDFunction, BCDDManager
from oxidd.util import DDMemoryError

from uav_agents.skills.smv.syntax import SmvError
from uav_schemas.skills import MAX_DIAGRAM_NODES, MAX_INTEGER_BITS

Bdd = BCDDFunction
Word = tuple[Bdd, ...]

_TOO_INTRICATE = f"the model needs more than the limit of {MAX_DIAGRAM_NODES:,} nodes of decision diagrams"


@cache
def manager() -> BCDDManager:
    """One for the process. Each encoding numbers its variables from 0, and never meets another's diagrams."""
    return BCDDManager(4 * MAX_DIAGRAM_NODES, 1 << 18, 1)


def free_dead_nodes() -> None:
    if manager().approx_num_inner_nodes() > 2 * MAX_DIAGRAM_NODES:
        manager().gc()
        if manager().num_inner_nodes() > MAX_DIAGRAM_NODES:
            raise SmvError(_TOO_INTRICATE)


@contextmanager
def within_node_limit() -> Iterator[None]:
    try:
        free_dead_nodes()
        yield
    except DDMemoryError:
        raise SmvError(_TOO_INTRICATE) from None


def conjunction(parts: Iterable[Bdd]) -> Bdd:
    return reduce(and_, parts, manager().true())


def disjunction(parts: Iterable[Bdd]) -> Bdd:
    return reduce(or_, parts, manager().false())


def constant(value: int) -> Word:
    true = manager().true()
    return _trimmed([true if value >> place & 1 else ~true for place in range(value.bit_length() + 1)])


def unsigned(*bits: Bdd) -> Word:
    return (*bits, manager().false())


def widened(word: Word, width: int) -> Word:
    return (word + word[-1:] * (width - len(word)))[:width]


def add(left: Word, right: Word) -> Word:
    return _trimmed(_sum(left, right, manager().false(), max(len(left), len(right)) + 1))


def subtract(left: Word, right: Word) -> Word:
    return _trimmed(_sum(left, tuple(~bit for bit in right), manager().true(), max(len(left), len(right)) + 1))


def multiply(left: Word, right: Word) -> Word:
    width, false = len(left) + len(right), manager().false()
    total: Word = (false,)
    for shift, bit in enumerate(widened(right, width)):
        total = _sum(total, (false,) * shift + tuple(bit & other for other in left), false, width)
    return _trimmed(total)


def equal(left: Word, right: Word) -> Bdd:
    return conjunction(a.equiv(b) for a, b in _paired(left, right))


def less(left: Word, right: Word) -> Bdd:
    return subtract(left, right)[-1]


def choose(condition: Bdd, then: Word, otherwise: Word) -> Word:
    return _trimmed([condition.ite(a, b) for a, b in _paired(then, otherwise)])


def _paired(left: Word, right: Word) -> Iterator[tuple[Bdd, Bdd]]:
    width = max(len(left), len(right))
    return zip(widened(left, width), widened(right, width), strict=True)


def _sum(left: Word, right: Word, carry: Bdd, width: int) -> Word:
    bits = []
    for a, b in zip(widened(left, width), widened(right, width), strict=True):
        differ = a ^ b
        bits.append(differ ^ carry)
        carry = differ.ite(carry, a)
    return tuple(bits)


def _trimmed(bits: Iterable[Bdd]) -> Word:
    kept = list(bits)
    while len(kept) > 1 and kept[-1] == kept[-2]:
        kept.pop()
    if len(kept) > MAX_INTEGER_BITS:
        raise SmvError(f"an integer can pass the limit of {MAX_INTEGER_BITS} bits")
    return tuple(kept)
