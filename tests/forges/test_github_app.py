import time

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from relay_events.forges.address import connect
from relay_events.forges.github import GitHub
from relay_events.forges.github_app import AppToken
from relay_events.forges.rest import Rest
from relay_events.forges.terms import ForgeError
from relay_events.git.repo import Repo
from relay_events.sandbox.environment import inherited
from relay_events.settings import Land
from tests.support import repos
from tests.support.github import github  # noqa: F401


@pytest.fixture
def server(github):  # noqa: F811
    github.tokens.clear()
    return github


@pytest.fixture
def key(server):
    """As GitHub hands it out."""
    private = rsa.generate_private_key(65537, 2048)
    server.app_key, form = private.public_key(), serialization.PrivateFormat.TraditionalOpenSSL
    return private.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()


def test_a_token_is_renewed_before_its_hour_is_over(server, key):
    now = time.time()
    forge = GitHub(Rest(server.url, AppToken(server.url, "acme/shop", "4711", key, lambda: now)), "acme/shop")
    for minutes in (0, 30):
        now += minutes * 60
        assert forge.about().can_push
    first = server.tokens.pop()
    assert server.tokens == []
    now += 29 * 60
    assert forge.about().can_push
    assert server.calls[-1][3] == f"Bearer {server.tokens[0]}" != f"Bearer {first}"


def test_each_fault_of_an_app_says_how_to_mend_it(server, key, tmp_path, clean_machine, monkeypatch):
    repo = Repo.discover(repos.make_repo(tmp_path / "shop"))

    def about(app, text):
        monkeypatch.setenv("RELAY_FORGE_APP_ID", app)
        monkeypatch.setenv("RELAY_FORGE_APP_KEY", text)
        return connect(repo, Land(remote="origin", api_url=server.url, repository="acme/shop")).about()

    for app, text, mend in [("4711", "", "needs both"), ("4711", "app.pem", "not an RSA"), ("1", key, "clock")]:
        with pytest.raises(ForgeError, match=mend):
            about(app, text)
    server.replies["installation$"] = (404, {}, {})
    with pytest.raises(ForgeError, match="not installed on acme/shop"):
        about("4711", key)
    server.replies.clear()
    assert about("4711", key.replace("\n", "\\n")).can_push
    assert "RELAY_FORGE_APP_KEY" not in inherited(model_keys=True)
