import re
from pathlib import Path

from benchmarks.output_forms import BATCH_SIZE, comparison, training_pairs

ROOT = Path(__file__).parents[2]


def test_both_forms_learn_from_the_same_instructions_in_the_same_order():
    typed, stl = (training_pairs(form, 20, 0) for form in ("typed", "stl"))
    assert len(typed) >= BATCH_SIZE and typed != stl
    # A formula spells out its laps, so only their number is shown differently.
    assert [re.sub(r"\d+", "", text) for text, _ in typed] == [re.sub(r"\d+", "", text) for text, _ in stl]


def test_the_manual_shows_the_stored_runs():
    assert "\n".join(comparison(ROOT / "benchmarks/output_form_runs")) in (ROOT / "docs/methods.md").read_text("utf-8")
