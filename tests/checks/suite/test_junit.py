import os
import subprocess

import pytest

from relay_events.checks.suite import junit
from relay_events.checks.suite.junit import BadReport, read_reports
from relay_events.checks.suite.results import Result
from tests.support.tools import require


def report(inside=""):
    return f'<testsuite><testcase classname="cart" name="é">{inside}</testcase></testsuite>'


def test_no_report_differs_from_an_empty_one(tmp_path):
    (tmp_path / "coverage.xml").write_text("<coverage/>")
    assert read_reports(tmp_path) is read_reports(tmp_path / "absent") is None
    (tmp_path / "all.xml").write_text("<testsuites/>")
    assert read_reports(tmp_path) == ()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("inside", "result"),
    [("", "passed"), ("<flakyFailure/>", "passed"), ("<error/>", "failed"), ("<skipped/>", "skipped")],
)
def test_results(tmp_path, encoding, inside, result):
    (tmp_path / "a.xml").write_text(report(inside), encoding)
    assert read_reports(tmp_path) == (Result("cart::é", result, retried="flaky" in inside),)


def test_a_failure_counts_however_it_is_spelt(tmp_path):
    cases = '<TestCase name="a"><Failure/></TestCase><testcase name="b" status="FAILED "/>'
    (tmp_path / "a.xml").write_text(f'<x:testsuite xmlns:x="x">{cases}</x:testsuite>')
    assert read_reports(tmp_path) == (Result("a", "failed"), Result("b", "failed"))


def test_each_test_of_a_name_counts_across_nested_files(tmp_path):
    (tmp_path / "m").mkdir()
    for name, inside in (("a.xml", ""), ("m/b.XML", "<failure/>"), ("z.xml", "")):
        (tmp_path / name).write_text(report(inside))
    assert [each.outcome for each in read_reports(tmp_path)] == ["passed", "failed", "passed"]


def test_pytest_reports_a_test_again_for_its_teardown(tmp_path):
    cases = '<testcase classname="a" name="b"><failure/></testcase><testcase classname="a" name="b"><error/></testcase>'
    (tmp_path / "a.xml").write_text(f'<testsuite name="pytest">{cases}</testsuite>')
    assert read_reports(tmp_path) == (Result("a::b", "failed"),)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not usable XML"),
        (report()[:-5], "not usable XML"),
        ('<?xml version="1.0" encoding="martian"?><a/>', "encoding"),
        ('<!DOCTYPE a [<!ENTITY b "c"><!ENTITY d "&b;&b;">]><testsuite>&d;</testsuite>', "entities"),
        ("<a>" * 200, "too deeply"),
        (report("x" * 2000), "past"),
    ],
    ids=range(6),
)
def test_a_bad_report_names_its_cause(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(junit, "MAX_BYTES", 1000)
    (tmp_path / "a.xml").write_text(content)
    with pytest.raises(BadReport, match=f"a.xml.*{cause}"):
        read_reports(tmp_path)


@pytest.mark.parametrize(("make", "cause"), [(os.mkfifo, "regular"), (lambda path: path.symlink_to("b"), "link")])
def test_only_regular_files_are_opened(tmp_path, make, cause):
    make(tmp_path / "a.xml")
    with pytest.raises(BadReport, match=cause):
        read_reports(tmp_path)


def test_node_gives_the_same_ids_in_two_worktrees(tmp_path):
    results = []
    for folder in (tmp_path / "lane 1", tmp_path / "lane 2"):
        folder.mkdir()
        (folder / "broken.test.js").write_text("throw 1")
        (folder / "cart.test.js").write_text(
            "const {describe, it} = require('node:test');"
            "describe('a', () => it('works', () => {})); describe('b', () => it('works', () => { throw 1 }))"
        )
        command = [require("node"), "--test", "--test-reporter=junit", "--test-reporter-destination=all.xml"]
        subprocess.run(command, cwd=folder, check=False)
        results.append(read_reports(folder, folder))
    assert results[0] == results[1]
    assert sorted(each.outcome for each in results[0]) == ["failed", "failed", "passed"]
