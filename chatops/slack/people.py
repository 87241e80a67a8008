"""Who is who: the listed people as Slack knows them, by id, by e-mail or by user group."""

import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from chatops.slack.blocks.markup import Json
from chatops.slack.client import SlackClient
from chatops.slack.errors import SlackRefused
from owners.directory import Directory, Person
from relay_events.aggregates.base import Actor
from relay_events.errors import Refused

REMEMBERED_SECONDS = 60
_USER_ID = re.compile(r"[UW][A-Z0-9]+")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")


@dataclass(frozen=True)
class SlackUser:
    """Someone in the workspace. `own` and `groups` name the entries under [people] that stand for them."""

    own: tuple[str, ...]
    groups: tuple[str, ...]
    address: str
    viewer: bool = False
    proved: tuple[str, ...] = ()
    """Their ids and their address, which say who they are in any project."""

    @property
    def names(self) -> tuple[str, ...]:
        """A lane's author who is not in the directory goes by their e-mail address."""
        return (*self.own, *self.groups, self.address)

    @property
    def known(self) -> bool:
        return bool(self.own or self.groups)

    def actor(self, wanted: Iterable[str] = ()) -> Actor:
        """Under the first wanted name that is theirs. For a group, the log keeps which member it was."""
        name = next((name for name in wanted if name in self.names), self.names[0])
        member = (*self.own, self.address)[0] if name in self.groups else None
        return Actor(kind="person", name=name, via="slack", verified=True, typed_by=member)


class Lookups:
    """Remembers Slack's answers for a minute, for all projects. An outage raises: it makes nobody unreachable."""

    def __init__(self, client: SlackClient) -> None:
        self.client = client
        self._answers: dict[str, tuple[float, Json]] = {}

    async def ask(self, method: str, **arguments: str) -> Json:
        """Empty if Slack knows no such person or group, or may not say."""
        question, now = f"{method} {arguments}", time.monotonic()
        if self._answers.get(question, (now, {}))[0] <= now:
            try:
                answer = await self.client.call(method, **{name: each or None for name, each in arguments.items()})
            except SlackRefused as refusal:
                if refusal.is_about_the_token:
                    raise
                answer = {}
            self._answers[question] = now + REMEMBERED_SECONDS, answer
        return self._answers[question][1]


class People:
    """Looks one project's people up in Slack."""

    def __init__(self, lookups: Lookups, directory: Callable[[], Directory]) -> None:
        self._client, self._ask, self._directory = lookups.client, lookups.ask, directory

    async def slack_id(self, name: str) -> str | None:
        """Whom to mention for a name or a user's id: an active user of ours, a user group with members, or nobody."""
        person = self._directory().get(name) or Person(name, (name,), name if _USER_ID.fullmatch(name) else None)
        if _is_group(person):
            group = await self._group(person)
            return group["id"] if group.get("users") else None
        if person.slack:
            user = (await self._ask("users.info", user=person.slack)).get("user")
            return person.slack if user and not user.get("deleted") and await self._is_ours(user, None) else None
        for address in filter(_EMAIL.fullmatch, person.handles):
            if user := (await self._ask("users.lookupByEmail", email=address)).get("user"):
                return str(user["id"])
        return None

    async def member(self, user_id: str, workspace: str | None) -> SlackUser:
        """Refuses anyone of another organisation: in a shared channel they can click and reply too."""
        user = (await self._ask("users.info", user=user_id)).get("user", {})
        if not await self._is_ours(user, workspace):
            raise Refused("outsider", "Relay takes answers only from this workspace. Ask someone in it to pass it on.")
        address = user.get("profile", {}).get("email") or user_id
        directory = self._directory()
        ids = {user_id, user.get("id"), (user.get("enterprise_user") or {}).get("id")} - {None}
        own = directory.in_slack(proved := (*sorted(map(str, ids)), address))
        groups = [
            p.name for p in directory.people if _is_group(p) and ids & set((await self._group(p)).get("users", ()))
        ]
        steering = directory.without_viewers(groups)
        if any(map(directory.is_viewer, own)) or (groups and not (own or steering)):
            return SlackUser(own, tuple(groups), address, viewer=True, proved=proved)
        return SlackUser(own, steering, address, proved=proved)

    async def name_of(self, slack_id: str) -> str:
        """The name for a user or user group that was mentioned."""
        if not _USER_ID.fullmatch(slack_id):
            for person in filter(_is_group, self._directory().people):
                if (await self._group(person)).get("id") == slack_id:
                    return person.name
            return next((group["handle"] for group in await self._groups() if group["id"] == slack_id), slack_id)
        try:
            member = await self.member(slack_id, None)
        except Refused:
            return slack_id
        return (*member.own, member.address)[0]

    async def is_outside(self, channel: str, user: str) -> bool:
        """Whether Slack says that they are not in the channel."""
        cursor = ""
        while page := await self._ask("conversations.members", channel=channel, limit="200", cursor=cursor):
            if user in page["members"]:
                return False
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return True
        return False

    async def _is_ours(self, user: Json, workspace: str | None) -> bool:
        """On Enterprise Grid, Slack may give a colleague under any of the organisation's workspaces."""
        bot = await self._client.identity()
        if bot.enterprise_id and (user.get("enterprise_user") or {}).get("enterprise_id") == bot.enterprise_id:
            return True
        return {workspace, user.get("team_id")} - {None} == {bot.team_id}

    async def _group(self, person: Person) -> Json:
        named = (person.slack or "").removeprefix("@")
        return next((group for group in await self._groups() if named in (group["id"], group["handle"])), {})

    async def _groups(self) -> list[Json]:
        return list((await self._ask("usergroups.list", include_users="true")).get("usergroups", ()))


def _is_group(person: Person) -> bool:
    return person.slack is not None and not _USER_ID.fullmatch(person.slack)
