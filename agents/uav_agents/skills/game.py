"""The game between a controller and its environment, played on the plant.

The environment sets the sensors; then the controller, which has seen them, picks the one action of the next step.
That is just what a plan can do. The controller wins a play that meets the goal or breaks an assumption.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from uav_agents.skills.automata import MONITOR, PARITY, automaton
from uav_agents.skills.platform import Platform, propositions_of
from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv.scope import NEXT_ACTION, Valuation
from uav_nl2stl.logic import Formula
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.spot_bridge import require_spot
from uav_schemas.errors import InputError
from uav_schemas.skills import MAX_STATES

_LOST = 0
"""The node for every play whose goal is past saving. Assumptions are fairness only, so none can excuse that."""


class Choice(NamedTuple):
    """The controller's turn, after `state`."""

    state: Valuation
    winning: frozenset[str]
    """The actions after which the game can still be won."""
    advised: str | None
    """The winning strategy's action, which also makes progress."""


class _GamePosition(NamedTuple):
    """The environment's turn."""

    core: tuple[s.Value, ...]
    parity_state: int
    monitor_state: int


class Game:
    """Solved when built. Plant variables that cannot influence the goal are left out."""

    def __init__(self, platform: Platform, goal: Formula) -> None:
        spot = require_spot()
        self.platform = platform
        self._parity = automaton(f.Implies(f.all_of(platform.assumptions), goal), platform, PARITY)
        self._monitor = automaton(goal, platform, MONITOR)
        reads = {read for name in propositions_of(goal) for read in platform.propositions[name].reads}
        self._plant = {name: platform.plant.updates[name] for name in platform.plant.cone(reads)}

        self._arena = spot.make_twa_graph(self._parity.graph.get_dict())
        self._states: dict[int, Valuation] = {}
        self._turns: dict[tuple[int, int], int] = {}
        self._targets: dict[int, list[int]] = {}
        self._explore()
        controlled = [node in self._targets for node in range(self._arena.num_states())]
        spot.set_state_players(self._arena, controlled)
        self.won: bool = spot.solve_parity_game(self._arena, True)
        self._winners, self._strategy = spot.get_state_winners(self._arena), spot.get_strategy(self._arena)

    @cached_property
    def choices(self) -> list[Choice]:
        """Every turn from which the controller can win."""
        return [self._choice(node) for node in self._targets if self._winners[node]]

    def follow(self, run: Iterable[Valuation]) -> Iterator[Choice]:
        """The turn after each state of a run, for as long as the game can be won."""
        turn = None
        for state in run:
            position = 1 if turn is None else self._targets[turn][self.platform.actions.index(str(state[s.ACTION]))]
            sensed = self.platform.inputs.index({name: state[name] for name in self.platform.spec.sensors})
            turn = self._turns.get((position, sensed), _LOST)
            if not self._winners[position] or not self._winners[turn]:
                return
            yield self._choice(turn)

    def _choice(self, turn: int) -> Choice:
        targets = dict(zip(self.platform.actions, self._targets[turn], strict=True))
        chosen = self._arena.edge_storage(self._strategy[turn]).dst
        winning = frozenset(action for action, target in targets.items() if self._winners[target])
        return Choice(self._states[turn], winning, next((a for a in targets if targets[a] == chosen), None))

    def _explore(self) -> None:
        import buddy

        platform, arena, anything = self.platform, self._arena, buddy.bddtrue
        # Two spare colours go below the automaton's, so that colour 0 is even and never decides a play.
        colours = self._parity.graph.num_sets() + 2
        arena.set_acceptance(colours, require_spot().acc_code.parity_max_odd(colours))
        arena.new_edge(arena.new_state(), _LOST, anything, [0])
        start = (*(platform.plant.start[name] for name in self._plant), platform.spec.idle)
        positions = [_GamePosition(start, self._parity.start, self._monitor.start)]
        nodes = {positions[0]: arena.new_state()}
        arena.set_init_state(nodes[positions[0]])
        for position in positions:
            if len(positions) * len(platform.inputs) > MAX_STATES:
                raise InputError(f"the realizability game has more than the limit of {MAX_STATES:,} states")
            core = dict(zip((*self._plant, s.ACTION), position.core, strict=True))
            for index, sensed in enumerate(platform.inputs):
                state = sensed | core
                alive, move = (
                    self._monitor.step(position.monitor_state, state),
                    self._parity.step(position.parity_state, state),
                )
                if alive is None or move is None:
                    arena.new_edge(nodes[position], _LOST, anything, [0])
                    continue
                turn = self._turns[nodes[position], index] = arena.new_state()
                arena.new_edge(nodes[position], turn, anything, [max(move.colours) + 2])
                self._states[turn], self._targets[turn] = state, []
                for after in self._cores_after(state):
                    target = _GamePosition(after, move.state, alive.state)
                    if target not in nodes:
                        nodes[target] = arena.new_state()
                        positions.append(target)
                    self._targets[turn].append(nodes[target])
                    arena.new_edge(turn, nodes[target], anything, [0])

    def _cores_after(self, state: dict[str, s.Value]) -> Iterator[tuple[s.Value, ...]]:
        for action in self.platform.actions:
            issuing = state | {NEXT_ACTION: action}
            yield (*[update.evaluate(issuing) for update in self._plant.values()], action)


@lru_cache(maxsize=8)
def solved_game(platform: Platform, goal: Formula) -> Game:
    return Game(platform, goal)
