"""Mines templates from solved tasks, and reads an instruction with them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from uav_agents.baselines.template.assembly import assemble
from uav_agents.baselines.template.matching import Templates, Wording
from uav_agents.baselines.template.roles import (
    GOALS,
    ClauseRole,
    Link,
    SlotRole,
    gold_clause_role,
    gold_doubt,
    gold_goal,
    gold_link,
    gold_role,
)
from uav_agents.baselines.template.slots import Sentence
from uav_agents.baselines.template.widening import widened
from uav_agents.examples import Example
from uav_schemas import AgentInput
from uav_schemas.task_ir import Doubt, TaskIR, Uncertainty

_DOUBT_SIMILARITY = 0.3


class TemplateReader:
    def __init__(self, examples: Sequence[Example], *, wide: bool = False) -> None:
        self._wide = wide
        clauses: list[tuple[Wording, ClauseRole | None]] = []
        roles: dict[str, list[tuple[Wording, SlotRole]]] = defaultdict(list)
        links: list[tuple[Wording, Link]] = []
        doubts: list[tuple[Wording, Doubt | None]] = []
        for example in examples:
            sentence = Sentence(example.input, wide=wide)
            known = {slot: role for slot in sentence.slots if (role := gold_role(slot, example))}
            for slot, role in known.items():
                roles[slot.text].append((sentence.around(slot), role))
            goals = [(slot, goal) for slot in known if known[slot] in GOALS and (goal := gold_goal(slot, example))]
            links += [
                (sentence.between(earlier, later), gold_link(first, second, example.task_ir))
                for (earlier, first), (later, second) in pairwise(goals)
            ]
            doubts += [(words, gold_doubt(span, example.task_ir, sentence.slots)) for span, words in sentence.clauses()]
            clauses += [(words, gold_clause_role(span, example.task_ir)) for span, words in sentence.clauses() if wide]
        self._clauses = Templates(clauses, None)
        self._roles = {kind: Templates(mined, SlotRole.IGNORED) for kind, mined in roles.items()}
        self._links = Templates(links, Link.AFTER)
        self._doubts = Templates(doubts, None)

    def read(self, task: AgentInput) -> TaskIR:
        sentence = Sentence(task, wide=self._wide)
        roles = {
            slot: self._roles[slot.text].match(sentence.around(slot)) if slot.text in self._roles else SlotRole.IGNORED
            for slot in sentence.slots
        }
        goals = (slot for slot, role in roles.items() if role in GOALS)
        links = {later: self._links.match(sentence.between(earlier, later)) for earlier, later in pairwise(goals)}
        doubts = [
            Uncertainty(reason=reason, text=sentence.text[slice(*span)], span=span)
            for span, words in sentence.clauses()
            if (reason := self._doubts.match(words, _DOUBT_SIMILARITY))
        ]
        said = {span: role for span, words in sentence.clauses() if (role := self._clauses.match(words))}
        fields = assemble(sentence, roles, links, doubts)
        return TaskIR.model_validate(widened(fields, sentence, roles, said) if self._wide else fields)
