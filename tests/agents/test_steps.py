"""How a tool call is worded."""

import pytest

from relay_events.agents.steps import did


@pytest.mark.parametrize(
    ("action", "subject", "text"),
    [
        ("edit", "/Users/a/Library/Application Support/relay/shop/worktrees/lane-4/pay/a.py", "Editing pay/a.py"),
        ("execute", "/bin/cat /state/shop/worktrees/fork-D1-2/a.py", "Running /bin/cat a.py"),
        ("read", "/etc/hosts", "Reading /etc/hosts"),
    ],
)
def test_a_path_is_given_from_the_repositorys_root(action, subject, text):
    assert did(action, subject).text == text
