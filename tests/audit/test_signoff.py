import json

import pytest

from relay_events.aggregates.base import Actor
from relay_events.audit.signoff import range_to_sign, sign_off
from relay_events.errors import Refused


def in_slack(shop, name, commits="HEAD~3..HEAD"):
    relay = shop.open()
    it = range_to_sign(relay.app, relay.bases.current, commits, head_is_base=True)
    return sign_off(relay.app, Actor(kind="person", name=name, via="slack", verified=True), it, "Go")


def test_a_sign_off_records_who_signed_meaning_what_over_which_hash(shop):
    head = shop.json("audit", "verify")["head"]
    signed = shop.json("audit", "signoff", "HEAD~5..", "--meaning", "Fit to ship", "--as", "pm")
    assert (signed["id"], signed["by"], signed["typed_by"], signed["lanes"]) == ("S2", "pm", "author", [5, 7])
    commits = shop.git("rev-list", "--reverse", "HEAD~5..").split()
    statement = json.loads(shop.open().journal.evidence.get(signed["statement"]))
    assert statement == {"by": "pm", "meaning": "Fit to ship", "commits": commits, "log": head}
    assert shop.refused("audit", "signoff", "HEAD~1..", "--meaning", " ")["code"] == "empty_text"


def test_strict_needs_a_verified_person_who_wrote_none_of_it_even_after_a_squash(shop):
    shop.configure(strict=True)
    assert shop.refused("audit", "signoff", "HEAD~3..", "--meaning", "Go", "--as", "lead")["code"] == "not_verified"
    messages = shop.git("log", "--format=%B", "HEAD~3..")
    squashed = shop.git("commit-tree", "HEAD^{tree}", "-p", "HEAD~3", "-m", messages)
    for name, commits in (("author", "HEAD~3.."), ("author", f"HEAD~3..{squashed}"), ("stranger", "HEAD~3..")):
        with pytest.raises(Refused) as refusal:
            in_slack(shop, name, commits)
        assert refusal.value.code == "not_allowed"
    assert in_slack(shop, "lead")["verified"]
