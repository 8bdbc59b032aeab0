"""The game between a controller and its environment, played on the plant and solved on decision diagrams.

The environment sets the sensors; then the controller, which has seen them, picks the one action of the next step.
That is just what a plan can do. The controller wins a play that meets the goal or breaks an assumption.

Each safety conjunct of the goal has a monitor of its own: assumptions are fairness only, so none can excuse breaking
it. The other conjuncts share one parity automaton, and the winning turns are its nested fixed point.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from oxidd.bcdd import BCDDSubstitution

from uav_agents.skills.automata import MONITOR, PARITY, automaton
from uav_agents.skills.platform import Platform
from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv import words as w
from uav_agents.skills.smv.encoding import after
from uav_agents.skills.smv.syntax import NEXT_ACTION, Valuation
from uav_agents.skills.smv.words import Bdd
from uav_agents.skills.transitions import RoundCounter
from uav_nl2stl.logic import Formula
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.spot_bridge import to_spot


class Choice(NamedTuple):
    """The controller's turn, after `state`."""

    state: Valuation
    memory: Valuation
    """The states of the game's automata."""
    winning: tuple[str, ...]
    """The actions after which the game can still be won."""
    advised: tuple[str, ...]
    """Those that also make progress: a controller that always takes one wins."""


class Game:
    """Solved when built. Plant variables that cannot influence the goal are left out."""

    @w.within_node_limit()
    def __init__(self, platform: Platform, goal: Formula) -> None:
        self.platform = platform
        self.encoding = encoding = platform.scope.encoding()
        safety = [part for part in f.conjuncts(goal) if to_spot(part).is_syntactic_safety()]
        rest = f.Implies(f.all_of(platform.assumptions), f.all_of(p for p in f.conjuncts(goal) if p not in safety))
        readers = [*(automaton(part, platform, MONITOR) for part in safety), automaton(rest, platform, PARITY)]
        taken = {*platform.variables, *platform.scope.definitions}
        names = (name for number in count(1) if (name := f"rule_memory_{number}") not in taken)
        self.readers = {next(names): reader for reader in readers}
        parts = [reader.encoded(encoding, name) for name, reader in self.readers.items()]

        plant = platform.plant.cone(platform.reads(goal))
        self.variables = (*platform.calm, *plant, s.ACTION)
        updates = {name: encoding.stored(name, platform.plant_module.following[name]) for name in plant}
        updates[s.ACTION] = encoding.bits(NEXT_ACTION)
        self._safe = encoding.in_range([NEXT_ACTION])
        for part in parts:
            following = encoding.variable_set([after(part.state)])
            updates[part.state] = tuple(
                (part.edges & bit).exists(following) for bit in encoding.bits(after(part.state))
            )
            self._safe &= part.edges.exists(following)
        self._colours = [edges.exists(following) for edges in parts[-1].coloured]
        self._step = BCDDSubstitution(
            [pair for name, bits in updates.items() for pair in zip(encoding.numbers(name), bits, strict=True)]
        )
        self._sensors, self._sensed = encoding.variable_set(platform.calm), encoding.in_range(platform.calm)
        self._action, self._rounds = encoding.variable_set([NEXT_ACTION]), RoundCounter()

        turns, self._advised = self._solve(len(self._colours) - 1, w.manager().false())
        self.turns = self._whatever_is_sensed(turns) & encoding.in_range(self.variables)
        """Those from which the controller can win."""
        self._winning = self.turns & self._moves_into(turns)
        start = {name: platform.plant.start[name] for name in plant} | {s.ACTION: platform.spec.idle}
        start |= {name: reader.start for name, reader in self.readers.items()}
        self.won = (self.turns & encoding.exactly(start)).satisfiable()

    def won_by(self, action: str) -> Bdd:
        """The turns at which `action` keeps the game winnable."""
        return (self._winning & self.encoding.exactly({NEXT_ACTION: action})).exists(self._action)

    def advanced_by(self, action: str) -> Bdd:
        """The turns at which `action` makes progress."""
        return (self.turns & self._advised & self.encoding.exactly({NEXT_ACTION: action})).exists(self._action)

    def follow(self, run: Iterable[Valuation]) -> Iterator[Choice]:
        """The turn after each state of a run, for as long as the game can be won."""
        exactly = self.encoding.exactly
        actions = {action: exactly({NEXT_ACTION: action}) for action in self.platform.actions}
        memory = {name: reader.start for name, reader in self.readers.items()}
        for state in run:
            seen = {name: state[name] for name in self.variables}
            if not (turn := exactly(seen | memory) & self.turns).satisfiable():
                return
            winning, advised = (
                tuple(action for action, issued in actions.items() if (turn & issued & moves).satisfiable())
                for moves in (self._winning, self._advised)
            )
            yield Choice(seen, memory, winning, advised)
            # At a turn that can be won, every monitor has an edge.
            memory = {name: reader.step(memory[name], state) or 0 for name, reader in self.readers.items()}

    def _whatever_is_sensed(self, turns: Bdd) -> Bdd:
        return self._sensed.imp(turns).forall(self._sensors)

    def _moves_into(self, turns: Bdd) -> Bdd:
        return self._safe & self._whatever_is_sensed(turns).substitute(self._step)

    def _solve(self, colour: int, settled: Bdd) -> tuple[Bdd, Bdd]:
        """The turns won and the moves that win them, given the good moves at every higher colour.

        An odd colour may recur, so it is a greatest fixed point. An even one is a least fixed point, and a turn keeps
        the moves of the round that first won it, which is what makes them progress.

        Between rounds, whatever either player can force from the result is added, as in Zielonka's algorithm. Else
        each step of a route would cost a round, at every level of the nesting.
        """
        if colour < 0:
            return settled.exists(self._action), settled
        recurs, advised = colour % 2 == 1, w.manager().false()
        turns = w.constant(recurs)[0]
        unsettled = w.disjunction(self._colours[: colour + 1])
        while True:
            self._rounds.count()
            found, moves = self._solve(colour - 1, settled | self._colours[colour] & self._moves_into(turns))
            advised = moves if recurs else advised | moves & ~turns
            if found == turns or not self._colours[colour].satisfiable():
                return found, advised
            while found != turns:
                self._rounds.count()
                turns, moves = found, settled | unsettled & self._moves_into(found)
                found = turns & moves.exists(self._action) if recurs else turns | moves.exists(self._action)
                advised |= moves & ~turns


@lru_cache(maxsize=32)
def solved_game(platform: Platform, goal: Formula) -> Game:
    return Game(platform, goal)
