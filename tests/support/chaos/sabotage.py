"""Faults that are planted on purpose, to show that the three main checks can fail."""

from unittest.mock import patch

from relay_events.application.unit_of_work import Application
from tests.support import repos

BROKEN = {
    "no acknowledged answer is lost",
    "each lane lands once or was cancelled",
    "no answer reaches the wrong project",
}
# Once, the remote puts a copy of a landed commit on top of it, as a second runner would.
LANDS_TWICE = """[ "$1" = refs/heads/main ] && mkdir doubled 2>/dev/null || exit 0
git log -1 --format=%B main | git -c user.name=Twin -c user.email=twin@example.com commit-tree 'main^{tree}' -p main |
    xargs git update-ref refs/heads/main"""


def plant(shops):
    first, second = shops[:2]
    repos.script(first.base / "hooks" / "post-update", LANDS_TWICE)
    _forget_an_answer(second)
    _send_an_answer_astray(first, second)


def _forget_an_answer(shop):
    """One answer is acknowledged, and never stored."""
    answer = shop.people.answer

    def forgetting(key, words):
        with patch.object(Application, "_save"):
            if (code := answer(key, words)) == 0:
                shop.people.answer = answer
        return code

    shop.people.answer = forgetting


def _send_an_answer_astray(shop, other):
    """One answer also goes to a card of another project, whose own people wait for that."""
    answer, act = shop.people.answer, other.people.act

    def straying(key, words):
        theirs = next((card["id"] for card in other.relay.views.hand() if card["kind"] == "decide"), None)
        if theirs is None or other.project.relay("answer", theirs, 1, *words[-2:], code=None).code:
            return 1
        shop.people.answer, other.people.act = answer, act
        return answer(key, words)

    shop.people.answer, other.people.act = straying, lambda cards, lanes: None
