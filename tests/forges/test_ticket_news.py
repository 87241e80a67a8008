"""What a ticket is told of its lanes, and when it is closed."""

from relay_events.policy import ticket_news
from relay_events.policy.due import ticket_news as news_for
from tests.support.offers import OPEN, URL
from tests.support.states import added, cases, event, folded

TICKET = {"number": 5, "url": "https://forge.example/acme/shop/issues/5", "title": "Retry", "text": "0" * 64, "lane": 1}
LANDED, CANCELLED = event("lane.landed", commit="abc"), event("lane.cancelled", reason="Not wanted.")
REVERTED = event("lane.reverted", commit="def", by="owner", reason="It is wrong.")
SPLIT = event("lane.split", decision="D1", parts=[2, 3])


def lane(*events):
    return folded(added(ticket=TICKET), *events)


@cases(
    ("events", "pushed", "words"),
    {
        "asking": ([event("lane.asked", decision="D1")], True, "waits for a person's decision."),
        "blocked": (
            [event("lane.blocked", code="rounds", reason="Private output")],
            True,
            "is blocked. `relay lane 1` says why.",
        ),
        "offered": (OPEN[1:], True, f"has a pull request: {URL}"),
        "merged": ([*OPEN[1:], LANDED], True, f"has landed as abc, through {URL}."),
        "landed in a clone": ([LANDED], False, "has landed as abc, in a clone. Close this once that is pushed."),
        "reverted": ([LANDED, REVERTED], True, "had landed, but its change was reverted. It is wrong."),
        "cancelled": ([CANCELLED], True, "was cancelled. Not wanted."),
    },
)
def test_what_a_ticket_is_told_once(events, pushed, words):
    news = news_for(lane(*events))
    assert ticket_news.words(lane(*events), news, pushed=pushed) == f"Relay's lane 1 {words}"
    assert news_for(lane(*events, event("lane.ticket_told", news=news))) is None


@cases(
    ("news", "family", "pushed", "state"),
    {
        "landed": ("landed", [[LANDED]], True, "closed"),
        "landed in a clone": ("landed", [[LANDED]], False, None),
        "cancelled": ("cancelled", [[CANCELLED]], True, None),
        "a part is under way": ("landed", [[SPLIT], [LANDED], []], True, None),
        "a part was cancelled": ("landed", [[SPLIT], [LANDED], [CANCELLED]], True, None),
        "a part was reverted": ("landed", [[SPLIT], [LANDED], [LANDED, REVERTED]], True, None),
        "every part has landed": ("landed", [[SPLIT], [LANDED], [LANDED]], True, "closed"),
        "reverted": ("reverted", [[LANDED, REVERTED]], True, "open"),
    },
)
def test_a_ticket_is_closed_while_all_of_its_work_is_on_the_remote(news, family, pushed, state):
    assert ticket_news.state_after(news, [lane(*events) for events in family], pushed=pushed) == state
