import json
import shutil

import pytest

from tests.support import repos
from tests.support.formats.sample import WORDS

BEFORE_THE_EDIT = "HEAD^{/Allow five tries}~1"


def links(told):
    return [(decision["id"], decision["link"], decision["answer"]) for decision in told["decisions"]]


def test_a_line_leads_to_its_whole_story_and_each_item_to_its_event(kept):
    told, log = kept.json("why", "pay/decline.py:3"), {entry["position"]: entry for entry in kept.events()}
    assert (told["origin"], told["lane"], told["matched_by"]) == ("relay", 1, "commit")
    assert told["commit"] == kept.lane(1)["commit"]
    assert (told["step"]["number"], told["step"]["model"], told["specs"]["paths"]) == (1, "scripted", ["specs/**"])
    assert [(each["number"], each["declared"]) for each in told["requirements"]] == [(1, True), (2, False)]
    # The first answer, "Payment declined", was undone.
    assert links(told) == [("D1", "declared", "Try another card")]
    [answer], [approval] = told["decisions"], told["approvals"]
    assert (answer["by"], answer["via"], answer["words"], answer["opened_evidence"]) == ("pm", "cli", WORDS, True)
    assert [option["label"] for option in answer["card"]["options"]] == ["Payment declined", "Try another card"]
    assert (approval["id"], approval["by"], approval["via"], approval["verified"]) == ("R2", "payments", "slack", True)
    assert [(key["key"], key["step"]) for key in told["keys"]] == [("test", 2), ("review", 2)]
    assert (told["checks"][-1]["stage"], told["checks"][-1]["result"]) == ("land", "passed")
    items = [told["prompt"], told["step"], answer, told["checks"][-1], approval, told["landed"], *told["signoffs"]]
    assert [log[item["position"]]["type"] for item in items] == [
        *("lane.added", "lane.stepped", "decision.answered", "lane.checked"),
        *("review.approved", "lane.landed", "signoff.signed"),
    ]
    text = kept.relay("why", "pay/decline.py:3", "--evidence").out
    for words in (WORDS, "2. Try another card  (chosen)", "│ 1 passed", "payments (slack, verified) approved"):
        assert words in text


def test_a_link_is_as_strong_as_the_record_shows(kept):
    lines = kept.json("why", "pay/decline.py:1-3")
    assert [line["decisions"][0]["link"] for line in lines] == ["step", "step", "declared"]
    assert links(kept.json("why", "pay/limits.py:1", "--rev", BEFORE_THE_EDIT)) == [("D1", "lane", "Try another card")]
    told = kept.relay("why", "pay/decline.py:1-3").out
    assert (told.count("Lane 1\n"), told.count("Landed as"), "As for pay/decline.py:1-2." in told) == (2, 1, True)


def test_a_line_written_before_the_answer_does_not_claim_it(kept):
    assert links(kept.json("why", "de.txt:1")) == []
    assert links(kept.json("why", "ui.css:1")) == [("D2", "step", "Wrap")]
    dropped = kept.json("why", "db/2.sql:1")
    assert (links(dropped), [(each["id"], each["by"]) for each in dropped["confirmations"]]) == ([], [("D4", "lead")])


def test_a_rules_line_leads_to_the_rule_and_keeps_its_answer_through_an_overturn(kept):
    [answer] = kept.json("why", "basket.css:1")["decisions"]
    assert (answer["via"], answer["by"], answer["answer"]) == ("rule", "L1", "Wrap")
    assert [(source["id"], source["by"]) for source in answer["rule"]["sources"]] == [("D2", "author")]
    assert answer["overturned"]["answer"] == "Shrink"
    assert "author accepted rule L1" in kept.relay("why", "basket.css:1").out


def test_a_persons_line_is_theirs_and_says_what_it_replaced(kept):
    told = kept.json("why", "pay/limits.py:1")
    assert (told["origin"], told["lane"], told["author"], told["decisions"]) == ("other", None, "Author", [])
    assert (told["replaced"].strip(), [lane["lane"] for lane in told["earlier"]]) == ("MOST_TRIES_PER_CARD = 3", [1])
    assert "It replaced:\n  │ MOST_TRIES_PER_CARD = 3" in kept.relay("why", "pay/limits.py:1").out


def test_uncommitted_lines_and_paths_from_a_subfolder(shop):
    file = shop.root / "pay/decline.py"
    file.write_text("import os  # \x1b[2J\n" + file.read_text())
    lines = json.loads(shop.relay("blame", "decline.py", "--json", cwd=file.parent).out)
    assert [(line["path"], line["lane"]) for line in lines] == [("pay/decline.py", lane) for lane in (None, 1, 1, 1)]
    assert lines[0]["commit"] is None
    text = shop.relay("why", "../pay/decline.py:1", cwd=file.parent).out + shop.relay("blame", "pay/decline.py").out
    assert ("It is not committed yet" in text, "lane 1 D1" in text, "\x1b" in text) == (True, True, False)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["ui.css"], "bad_line"),
        (["ui.css:0"], "no_such_line"),
        (["ui.css:2"], "no_such_line"),
        (["pay/decline.py:3-1"], "bad_line"),
        (["nothing.py:1"], "no_such_file"),
        (["../elsewhere:1"], "bad_path"),
        (["ui.css:1", "--rev", "nowhere"], "bad_revision"),
    ],
)
def test_bad_places_are_refused(kept, arguments, code):
    assert kept.refused("why", *arguments)["code"] == code


def test_show_lists_the_lines_that_a_decision_shapes_today(shop):
    shop.git("mv", "pay/decline.py", "pay/odd: name.py")
    shop.git("commit", "-m", "Rename")
    lines = [(line["path"], line["line"], line["link"]) for line in shop.json("show", "D1")["lines"]]
    assert lines == [
        ("pay/odd: name.py", 1, "step"),
        ("pay/odd: name.py", 2, "step"),
        ("pay/odd: name.py", 3, "declared"),
    ]
    assert "pay/odd: name.py:3  declared" in shop.relay("show", "D1").out
    assert shop.json("why", "pay/odd: name.py:3")["lane"] == 1
    assert shop.json("show", "D7")["lines"] == []


def test_erased_evidence_leaves_a_story_that_says_so(shop):
    told = shop.json("why", "pay/decline.py:3")
    shop.relay("audit", "erase", told["decisions"][0]["shown"], "--as", "lead")
    assert "is erased or out of reach" in shop.relay("why", "pay/decline.py:3").out
    shop.relay("audit", "erase", shop.events("lane.landed")[0]["data"]["footprint"], "--as", "lead")
    told = shop.json("why", "pay/decline.py:3")
    assert (told["origin"], told["lane"], "lane 1" in told["note"]) == ("unknown", None, True)
    assert shop.json("why", "ui.css:1")["lane"] == 2


@pytest.mark.parametrize("has_another", [False, True])
def test_without_the_log_a_lanes_line_is_unknown_and_the_log_is_named(project, bundle, has_another):
    log = project.git("log", "-1", "--format=%(trailers:key=Relay-Log,valueonly)", "--", "ui.css").partition(":")[0]
    if has_another:
        project.relay("add", "Something else", "--backlog")
    told = project.json("why", "ui.css:1")
    assert (told["origin"], told["lane"], f"its log, {log}, is not here" in told["note"]) == ("unknown", None, True)
    assert log in project.relay("why", "ui.css:1").out
    assert log in project.relay("blame", "ui.css").out
    assert project.json("why", "pay/limits.py:1")["origin"] == "other"


def test_a_line_of_a_landing_that_the_log_has_not_reached_is_unknown(shop):
    trailers = f"Relay-Lane: 99\nRelay-Log: {shop.open().journal.log_id()}:9999:{'0' * 64}"
    repos.commit(shop.root, {"late.py": "LATE_FEE = 5\n"}, f"Add a fee\n\n{trailers}")
    told = shop.json("why", "late.py:1")
    assert (told["origin"], "lane 99" in told["note"]) == ("unknown", True)


def test_a_line_tells_of_the_request_that_caused_it_and_an_earlier_line_does_not(kept):
    place = ("pay/limits.py:1", "--rev", BEFORE_THE_EDIT)
    [asked] = (each for each in kept.json("why", *place)["requirements"] if each["id"])
    assert (asked["text"], asked["by"], asked["review"], asked["fresh"]) == ("Limit the tries", "payments", "R1", True)
    assert "Limit the tries  (A1, asked by payments in R1; new to this step)" in kept.relay("why", *place).out
    assert "Limit the tries" not in kept.relay("why", "pay/decline.py:3").out.partition("Checks")[0]


def test_a_long_history_gets_changed_paths_in_gits_commit_graph(shop, monkeypatch):
    explainer, graph = shop.open().explainer, shop.root / ".git/objects/info/commit-graph"
    monkeypatch.setattr("relay_events.projections.provenance._LONG_HISTORY", 2)
    shop.json("lanes")
    assert explainer.blame("ui.css")[0]["lane"] == 2
    assert b"BIDX" in graph.read_bytes()
    graph.unlink()
    explainer.blame("ui.css")
    assert not graph.exists(), "only when landings have come"


def test_an_index_of_another_log_is_not_believed(shop, tmp_path):
    assert shop.json("why", "ui.css:1")["lane"] == 2
    folder = shop.open().journal.folder
    shutil.rmtree(folder / "evidence")
    for file in folder.glob("log.sqlite*"):
        file.unlink()
    assert shop.json("why", "ui.css:1")["lane"] is None


def test_agent_trace_covers_each_committed_line_once(shop):
    text = (shop.root / "pay/decline.py").read_text()
    head = repos.commit(shop.root, {"pay/decline.py": f"{text}THEIR_OWN = 1\n"})
    repos.write(shop.root, {"pay/decline.py": "uncommitted\n"})
    record = json.loads(shop.relay("blame", "pay/decline.py", "--format", "agent-trace").out)
    assert (record["version"], record["vcs"]) == ("0.1.0", {"type": "git", "revision": head})
    [file] = record["files"]
    assert [(each["contributor"], each["ranges"]) for each in file["conversations"]] == [
        ({"type": "ai", "model_id": "scripted"}, [{"start_line": 1, "end_line": 2}]),
        ({"type": "ai", "model_id": "scripted"}, [{"start_line": 3, "end_line": 3}]),
        ({"type": "unknown"}, [{"start_line": 4, "end_line": 4}]),
    ]
    assert file["conversations"][1]["related"][0]["url"].endswith("/decisions/D1?link=declared")
