"""`uav-eval publish` against a stand-in for the Hub on the loopback interface."""

import base64
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from uav_nl2stl import dataset

PACKAGE = dataset.data_folder().parent
TOKEN = "hf_stand_in"


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, value, status=200):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.server.paths.append(self.path)
        if self.path.startswith("/api/datasets/lab/uav"):
            return self.reply({"id": "lab/uav", "private": False})
        return self.reply({}, 404)

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.paths.append(self.path)
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.reply({"error": "Invalid credentials"}, 401)
        if self.path == "/api/repos/create":
            server.created = json.loads(body)
            return self.reply({"url": f"{server.url}/datasets/lab/uav"})
        if self.path == "/api/datasets/lab/uav/preupload/main":
            modes = {"uploadMode": "regular", "shouldIgnore": False}
            return self.reply({"files": [{"path": file["path"], **modes} for file in json.loads(body)["files"]]})
        if self.path == "/api/datasets/lab/uav/commit/main":
            files = [row["value"] for row in map(json.loads, body.splitlines()) if row["key"] == "file"]
            server.files = {file["path"]: base64.b64decode(file["content"]) for file in files}
            return self.reply({"commitUrl": f"{server.url}/datasets/lab/uav/commit/{'a' * 40}", "commitOid": "a" * 40})
        return self.reply({}, 200 if self.path == "/api/validate-yaml" else 404)


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.url, server.paths, server.files = f"http://127.0.0.1:{server.server_port}", [], {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def publish(hub, tmp_path):
    """In a process of its own, which knows no endpoint but the stand-in and no token but the one given."""

    def run(*arguments, token=TOKEN, data=None):
        kept = {
            k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING")) and "proxy" not in k.lower()
        }
        own = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "HF_TOKEN": token, "HF_HUB_DISABLE_TELEMETRY": "1"}
        moved = f"import uav_nl2stl.dataset as d; d.__file__ = {str(data / 'dataset.py')!r}; " if data else ""
        command = [sys.executable, "-c", f"{moved}from uav_eval.cli import main; main()", "publish", *arguments]
        return subprocess.run(command, env=kept | own, capture_output=True, text=True, check=False)

    return run


def test_the_card_and_the_data_arrive_whole_and_nothing_else_does(publish, hub):
    finished = publish("lab/uav")
    assert (finished.returncode, finished.stdout) == (0, f"published {hub.url}/datasets/lab/uav/commit/{'a' * 40}\n")
    assert hub.created["type"] == "dataset"
    shipped = [PACKAGE / "README.md", PACKAGE / "mission.png", *(PACKAGE / "data").rglob("*")]
    assert hub.files == {path.relative_to(PACKAGE).as_posix(): path.read_bytes() for path in shipped if path.is_file()}


def test_a_dry_run_needs_no_token_and_sends_nothing(publish, hub):
    finished = publish("lab/uav", "--dry-run", token="")
    assert (finished.returncode, hub.paths) == (0, [])
    assert "data/test/tasks.jsonl" in finished.stdout


@pytest.mark.parametrize(
    ("arguments", "token", "words"),
    [
        (["lab/uav/more"], TOKEN, "write it as OWNER/NAME"),
        (["lab/uav"], "", "set HF_TOKEN"),
        (["lab/uav"], "hf_wrong", "401"),
        (["lab/uav", "--private"], TOKEN, "is public"),
    ],
)
def test_a_refusal_is_one_line_and_uploads_nothing(publish, hub, arguments, token, words):
    finished = publish(*arguments, token=token)
    assert (finished.returncode, finished.stderr.count("\n"), hub.files) == (2, 1, {})
    assert words in finished.stderr


def test_changed_data_is_not_published(publish, hub, tmp_path):
    data = shutil.copytree(PACKAGE / "data", tmp_path / "package" / "data")
    with (data / "dev" / "tasks.jsonl").open("a") as tasks:
        tasks.write("{}\n")
    finished = publish("lab/uav", data=data.parent)
    assert (finished.returncode, hub.paths) == (2, [])
    assert "run `uav-eval audit`" in finished.stderr
