"""Asks CODEOWNERS, the forge and Slack who is there. A source that is absent or fails is named, and the rest go on."""

import asyncio
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from chatops.slack.client import SlackClient
from owners.codeowners import CodeOwners
from owners.directory import unique
from owners.matching import ChatAccount, Owner, Remark, Standing
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError
from relay_events.forges.address import connect
from relay_events.forges.forge import Forge
from relay_events.forges.terms import ForgeError

SLACK_SCOPES = ("users:read", "users:read.email")
LONGEST_WAIT_SECONDS = 180
"""For one page. Slack gives its directory at twenty pages a minute."""
_NO_ADDRESS = "the forge shows no address for it. Add it to their `handles` yourself"
_NO_FORGE = "only the forge could say who that is"


class Source(NamedTuple):
    name: str
    used: bool
    message: str


@dataclass
class Survey:
    """Gathers the owners of one project after another. The forge is asked about each login once."""

    asking: Callable[[str], None]
    sources: list[Source] = field(default_factory=list)
    unmatched: list[Remark] = field(default_factory=list)
    teams: dict[str, list[str]] = field(default_factory=dict)
    _owners: dict[str, Owner] = field(default_factory=dict)
    _asked: dict[tuple[str, str, str], Owner] = field(default_factory=dict)
    _forge_of: dict[str, str] = field(default_factory=dict)
    _doubtful: set[str] = field(default_factory=set)

    @property
    def owners(self) -> list[Owner]:
        return [owner for key, owner in self._owners.items() if key not in self._doubtful]

    def add_project(self, relay: Relay) -> None:
        label, codeowners = relay.repo.main_root.name, _codeowners(relay)
        named = f"{label}: {codeowners.path} names {len(codeowners.handles):,} owners."
        lacking = f"{label} has no CODEOWNERS on its base, so the teams that may write to it are taken."
        self.sources.append(Source("CODEOWNERS", bool(codeowners.path), named if codeowners.path else lacking))
        left, land = list(codeowners.handles), relay.settings_in_files().land
        try:
            forge = connect(relay.repo, land.model_copy(update={"remote": land.remote or "origin"}))
            left += [] if codeowners.path else [f"@{team}" for team in forge.teams()]
            while left:
                self._add(left[0], forge)
                del left[0]
            self.sources.append(Source("forge", True, f"{label}: {forge.repository} at {forge.api}."))
        except ForgeError as error:
            self.sources.append(Source("forge", False, f"{label}: {_explained(error)}"))
        for handle in left:
            self._add(handle, None)

    def _add(self, handle: str, forge: Forge | None) -> None:
        if not handle.startswith("@"):
            self._owners.setdefault(handle.casefold(), Owner(handle, (handle,)))
        elif handle.startswith("@@"):
            self.unmatched.append(Remark(handle, "it is a role on GitLab. List it under each person who has it"))
        elif "/" not in handle:
            self._add_login(handle, forge)
        elif forge is None or handle.count("/") > 1:
            self.unmatched.append(Remark(handle, _NO_FORGE))
        else:
            self.asking(handle)
            if why_not := self._add_team(handle, forge):
                self.unmatched.append(Remark(handle, why_not))

    def _add_team(self, handle: str, forge: Forge) -> str | None:
        """One team that is closed to the token does not stop the others: Gitea shows each only to its members."""
        try:
            members = forge.members(handle[1:])
        except ForgeError as error:
            if error.code != "forge_permission":
                raise
            return _explained(error).removesuffix(".")
        if members is None:
            return "the forge has no such team, or hides it from this token"
        self.teams[handle] = [f"@{member.login}" for member in members if member.type == "User"]
        for login in self.teams[handle]:
            self._add_login(login, forge, handle)
        return None if self.teams[handle] else "the team has no people"

    def _add_login(self, handle: str, forge: Forge | None, *teams: str) -> None:
        key, found = handle.casefold(), self._look_up(handle, forge)
        known = self._owners.get(key, found)
        elsewhere = forge is not None and self._forge_of.setdefault(key, forge.api) != forge.api
        if elsewhere and not _folded(known.addresses) & _folded(found.addresses) and key not in self._doubtful:
            self._doubtful.add(key)
            self.unmatched.append(Remark(handle, "it is a login on two forges, and may be two people"))
        addresses = unique((*known.addresses, *found.addresses))
        self._owners[key] = replace(known, addresses=addresses, teams=unique((*known.teams, *teams)))

    def _look_up(self, handle: str, forge: Forge | None) -> Owner:
        if forge is None:
            return Owner(handle, unknown=_NO_FORGE)
        question = (forge.api, forge.repository.partition("/")[0], handle.casefold())
        if question not in self._asked:
            self.asking(handle)
            addresses = forge.addresses(handle[1:])
            unknown = "no person on the forge has this login" if addresses is None else _NO_ADDRESS
            self._asked[question] = Owner(handle, unique(addresses or ()), unknown=unknown)
        return self._asked[question]


def slack_accounts() -> tuple[list[ChatAccount] | None, Source]:
    """Read the whole directory or none of it: in a part, one of two candidates would look like the only one."""
    if not os.environ.get("SLACK_BOT_TOKEN", "").strip():
        return None, Source("Slack", False, "SLACK_BOT_TOKEN is not set.")
    try:
        accounts = asyncio.run(_directory(SlackClient.from_environment(os.environ, max_wait=LONGEST_WAIT_SECONDS)))
    except RelayError as error:
        return None, Source("Slack", False, error.message)
    return accounts, Source("Slack", True, f"{len(accounts):,} people have an address there.")


async def _directory(client: SlackClient) -> list[ChatAccount]:
    bot = await client.identity()
    # Without the second, Slack would answer and leave every address out.
    if lacking := [scope for scope in SLACK_SCOPES if scope not in bot.scopes]:
        mend = "Add that under OAuth & Permissions, and install the app again."
        raise RelayError("slack_scopes", f"The app lacks {' and '.join(lacking)}. {mend}")
    accounts = {}
    async for user in client.each("users.list", "members"):
        address = (user.get("profile") or {}).get("email")
        organisation = (user.get("enterprise_user") or {}).get("enterprise_id")
        is_ours = user.get("team_id") == bot.team_id or (bot.enterprise_id and organisation == bot.enterprise_id)
        if address and not (user.get("is_bot") or user.get("is_app_user")) and is_ours:
            accounts[user["id"]] = ChatAccount(user["id"], address, _standing(user))
    return list(accounts.values())


def _standing(user: dict[str, Any]) -> Standing:
    if user.get("deleted"):
        return "deactivated"
    if user.get("is_restricted") or user.get("is_ultra_restricted"):
        return "guest"
    return "unconfirmed" if user.get("is_email_confirmed") is False or user.get("is_invited_user") else "member"


def _codeowners(relay: Relay) -> CodeOwners:
    tip = relay.bases.newest_tip()
    return CodeOwners.load(partial(relay.repo.read, tip), relay.settings_in_files().owners.dialect)


def _explained(error: ForgeError) -> str:
    if error.code == "forge_permission":
        scopes = "read:org on GitHub (for an app: Members), and read:organization and read:user on Gitea and Forgejo"
        return f"The forge does not show that to this token ({error.said}). It needs {scopes}."
    if error.code == "forge_rate_limit":
        return f"The forge's rate limit is reached. Try again in {error.retry_after / 60 + 1:.0f} minutes."
    return error.message.removesuffix(" Relay keeps trying.")


def _folded(addresses: Iterable[str]) -> set[str]:
    return {address.casefold() for address in addresses}
