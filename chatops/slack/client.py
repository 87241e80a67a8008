"""Slack's Web API. Every method raises one of the errors in `errors`, and none repeats a call blindly."""

import copy
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from slack_sdk.web.async_client import AsyncWebClient

from chatops.slack.blocks.markup import Json
from chatops.slack.blocks.surfaces import Message
from chatops.slack.errors import SlackRefused
from chatops.slack.transport import Transport
from relay_events.errors import Refused

_NO_PREVIEWS = {"unfurl_links": False, "unfurl_media": False}


@dataclass(frozen=True)
class Identity:
    """Who the bot is, and what it may do. `enterprise_id` is its organisation on Enterprise Grid."""

    team_id: str
    user_id: str
    bot_id: str
    scopes: frozenset[str]
    enterprise_id: str | None


def token_from(environ: Mapping[str, str], name: str) -> str:
    """The value of SLACK_BOT_TOKEN or SLACK_APP_TOKEN, checked for the usual slips."""
    prefix, page = ("xapp-", "Basic Information") if name == "SLACK_APP_TOKEN" else ("xoxb-", "OAuth & Permissions")
    token = environ.get(name, "").strip()
    if not (token.startswith(prefix) and token.isascii() and token.isprintable()):
        raise Refused(
            "slack_token", f"{name} must hold a token that starts with {prefix}. Copy it from the app's {page}."
        )
    return token


class SlackClient:
    """Calls Slack's Web API.

    A rate limit holds back its method alone. A call waits up to `max_wait` seconds for it to lift.
    """

    def __init__(self, token: str, base_url: str, *, timeout: float = 15, max_wait: float = 30) -> None:
        self.transport = Transport(token, base_url, timeout=timeout, max_wait=max_wait)
        self._identity: Identity | None = None

    @classmethod
    def from_environment(cls, environ: Mapping[str, str], **options: float) -> "SlackClient":
        base_url = environ.get("SLACK_API_URL") or AsyncWebClient.BASE_URL
        return cls(token_from(environ, "SLACK_BOT_TOKEN"), base_url, **options)

    def waiting(self, seconds: float) -> "SlackClient":
        """A client that waits this long for a rate limit. The two heed each other's limits, which are the app's."""
        other = copy.copy(self)
        other.transport = copy.copy(self.transport)
        other.transport.max_wait = seconds
        return other

    async def call(self, method: str, /, **arguments: Any) -> Json:
        """Any method, such as `call("views.open", trigger_id=..., view=modal(...))`. None means left out."""
        response = await self.transport.call(method, {key: each for key, each in arguments.items() if each is not None})
        return response.data if isinstance(response.data, dict) else {}

    async def each(self, method: str, key: str, /, **arguments: Any) -> AsyncIterator[Any]:
        """Every item under `key` on every page, such as `each("users.list", "members")`."""
        cursor = None
        while True:
            page = await self.call(method, **{"limit": 200, **arguments, "cursor": cursor})
            for item in page[key]:
                yield item
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return

    async def identity(self) -> Identity:
        """Asked of Slack once."""
        if self._identity is None:
            reply = await self.transport.call("auth.test", {})
            scopes = frozenset(reply.headers.get("x-oauth-scopes", "").replace(",", " ").split())
            organisation = reply.get("enterprise_id")
            self._identity = Identity(reply["team_id"], reply["user_id"], reply["bot_id"], scopes, organisation)
        return self._identity

    async def post(self, channel: str, message: Message, *, thread: str | None = None) -> tuple[str, str | None]:
        """The new message's `ts`, and the thread that it went to: none, if the parent has been deleted.

        For a person, get the channel from `direct_channel`. A picture that was just uploaded may be refused as
        `invalid_blocks` for a while: try again, then `upload` it to the thread.
        """
        reply = await self.call(
            "chat.postMessage", channel=channel, thread_ts=thread, **message.arguments(), **_NO_PREVIEWS
        )
        return reply["ts"], reply["message"].get("thread_ts")

    async def update(self, channel: str, ts: str, message: Message) -> None:
        await self.call("chat.update", channel=channel, ts=ts, **message.arguments())

    async def whisper(self, channel: str, user: str, message: Message, *, thread: str | None = None) -> None:
        """A message for `user` alone. It cannot be updated, and shows in a thread only if that has a reply already."""
        arguments = message.arguments() | {"metadata": None}
        await self.call("chat.postEphemeral", channel=channel, user=user, thread_ts=thread, **arguments)

    async def respond(self, response_url: str, message: Message) -> None:
        """Answer a command or click privately, even where the bot is no member: five times in 30 minutes."""
        body = {"text": message.text, "blocks": message.blocks, "replace_original": False, "parse": "none"}
        async with self.transport.request("a response", "POST", response_url, json=body | _NO_PREVIEWS):
            return

    async def direct_channel(self, user: str) -> str:
        return str((await self.call("conversations.open", users=user))["channel"]["id"])

    async def messages(self, channel: str, *, thread: str | None = None, oldest: str | None = None) -> list[Json]:
        """A channel's messages, or a thread's with its parent, oldest first. Some workspaces refuse this."""
        method = "conversations.replies" if thread else "conversations.history"
        pages = self.each(method, "messages", channel=channel, ts=thread, oldest=oldest, include_all_metadata=True)
        found = {message["ts"]: message async for message in pages}  # each page of a thread repeats the parent
        return [found[ts] for ts in sorted(found)]

    async def upload(self, name: str, content: bytes, channel: str | None = None, thread: str | None = None) -> str:
        """The file's id, for `layout.image`. It is private, or with a `channel` a message of its own."""
        slot = await self.call("files.getUploadURLExternal", filename=name, length=len(content))
        async with self.transport.request("an upload", "POST", slot["upload_url"], data=content):
            pass
        files = [{"id": slot["file_id"], "title": name}]
        await self.call("files.completeUploadExternal", files=files, channel_id=channel, thread_ts=thread)
        return str(slot["file_id"])

    async def download(self, file_id: str, most_bytes: int) -> bytes:
        """The content of one of a message's `files`."""
        file = (await self.call("files.info", file=file_id))["file"]
        url = file.get("url_private", "")
        address, api = urlsplit(url), urlsplit(self.transport.web.base_url)
        at_slack = address.scheme == "https" and (address.hostname or "").endswith(f".{api.hostname}")
        if not at_slack and address[:2] != api[:2]:  # an external file's host must not see the token
            raise Refused("slack_file", "That file is not stored in Slack. Attach the file itself.")
        headers = {"Authorization": f"Bearer {self.transport.web.token}"}
        content = bytearray()
        async with self.transport.request("a download", "GET", url, headers=headers) as response:
            if response.content_type == "text/html" and file.get("mimetype") != "text/html":
                raise SlackRefused("a download", "missing_scope", "files:read")  # Slack sent its sign-in page
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > most_bytes:
                    raise Refused("slack_file", f"That file is over {most_bytes:,} bytes. Attach a smaller one.")
        return bytes(content)
