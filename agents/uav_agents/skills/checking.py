"""Plan-level verification: every fair, infinite run of the plan with its platform against each specification."""

from typing import Any

from uav_agents.skills.automata import MONITOR, Automaton, automaton
from uav_agents.skills.plan import Plan
from uav_agents.skills.platform import Platform
from uav_agents.skills.smv.scope import Valuation
from uav_nl2stl.logic import Formula, to_text
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.spot_bridge import require_spot
from uav_schemas.skills import Lasso, PlanVerdict, SpecificationVerdict


def verify_plan(plan: Plan, rule: str | None = None) -> PlanVerdict:
    """Check the platform's global specifications and the local `rule`. Without Spot there is no verdict."""
    verdicts = tuple(
        SpecificationVerdict(name=name, formula=to_text(formula), counterexample=_counterexample(plan, formula))
        for name, formula in plan.platform.obligations(rule).items()
    )
    verified = not any(verdict.counterexample for verdict in verdicts)
    return PlanVerdict(verified=verified, states=len(plan.states), specifications=verdicts)


def _counterexample(plan: Plan, formula: Formula) -> Lasso | None:
    # Spot takes one initial state and the sensors start anywhere, so a dummy state comes first, which X skips.
    violation = automaton(f.Next(f.all_of([*plan.platform.assumptions, f.Not(formula)])), plan.platform)
    structure = _kripke_structure(plan, violation)
    product = require_spot().product(structure, violation.graph)
    run = product.accepting_run()
    if run is None:
        return None
    run, pairs = run.reduce(), product.get_product_states()
    prefix, cycle = ([pairs[product.state_number(step.s)][0] for step in part] for part in (run.prefix, run.cycle))
    prefix = prefix[1:]
    # The product may go round the plan's loop more often than a reader needs to.
    while prefix and prefix[-1] == cycle[-1]:
        cycle = [prefix.pop(), *cycle[:-1]]
    steps = [plan.states[number] for number in prefix + cycle]
    return _lasso(steps, len(prefix), formula, plan.platform)


def _kripke_structure(plan: Plan, reader: Automaton) -> Any:
    """As an automaton that accepts all its runs, with each state's label on the edges that leave it."""
    graph = require_spot().make_twa_graph(reader.graph.get_dict())
    graph.copy_ap_of(reader.graph)
    dummy, width = len(plan.states), len(plan.platform.inputs)
    graph.new_states(dummy + 1)
    graph.set_init_state(dummy)
    for number, (state, core) in enumerate(zip([*plan.states, plan.states[0]], [*plan.next_core, 0], strict=True)):
        label = reader.label(reader.letter(state))
        for successor in range(core * width, (core + 1) * width):
            graph.new_edge(number, successor, label)
    return graph


def _lasso(steps: list[Valuation], loop_start: int, formula: Formula, platform: Platform) -> Lasso:
    """Unrolled, if need be, until it shows the step at which the formula is lost."""
    monitor, loop = automaton(formula, platform, MONITOR), steps[loop_start:]
    unrolled = steps + loop * monitor.graph.num_states()
    broken_at = monitor.fails_at(unrolled)
    extra = max(0, (broken_at or 0) + 1 - len(steps))
    return Lasso(
        steps=tuple(map(dict, unrolled[: len(steps) + extra])), loop_start=loop_start + extra, broken_at=broken_at
    )
