"""Questions about lines with only a clone and a bundle, and about a range of commits."""

import json
import shutil

import pytest

from relay_events.audit.verification import MOST_LISTED, Verification
from tests.support import repos


@pytest.mark.parametrize(
    "question",
    [("why", "pay/decline.py:1-3", "--evidence"), ("why", "basket.css:1", "--json"), ("blame", "pay/decline.py")],
)
def test_a_bundle_tells_what_the_log_tells_and_needs_no_settings_or_state(kept, project, bundle, question, monkeypatch):
    told = kept.relay(*question).out
    before = {file: file.stat().st_mtime_ns for file in bundle.rglob("*")}
    monkeypatch.setenv("RELAY_HOME", str(nowhere := bundle.parent / "nowhere"))
    (project.root / "relay.toml").write_text("not [ settings")
    assert project.relay(*question, "--from", bundle).out == told
    assert not nowhere.exists()
    assert {file: file.stat().st_mtime_ns for file in bundle.rglob("*")} == before


def test_an_altered_bundle_or_another_folder_tells_nothing(project, bundle):
    assert project.refused("why", "ui.css:1", "--from", project.root)["code"] == "no_bundle"
    log = bundle / "log.jsonl"
    log.write_bytes(log.read_bytes().replace(b"Try another card", b"Try another bank"))
    assert "The bundle is damaged" in project.json("why", "ui.css:1", "--from", bundle, code=1)["error"]["message"]


def test_missing_evidence_never_hides_a_worse_fault():
    found = Verification()
    found.fail("bad_signature", 5000, "")
    for position in range(MOST_LISTED + 1):
        found.fail("evidence_missing", position, "")
    assert [problem.position for problem in found.problems] == [*range(MOST_LISTED - 1), 5000]


def test_a_bundle_without_a_landings_footprint_tells_nothing_but_other_evidence_may_lack(project, bundle):
    events = [event for line in (bundle / "log.jsonl").read_text().splitlines() for event in json.loads(line)["events"]]
    footprints = {event["data"]["footprint"] for event in events if event["type"] == "lane.landed"}
    landing = project.git("log", "-1", "--format=%H", "--", "pay/decline.py")
    squash = project.git("commit-tree", "-p", f"{landing}~1", "-m", "Release", f"{landing}^{{tree}}")
    asked = ("blame", "pay/decline.py", "--rev", squash, "--from", bundle)
    whole = project.json(*asked)
    for file in (bundle / "evidence").iterdir():
        if file.name not in footprints:
            file.unlink()
    assert project.json(*asked) == whole and "relay" in {line["origin"] for line in whole}
    shutil.rmtree(bundle / "evidence")
    assert project.refused(*asked)["code"] == "evidence_missing"


def test_a_range_of_landings_passes_but_not_without_its_log(project, bundle):
    landing = project.git("log", "-1", "--format=%H", "--", "pay/decline.py")
    asked = ("blame", "--range", f"{landing}~1..{landing}")
    found = project.json(*asked, "--from", bundle)
    assert (found["ok"], found["lines"], found["written"]) == (True, [], 4)
    assert {line["origin"] for line in project.json(*asked, code=1)["lines"]} == {"unknown"}


def test_a_range_lists_what_people_wrote_but_not_what_they_moved_or_took_back(shop):
    start = repos.commit(shop.root, {})
    text = (shop.root / "pay/decline.py").read_text()
    repos.commit(shop.root, {"pay/decline.py": f"{text}\nRETRIES = 4\n", "note.txt": "soon gone\n"})
    shop.git("mv", "pay/decline.py", "pay/moved.py")
    shop.git("rm", "note.txt")
    repos.commit(shop.root, {"art/logo.png": "\0\1"}, "Tidy\n\nRelay-Lane: 1")
    asked = ("blame", "--range", f"{start}..")
    found = shop.json(*asked, code=1)
    assert [(line["path"], line["text"], line["origin"]) for line in found["lines"]] == [
        ("pay/moved.py", "RETRIES = 4", "other")
    ]
    assert found["binary"] == ["art/logo.png"]
    first, *_, last = shop.relay(*asked, code=1).out.splitlines()
    assert first.startswith(f"pay/moved.py:{found['lines'][0]['line']}: Author, ")
    assert last.endswith("wrote 1 line, of which 1 came from no known lane.")
    here = json.loads(shop.relay(*asked, ".", "--json", cwd=shop.root / "art", code=1).out)
    assert (here["lines"], here["binary"]) == ([], ["art/logo.png"])
    assert shop.json(*asked, "ui.css")["ok"]


def test_a_persons_line_that_may_have_moved_is_listed_too(project):
    project.create()
    start = repos.commit(project.root, {"a.py": "INVOICE_LIMIT = 95443\n"})
    repos.commit(project.root, {"a.py": "INVOICE_LIMIT = 7\n", "b.py": "INVOICE_LIMIT = 95443\n"})
    found = project.json("blame", "--range", f"{start}..", code=1)["lines"]
    assert [(line["path"], bool(line["note"])) for line in found] == [("a.py", False), ("b.py", True)]


def test_a_squash_of_landings_passes(shop):
    landing = shop.git("log", "-1", "--format=%H", "--", "pay/decline.py")
    squash = shop.git("commit-tree", "-p", f"{landing}~1", "-m", "Release", f"{landing}^{{tree}}")
    assert shop.json("blame", "--range", f"{landing}~1..{squash}")["ok"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ([], "usage"),
        (["--range", "HEAD~1..", "--rev", "HEAD"], "usage"),
        (["--range", "nowhere..HEAD"], "bad_revision"),
        (["--range", "HEAD..HEAD~1"], "empty_range"),
        (["--range", "HEAD~1..", "misspelt"], "no_such_file"),
    ],
)
def test_bad_ranges_are_refused(kept, arguments, code):
    assert kept.refused("blame", *arguments)["code"] == code
