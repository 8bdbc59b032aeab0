"""The shipped model on the example missions, none of which it was trained on."""

import json
from pathlib import Path

import huggingface_hub
import pytest

from uav_agents.vera.embedded.proposer import FORMULA_ADAPTER, READER, SKETCH_ADAPTER
from uav_agents.vera.embedded.weights import encoder_folder
from uav_agents.vera.options import VARIANTS
from uav_nl2stl.verifier import verify
from uav_schemas import InputError

MISSIONS = [json.loads(line) for line in (Path(__file__).parents[2] / "data/missions.jsonl").read_text().splitlines()]


def expected_formula(expect):
    def visit(entry, rest="true"):
        place, _, stay_s = entry.partition(":")
        there = f"(dist({place}) <= 20)" if place == "building_7" else f"in({place})"
        deadline = f"[0,{expect['by'][place]}]" if place in expect.get("by", {}) else ""
        return f"F{deadline}(G[0,{stay_s or 0}] {there} & F[{stay_s or 0},inf] {rest})"

    chain = "true"
    for entry in reversed(expect.get("in_order", [])):
        chain = visit(entry, chain)
    parts = [chain, *map(visit, expect.get("any_order", []))]
    parts += [f"G !over({place})" for place in expect.get("avoid", [])]
    parts += [f"G(dist_over({place}) >= {metres})" for place, metres in expect.get("away", {}).items()]
    wordings = {
        "end_in": "F G in({0})",
        "altitude": "G(altitude >= {0[0]} & altitude <= {0[1]})",
        "max_speed": "G(speed <= {0})",
        "duration": "G(time <= {0})",
    }
    return " & ".join(parts + [wording.format(expect[key]) for key, wording in wordings.items() if key in expect])


@pytest.mark.parametrize("mission", MISSIONS, ids=lambda mission: mission["id"])
def test_each_example_gets_its_decision_and_a_right_flight(solve, riverside, mission):
    answer = solve(mission["text"], None)
    assert answer.decision == mission["decision"], answer.message
    if answer.decision == "SAT":
        assert verify(answer.trajectory, riverside, expected_formula(mission["expect"])).passed


def test_the_second_adapter_writes_formulas(solve):
    answer = solve("Fly to pad B and avoid the hospital.", None, options=VARIANTS["vera-no-typed-ir"])
    assert (answer.task_ir, answer.stl) == (None, "F in(pad_B) & G !over(hospital_zone_1)")


def test_the_weights_are_at_most_25_mb_in_all():
    assert sum(path.stat().st_size for path in (READER, SKETCH_ADAPTER, FORMULA_ADAPTER)) <= 25_000_000


def test_with_no_network_and_no_cache_it_says_what_to_download(monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(InputError, match="hf download sentence-transformers/all-MiniLM-L12-v2"):
        encoder_folder()
