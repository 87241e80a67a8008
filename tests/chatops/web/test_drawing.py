"""Diffs, highlighted code and handoff zones."""

import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chatops.web import diffs, lane_progress
from chatops.web.highlight import highlight

PATCH = r"""diff --git a/db/1.sql b/db/1.sql
index 1..2 100644
--- a/db/1.sql
+++ b/db/1.sql
@@ -7,2 +7,2 @@ begin
--- an old remark
+++ a new one
 SELECT 1;
\ No newline at end of file
diff --git "a/caf\303\251.png" "b/caf\303\251.png"
Binary files differ
diff --git a/old name.txt b/old name.txt
--- a/old name.txt
+++ /dev/null
@@ -1 +0,0 @@
-gone
"""


def test_a_diff_is_numbered_and_a_line_that_looks_like_a_heading_stays_a_line():
    sql, picture, deleted = diffs.parse(PATCH).files
    assert [(line.kind, line.old, line.new, line.text) for line in sql.lines] == [
        ("gap", None, None, "begin"),
        ("removed", 7, None, "-- an old remark"),
        ("added", None, 7, "++ a new one"),
        ("same", 8, 8, "SELECT 1;"),
    ]
    assert (picture.path, picture.remarks) == ("café.png", ["Binary files differ"])
    assert (deleted.path, deleted.tally("removed")) == ("old name.txt", 1)


@pytest.mark.parametrize("counts", ["1", "1,9", "1,0"], ids=["lines follow", "too many", "too few"])
def test_a_hunk_with_wrong_counts_loses_no_line_and_spoils_no_other_file(counts):
    wrong = f"diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +{counts} @@\n-a\n+b\n+DROP\n"
    right = "diff --git a/plan b/y b/plan b/y\n--- a/plan b/y\t\n+++ b/plan b/y\t\n@@ -5 +5 @@\n-c\n+d\n"
    loose, whole = diffs.parse(wrong + right).files
    assert [line.text for line in loose.lines if line.kind != "same"] == ["a", "b", "DROP"]
    assert (whole.path, [line.new for line in whole.lines]) == ("plan b/y", [None, 5])


def test_a_loose_diff_loses_no_line_and_a_long_one_says_how_many_are_left_out():
    [file] = diffs.parse("What changes:\n-a\n+b\n").files
    assert [(line.kind, line.text) for line in file.lines] == [
        ("same", "What changes:"),
        ("removed", "a"),
        ("added", "b"),
    ]
    assert diffs.parse("+a\n" * (diffs.MOST_LINES + 5)).left_out == 5


@settings(max_examples=60, deadline=None, database=None)
@given(st.sampled_from(["a.py", "a.html", "a.sql", "a"]), st.lists(st.text("<>&\"'#/*\\ \tab=\u2028")))
def test_highlighting_keeps_every_line_as_it_is(path, lines):
    assert [html.unescape(re.sub("</?span[^>]*>", "", line)) for line in highlight(path, lines)] == lines


def test_characters_that_disguise_code_are_spelt_out():
    assert highlight("a", ["ok\u202e"]) == ["ok⟨U+202E⟩"]


@pytest.mark.parametrize(
    ("stage", "phase", "handoffs", "marks"),
    [
        ("test", "check", [], "passed ahead ahead ahead ahead"),
        ("test", "check", [("test", "relay", "inconclusive")], "passed unsure ahead ahead ahead"),
        ("build", "build", [("test", "relay", "failed")], "passed back ahead ahead ahead"),
        (
            "build",
            "build",
            [("test", "test", "passed"), ("review", "review", "failed")],
            "passed ahead ahead back ahead",
        ),
        ("land", "land", [("review", "review", "failed")], "passed passed passed passed ahead"),
    ],
)
def test_a_zone_is_ticked_only_once_the_lane_is_through_it(stage, phase, handoffs, marks):
    judged = [{"stage": at, "by": by, "result": result, "codes": []} for at, by, result in handoffs]
    row = {"lane": 1, "state": "running", "column": "in progress", "stage": stage, "phase": phase, "handoffs": judged}
    [drawn] = lane_progress.draw([row | {"prompt": "Add it", "activity": None}], [], running=True)
    assert [zone.mark for zone in drawn.zones] == marks.split()
