import json

from benchmarks.baseline_replay import main


def test_answers_on_file_are_replayed_turn_by_turn(small_data, tmp_path, capsys):
    def run(number, key, reply):
        (tmp_path / "react" / f"answers-{number}.jsonl").write_text(json.dumps({"key": key, "reply": reply}))
        main([str(tmp_path), "react", "--data", str(small_data), "--limit", "1"])

    main([str(tmp_path), "react", "--data", str(small_data), "--limit", "1"])
    prompts = tmp_path / "react" / "prompts.txt"
    assert "===== key dev-2/1" in prompts.read_text()
    run(1, "dev-2/1", [{"action": "go_to", "place": "pad_Z"}, {"action": "finish"}])
    assert "===== key dev-2/2" in prompts.read_text() and "Failed: " in prompts.read_text()
    steps = [{"action": "max_altitude", "value": 70}, {"action": "land", "place": "pad_B"}, {"action": "finish"}]
    run(2, "dev-2/2", steps)
    assert capsys.readouterr().out.endswith("react: 1 success\n") and not prompts.exists()
