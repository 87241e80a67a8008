from contextlib import suppress
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay_events.errors import Refused
from relay_events.settings import Settings
from relay_events.settings_file import _keys, parse_settings

GOOD = 'checks.test = "true"\nagents.default.use = "claude"\n'
VALUES = ["0", "-1", "1.5", "nan", "true", '""', '"x"', "[]", '["x"]', "[1]", "{}", "{ x = 1 }", "[{}]", "2026-01-01"]


def test_the_defaults():
    settings = parse_settings(GOOD.encode())
    assert (settings.store, settings.parallel, settings.undo_seconds, settings.sandbox) == ("local", 8, 3, "auto")
    assert (settings.limits.rounds, settings.owners.review, settings.slack.undo_seconds) == (5, "others", 10)


def test_any_line_end_will_do():
    assert {parse_settings(GOOD.replace("\n", end).encode()).checks.test for end in ("\n", "\r\n", "\r")} == {"true"}


def test_an_agents_command_may_be_one_line():
    settings = parse_settings(f"""{GOOD}agents.default.command = "python 'my agent.py'"\n""".encode())
    assert settings.agents.default.command == ("python", "my agent.py")


def test_a_role_takes_from_the_default_only_where_it_is_the_same_program():
    text = GOOD + 'agents.default.model = "big"\nagents.plan.env = { A = "1" }\nagents.review.use = "codex"\n'
    agents = parse_settings(text.encode()).agents
    roles = [agents.for_role(role) for role in ("plan", "build", "review")]
    assert [(a.use, a.model, a.env) for a in roles] == [
        ("claude", "big", {"A": "1"}),
        ("claude", "big", {}),
        ("codex", None, {}),
    ]


def test_agents_variables_and_the_stores_password_stay_off_the_log():
    text = 'project = "shop"\n' + GOOD + 'agents.default.env = { PIN = "4711" }\n'
    logged = str(parse_settings(text.encode(), "nats://relay:hunter2@host").for_the_log())
    assert "4711" not in logged and "hunter2" not in logged and "claude" in logged


def test_every_key_with_every_kind_of_value_loads_or_is_refused_in_a_sentence():
    for key, typo, value in product(_keys(Settings), ("", "x", ".x"), VALUES):
        rest = "".join(line + "\n" for line in GOOD.splitlines() if not line.startswith(key))
        with suppress(Refused):
            assert parse_settings(f"{key}{typo} = {value}\n{rest}".encode()).digest


@given(st.binary(max_size=3))
def test_stray_bytes_load_or_are_refused_in_a_sentence(noise):
    with suppress(Refused):
        assert parse_settings(GOOD.encode() + noise).digest


def test_a_server_cannot_take_the_name_of_the_reviewers_browser():
    text = GOOD + 'mcp.browser.command = "serve"\n'
    assert "browser" in parse_settings(text.encode()).mcp
    with pytest.raises(Refused, match=r"toml: \[mcp.browser\] has the name of the server"):
        parse_settings(f'{text}checks.app = "run"\n'.encode())
