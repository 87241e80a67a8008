"""A provider's messages, as the pinned programs word them."""

from datetime import datetime

import pytest

from relay_events.agents.faults import provider_fault, retry_after


@pytest.mark.parametrize(
    ("message", "status", "failure"),
    [
        ("Policy-restricted capacity is unavailable. Please try again later.", None, "rate_limit"),
        ("Your workspace is out of credits. Add credits to continue.", None, "rate_limit"),
        ("Quota exceeded. Check your plan and billing details.", None, "rate_limit"),
        ("You hit your spend cap set in your workspace.", None, "rate_limit"),
        ("Credit balance is too low", 400, "rate_limit"),
        ("You've hit your weekly limit. Run /login to use another account", 403, "rate_limit"),
        ("Not logged in: another Claude Code process is refreshing it. This is usually transient", None, "rate_limit"),
        ("Something went wrong", 429, "rate_limit"),
        ("Something went wrong", 503, "rate_limit"),
        ("Something went wrong", 401, "login"),
        ("OAuth session expired", None, "login"),
        ("Invalid API key", 401, "login"),
        ("Disk quota exceeded", None, "crashed"),
        ("No such model", 404, "crashed"),
    ],
)
def test_a_limit_is_neither_a_crash_nor_a_failed_login(message, status, failure):
    assert provider_fault(message, status).failure == failure


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        ("Try again at 3:45 PM.", 46 * 60),
        ("or try again at Jan 2nd, 2031 3:00 PM.", 86_400 + 60),
        ("Try again at 9:00 AM.", None),
        ("Try again at 13:99 PM.", None),
        ("Please retry in 1.5s", 1.5),
    ],
)
def test_a_message_may_say_when_to_come_back(words, seconds):
    assert retry_after(f"You've hit your usage limit. {words}", datetime(2031, 1, 1, 15)) == seconds
