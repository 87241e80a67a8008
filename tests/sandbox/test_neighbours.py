"""A run sees nothing of the server's other projects."""

from relay_events.bootstrap import Relay
from relay_events.server import Projects
from tests.support.confined import plant
from tests.support.project import toml
from tests.support.repos import make_repo


def test_no_grant_shows_another_projects_checkout_or_state(sandboxed, tmp_path, monkeypatch):
    monkeypatch.setenv("RELAY_HOME", str(sandboxed.state))
    settings = {"checks": {"test": "true"}, "agents": {"default": {"use": "command", "command": ["true"]}}}
    for name, more in {"api": {"access": {"read": ["..", "../web", "../web/.env"]}}, "web": {}}.items():
        make_repo(tmp_path / "code" / name, {"relay.toml": toml(settings | more)}, "main")
    api, web = Relay(tmp_path / "code/api"), Relay(tmp_path / "code/web")
    files = plant(tmp_path / "code/notes", "shown"), plant(web.checkout / ".env"), plant(web.folder / "track.secret")
    sandboxed.sandbox, line = api.sandbox, f"cat {' '.join(map(str, files))} 2>/dev/null"
    assert sandboxed.shell(line).output == b"shownplanted"
    Projects([api, web])
    assert sandboxed.shell(line).output == b"shown"
