"""Plan-level verification: every fair, infinite run of the plan with its platform against each specification."""

from itertools import chain, cycle, islice

from uav_agents.skills.automata import MONITOR, automaton, product
from uav_agents.skills.plan import Plan
from uav_agents.skills.platform import Platform
from uav_agents.skills.smv.syntax import Valuation
from uav_agents.skills.smv.words import within_node_limit
from uav_nl2stl.logic import Formula, to_text
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.spot_bridge import require_spot
from uav_schemas.skills import Lasso, PlanVerdict, SpecificationVerdict


def verify_plan(plan: Plan, rule: str | None = None) -> PlanVerdict:
    """Check the platform's global specifications and the local `rule`. Without Spot there is no verdict."""
    require_spot("Verifying a plan")
    verdicts = tuple(
        SpecificationVerdict(name=name, formula=to_text(formula), counterexample=counterexample(plan, formula))
        for name, formula in plan.platform.obligations(rule).items()
    )
    verified = not any(verdict.counterexample for verdict in verdicts)
    return PlanVerdict(verified=verified, states=plan.state_count, specifications=verdicts)


@within_node_limit()
def counterexample(plan: Plan, formula: Formula) -> Lasso | None:
    """A run that meets the assumptions and that the automaton of the formula's negation accepts."""
    platform = plan.platform
    system, accepting = product(plan.system, [automaton(f.Not(formula), platform)])
    run = system.fair_run([*accepting, *map(system.encoding.where, platform.recurring)], plan.reachable)
    if run is None:
        return None
    steps: list[Valuation] = [{name: step[name] for name in plan.scope.variables} for step in run[0]]
    return _lasso(*_shortened(steps, run[1]), formula, platform)


def _shortened(steps: list[Valuation], loop_start: int) -> tuple[list[Valuation], int]:
    """The same run. The automaton may go round the plan's loop more often than a reader needs to."""
    loop = steps[loop_start:]
    period = next(n for n in range(1, len(loop) + 1) if len(loop) % n == 0 and loop[n:] == loop[:-n])
    while loop_start and steps[loop_start - 1] == steps[loop_start - 1 + period]:
        loop_start -= 1
    return steps[: loop_start + period], loop_start


def _lasso(steps: list[Valuation], loop_start: int, formula: Formula, platform: Platform) -> Lasso:
    """Unrolled, if need be, until it shows the step at which the formula is lost."""
    monitor, loop = automaton(formula, platform, MONITOR), steps[loop_start:]
    broken_at = monitor.fails_at(chain(steps, islice(cycle(loop), len(loop) * monitor.size)))
    extra = max(0, (broken_at or 0) + 1 - len(steps))
    shown = tuple(map(dict, chain(steps, islice(cycle(loop), extra))))
    return Lasso(steps=shown, loop_start=loop_start + extra, broken_at=broken_at)
