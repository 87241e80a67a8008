import csv
import json
import re
import subprocess
import sys
from html import unescape
from pathlib import Path

import pytest

from relay_events.audit.answers_csv import COLUMNS, write_answers
from tests.support import backlog, forging
from tests.support.project import PEOPLE

DOCS = Path(__file__).resolve().parents[2] / "docs"


def words_of(folder):
    page = (folder / "report.html").read_text().partition("</style>")[2]
    return " ".join(unescape(re.sub("<[^>]*>", "", re.sub("</?td[^>]*>", " ", page))).split())


def rows_of(folder):
    with (folder / "decisions.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def shown(project):
    """The hash of the one piece of evidence in a short log: the card that its one answer was given to."""
    project.create(people=PEOPLE).open().app.do(backlog.AUTHOR, backlog.question)
    project.relay("answer", "D1", 1)
    return project.events("decision.answered")[0]["data"]["answer"]["shown"]


def test_a_bundle_is_the_log_byte_for_byte_and_checks_without_relay(kept, exported, tmp_path):
    out = tmp_path / "new" / "out"
    kept.relay("audit", "export", out)
    for name in ("log.jsonl", "head"):
        assert (out / name).read_bytes() == (exported / name).read_bytes()
    assert sorted(p.name for p in out.glob("evidence/*")) == sorted(p.name for p in exported.glob("evidence/*"))

    script = re.search("```python\n(.*?)```", (DOCS / "audit.md").read_text(), re.DOTALL)[1]
    assert len(script.splitlines()) <= 10
    assert " ".join(script.split()) in words_of(out)

    def check():
        return subprocess.run([sys.executable, "-ISc", script], cwd=out, capture_output=True, text=True, check=False)

    assert check().stdout == f"whole, up to {(out / 'head').read_text()}"
    next(out.glob("evidence/*")).write_text("other")
    assert "was altered" in check().stderr
    forging.write(out, forging.read(out)[:-1])
    assert "does not end at its head" in check().stderr
    assert kept.refused("audit", "export", out)["code"] == "not_empty"


def test_the_report_says_what_changed_why_who_decided_and_what_they_saw(kept, tmp_path):
    (tmp_path / "out").mkdir()
    kept.relay("audit", "export", tmp_path / "out")
    words = words_of(tmp_path / "out")
    for sentence in (
        "The record passed every check",
        "Customers whose card is declined see a blank page",
        "pm answered: Try another card",
        "author took this answer back",
        "Payment declined recommended",
        "payments approved the edits to pay/decline.py, pay/limits.py",
        "payments asked for changes",
        "This answer came after this change had entered the product",
        "payments asked on",
        "Is the number logged?",
        "What payments was shown. It changes code that you own. The tests pass.",
        "4 Drop the old carts table cannot be undone author lead",
        "3 Translate the basket into German author a rule",
        "This approval was of another version of the work",
        "this cannot be undone",
        "Rule L1, which author switched on",
        "Allow five tries",
        "Gift cards were refunded too",
        "Approved for release",
        "It held a customer's name",
    ):
        assert sentence in words
    assert [(row["id"], row["by"], row["outcome"]) for row in rows_of(tmp_path / "out")][:5] == [
        ("D1", "author", "undone"),
        ("D1", "pm", "stands"),
        ("D2", "author", "stands"),
        ("D3", "L1", "overturned"),
        ("D3", "author", "stands"),
    ]


def test_a_range_limits_the_report_but_not_the_log(kept, exported, tmp_path):
    kept.relay("audit", "export", tmp_path / "out", "--range", f"{kept.lane(2)['commit']}..{kept.lane(4)['commit']}")
    words = words_of(tmp_path / "out")
    assert re.findall(r"Change (\d+) [A-Z]", words) == ["3", "4"]
    assert not re.search("declined|Allow five tries|Approved for release|Gift cards", words)
    assert {row["id"] for row in rows_of(tmp_path / "out")} == {"D3", "D4"}
    assert forging.read(tmp_path / "out") == forging.read(exported)
    for name, code in (("HEAD..HEAD", "empty_range"), ("a...b", "bad_range"), ("--all..HEAD", "bad_revision")):
        assert kept.refused("audit", "export", tmp_path / "none", f"--range={name}")["code"] == code
    assert not list(tmp_path.glob("*none*"))


def test_a_bundle_of_a_faulty_log_says_so_and_can_still_be_restored(project, shown, tmp_path):
    evidence = project.open().journal.folder / "evidence"
    (evidence / shown[:2] / shown).write_text("other")
    assert not project.json("audit", "export", tmp_path / "out", code=1)["ok"]
    assert "Do not rely on this report" in words_of(tmp_path / "out")
    project.configure(project="restored")
    assert "faults before it was exported" in project.relay("audit", "import", tmp_path / "out").err


def test_evidence_in_a_field_without_its_mark_is_exported_too(project, tmp_path):
    hash = project.create().open().journal.evidence.put(b"unmarked")
    project.relay("add", hash)
    project.relay("audit", "export", tmp_path / "out")
    assert (tmp_path / "out" / "evidence" / hash).read_bytes() == b"unmarked"


def test_an_empty_log_exports_and_verifies(project, tmp_path):
    assert project.create().json("audit", "export", tmp_path / "out")["events"] == 0
    assert "No change came through Relay" in words_of(tmp_path / "out")


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("\t @SUM(A1)", "'\t @SUM(A1)"),
        ("\r-2", "'-2"),
        ("a;+cmd", "a;'+cmd"),
        ('Größe, "so"\nx = 1', 'Größe, "so"\nx = 1'),
    ],
)
def test_no_cell_is_a_formula(tmp_path, text, cell):
    answer = {**dict.fromkeys([*COLUMNS, "undone", "overturned"]), "lanes": [1], "answer": text}
    write_answers(tmp_path / "decisions.csv", [answer])
    assert rows_of(tmp_path)[0]["answer"] == cell


def test_an_import_takes_only_an_unaltered_bundle_into_an_empty_store(project, bundle):
    lines, evidence = forging.read(bundle), next(bundle.glob("evidence/*"))
    forging.write(bundle, lines[:-1])
    assert project.json("audit", "import", bundle, code=1)["error"]["code"] == "cut_short"
    forging.write(bundle, lines)
    kept = evidence.read_bytes()
    evidence.write_text("other")
    assert project.json("audit", "import", bundle, code=1)["error"]["code"] == "evidence_altered"
    evidence.write_bytes(kept)
    assert project.events() == []

    project.relay("add", "Something else")
    assert project.refused("audit", "import", bundle)["code"] == "store_not_empty"
    assert not project.open().journal.evidence.has(evidence.name)


def test_an_interrupted_import_is_finished(project, bundle):
    project.open().journal.restore(forging.read(bundle)[:10])
    project.relay("audit", "import", bundle)
    assert project.json("audit", "verify")["head"] == (bundle / "head").read_text().strip()


def test_only_an_admin_erases_and_nothing_brings_it_back(project, shown, tmp_path):
    project.relay("audit", "export", before := tmp_path / "before")
    assert project.refused("audit", "erase", shown)["code"] == "not_allowed"
    assert project.refused("audit", "erase", "0123", "--as", "lead")["code"] == "bad_hash"
    assert project.refused("audit", "erase", "a" * 64, "--as", "lead")["code"] == "unknown_evidence"
    project.relay("audit", "erase", shown, "--reason", "A name", "--as", "lead")
    [erased] = project.events("evidence.erased")
    assert (erased["actor"]["name"], erased["data"]["hash"], erased["data"]["reason"]) == ("lead", shown, "A name")
    assert project.refused("audit", "import", before)["code"] == "store_not_empty"
    assert project.json("audit", "verify")["erased"] == 1

    project.open().journal.evidence.put((before / "evidence" / shown).read_bytes())
    assert [note["code"] for note in project.json("audit", "verify")["notes"]] == ["not_erased"]
    project.relay("audit", "export", tmp_path / "out")
    assert not (tmp_path / "out" / "evidence" / shown).exists()


def test_rebuilding_changes_no_answer(shop):
    before = (shop.json("lanes"), shop.json("why", "ui.css:1"))
    assert shop.json("audit", "rebuild") == {"position": len(shop.events())}
    assert json.dumps((shop.json("lanes"), shop.json("why", "ui.css:1"))) == json.dumps(before)
