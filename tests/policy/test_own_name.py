"""On a team's log nobody approves in another's name."""

import pytest

from relay_events.aggregates.base import Actor
from relay_events.aggregates.project import Project
from relay_events.application.auditing import record_erasure
from relay_events.errors import Refused
from relay_events.policy.permissions import check_consent
from tests.support.backend import backend  # noqa: F401
from tests.support.states import settings

NATS = "nats://127.0.0.1:4222"


def consent(via, typed_by, **given):
    actor = Actor(kind="person", name="payments", via=via, typed_by=typed_by)
    check_consent(actor, ["author"], "a review", settings(**given), Project())


@pytest.mark.parametrize("via", ["cli", "web"])
def test_a_claimed_name_is_refused_with_the_ways_that_its_owner_has(via):
    with pytest.raises(Refused, match="payments can give it in Slack"):
        consent(via, "author", store=NATS, project="shop")
    consent(via, None, store=NATS, project="shop")
    consent(via, "author", store="local")
    consent(via, "author", store=NATS, project="demo-0123abcd")


def test_evidence_is_not_erased_in_an_admins_name(backend):  # noqa: F811
    backend.configure(store=NATS, project="shop")
    hash, lead = backend.app.journal.evidence.put(b"A transcript"), Actor(kind="person", name="lead", via="cli")
    claimed = lead.model_copy(update={"typed_by": "author"})
    assert "erase evidence in another's name" in backend.refused(claimed, record_erasure, hash, None).message
    assert backend.do(lead, record_erasure, hash, None).hash == hash


def test_a_member_of_a_slack_group_still_acts_for_it():
    consent("slack", "member", store=NATS, project="shop")
    with pytest.raises(Refused):
        consent("cli", "member", store=NATS, project="shop")
