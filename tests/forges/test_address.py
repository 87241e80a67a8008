import pytest

from relay_events.forges.address import ForgeAddress, connect, locate
from relay_events.forges.gitea import Gitea
from relay_events.forges.github import GitHub
from relay_events.forges.terms import ForgeError
from relay_events.git.repo import Repo
from relay_events.settings import Land
from tests.support import repos
from tests.support.github import github  # noqa: F401


@pytest.mark.parametrize(
    ("remote", "land", "kind", "api"),
    [
        ("git@github.com:acme/shop.git", {}, GitHub, "https://api.github.com"),
        ("https://someone:secret@github.com/acme/shop/", {}, GitHub, "https://api.github.com"),
        ("ssh://git@ssh.github.com:443/acme/shop.git", {}, GitHub, "https://api.github.com"),
        ("https://acme.ghe.com/acme/shop", {}, GitHub, "https://api.acme.ghe.com"),
        ("git@code.example.com:acme/shop", {"forge": "github"}, GitHub, "https://code.example.com/api/v3"),
        ("ssh://git@example.com:2222/acme/shop.git", {"forge": "forgejo"}, Gitea, "https://example.com/api/v1"),
        ("http://example.com:3000/git/acme/shop.git", {}, None, "http://example.com:3000/git/api/v1"),
        ("https://github.com.example.com/acme/shop", {}, None, "https://github.com.example.com/api/v1"),
        ("work:acme/shop", {"api_url": "https://example.com/api/v1/"}, Gitea, "https://example.com/api/v1"),
    ],
)
def test_the_forge_is_read_from_the_remote(remote, land, kind, api):
    assert locate(remote, Land(**land)) == ForgeAddress(kind, api, "acme/shop")


@pytest.mark.parametrize(
    ("remote", "land"),
    [
        ("/srv/acme/shop.git", {}),
        ("https://example.com/shop", {}),
        ("git@example.com:acme/shop", {"repository": "../admin"}),
        ("git@example.com:acme/shop", {"api_url": "file:///tmp"}),
        ("git@example.com:acme/shop", {"api_url": "https://someone:secret@example.com/api/v1"}),
    ],
)
def test_an_address_that_makes_no_sense_names_the_setting(remote, land):
    with pytest.raises(ForgeError, match=r"land\.api_url") as caught:
        locate(remote, Land(**land))
    assert "secret" not in caught.value.message


def test_a_server_of_unknown_make_never_sees_the_token(github, tmp_path, clean_machine, monkeypatch):  # noqa: F811
    repo, land = Repo.discover(repos.make_repo(tmp_path / "shop")), Land(remote=f"{github.url}/acme/shop.git")
    with pytest.raises(ForgeError, match="no token"):
        connect(repo, land)
    monkeypatch.setenv("GH_TOKEN", "two\nlines")
    with pytest.raises(ForgeError, match="odd character"):
        connect(repo, land)
    monkeypatch.setenv("RELAY_FORGE_TOKEN", "a-token")
    with pytest.raises(ForgeError, match=r"Set land\.forge"):
        connect(repo, land)
    assert github.calls == [("GET", "/api/v1/version", 401, None)]
