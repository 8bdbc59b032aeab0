"""The wordings, the lessons made of them, and a few steps of training."""

from itertools import islice
from random import Random

import numpy as np
import pytest

from uav_agents.vera.embedded.decoding import Decoder
from uav_agents.vera.embedded.graph import ROLES
from uav_agents.vera.embedded.network import TaggerNetwork
from uav_agents.vera.embedded.units import split_units
from uav_agents.vera.embedded.weights import WordPieces, load_reader
from uav_agents.vera.map_names import mission_words
from uav_agents.vera.training.composition import Composer
from uav_agents.vera.training.curriculum import clause_words, wordings_of
from uav_agents.vera.training.generated import generated_lessons
from uav_agents.vera.training.labels import labelled
from uav_agents.vera.training.rehearsal import Rehearsal
from uav_agents.vera.training.wordings import MARK, VOICES, VoicedWording, read_meaning
from uav_generator.training import training_examples


@pytest.fixture(scope="module")
def train_wordings():
    return wordings_of("train")


def lesson_of(meaning, text):
    return Composer([], Random(0)).lesson([VoicedWording("mission", text, read_meaning(meaning))], noisy=False)


def test_every_wording_has_the_slots_of_its_meaning(train_wordings):
    for wording in (*train_wordings, *wordings_of("dev")):
        if wording.kind == "mission":
            slots = {mark["slot"] for mark in MARK.finditer(wording.text)}
            assert slots - {None} == set(wording.meaning.roles) - {"Z"}, wording.text


def test_no_dev_voice_is_trained_on():
    train, dev = ({path.stem for path in (VOICES / side).glob("*.txt")} for side in ("train", "dev"))
    assert dev
    assert not train & dev


def test_the_list_of_mission_words_is_that_of_the_train_voices(train_wordings):
    assert mission_words() == set(clause_words(train_wordings))


def test_a_meaning_becomes_its_task_ir():
    lesson = lesson_of("land(A) hold(B,T) B>A vmax(V) after(V,B)", "land on A after T over B, from there under V")
    gold = Rehearsal(lesson).gold()
    landing, stay = gold.goals
    assert (landing.action, stay.action, stay.dwell_s > 0) == ("touch_down", "hold", True)
    assert [(order.before, order.after) for order in gold.sequence] == [(stay.name, landing.name)]
    assert [(bound.signal, bound.scope.after) for bound in gold.metric_bounds] == [("speed", stay.name)]


def test_nearly_every_lesson_can_be_labelled(train_wordings):
    pieces = WordPieces()
    lessons = [*islice(Composer(train_wordings, Random(0)).lessons(), 100), *generated_lessons(training_examples(30))]
    assert len(lessons) > 110
    assert sum(labelled(lesson, pieces) is None for lesson in lessons) <= 2


def test_training_resumes_and_learns_a_lesson_that_the_saved_weights_then_read(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    from uav_agents.vera.training import fit as fitting

    for name, value in {"PIECES_PER_BATCH": 1, "_WARM_UP_STEPS": 1, "_CHECKPOINT_STEPS": 12}.items():
        monkeypatch.setattr(fitting, name, value)
    lesson, pieces, out = (
        lesson_of("avoid(A) go(B)", "shun A[oslo], see B[rome]"),
        WordPieces(),
        tmp_path / "r.safetensors",
    )
    examples, steps = [labelled(lesson, pieces)] * 16, []

    def interrupt(step, steps_in_all, loss):
        steps.append(step)
        if steps == list(range(1, 14)):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fitting.fit(examples, out, report=interrupt)
    fitting.fit(examples, out, report=interrupt)
    assert steps[13:] == [13, 14, 15, 16]
    units = split_units(lesson.text)
    weights = load_reader(out)
    graph, _ = next(Decoder(TaggerNetwork(weights), lesson.text, units, pieces.pieces(units)).graphs(1))
    assert graph.nodes == lesson.graph.nodes
    assert all(np.isfinite(array).all() for array in weights.values())


def test_the_second_opinion_learns_a_set_phrase():
    pytest.importorskip("torch")
    from uav_agents.vera.training.second_opinion import fit_phrasing

    pieces, roles = WordPieces(), {"shun": "avoid", "see": "go"}
    examples = [labelled(lesson_of(f"{role}(A)", f"{verb} A[oslo]"), pieces) for verb, role in roles.items()]
    weights = fit_phrasing(examples * 20)
    read = [ROLES[example.phrasing.logits(weights)[0][0, : len(ROLES)].argmax()] for example in examples]
    assert read == list(roles.values())
