"""Proposes people from CODEOWNERS, a forge and Slack. Only the same login, address or id is the same person."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from owners.directory import Directory, Person, unique

Standing = Literal["member", "guest", "deactivated", "unconfirmed"]
_WHY_NOT = {
    "guest": "is a guest in Slack. List them yourself if they should steer lanes",
    "deactivated": "has a deactivated Slack account",
    "unconfirmed": "has not been confirmed in Slack",
}


@dataclass(frozen=True)
class Owner:
    """One human, as a login or an address in CODEOWNERS or in a team. `unknown` says why there is no address."""

    handle: str
    addresses: tuple[str, ...] = ()
    teams: tuple[str, ...] = ()
    unknown: str = ""


@dataclass(frozen=True)
class ChatAccount:
    id: str
    address: str
    standing: Standing = "member"


@dataclass(frozen=True)
class Addition:
    """What an entry gains. Nothing is ever taken from one."""

    name: str
    is_new: bool
    handles: tuple[str, ...]
    slack: str | None


@dataclass(frozen=True)
class Remark:
    handle: str
    reason: str


@dataclass
class Proposal:
    additions: list[Addition] = field(default_factory=list)
    unmatched: list[Remark] = field(default_factory=list)
    to_check: list[Remark] = field(default_factory=list)
    """Entries that a source contradicts, or that Slack cannot reach."""


class _NoMatch(Exception):
    pass


def propose(
    owners: Iterable[Owner],
    chat: Collection[ChatAccount] | None,
    listed: Collection[Person],
    elsewhere: Collection[Person] = (),
    teams: Mapping[str, Collection[str]] | None = None,
) -> Proposal:
    """Work out what `listed` should gain. `chat` is None where Slack could not be asked.

    `elsewhere` are entries in other files, whose names stay theirs. `teams` has the logins of each team that was read.
    """
    matcher, proposal = _Matcher(chat, listed, elsewhere), Proposal()
    owners = list(owners)
    shown_by: dict[str, set[str]] = {}
    for owner in owners:
        for address in owner.addresses if owner.handle.startswith("@") else ():
            shown_by.setdefault(address.casefold(), set()).add(owner.handle)
    # Logins first: one that shows two addresses makes them one person's.
    for owner in sorted(owners, key=lambda owner: not owner.handle.startswith("@")):
        try:
            if len(logins := {login for each in owner.addresses for login in shown_by.get(each.casefold(), ())}) > 1:
                raise _NoMatch(f"{' and '.join(sorted(logins))} show the same address")
            matcher.take(owner)
        except _NoMatch as why:
            proposal.unmatched.append(Remark(owner.handle, str(why)))
    for person in list(matcher.people.values()):
        if doubt := matcher.link_to_chat(person):
            proposal.to_check.append(Remark(person.name, doubt))
    before = Directory(listed)
    proposal.to_check += [*_left_teams([*listed, *elsewhere], teams or {}), *_under_two_names(before, elsewhere)]
    for person in matcher.people.values():
        old = before.get(person.name) or Person(person.name)
        if person != old:
            slack = person.slack if person.slack != old.slack else None
            handles = person.handles[len(old.handles) :]
            proposal.additions.append(Addition(person.name, before.get(person.name) is None, handles, slack))
    return proposal


def name_for(handle: str, taken: Collection[str]) -> str:
    """Make up a name for an entry, which none of `taken` has in any case."""
    word = handle.lstrip("@").partition("@")[0].rpartition("/")[2]
    stem, used = re.sub(r"[^a-z0-9]+", "-", word.lower()).strip("-") or "person", {name.casefold() for name in taken}
    return next(name for n in range(1, len(used) + 2) if (name := stem if n == 1 else f"{stem}-{n}") not in used)


class _Matcher:
    def __init__(
        self, chat: Collection[ChatAccount] | None, listed: Collection[Person], elsewhere: Collection[Person]
    ) -> None:
        self.people = {person.name: person for person in listed}
        self._elsewhere, self._has_chat = elsewhere, chat is not None
        self._by_id = {account.id: account for account in chat or ()}
        self._by_address: dict[str, list[ChatAccount]] = {}
        for account in chat or ():
            self._by_address.setdefault(account.address.casefold(), []).append(account)

    def take(self, owner: Owner) -> None:
        accounts = self._accounts(owner.addresses)
        name = self._name_of(owner, {account.id for account in accounts if account.standing == "member"})
        if name is None:
            if not owner.addresses:
                raise _NoMatch(owner.unknown)
            if self._has_chat and not self._member(accounts) and not owner.handle.startswith("@"):
                raise _NoMatch("nobody in Slack has this address. It may be a list's")
            name = name_for(owner.handle, [*self.people, *(person.name for person in self._elsewhere)])
        person = self.people.get(name) or Person(name)
        gained = Directory([person]).unmapped((owner.handle, *owner.addresses, *owner.teams))
        self.people[name] = replace(person, handles=(*person.handles, *gained))

    def link_to_chat(self, person: Person) -> str | None:
        """Give an entry its Slack id, or say what stands in the way."""
        if not self._has_chat:
            return None
        if person.slack:
            standing = self._by_id[person.slack].standing if person.slack in self._by_id else None
            return f"{person.slack} {_WHY_NOT[standing]}" if standing == "deactivated" else None
        everyone = [*self.people.values(), *self._elsewhere]
        if any(other.slack and other.name == person.name for other in everyone):
            return None
        own = [each for each in person.handles if self._holders([each]) == {person.name}]
        try:
            if (account := self._member(self._accounts(own))) is None:
                return "nobody in Slack has an address of theirs"
            if other := next((other for other in everyone if other.slack == account.id), None):
                return f"{account.address} is that of {other.name}'s Slack account"
        except _NoMatch as why:
            return str(why)
        self.people[person.name] = replace(person, slack=account.id)
        return None

    def _name_of(self, owner: Owner, ids: set[str]) -> str | None:
        names = self._holders((owner.handle, *owner.addresses))
        everyone = [*self.people.values(), *self._elsewhere]
        names |= {person.name for person in everyone if person.slack in ids and len(ids) == 1}
        if len(names) > 1:
            raise _NoMatch(f"it could be any of {', '.join(sorted(names))}")
        name = next(iter(names), None)
        namesakes = [{each.casefold() for each in p.handles if _is_address(each)} for p in everyone if p.name == name]
        if any(one and other and one.isdisjoint(other) for one in namesakes for other in namesakes):
            raise _NoMatch(f"{name} has different addresses in different projects, and may be two people")
        return name

    def _holders(self, handles: Iterable[str]) -> set[str]:
        wanted = {handle.casefold() for handle in handles}
        everyone = (*self.people.values(), *self._elsewhere)
        return {person.name for person in everyone if any(each.casefold() in wanted for each in person.handles)}

    def _accounts(self, handles: Iterable[str]) -> list[ChatAccount]:
        return [account for handle in unique(handles) for account in self._by_address.get(handle.casefold(), ())]

    def _member(self, accounts: list[ChatAccount]) -> ChatAccount | None:
        """The one account that is in use. One that was closed before does not make it two."""
        in_use = [account for account in accounts if account.standing != "deactivated"] or accounts[:1]
        if len(in_use) > 1:
            raise _NoMatch(f"it could be any of {', '.join(account.id for account in in_use)} in Slack")
        if in_use and in_use[0].standing != "member":
            raise _NoMatch(f"{in_use[0].address} {_WHY_NOT[in_use[0].standing]}")
        return next(iter(in_use), None)


def _is_address(handle: str) -> bool:
    return "@" in handle and not handle.startswith("@")


def _under_two_names(listed: Directory, elsewhere: Iterable[Person]) -> list[Remark]:
    """An address that two entries hold is nobody's at a terminal."""
    remarks = (
        Remark(person.name, f"{other} has the same address. If they are one person, give both entries one name")
        for person in elsewhere
        for other in listed.holders(filter(_is_address, person.handles))
        if other != person.name
    )
    return list(dict.fromkeys(remarks))


def _left_teams(people: Iterable[Person], teams: Mapping[str, Collection[str]]) -> list[Remark]:
    members = {team.casefold(): {login.casefold() for login in logins} for team, logins in teams.items()}
    remarks = []
    for person in people:
        logins = {each.casefold() for each in person.handles if each.startswith("@") and "/" not in each}
        for team in person.handles:
            if logins and logins.isdisjoint(members.get(team.casefold(), logins)):
                remarks.append(Remark(person.name, f"the forge does not have them in {team}"))
    return list(dict.fromkeys(remarks))
