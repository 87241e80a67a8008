"""Short runs of the benchmarks that check attribution."""

from benchmarks.provenance.histories import History, Score
from benchmarks.provenance.replay import replay


def test_random_histories_credit_no_wrong_lane_step_or_decision(tmp_path):
    score = Score()
    for seed in range(3):
        history = History(tmp_path / str(seed), seed)
        history.play(8)
        history.score(score)
    assert score.wrong == []
    assert score.counts["distinctive traced"] >= 0.99 * score.counts["distinctive"] > 100
    assert score.counts["blame wrong"] > 0


def test_a_replay_agrees_with_blame_but_for_formatting(project, tmp_path):
    project.commit({"a.py": "first = load('one')\n"})
    project.commit({"a.py": 'first = load("one")\nsecond = load("two")\n'})
    verdicts, _ = replay(project.folder, 2, tmp_path / "replay")
    assert verdicts == {"same lane as `git blame`": 1, "an earlier lane": 1}
