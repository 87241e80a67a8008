import json
import sqlite3
from contextlib import closing

import pytest

from relay_events.audit.bundle import Bundle
from tests.support import forging, repos


def problems(bundle):
    return [(problem.code, problem.position) for problem in Bundle(bundle).verify().problems]


def test_a_whole_log_verifies_and_lists_what_came_from_outside(kept):
    found = kept.json("audit", "verify")
    assert (found["ok"], found["landings"], found["anchors"], found["erased"]) == (True, 7, 6, 1)
    assert found["notes"] == []
    assert [(commit["subject"], commit["author"]) for commit in found["outside"]] == [
        (subject, "Author") for subject in ("Check the stock", "Mend the check of the stock", "Allow five tries")
    ]
    assert "3 commits on the base did not come through Relay" in kept.relay("audit", "verify").out


def test_a_bundle_verifies_with_no_repository_or_settings(project, bundle):
    found = json.loads(project.relay("audit", "verify", ".", "--json", cwd=bundle).out)
    assert (found["ok"], found["anchors"], found["head"]) == (True, None, (bundle / "head").read_text().strip())
    assert project.refused("audit", "verify", project.root)["code"] == "no_bundle"


def flipped(line, marker):
    at = line.index(marker) + len(marker)
    return line[:at] + (b"1" if line[at : at + 1] != b"1" else b"2") + line[at + 1 :]


def twin(line):
    return flipped(line, b'"id":"')


TAMPERING = {
    "a changed time": lambda lines, n: [*lines[:n], flipped(lines[n], b'"at":"20'), *lines[n + 1 :]],
    "a changed link": lambda lines, n: [*lines[:n], flipped(lines[n], b'"prev":"'), *lines[n + 1 :]],
    "a changed number": lambda lines, n: [*lines[:n], lines[n].replace(b'"seq":', b'"seq":9'), *lines[n + 1 :]],
    "a changed type": lambda lines, n: [*lines[:n], flipped(lines[n], b'"type":"'), *lines[n + 1 :]],
    "a torn line": lambda lines, n: [*lines[:n], lines[n][:-9], *lines[n + 1 :]],
    "an added space": lambda lines, n: [*lines[:n], lines[n] + b" ", *lines[n + 1 :]],
    "new line ends": lambda lines, n: [*lines[:n], *(line + b"\r" for line in lines[n:])],
    "a removed commit": lambda lines, n: [*lines[:n], *lines[n + 1 :]],
    "an inserted commit": lambda lines, n: [*lines[:n], twin(lines[n]), *lines[n:]],
    "swapped commits": lambda lines, n: [*lines[:n], lines[n - 1], *lines[n + 1 :], lines[n]],
    "a cut": lambda lines, n: lines[:n],
}


@pytest.mark.parametrize("how", TAMPERING)
def test_tampering_is_found_at_its_first_position(exported, how):
    lines = forging.read(exported)[:30]
    forging.rehash(exported, map(json.loads, lines))
    assert problems(exported) == []
    for n in (0, 1, 17, 28, 29):
        forging.write(exported, TAMPERING[how](lines, n))
        assert problems(exported)[0][1] == forging.first_position(lines[n]), n


def test_an_event_that_cannot_be_taken_in_is_named(exported):
    position = forging.edit(exported, "lane.added", 2, lambda event: event["data"].update(lane=10**30))
    assert problems(exported) == [("bad_event", position)]


def test_a_head_that_is_missing_or_behind_fails(exported):
    lines = forging.read(exported)
    forging.rehash(exported, map(json.loads, lines[:20]))
    forging.write(exported, lines)
    assert problems(exported) == [("bad_head", forging.first_position(lines[20]))]
    (exported / "head").unlink()
    assert [code for code, _ in problems(exported)] == ["bad_head"]


def test_missing_and_altered_evidence_are_named_by_their_event(kept, exported):
    answered, landed = kept.events("decision.answered")[0], kept.events("lane.landed")[0]
    (exported / "evidence" / answered["data"]["answer"]["shown"]).write_text("{}")
    (exported / "evidence" / landed["data"]["footprint"]).unlink()
    intended = kept.events("landing.intended")[0]
    assert problems(exported) == [
        ("evidence_altered", answered["position"]),
        ("evidence_missing", intended["position"]),
    ]


def test_a_changed_byte_in_the_store_itself_is_found(shop, bundle):
    lines = forging.read(bundle)
    with closing(sqlite3.connect(shop.open().journal.folder / "log.sqlite")) as db, db:
        db.execute("UPDATE commits SET raw = ? WHERE seq = ?", (twin(lines[-1]), len(lines)))
    assert shop.json("audit", "verify", code=1)["first_bad_position"] == forging.first_position(lines[-1])


def test_git_exposes_a_log_that_was_hashed_anew(project, bundle):
    position = forging.edit(bundle, "lane.added", 4, lambda event: event["data"].update(author="bystander"))
    assert problems(bundle) == []
    [problem] = project.json("audit", "verify", bundle, code=1)["problems"]
    assert problem["code"] == "rewritten"
    assert 1 < problem["position"] <= position


def test_git_exposes_a_log_that_was_hashed_anew_under_another_id(project, bundle):
    first, *rest = map(json.loads, forging.read(bundle))
    forging.rehash(bundle, [{**first, "id": "f" * 32}, *rest])
    found = project.json("audit", "verify", bundle, code=1)
    assert [(problem["code"], problem["position"]) for problem in found["problems"]] == [("rewritten", 1)]


def test_an_empty_log_is_not_called_whole(project, bundle):
    said = project.relay("audit", "verify").out
    assert (said.startswith("The log is empty"), "landings from another log" in said) == (True, True)


@pytest.mark.parametrize("before", ["lane.assessed", "landing.intended"])
def test_git_exposes_a_log_that_was_cut_short(project, bundle, before):
    commits = [json.loads(line) for line in forging.read(bundle)]
    cut = max(n for n, c in enumerate(commits) if any((e["type"], e["lanes"]) == (before, [7]) for e in c["events"]))
    forging.rehash(bundle, commits[:cut])
    found = project.json("audit", "verify", bundle, code=1)
    assert [(p["code"], p["position"]) for p in found["problems"] if p["code"] != "evidence_missing"] == [
        ("cut_short", commits[cut]["events"][0]["position"])
    ]


def test_an_older_bundle_and_another_logs_trailers_are_reported_without_failing(project, bundle):
    log = json.loads(forging.read(bundle)[0])["id"]
    for name, seq in (("f" * 32, 3), (log, 99_999)):
        repos.commit(project.root, message=f"Later\n\nRelay-Lane: 77\nRelay-Log: {name}:{seq}:{'a' * 64}")
    assert [note["code"] for note in project.json("audit", "verify", bundle)["notes"]] == ["other_log", "older_bundle"]


def without(**fields):
    return lambda event: event["data"].update(fields)


@pytest.mark.parametrize(
    ("kind", "lane", "change", "objection"),
    [
        ("lane.key_turned", 2, without(key="test"), "lacks a key"),
        ("lane.answered", 4, without(confirms=None), "not confirmed"),
        ("lane.answered", 4, lambda event: event["actor"].update(kind="rule"), "not by a person"),
        ("lane.approved", 1, lambda event: event["data"]["approval"].update(by="bystander"), "review is missing"),
        ("landing.intended", 3, without(tree="0" * 40), "had not passed on the tree"),
        ("lane.key_turned", 9, without(key="test"), "lacks a key"),
        ("lane.landed", 3, without(commit="0" * 40), "no recorded intent"),
    ],
)
def test_a_landing_without_its_keys_confirmation_or_review_fails(exported, kind, lane, change, objection):
    forging.edit(exported, kind, lane, change)
    problem = Bundle(exported).verify().problems[0]
    assert (problem.code, f"Lane {lane} " in problem.message) == ("policy", True)
    assert objection in problem.message


def under_strict(bundle, since=0, **actor):
    """The faults of the log, had its settings been strict from a position on, and its people been this actor."""
    commits = [json.loads(line) for line in forging.read(bundle)]
    for event in (event for commit in commits for event in commit["events"]):
        if event["type"] == "settings.changed":
            event["data"]["settings"]["strict"] = event["position"] >= since
        elif event["type"] in ("decision.answered", "review.approved", "signoff.signed"):
            event["actor"].update(actor)
    forging.rehash(bundle, commits)
    return [problem.message for problem in Bundle(bundle).verify().problems]


def test_strict_is_checked_again_by_the_settings_of_the_moment(exported):
    assert under_strict(exported, since=10**9) == []
    assert under_strict(exported) == [
        "The review R1 was given, under `strict`, by payments, whose identity was not verified.",
        "The Confirm D4 was answered, under `strict`, by lead, whose identity was not verified.",
        "The sign-off S1 was given, under `strict`, by lead, whose identity was not verified.",
    ]
    assert under_strict(exported, since=10) == []
    assert under_strict(exported, verified=True) == []
    reviews = ("The review R1 was given", "The review R2 was given")
    assert under_strict(exported, name="author") == [
        f"{act}, under `strict`, by author, the author."
        for act in (*reviews, "The Confirm D4 was answered", "The sign-off S1 was given")
    ]


def test_strict_knows_an_author_who_was_listed_later(exported):
    commits = [json.loads(line) for line in forging.read(exported)]
    for event in (event for commit in commits for event in commit["events"] if event["type"] == "lane.added"):
        event["data"]["author"] = "author@example.com"
    forging.rehash(exported, commits)
    faults = under_strict(exported, name="author", verified=True)
    assert "The review R1 was given, under `strict`, by author, the author." in faults


@pytest.mark.parametrize("heavy", ["make soak", None])
def test_a_risky_landing_needs_the_heavy_check_if_the_logged_settings_have_one(exported, heavy):
    commits = [json.loads(line) for line in forging.read(exported)]
    for event in (event for commit in commits for event in commit["events"]):
        if event["type"] == "settings.changed":
            event["data"]["settings"]["checks"]["heavy"] = heavy
        elif event["type"] == "lane.noted" and event["lanes"] == [1]:
            event.update(type="lane.flagged", data={})
    forging.rehash(exported, commits)
    problems = [problem.message for problem in Bundle(exported).verify().problems]
    assert any("it is risky, and lacks the heavy check" in problem for problem in problems) == bool(heavy)


def test_a_change_to_ci_that_relay_merged_needs_an_approval_of_those_edits(exported):
    forging.edit(exported, "lane.offered", 9, lambda event: event["data"]["offer"]["edits"].update(CODEOWNERS="0"))
    [problem] = Bundle(exported).verify().problems
    assert "CODEOWNERS or CI, and lacks an approval" in problem.message


def test_a_landing_outside_the_gate_is_reported(exported):
    position = forging.edit(exported, "lane.landed", 3, without(commit="0" * 40, outside_gate=True))
    found = Bundle(exported).verify()
    assert (found.ok, [(note.code, note.position) for note in found.notes]) == (True, [("outside_gate", position)])
