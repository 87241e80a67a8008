"""On a team's log nobody approves in another's name."""

import pytest

from relay_events.aggregates.base import Actor
from relay_events.aggregates.project import Project
from relay_events.errors import Refused
from relay_events.policy.permissions import check_consent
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


def test_a_member_of_a_slack_group_still_acts_for_it():
    consent("slack", "member", store=NATS, project="shop")
    with pytest.raises(Refused):
        consent("cli", "member", store=NATS, project="shop")
