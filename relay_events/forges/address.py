"""Works out which forge a remote is on, and connects to it."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pkgutil import resolve_name
from urllib.parse import urlsplit

from relay_events.forges.forge import Forge
from relay_events.forges.gitea import Gitea
from relay_events.forges.github import GitHub
from relay_events.forges.github_app import AppToken
from relay_events.forges.registry import FORGES
from relay_events.forges.rest import Rest
from relay_events.forges.terms import ForgeError
from relay_events.git.repo import Repo
from relay_events.settings import Land

_URL = re.compile(r"(?P<scheme>https?|ssh|git)://(?:[^/]*@)?(?P<host>\[[\w:]+\]|[\w.-]+)(?P<port>:\d+)?/(?P<path>.+)")
_SCP = re.compile(r"(?P<scheme>)(?:[^/@]+@)?(?P<host>[\w.-]+)(?P<port>):(?!//)/?(?P<path>.+)")
_API = re.compile(r"https?://(\[[\w:]+\]|[\w.-]+)(:\d{1,5})?(/[\w.~/-]*)?", re.ASCII)
_REPOSITORY = re.compile(r"(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+", re.ASCII)


@dataclass(frozen=True)
class ForgeAddress:
    """Where a repository's API is. `kind` is None when only the server can tell."""

    kind: type[Forge] | None
    api: str
    repository: str


def connect(repo: Repo, land: Land) -> Forge:
    remote = land.remote or ""
    address = locate(repo.remote_url(remote) or remote, land)
    app, key = (os.environ.get(name, "").strip() for name in ("RELAY_FORGE_APP_ID", "RELAY_FORGE_APP_KEY"))
    if app or key:
        if not (app and key and address.kind is GitHub):
            cause = "An app needs both RELAY_FORGE_APP_ID and RELAY_FORGE_APP_KEY, and a repository on GitHub."
            raise ForgeError("forge_token", f'{cause} For GitHub Enterprise Server, set land.forge = "github".')
        return _connect_as_app(address, app, key)
    token = os.environ.get("RELAY_FORGE_TOKEN", "").strip() or os.environ.get("GH_TOKEN", "").strip()
    if not token:
        raise ForgeError("forge_token", "Relay has no token for the forge. Put one in RELAY_FORGE_TOKEN.")
    if not re.fullmatch(r"[!-~]+", token):
        raise ForgeError(
            "forge_token", "The forge's token has a space or an odd character. Set RELAY_FORGE_TOKEN anew."
        )
    return _connect(address, token)


def locate(remote_url: str, land: Land) -> ForgeAddress:
    site, repository = _split(remote_url)
    api, repository = (land.api_url or "").rstrip("/"), land.repository or repository
    if not ((api or site) and _REPOSITORY.fullmatch(repository)):
        cause = f"Relay cannot tell the forge and the repository from the remote {land.remote}."
        raise ForgeError("forge_unknown", f'{cause} Set land.api_url, and land.repository = "owner/name".')
    if api and not _API.fullmatch(api):
        example = "https://git.example.com/api/v1"
        raise ForgeError("forge_unknown", f"land.api_url must be a plain address with no login, such as {example}.")
    kind: type[Forge] | None = None if land.forge == "auto" else resolve_name(FORGES[land.forge])
    if api:
        return ForgeAddress(kind or (Gitea if api.endswith(Gitea.api_path) else GitHub), api, repository)
    host = (urlsplit(site).hostname or "").removeprefix("ssh.").removeprefix("www.")
    if kind in (None, GitHub) and (host == "github.com" or host.endswith(".ghe.com")):
        return ForgeAddress(GitHub, f"https://api.{host}", repository)
    return ForgeAddress(kind, site + (kind or Gitea).api_path, repository)


def _split(remote_url: str) -> tuple[str, str]:
    """The web site and the repository, without any login. Both are empty for a folder."""
    found = _URL.fullmatch(remote_url) or _SCP.fullmatch(remote_url)
    if found is None:
        return "", ""
    parts = found["path"].rstrip("/").removesuffix(".git").split("/")
    site = f"https://{found['host']}"
    if found["scheme"].startswith("http"):
        site = "/".join([f"{found['scheme']}://{found['host']}{found['port'] or ''}", *parts[:-2]])
    return site, "/".join(parts[-2:])


@lru_cache(maxsize=4)
def _connect(address: ForgeAddress, token: str) -> Forge:
    """Make one client for the process, since it remembers answers and rate limits."""
    if address.kind is None:
        _check_is_gitea(address.api)
    return (address.kind or Gitea)(Rest(address.api, token), address.repository)


@lru_cache(maxsize=4)
def _connect_as_app(address: ForgeAddress, app: str, key: str) -> Forge:
    return GitHub(Rest(address.api, AppToken(address.api, address.repository, app, key)), address.repository)


def _check_is_gitea(api: str) -> None:
    """Ask for its version without the token, which a server that is no forge of ours must not see."""
    try:
        answer = Rest(api, None).get("/version")
    except ForgeError as error:
        if error.code in ("forge_unreachable", "forge_rate_limit"):
            raise
        answer = None
    if not (isinstance(answer, dict) and "version" in answer):
        cause = f"Relay cannot tell what kind of forge {api.removesuffix(Gitea.api_path)} is."
        *others, last = (f'"{name}"' for name in FORGES)
        raise ForgeError("forge_unknown", f"{cause} Set land.forge to {', '.join(others)} or {last}.")
