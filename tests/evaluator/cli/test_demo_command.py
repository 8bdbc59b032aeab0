import json


def test_the_demo_ends_with_a_leaderboard_from_real_scores(cli, tmp_path):
    done = cli("demo", "--out", tmp_path, "--limit", 4)
    assert done.code == 0
    ess = {
        path.parent.name: json.loads(path.read_text())["metrics"]["ess"] for path in tmp_path.glob("*/*/result.json")
    }
    assert (ess["gold"], ess["hover"], ess["refuse"]) == (1, 0, 0)
    answers = (tmp_path / "runs/vera/predictions.jsonl").read_text(encoding="utf-8").splitlines()
    assert [json.loads(line)["decision"] != "ERROR" for line in answers] == [True] * 4
    assert "data 2.0.0" in done.out and "Gold answers" in done.out
    assert "template" in (tmp_path / "leaderboard" / "table.md").read_text(encoding="utf-8")
