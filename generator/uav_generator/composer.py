"""A brief becomes an instruction, in a drawn order and register, and its gold TaskIR cites the words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from uav_generator.bank import Bank
from uav_generator.brief import Brief, BriefStep, Part, meaning
from uav_generator.phrase import MarkedText, fill, join
from uav_generator.wording import SentenceWriter, Spoken
from uav_schemas.dataset import EntityAnnotation
from uav_schemas.task_ir import Doubt, Mention, Span, TaskIR, Uncertainty

REGISTERS = {"prose": 45, "terse": 20, "polite": 13, "list": 10, "run_on": 12}
_NOT_MEANT = "mentioned, but the instruction asks nothing of it"


@dataclass(frozen=True)
class Composed:
    text: str
    task_ir: TaskIR
    annotations: tuple[EntityAnnotation, ...]
    wording_ids: tuple[str, ...]
    tags: frozenset[str]


def compose(brief: Brief, bank: Bank, rng: Random) -> Composed:
    """No draw depends on a number or an id, so twins that start from one seed get the same words."""
    register = rng.choices(list(REGISTERS), list(REGISTERS.values()))[0]
    wording = SentenceWriter(bank, rng, terse=register == "terse", typos=rng.random() < 0.12)
    phrase = _instruction(brief, wording, register)
    if rng.random() < 0.15:
        phrase = replace(phrase, text=phrase.text.lower())
        wording.tags.add("lower_case")
    task_ir, annotations = _gold(brief, phrase)
    return Composed(phrase.text, task_ir, annotations, tuple(wording.used), frozenset({register, *wording.tags}))


def _instruction(brief: Brief, wording: SentenceWriter, register: str) -> MarkedText:
    rng = wording.rng
    before: list[MarkedText] = []
    after: list[MarkedText] = []
    remarks = [wording.limit(limit, index) for index, limit in enumerate(brief.limits)]
    if brief.bystander:
        remarks.append(wording.line("aside.mention", place=wording.place(brief.bystander, "ignored")))
    remarks += [
        wording.line(key) for key, chance in (("aside.filler", 0.18), ("aside.urgency", 0.08)) if rng.random() < chance
    ]
    # Nothing goes between two actions, where it could seem to hold for one leg only.
    for remark in rng.sample(remarks, len(remarks)):
        (before if rng.random() < 0.3 else after).append(remark)
    if brief.emergency:
        before.insert(0, wording.line("fallback.emergency"))
    if rng.random() < (0.7 if register == "polite" else 0.06):
        before.insert(0, wording.line("aside.opening"))
    if rng.random() < (0.7 if register == "polite" else 0.06) or not (brief.steps or before or after):
        after.append(wording.line("aside.closing"))
    if register == "list":
        steps = [wording.step(step, index).meaning(("order", index)) for index, step in enumerate(brief.steps)]
        mark = rng.choice(("{}. ", "{}) ", "Step {}: ")) if len(steps) > 1 else "- "
        lines = [MarkedText(mark.format(number)) + step.capitalised() for number, step in enumerate(steps, 1)]
        bullet = MarkedText(rng.choice(("", "- ")))
        return join([*map(MarkedText.capitalised, before), *lines, *(bullet + a.capitalised() for a in after)], "\n")
    sentences = [*before, *_actions(brief.steps, wording), *after]
    if register == "run_on" or (register == "terse" and rng.random() < 0.5):
        return join(sentences, rng.choice(("; ", "; ", " - ", ", "))).capitalised() + rng.choice((".", ""))
    return join(map(MarkedText.capitalised, sentences), ". ") + "."


def _actions(steps: Sequence[BriefStep], wording: SentenceWriter) -> list[MarkedText]:
    """Sentences that give the steps in their order."""
    rng, count = wording.rng, len(steps)
    plain = [not (step.timed or step.fallback or step.verb in ("via", "unsupported")) for step in steps]
    if count < 2:
        return [wording.step(step, 0, alone=True) for step in steps]
    way = rng.random()
    if way < 0.12 and not any(step.fallback for step in steps[:-1]):
        said = [wording.step(step, index).meaning(("order", index)) for index, step in enumerate(steps)]
        return said if wording.terse else [join(said[:-1], ", ") + ", and " + said[-1]]
    backwards = way < 0.4 and count <= 3 and plain[0] and plain[1]
    # After "go to B within 30 s", words such as "after that" would seem to start the clock.
    pair = wording.pick(
        "order.backwards" if backwards else "order.then",
        lambda text: (
            (backwards or way < 0.75)
            and (plain[0] or text.startswith("{first},"))
            and not steps[0].fallback
            and (plain[1] or (text.endswith("{second}") and not text.endswith("you {second}")))
        ),
    )
    if pair:
        wording.tags.update(["backwards"] if backwards else [])
        first, second = wording.step(steps[0], 0), wording.step(steps[1], 1)
        sentences = [fill(pair, first=first, second=second).meaning(("order", 1))]
    else:
        sentences = [wording.step(steps[0], 0, alone=True)]
    for index in range(2 if pair else 1, count):
        last = index == count - 1 and count > 2 and (backwards or rng.random() < 0.5)
        link = wording.pick("order.finally" if last else "order.next", bool if plain[index] else _ends_in_action)
        sentences.append(
            fill(link or "then {action}", action=wording.step(steps[index], index)).meaning(("order", index))
        )
    return sentences


def _ends_in_action(wording: str) -> bool:
    return wording.endswith("{action}")


def _gold(brief: Brief, phrase: MarkedText) -> tuple[TaskIR, tuple[EntityAnnotation, ...]]:
    spans: dict[Part, Span] = {}
    annotations, mentions, doubts = [], [], []
    for mark in sorted(phrase.marks, key=lambda mark: mark.start):
        span, text = (mark.start, mark.end), phrase.text[mark.start : mark.end]
        match mark.meaning:
            case Spoken(reference, role):
                annotations.append(EntityAnnotation(text=text, span=span, entity_ids=reference.ids, role=role))
                if reference.clear:
                    ignored = _NOT_MEANT if role == "ignored" else None
                    mentions += [Mention(id=i, text=text, span=span, ignored=ignored) for i in reference.ids]
                else:
                    reason = Doubt.SEVERAL_MATCHES if reference.ids else Doubt.NO_MATCH
                    doubts.append(Uncertainty(reason=reason, text=text, span=span, candidates=reference.ids))
            case Doubt() as reason:
                doubts.append(Uncertainty(reason=reason, text=text, span=span))
            case (str() as kind, int() as index):
                spans[kind, index] = span
    if not brief.steps:
        doubts.append(Uncertainty(reason=Doubt.NO_GOAL))
    gold = meaning(brief, spans).model_copy(update={"entities": tuple(mentions), "uncertainty": tuple(doubts)})
    return gold, tuple(annotations)
