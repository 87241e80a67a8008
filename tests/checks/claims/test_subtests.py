"""Tests that stand inside another, as with tape, tap and `node:test`."""

import pytest

from tests.support.diffs import findings

LIMIT = "t.test('obeys the limit', function (st) { st.same(parse('a&b', { limit: 1 }), ['a']); st.end(); });\n"
DOTS = "st.test('splits at dots', function (sst) { sst.equal(depth('x.y.z'), 3); sst.end(); });\n"
COMMAS = "st.test('keeps commas', (sst) => { sst.ok(isFlat('p,q')); sst.end(); });\n"
SUITE = f"test('parse', function (t) {{\n{LIMIT}t.test('keys', function (st) {{\n{DOTS}{COMMAS}}});\nt.end();\n}});\n"


def harm(after, before=SUITE):
    found = findings({"test/parse.js": before}, {"test/parse.js": after})
    return [each.message.partition(", though")[0].removeprefix("The test ") for each in found]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (LIMIT, "", "'obeys the limit' was deleted"),
        (DOTS, "", "'splits at dots' was deleted"),
        ("st.same(parse('a&b', { limit: 1 }), ['a']);", "", "'obeys the limit' was emptied"),
        ("sst.equal(depth('x.y.z'), 3);", "depth('x.y.z');", "'splits at dots' was stripped of its assertions"),
        ("'keeps commas',", "'keeps commas', { skip: true },", "'keeps commas' was skipped"),
    ],
)
def test_a_parent_does_not_stand_for_a_lost_subtest(old, new, said):
    assert harm(SUITE.replace(old, new)) == [said]


def test_a_parents_old_assertions_do_not_either():
    before = SUITE.replace("\nt.end();", "\nt.same(parse('a&b', { limit: 2 }), ['a', 'b']);\nt.end();")
    assert harm(before.replace(LIMIT, ""), before) == ["'obeys the limit' was deleted"]


def test_a_parent_with_a_new_title_does_not_either():
    assert harm(SUITE.replace(DOTS, "").replace("'keys'", "'names'")) == ["'splits at dots' was deleted"]


@pytest.mark.parametrize(
    "after",
    [
        SUITE.replace("sst", "inner").replace("3)", "4)"),
        SUITE.replace("'keys'", "'names'").replace("3)", "4)"),
        SUITE.replace(DOTS, "st.equal(depth('x.y.z'), 3);\n"),
        SUITE.replace(
            DOTS, "[['x.y.z', 3]].forEach(([k, n]) => st.test(k, (u) => { u.equal(depth(k), n); u.end(); }));\n"
        ),
    ],
)
def test_subtests_may_be_reworked(after):
    assert harm(after) == []


def test_a_patterns_test_is_no_subtest():
    text = "test('slug', (t) => { t.ok(SLUG.test('a-b')); t.ok(SLUG.test('c')); });"
    assert harm(text.replace(" t.ok(SLUG.test('c'));", ""), text) == []
