import json
from datetime import UTC, datetime

import pytest

from relay_events.audit.bundle import Bundle
from relay_events.audit.replay import replay
from tests.support import forging


def hand(state):
    return [card["id"] for card in state["hand"]]


def test_replay_gives_the_state_at_a_position_or_time_and_changes_nothing(kept, exported):
    log = kept.events()
    answered = next(entry for entry in log if entry["type"] == "decision.answered")
    before = kept.json("audit", "replay", "--at", answered["position"] - 1)
    assert (hand(before), [lane["state"] for lane in before["lanes"]], before["rules"]) == (["D1"], ["waiting"], [])
    assert hand(kept.json("audit", "replay", "--at", answered["position"])) == []
    raised = next(entry for entry in log if entry["type"] == "decision.raised")
    assert hand(kept.json("audit", "replay", "--at", raised["at"])) == ["D1"]
    assert hand(kept.json("audit", "replay", "--at", raised["position"])) == ["D1"]
    assert kept.json("audit", "replay", "--at", "2001-01-01")["position"] == 0
    end = json.loads(kept.relay("audit", "replay", "--from", ".", "--json", cwd=exported).out)
    live = kept.hand()
    # One project's log cannot say what waits for it in others.
    assert [card["impact"].pop("elsewhere") for card in live] == [[]] * len(live)
    assert (end["position"], end["lanes"], end["hand"]) == (len(log), kept.json("lanes"), live)
    assert "The log ends at" in kept.relay("audit", "replay", "--at", 10**30).err
    assert kept.refused("audit", "replay", "--at", "teatime")["code"] == "bad_time"
    assert kept.events() == log


def test_stepping_forward_equals_replaying_afresh(exported):
    with replay(Bundle(exported).commits(), 0) as stepped:
        for position in (1, 14, 15, 90):
            assert stepped.advance(position)
            with replay(Bundle(exported).commits(), position) as fresh:
                assert stepped.state() == fresh.state()
        assert not stepped.advance(14)
        assert not stepped.advance(datetime(2001, 1, 1, tzinfo=UTC))


def test_a_broken_chain_is_not_replayed(project, bundle):
    lines = forging.read(bundle)
    forging.write(bundle, lines[:5] + lines[6:])
    assert project.json("audit", "replay", "--from", bundle, code=1)["error"]["code"] == "broken_chain"


def test_the_log_filters_by_lane_person_type_and_time(kept):
    def logged(*options):
        return [json.loads(line) for line in kept.relay("log", "--json", *options).out.splitlines()]

    log = kept.events()
    assert logged("--lane", 4) == [entry for entry in log if 4 in entry["lanes"]]
    assert [(e["type"], e["lanes"]) for e in logged("--person", "lead@example.com", "--type", "decision")] == [
        ("decision.answered", [4])
    ]
    assert {e["type"] for e in logged("--type", "*.overturned", "--type", "lane.told")} == {
        *("decision.overturned", "rule.overturned", "lane.told")
    }
    at = log[40]["at"]
    assert logged("--since", at, "--until", at) == [entry for entry in log if entry["at"] == at]
    assert logged("--since", at[:10], "--until", at[:10]) == [entry for entry in log if entry["at"][:10] == at[:10]]
    assert logged("--since", "9000w") == log


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (["--type", "lane.landd"], "unknown_type"),
        (["--since", "9" * 30 + "d"], "bad_time"),
        (["--lane", 99], "unknown_lane"),
    ],
)
def test_a_filter_that_can_match_nothing_is_refused(project, options, code):
    assert project.create().refused("log", *options)["code"] == code
