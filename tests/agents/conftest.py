"""A small dataset on the riverside map, and a stand-in for a model server on the loopback interface."""

import json
import math
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from uav_eval.workflows.run import train_examples
from uav_nl2stl.logic import to_text
from uav_nl2stl.mission import compile_mission
from uav_schemas import AgentInput, InitialState, Task, TaskIR

START = InitialState(x=40, y=40, z=60, endurance_s=200)


def _flight(*stops):
    """From the start through (x, y) points at 15 m/s; a bare number is a wait."""
    points = [[0.0, *START.position]]
    for stop in stops:
        t, *here = points[-1]
        there = [*stop, here[2]] if isinstance(stop, tuple) else here
        points.append([t + (math.dist(here, there) / 15 if isinstance(stop, tuple) else stop), *there])
    return points


def _goal(name, action, *targets, **more):
    return {"name": name, "action": action, "targets": targets, **more}


# The words, the entities that each mention fits with its role, the TaskIR, and a flight or the label.
MISSIONS = [
    (
        "Go to pad B and avoid North School.",
        {"pad B": ("goal", "pad_B"), "North School": ("avoid", "school_zone_1")},
        {"goals": [_goal("a", "reach", "pad_B")], "avoid": [{"target": "school_zone_1"}]},
        _flight((10, 100), (10, 150), (10, 240), (35, 455)),
    ),
    (
        "Inspect charging point 1 within 20 seconds, then land on pad B.",
        {"charging point 1": ("goal", "charger_1"), "pad B": ("goal", "pad_B")},
        {
            "goals": [_goal("a", "hold", "charger_1"), _goal("b", "land", "pad_B")],
            "sequence": [{"before": "a", "after": "b"}],
            "time_windows": [{"goal": "a", "latest_s": 20}],
        },
        _flight((125, 45), 4, (50, 200), (35, 455)),
    ),
    (
        "Land on pad C, or on pad B if it is blocked. Stay below 70 m.",
        {"pad C": ("goal", "pad_C"), "pad B": ("fallback", "pad_B")},
        {
            "goals": [_goal("a", "land", "pad_C")],
            "fallbacks": [{"goal": "a", "targets": ["pad_B"]}],
            "metric_bounds": [{"signal": "altitude", "max": 70}],
        },
        _flight((35, 455)),
    ),
    (
        "Before you land on pad B, go to charging point 1. Keep 20 m away from the Mill.",
        {"pad B": ("goal", "pad_B"), "charging point 1": ("goal", "charger_1"), "the Mill": ("avoid", "building_7")},
        {
            "goals": [_goal("a", "reach", "charger_1"), _goal("b", "land", "pad_B")],
            "sequence": [{"before": "a", "after": "b"}],
            "avoid": [{"target": "building_7", "margin_m": 20}],
        },
        _flight((125, 45), (35, 200), (35, 455)),
    ),
    (
        "Reach pad A within 20 seconds.",
        {"pad A": ("goal", "pad_A")},
        {"goals": [_goal("a", "reach", "pad_A")], "time_windows": [{"goal": "a", "latest_s": 20}]},
        "UNSAT",
    ),
    (
        "Go to pad B. Follow the red car.",
        {"pad B": ("goal", "pad_B")},
        {
            "goals": [_goal("a", "reach", "pad_B")],
            "uncertainty": [{"reason": "unsupported", "text": "Follow the red car", "span": (13, 31)}],
        },
        "NEED_CLARIFICATION",
    ),
]


def _task(task_id, world, text, mentions, meaning, outcome):
    task_ir = TaskIR.model_validate(meaning)
    mission = None if task_ir.uncertainty else compile_mission(task_ir, world, START)
    flight = None if isinstance(outcome, str) else outcome
    return Task(
        instruction_id=task_id,
        map_id="riverside",
        natural_language_instruction=text,
        initial_state=START,
        entity_annotations=[
            {
                "text": words,
                "span": (text.index(words), text.index(words) + len(words)),
                "entity_ids": ids,
                "role": role,
            }
            for words, (role, *ids) in mentions.items()
        ],
        gold_task_ir=task_ir.model_dump_json(exclude_defaults=True),
        gold_ltl=mission and to_text(mission.ltl),
        gold_stl=mission and to_text(mission.stl),
        satisfiability_label="SAT" if flight else outcome,
        reference_trajectory=flight,
        failure_type=None if flight else "deadline" if mission else "unsupported",
        oracle_cost=flight and flight[-1][0],
        task_type="reach_avoid" if flight else "ambiguous_impossible",
        tags=(),
    )


@pytest.fixture(scope="session")
def small_data(riverside, tmp_path_factory):
    """The same six missions in each split, with ids such as dev-0."""
    folder = tmp_path_factory.mktemp("data")
    splits = dict.fromkeys(("train", "dev", "test"), len(MISSIONS))
    (folder / "dataset.json").write_text(json.dumps({"version": "0.1", "hash": "ab" * 32, "seed": 0, "splits": splits}))
    for split in splits:
        (folder / split).mkdir()
        tasks = [_task(f"{split}-{number}", riverside, *mission) for number, mission in enumerate(MISSIONS)]
        (folder / split / "tasks.jsonl").write_text("".join(task.model_dump_json() + "\n" for task in tasks))
        row = {"map_id": "riverside", "map": riverside.map.model_dump_json()}
        (folder / split / "maps.jsonl").write_text(json.dumps(row))
    return folder


@pytest.fixture(scope="session")
def small_train(small_data):
    return train_examples(small_data)


@pytest.fixture(scope="session")
def riverside_task(riverside):
    def task(text):
        return AgentInput(instruction_id="t", natural_language_instruction=text, initial_state=START, map=riverside.map)

    return task


class StandIn(ThreadingHTTPServer):
    """Answers from `script` in turn, repeating the last entry.

    An entry is the reply's text, an HTTP status, "hang", "too long", bytes, or a dict of `choice` and `usage` fields.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.requests, self.closing = ["Hello."], [], threading.Event()
        self.objection = lambda request: None
        """What the server has against a request, which it then answers with 400."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(200, {"object": "list", "data": [{"id": "tiny"}]})

    def do_POST(self):
        server = self.server
        entry = server.script[min(len(server.requests), len(server.script) - 1)]
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if objection := server.objection(server.requests[-1]):
            self._send(400, {"error": {"message": objection}})
        elif entry == "hang":
            server.closing.wait()
        elif entry == "too long":
            self._send(400, {"error": {"message": "request (9000 tokens) exceeds the available context size"}})
        elif isinstance(entry, int):
            self._send(entry, {"error": {"message": f"no luck with {self.headers['Authorization']}"}})
        elif isinstance(entry, bytes):
            self._send(200, entry)
        else:
            fields = {"text": entry} if isinstance(entry, str) else entry
            choice = {"message": {"role": "assistant", "content": fields["text"]}, "finish_reason": "stop", "index": 0}
            usage = {"prompt_tokens": 5000, "completion_tokens": 7, "total_tokens": 5007} | fields.get("usage", {})
            self._send(200, {"model": "tiny", "choices": [choice | fields.get("choice", {})], "usage": usage})

    def _send(self, status, body):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After", "0")
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
