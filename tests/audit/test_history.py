import json

from benchmarks.history import generate, line_of


def test_the_benchmarks_history_is_a_log_that_verifies_and_explains(project, tmp_path):
    history = generate(tmp_path, 500)
    assert (history.root, history.home) == (project.root, project.home)
    found = project.json("audit", "verify")
    assert (found["events"], found["landings"], found["anchors"]) == (history.events, history.lanes, history.lanes)
    assert project.states() == ["landed"] * history.lanes
    for lane in (1, 2, history.lanes):
        told = json.loads(project.relay("why", "{}:{}".format(*line_of(lane)), "--json").out)
        assert (told["lane"], told["decisions"][0]["id"], told["decisions"][0]["link"]) == (
            lane,
            f"D{lane}",
            "declared",
        )
