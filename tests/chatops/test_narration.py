"""Every type of event is either told in words or known to be bookkeeping, and the source names it by its class."""

import re
from pathlib import Path

from chatops.narration import narrate
from relay_events.aggregates.catalogue import EVENTS
from relay_events.audit.bundle import Bundle
from relay_events.audit.replay import replay
from tests.support.formats.archive import kept_logs, unpack

ROOT = Path(__file__).parents[2]
UNTOLD = {
    "board": "opened",
    "decision": "evidence_opened forks_closed opened rated read_back reminded rule_wanted turned_away",
    "delivery": "attempted doubled dropped lost outdated planned posted redrawn removed",
    "escape": "reported",
    "feed": "advanced",
    "incoming": "handled received",
    "landing": "completed intended",
    "lane": "alighted answered asked assessed based boarded excused flagged handed_off handed_out offered planned "
    "pull_request_closed pull_request_merge_intended pushed received remarked spent taker_reminded tidied",
    "log": "signed",
    "project": "siblings_changed",
    "review": "closed left opened released reminded unreachable viewed",
    "rule": "accepted deleted offered overturned restored stopped used",
    "run": "abandoned finished started",
    "runner": "started stopped",
    "settings": "changed",
    "talk": "accepted read_back reply_posted retracted",
}


def test_every_event_has_a_sentence_or_is_listed_as_untold(project):
    with replay(Bundle(unpack(kept_logs()[-1], project)).commits()) as views:
        told = {entry["type"] for entry in views.events() if narrate(entry)}
    untold = {f"{noun}.{verb}" for noun, verbs in UNTOLD.items() for verb in verbs.split()}
    assert set(EVENTS) - told == untold, "give it a sentence in chatops/narration.py, or list it in UNTOLD"


def test_a_risk_is_told_when_an_agent_says_what_cannot_be_undone():
    flagged = {"type": "lane.flagged", "stream": "lane:1", "actor": {"name": "builder"}}
    told = [narrate(flagged | {"data": {"declared": declared}}) for declared in ([], ["Drops a table", "Sends mail"])]
    assert told == [None, "An agent says that this cannot be undone: Drops a table; Sends mail"]


def test_only_the_aggregates_spell_an_events_name():
    files = [
        file for top in ("chatops", "relay_events") for end in ("py", "html") for file in (ROOT / top).rglob(f"*.{end}")
    ]
    spelt = [
        (file.name, name)
        for file in files
        if "aggregates" not in file.parts
        for name in re.findall(r"""["'](\w+\.\w+)["']""", file.read_text())
        if name in EVENTS
    ]
    assert spelt == [], "import the event's class"


def test_a_new_route_does_not_claim_a_card_that_was_handed_over():
    data = {"route": {"to": ["payments"], "authors": ["author"], "paths": [], "owners": []}, "viewers": []}
    entry = {"type": "decision.rerouted", "stream": "decision:D2", "actor": {"name": "relay"}, "data": data}
    assert narrate(entry) == "Owners or people have changed, so D2 is for payments, unless it is handed to another"
