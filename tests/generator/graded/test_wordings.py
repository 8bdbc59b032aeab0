"""The markup of written instructions, and the banks that are stored in it."""

import pytest

from uav_generator.graded.bank import load_wordings
from uav_generator.graded.markup import fill, markup_faults
from uav_generator.graded.meaning import parse_meaning
from uav_generator.graded.worksheets import worksheets
from uav_schemas import SPLITS

MEANING = parse_meaning("hold place=A time=t1; ceiling height=h1 flip")
MARKED = "[1 Wait {t1} at {A}, [2 <under|over> {h1}]]. {A} is easy to see."


def test_filling_gives_the_spans_of_demands_and_slots():
    filled = fill(MARKED, {"A": "the mill", "t1": "5 s", "h1": "40 m"}, flipped=True)
    assert filled.text == "Wait 5 s at the mill, over 40 m. The mill is easy to see."
    assert filled.text[slice(*filled.demand_spans[1])] == "over 40 m"
    assert [filled.text[slice(*span)] for span in filled.slot_spans["A"]] == ["the mill", "The mill"]
    assert MEANING[1].flipped().kind == "floor"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("]].", "].", "do not pair up"),
        ("{t1}", "a while", "{t1} is missing"),
        ("[2 ", "[3 ", "[2 is missing"),
        ("<under|over>", "under", "one <a|b>"),
        ("<under|", "<well under|", "one word a side"),
        ("at {A}", "at the {A}", "whole phrase"),
    ],
)
def test_faulty_markup_is_named(old, new, words):
    assert markup_faults(MARKED, MEANING) == []
    assert words in " ".join(markup_faults(MARKED.replace(old, new), MEANING))


@pytest.mark.parametrize("split", SPLITS)
def test_each_stored_wording_fits_the_meaning_on_its_worksheet(split):
    sheets = {sheet.voice: sheet.meanings for sheet in worksheets() if sheet.split == split}
    assert len(load_wordings(split)) == sum(map(len, sheets.values()))
    for wording in load_wordings(split):
        voice, number = wording.id.split(":")
        assert wording.meaning == sheets[voice][int(number) - 1]
        assert markup_faults(wording.text, wording.meaning) == []
