"""The skill track's tables."""

from collections.abc import Callable, Sequence

from uav_leaderboard.statistics import estimate
from uav_leaderboard.tables.model import Better, Blank, Cell, Column, Estimate, Row, Table
from uav_schemas.skills import FineTuning, PlanScore, RuleAttempt, SkillsResult

TITLES = {
    "stand-still": "Stand still (control)",
    "direct": "Direct query",
    "icl": "In-context examples",
    "react": "ReAct",
    "llm-planner": "LLM-Planner",
    "llm-p": "LLM+P",
    "untrained": "Untrained (control)",
    "examples-only": "Trained on the examples (control)",
    "rlvf": "RLVF",
    "roboinstruct": "RoboInstruct",
    "lad-vf": "LLM-AutoDiff (LAD-VF)",
    "vaso-initial": "VASO, initial skill",
    "vaso": "VASO",
    "vaso-mend": "VASO, asked to mend",
}
_PAPER = {
    "direct": (0.675, 0.778),
    "icl": (0.831, 0.809),
    "react": (0.732, 0.865),
    "llm-planner": (0.903, 0.893),
    "llm-p": (0.795, 0.883),
    "roboinstruct": (0.825, 0.670),
    "rlvf": (0.935, 0.910),
    "lad-vf": (0.875, 0.816),
    "vaso": (0.972, 0.851),
}
"""Safety and completion in Table 2 of the VASO paper."""
_PAPER_FEASIBLE = (0.73, 0.95, 0.99)


def _percent(key: str, title: str) -> Column:
    return Column(key, title, digits=1, unit="%", better=Better.HIGHER)


def _share(values: Sequence[float]) -> Cell:
    """Each value is its own cluster: there is one plan for each task."""
    return estimate(values, list(map(str, range(len(values)))), (0.0, 1.0)) if values else Blank.NOT_APPLICABLE


def _figures(plans: Sequence[PlanScore]) -> tuple[Cell, ...]:
    return (
        _share([plan.safety for plan in plans]),
        _share([plan.completion for plan in plans]),
        _share([float(plan.safety == 1) for plan in plans]),
    )


def method_table(results: Sequence[SkillsResult], tunings: Sequence[FineTuning] = ()) -> Table:
    columns = (
        _percent("safety", "Safety"),
        _percent("completion", "Completion"),
        _percent("all_hold", "All hold"),
        _percent("repaired_safety", "Repaired: safety"),
        _percent("repaired_completion", "Repaired: completion"),
        _percent("repaired_all_hold", "Repaired: all hold"),
        Column("paper_safety", "Paper: safety", digits=1, unit="%"),
        Column("paper_completion", "Paper: completion", digits=1, unit="%"),
    )
    measured = [(result.model, method) for result in results for method in result.methods]
    for row in ((tuning.model, stage.result) for tuning in tunings for stage in tuning.stages):
        if row not in measured:  # runs from one model share their controls
            measured.append(row)
    rows = []
    for model, method in measured:
        paper = tuple(map(Estimate, _PAPER.get(method.name, ()))) or (Blank.NOT_APPLICABLE,) * 2
        cells = (*_figures(method.plans), *_figures(method.repaired), *paper)
        group = f"{model}, on {' and '.join(dict.fromkeys(plan.platform for plan in method.plans))}"
        rows.append(Row(TITLES.get(method.name, method.name), cells, f"n = {len(method.plans)}", group))
    caption = (
        "All hold is the share of plans that keep every global specification. Repaired is the same plans after "
        "symbolic repair. An invalid plan or a refusal scores 0 throughout."
    )
    return Table("skill-methods", "Safety and task completion", columns, tuple(rows), caption, "the skill test tasks")


def kept_shares(plans: Sequence[PlanScore]) -> dict[tuple[str, str], list[float]]:
    """For each platform and specification, 1 or 0 for each plan."""
    shares: dict[tuple[str, str], list[float]] = {}
    for plan in plans:
        for name, holds in plan.holds.items():
            shares.setdefault((plan.platform, name), []).append(float(holds))
    return shares


def stages(result: SkillsResult) -> dict[str, Sequence[PlanScore]]:
    """VASO's test plans before optimisation, after it, and after repair."""
    methods = {method.name: method for method in result.methods}
    initial, optimised = methods.get("vaso-initial"), methods.get("vaso")
    return {
        "Initial skill": initial.plans if initial else (),
        "Optimised skill": optimised.plans if optimised else (),
        "Optimised and repaired": optimised.repaired if optimised else (),
    }


def specification_table(results: Sequence[SkillsResult]) -> Table:
    columns = tuple(_percent(title.lower().replace(" ", "_"), title) for title in stages(results[0]))
    rows = []
    for result in results:
        by_stage = stages(result).values()
        shares = [kept_shares(plans) for plans in by_stage]
        for key in kept_shares(result.methods[0].plans):
            rows.append(Row(key[1], tuple(_share(share.get(key, [])) for share in shares), key[0], result.model))
        rule = tuple(_share([float(bool(plan.keeps_rule)) for plan in plans]) for plans in by_stage)
        completed = tuple(_share([plan.completion for plan in plans]) for plans in by_stage)
        rows += [Row("The local rule", rule, group=result.model), Row("Task completion", completed, group=result.model)]
    return Table("skill-specifications", "VASO by specification", columns, tuple(rows), row_heading="Specification")


def rule_table(results: Sequence[SkillsResult]) -> Table:
    titles = ("First answer", "After one retry", "After two")
    columns = tuple(_percent(f"answers_{count}", title) for count, title in enumerate(titles, start=1))

    def row(result: SkillsResult, label: str, passes: Callable[[RuleAttempt], bool]) -> Row:
        latest = ([rule.attempts[:count][-1] for rule in result.rules] for count in range(1, len(titles) + 1))
        cells = tuple(_share([float(passes(attempt)) for attempt in attempts]) for attempts in latest)
        return Row(label, cells, f"n = {len(result.rules)}", result.model)

    rows = []
    for result in results:
        rows.append(row(result, "Satisfiable", lambda a: a.feasibility is not None and a.feasibility.satisfiable))
        rows.append(row(result, "Realizable", lambda a: a.feasibility is not None and a.feasibility.realizable))
    rows.append(Row("Satisfiable", tuple(map(Estimate, _PAPER_FEASIBLE)), group="The VASO paper"))
    caption = "The model is asked again only when its rule is not realizable."
    return Table("skill-rules", "Generated local rules", columns, tuple(rows), caption, row_heading="Test")
