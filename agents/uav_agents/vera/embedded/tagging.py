"""The chances of each unit's tags, once what is known apart from the network is taken in."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy import special

from uav_agents.vera.cues import cues
from uav_agents.vera.embedded.graph import TAGS
from uav_agents.vera.embedded.units import Shape, TextUnit
from uav_agents.vera.map_names import mission_words
from uav_agents.vera.stretches import SEGMENT_END, overlap, stretches
from uav_schemas.task_ir import Span

_PLAIN, _PLACE, _MORE, _AMOUNT, _NOTED = map(TAGS.index, ("plain", "place", "more_place", "amount", "noted"))
_DETERMINERS = frozenset(("the", "a", "an", "my", "our", "your", "that", "this", "any", "all", "there", "it"))
_THINKABLE, _CERTAIN = 0.01, 60.0


def tag_chances(
    logits: NDArray[np.float32], text: str, units: Sequence[TextUnit], sent_back: Sequence[Span]
) -> NDArray[np.float32]:
    logits[[not unit.quantity for unit in units], _AMOUNT] = -np.inf
    for words in cues().exempt.finditer(text):
        logits[[overlap(unit.span, words.span()) for unit in units], _NOTED] = _CERTAIN
    for start, _ in stretches(text, SEGMENT_END):
        if routine := cues().routine.match(text, start):
            said = [overlap(unit.span, routine.span()) for unit in units]
            if not any(unit.shape is Shape.NAME for unit in compress(units, said)):
                logits[said, _PLAIN] = _CERTAIN
    for span in sent_back:
        _reconsider(logits, units, [at for at, unit in enumerate(units) if overlap(unit.span, span)])
    chances: NDArray[np.float32] = special.softmax(logits, -1)
    # A segment with no place or amount is one remark, so a stray word in it counts only for its share.
    for segment in stretches(
        text, SEGMENT_END, [unit.span for unit in units if unit.shape in (Shape.NAME, Shape.AMOUNT)]
    ):
        members = [at for at, unit in enumerate(units) if overlap(unit.span, segment)]
        if members and chances[members][:, [_PLACE, _MORE, _AMOUNT]].sum(-1).max() < 0.1:
            chances[members, _PLACE : _AMOUNT + 1] = 0
            chances[members] = chances[members].mean(0)
    # Plain or noted changes no flight, so the likelier of the two stands for both.
    harmless, noted = chances[:, _PLAIN] + chances[:, _NOTED], chances[:, _NOTED] > chances[:, _PLAIN]
    chances[:, _PLAIN], chances[:, _NOTED] = harmless * ~noted, harmless * noted
    return chances


def _reconsider(logits: NDArray[np.float32], units: Sequence[TextUnit], members: list[int]) -> None:
    """Words that were sent back are not merely noted, and an amount among them has a role.

    If they were taken for a place, they may be part of the place beside them or, being everyday words, none at all.
    """
    chances = special.softmax(logits, -1)
    placed = np.append(np.isin(chances.argmax(-1), (_PLACE, _MORE)), False)
    for at in members:
        logits[at, [_NOTED, _PLAIN] if units[at].quantity else [_NOTED]] = -np.inf
    if not members or not placed[members].all():
        return
    words = {units[at].word for at in members}
    everyday = words <= mission_words() and all(units[at].shape is Shape.PLAIN for at in members)
    if everyday and not words & _DETERMINERS and chances[members, _PLAIN].min() > _THINKABLE:
        logits[members, _PLACE : _MORE + 1] = -np.inf
    else:
        starts = [at for at in (members[0], members[-1] + 1) if placed[at - 1] and placed[at]]
        logits[starts, _MORE] = np.logaddexp(logits[starts, _PLACE], logits[starts, _MORE])
        logits[starts, _PLACE] = -np.inf
