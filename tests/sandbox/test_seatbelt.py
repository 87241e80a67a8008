"""Seatbelt's profile cannot be loaded on Linux. These tests cover what is handed to it, and that Relay fails closed."""

import sys

import pytest

from relay_events.errors import Refused
from relay_events.sandbox import seatbelt
from relay_events.sandbox.backends import BACKENDS
from relay_events.sandbox.sandbox import Access, Sandbox
from tests.support.confined import plant


@pytest.fixture
def program(bare, tmp_path, monkeypatch):
    monkeypatch.setattr(seatbelt, "PROGRAM", str(tmp_path / "sandbox-exec"))
    monkeypatch.setitem(BACKENDS, sys.platform, seatbelt.Seatbelt)
    return lambda text: plant(tmp_path / "sandbox-exec", f"#!/bin/sh\n{text}\n").chmod(0o755)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("echo 'sandbox-exec: unbound variable' >&2; exit 65", "unbound variable"),
        ('while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "forbidden write"),
    ],
)
def test_a_profile_that_does_not_load_or_hold_is_refused(bare, program, text, cause):
    program(text)
    bare.sandbox = Sandbox("auto")
    with pytest.raises(Refused, match=f"Seatbelt does not work here.*{cause}"):
        bare.shell(": > ran")
    assert not (bare.worktree / "ran").exists()


def test_the_profile_opens_the_worktree_within_the_closed_state(bare, program, tmp_path, monkeypatch):
    program("")
    monkeypatch.setattr(Sandbox, "_probe", lambda *_: None)
    worktree = plant(bare.state / 'a") (allow default) ("/a.py').parent
    confined = Sandbox("auto", [bare.state], bare.state / "caches")
    env = {"HOME": str(bare.home)}
    temp = plant(tmp_path / "temp/a").parent
    with confined.confine(confined.check(), ["true"], Access(worktree, True), temp, env) as run:
        profile, paths = run.wrapped.argv[2], [word[2:].split("=", 1) for word in run.wrapped.argv[3:-2]]
    allow = 'allow file-write* network-bind network-outbound (subpath (param "{}"))'
    writable = [path for name, path in paths if allow.format(name) in profile]
    assert profile.startswith("(version 1)\n(deny default)")
    assert "allow default" not in profile
    assert profile.count("(") == profile.count(")")
    assert {path for path in writable if "/state/caches/" not in path} == {str(worktree), str(tmp_path / "temp")}
    assert run.env["CARGO_HOME"] in writable
