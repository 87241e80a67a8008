"""Short runs of the benchmarks that check attribution."""

from benchmarks.provenance.histories import History, Score
from benchmarks.provenance.replay import replay
from benchmarks.provenance.vetoes import VETOES, without


def test_a_random_history_credits_no_wrong_lane_step_or_decision(tmp_path):
    """This one has reverts, a rebase and a squash."""
    history, score = History(tmp_path, seed=1), Score()
    history.play(8)
    history.score(score)
    assert score.wrong == []
    assert score.counts["distinctive traced"] >= 0.99 * score.counts["distinctive"] > 50
    assert score.counts["blame wrong"] > 0


def test_a_replay_agrees_with_blame_but_for_formatting(project, tmp_path):
    project.commit({"a.py": "first = load('one')\n"})
    project.commit({"a.py": 'first = load("one")\nsecond = load("two")\n'})
    score = replay(project.folder, 2, tmp_path / "replay")
    assert (score.counts["distinctive"], score.counts["distinctive traced"]) == (2, 1)
    assert (score.counts["new"], score.counts["new traced"]) == (1, 1)
    assert [said.rpartition(": ")[2] for said in score.wrong] == ["lane 1; by git 2"]


def test_each_veto_can_be_switched_off(project):
    project.land({"a.py": "INVOICE_LIMIT = 95443\n"})
    project.commit({"a.py": "INVOICE_LIMIT = 7\n", "b.py": "INVOICE_LIMIT = 95443\n"})
    with without(VETOES):
        assert project.owners("b.py") == "1"
    assert project.owners("b.py") == "."
