"""A signed log: what a forger who can write the store, but has no runner's key, cannot hide."""

import hashlib
import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from relay_events.audit.seal import Seal
from relay_events.log.signing import SigningKey, head_text
from tests.support import backlog
from tests.support.formats.archive import kept_logs, unpack
from tests.support.project import PEOPLE, until
from tests.support.tools import require


@pytest.fixture
def answered(project):
    """A question is answered and released, and nothing lands after it, so git vouches for none of it."""
    project.create(people=PEOPLE).run()
    project.open().app.do(backlog.AUTHOR, backlog.question)
    project.relay("answer", "D1", 1, "--as", "pm")
    project.run()
    return project


def forged(lines, change):
    """The log with another's name on the answer, `change` made to each later commit, and every hash made anew."""
    commits, prev, position, reached = [], "0" * 64, 0, False
    for commit in map(json.loads, lines):
        for event in (event for event in commit["events"] if event["type"] == "decision.answered"):
            event["actor"]["name"], reached = "lead", True
        commit["events"] = change(commit["events"], len(commits), prev) if reached else commit["events"]
        if commit["events"]:
            for position, event in enumerate(commit["events"], position + 1):  # noqa: B020
                event["position"] = position
            commits.append(json.dumps(commit | {"seq": len(commits) + 1, "prev": prev}, separators=(",", ":")).encode())
            prev = hashlib.sha256(commits[-1]).hexdigest()
    return commits, head_text(len(commits), prev)


def kept(events, seq, prev):
    return events


def stripped(events, seq, prev):
    return [event for event in events if event["type"] != "log.signed"]


def signed_anew(key, *, as_runner):
    def change(events, seq, prev):
        for event in events:
            if event["type"] == "log.signed":
                event["data"] |= {"signer": key.public, "signature": key.sign(head_text(seq, prev))}
            elif as_runner and event["type"] == "runner.started":
                event["data"]["signer"] = key.public
        return events

    return change


def codes(project, *arguments):
    return {problem["code"] for problem in project.json("audit", "verify", *arguments, code=1)["problems"]}


def test_a_forged_bundle_fails_however_its_signatures_were_dealt_with(answered, tmp_path):
    bundle, theirs = tmp_path / "bundle", SigningKey(tmp_path / "theirs")
    ours = answered.json("audit", "key")
    [signer] = answered.json("audit", "export", bundle)["signers"]
    assert (signer["fingerprint"], bool(signer["host"])) == (ours["fingerprint"], True)
    (pins := tmp_path / "pins").write_text(f"\ufeff{ours['key']} the server\r\n")
    answered.relay("audit", "verify", bundle, "--trust", pins)
    assert answered.refused("audit", "verify", "--trust", "nothing")["code"] == "bad_key"
    lines, seal = (bundle / "log.jsonl").read_bytes().splitlines(), Seal.read(bundle)

    def forge(change, key=None):
        commits, head = forged(lines, change)
        (bundle / "log.jsonl").write_bytes(b"".join(line + b"\n" for line in commits))
        (bundle / "head").write_bytes(head)
        (Seal(head.decode(), key.sign(head), key.public) if key else seal).write(bundle)

    seal._replace(signed="3:abc\n").write(bundle)
    assert codes(answered, bundle) == {"bad_signature"}
    forge(kept)
    assert codes(answered, bundle) == {"bad_signature"}
    forge(stripped)
    (bundle / "signed.sig").unlink()
    assert codes(answered, bundle) == {"signature_missing"}
    forge(signed_anew(theirs, as_runner=False), theirs)
    assert "unknown_key" in codes(answered, bundle)
    forge(signed_anew(theirs, as_runner=True), theirs)
    assert codes(answered, bundle, "--trust", ours["fingerprint"]) == {"untrusted_key"}


def test_the_machine_that_signed_notices_a_cut_tail_and_will_not_sign_over_it(answered):
    journal = answered.open().journal
    last_answer = next(seq for seq, line in enumerate(journal.commits(), 1) if b'"decision.answered"' in line)
    with closing(sqlite3.connect(journal.folder / "log.sqlite")) as database, database:
        for table in ("events", "commits"):
            database.execute(f"DELETE FROM {table} WHERE seq >= ?", [last_answer])
    assert codes(answered) == {"rewritten"}
    assert answered.json("run", code=1)["error"]["code"] == "log_rewritten"


def test_an_outsider_checks_a_bundle_with_ssh_keygen_alone(answered, tmp_path):
    answered.relay("audit", "export", bundle := tmp_path / "bundle")

    (trusted := tmp_path / "trusted").write_text(f"relay {answered.json('audit', 'key')['key']}\n")

    def verifies(text):
        check = [require("ssh-keygen"), "-Y", "verify", "-f", trusted, "-I", "relay", "-n", "relay", "-s", "signed.sig"]
        return subprocess.run(check, cwd=bundle, input=text, capture_output=True).returncode == 0

    assert (verifies((bundle / "head").read_bytes()), verifies(b"1:" + b"0" * 64 + b"\n")) == (True, False)


def test_an_old_log_is_unsigned_up_to_where_signing_began_and_a_new_key_is_on_the_record(project):
    bundle = unpack(kept_logs()[0], project)
    old = project.json("audit", "verify", bundle)
    assert (old["signers"], old["unsigned_to"]) == ([], old["events"])
    project.run(code=None)
    first = project.json("audit", "key")["key"]
    (project.home / "signing.key").unlink()
    project.run(code=None)
    found = project.json("audit", "verify")
    assert [each["key"] for each in found["signers"]] == [first, project.json("audit", "key")["key"]]
    assert (found["unsigned_to"], found["signed_to"]) == (old["events"], found["events"])
    assert f"unsigned up to position {old['events']}" in project.relay("audit", "verify").out


def test_a_server_signs_what_others_add_and_not_its_own_checkpoints(project):
    project.create()
    with project.serving():
        project.relay("add", "Later", "--backlog")
        until(lambda: [each["type"] for each in project.events()[-2:]] == ["lane.added", "log.signed"])
        count = len(project.events())
    assert len(project.events()) == count
