"""Dev of data 2 is clean, and each check that is its own finds a defect that is planted for it."""

import re
from dataclasses import replace

import pytest

from uav_eval.workflows.audit import audit, descriptions, graded_contents, graded_labels, numbers
from uav_eval.workflows.audit.corpus import Corpus, load_split
from uav_nl2stl.dataset import data_folder, dataset_info
from uav_nl2stl.logic import parse
from uav_schemas import Label

FOLDER = data_folder(version="2.0.0")


@pytest.fixture(scope="module")
def dev():
    return load_split("dev", FOLDER)


def first(split, label, tag):
    return next(entry for entry in split.labelled(label) if tag in entry.task.tags)


def changed(entry, **fields):
    return replace(entry, task=entry.task.model_copy(update=fields))


def test_the_checks_that_need_no_flight_find_nothing():
    report = audit(version="2.0.0", splits=["dev"], skip=["flights", "rtamt", "spot", "oracle", "certificates", "bite"])
    assert (report.findings, report.checks["references"].checked) == ((), dataset_info(FOLDER).splits["dev"])


@pytest.mark.parametrize(("old", "new"), [("second-", "fourth-"), ("northern", "southern"), ("largest", "highest")])
def test_a_description_of_another_place_is_found(dev, old, new):
    entry = next(e for e in dev.labelled(Label.SAT) if any(old in a.text for a in e.task.entity_annotations))
    said = next(each for each in entry.task.entity_annotations if old in each.text)
    words = said.text.replace(old, new)
    others = [each for each in entry.task.entity_annotations if each is not said]
    moved = said.model_copy(update={"text": words, "span": (len(entry.text), len(entry.text + words))})
    spoilt = changed(entry, natural_language_instruction=entry.text + words, entity_annotations=(*others, moved))
    assert not list(descriptions.references(entry))
    assert "does not fit" in " ".join(descriptions.references(spoilt))


def test_a_name_inside_a_longer_one_is_not_taken_as_said():
    entry = next(each for each in load_split("train", FOLDER).entries if each.id == "train-d1d1a9ee6e78")
    assert "Reunion Pharmacy on" in entry.text and any("Union Pharmacy" in e.names for e in entry.world.map.entities)
    assert not list(descriptions.references(entry))


def test_other_numbers_and_another_endurance_are_found(dev):
    entry = first(dev, Label.SAT, "battery")
    text = re.sub(r"\d", "9", entry.text)
    assert len(set(numbers.stated_anywhere(changed(entry, natural_language_instruction=text)))) >= 2


def test_a_reply_with_a_flight_cut_short_is_found(dev):
    entry = dev.labelled(Label.NEED_CLARIFICATION)[0]
    reply = entry.task.clarification
    short = reply.model_copy(update={"reference_trajectory": reply.reference_trajectory[:2]})
    assert list(graded_labels.replies(changed(entry, clarification=short)))


def test_a_flyable_task_has_no_certificate_and_an_impossible_one_no_flight(dev):
    assert list(graded_labels.certificates(first(dev, Label.SAT, "tight_deadline")))
    assert list(graded_labels.oracle(first(dev, Label.UNSAT, "tight_deadline")))


def test_a_limit_that_binds_nothing_is_idle(dev):
    entry = next(e for e in dev.labelled(Label.SAT) if len(e.task_ir.metric_bounds) == 1 and not e.task_ir.avoid)
    doubled = entry.written_ir.model_copy(
        update={"metric_bounds": (*entry.task_ir.metric_bounds, *entry.written_ir.model_copy(deep=True).metric_bounds)}
    )
    assert list(graded_labels.idle_limits(entry)) == [False]
    assert list(graded_labels.idle_limits(replace(entry, written_ir=doubled))) == [True, True]


def test_a_pair_that_is_two_words_apart_is_found(dev):
    one = first(dev, Label.UNSAT, "minimal_pair")
    other = next(entry for entry in dev.entries if entry.id == one.row.twin_id)
    entries = (changed(one, natural_language_instruction=f"Well {one.text}"), other)
    assert not list(graded_contents.pairs(replace(dev, entries=(one, other))))
    assert list(graded_contents.pairs(replace(dev, entries=entries)))


def test_what_two_splits_share_is_found(dev):
    splits = {"dev": dev, "test": replace(dev, name="test", entries=dev.entries[:1])}
    assert len(list(graded_contents.held_out(dev, Corpus(FOLDER, dataset_info(FOLDER), splits, None)))) == 3


def test_a_shape_ignores_atoms_numbers_and_repeats():
    one, same, other = (
        graded_contents.shape_of(parse(text))
        for text in ("F[0,5] in(a) & G !in(b)", "G !in(c) & G !over(d) & F[2,9](speed < 3)", "F in(a) & G !in(b)")
    )
    assert one == same != other
