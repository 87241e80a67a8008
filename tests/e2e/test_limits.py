"""The limits on a project's size, each lowered so that it is quick to reach."""

from relay_events.application import limits
from relay_events.runner import merging


def test_no_lane_is_added_past_the_limit_until_one_ends(project, monkeypatch):
    monkeypatch.setattr(limits, "OPEN_LANES", 1)
    assert project.create().refused("run", "First", "Second")["code"] == "too_many"
    project.relay("add", "First")
    assert project.refused("add", "Second")["code"] == "too_many"
    project.relay("cancel", 1)
    assert project.json("add", "Second")["lane"] == 2


def test_a_diff_of_too_many_files_blocks_its_lane(project, monkeypatch):
    monkeypatch.setattr(merging, "MOST_PATHS", 2)
    project.create().script("Generate", build=[{"write": {"a.txt": "a", "b.txt": "b", "c.txt": "c"}}])
    project.run("Generate", code=1)
    assert "changes 3 files, and the limit is 2" in project.lane()["reason"]


def test_a_diff_of_too_many_bytes_blocks_its_lane(project, monkeypatch):
    monkeypatch.setattr(merging, "LARGEST_EVIDENCE", 1000)
    project.create().script("Generate", build=[{"write": {"a.txt": "a\n" * 500}}])
    project.run("Generate", code=1)
    assert "bytes, and the limit is 1,000" in project.lane()["reason"]


def test_a_huge_text_file_lands_without_being_read_line_by_line(project):
    project.create().script("Export", build=[{"shell": "seq 1000000 > orders.csv"}])
    project.run("Export")
    assert "over 5 MiB" in project.refused("why", "orders.csv:1")["message"]
