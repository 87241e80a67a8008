"""The stand-in's state, and the changes to it that raise events. Hold `lock` to touch it."""

import copy
import itertools
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from tests.support.slack.block_kit import Refusal, check_view, need
from tests.support.slack.faults import Faults
from tests.support.slack.reading import nodes
from tests.support.slack.surfaces import Message, View, stored_blocks

MANIFEST = yaml.safe_load((Path(__file__).resolve().parents[3] / "deploy" / "slack-manifest.yaml").read_text())
TEAM, APP, BOT, BOT_USER = "T0HOME", "A0RELAY", "B0RELAY", "U0RELAY"
GRID, SISTER_TEAM = "E0HOME", "T0SISTER"
BOT_TOKEN, APP_TOKEN = "xoxb-stand-in", "xapp-stand-in"


@dataclass(eq=False)
class Channel:
    """`kind` is "channel", "group" (private) or "im"."""

    id: str
    name: str
    kind: str
    members: set
    archived: bool = False
    shared: bool = False

    def scope(self, verb):
        return {"channel": "channels", "group": "groups"}.get(self.kind, self.kind) + f":{verb}"


@dataclass
class File:
    json: dict
    content: bytes | None = field(default=None, repr=False)
    completed: bool = False
    early_uses: int = 0


class Workspace:
    def __init__(self):
        self.lock = threading.RLock()
        self.manifest = copy.deepcopy(MANIFEST)
        self.scopes = set(self.manifest["oauth_config"]["scopes"]["bot"])
        self.faults = Faults(self.lock)
        self.url = self.sockets = None
        self.on_grid, self.orphans = False, []
        self.people, self.channels, self.groups, self.files = {}, {}, {}, {}
        self.homes, self.modals, self.triggers, self.responses, self.cursors = {}, {}, {}, {}, {}
        self.messages, self.calls = [], []
        self._counter, self._microseconds = itertools.count(1), 0

    def new_id(self, prefix):
        return f"{prefix}{next(self._counter):08d}"

    def new_ts(self):
        self._microseconds = max(self._microseconds + 1, time.time_ns() // 1000)
        return "{}.{:06d}".format(*divmod(self._microseconds, 10**6))

    def require(self, scope):
        if scope not in self.scopes:
            raise Refusal("missing_scope", needed=scope, provided=",".join(sorted(self.scopes)))

    def add_channel(self, name, kind, members, **more):
        channel = Channel(self.new_id("D" if kind == "im" else "C"), name, kind, set(members), **more)
        self.channels[channel.id] = channel
        return channel

    def direct(self, user):
        known = (each for each in self.channels.values() if each.kind == "im" and user in each.members)
        return next(known, None) or self.add_channel(user, "im", {user, BOT_USER})

    def channel(self, channel_id, *, member=True):
        channel = self.channels.get(channel_id)
        if channel is None or (BOT_USER not in channel.members and channel.kind != "channel"):
            raise Refusal("channel_not_found")
        if member and BOT_USER not in channel.members:
            raise Refusal("not_in_channel")
        return channel

    def listed(self, channel_id):
        return [each for each in self.messages if each.channel == channel_id and not each.deleted and not each.only_for]

    def message(self, channel_id, ts, error="message_not_found"):
        if found := next((each for each in self.listed(channel_id) if each.ts == ts), None):
            return found
        raise Refusal(error)

    def replies(self, parent):
        return [each for each in self.messages if each.thread_ts == parent.ts and not (each.deleted or each.only_for)]

    def json(self, message, *, metadata=False):
        json = {"type": "message", "user": message.user, "text": message.text, "ts": message.ts, **message.extra}
        if message.blocks:
            json["blocks"] = message.blocks
        if message.reactions:
            json["reactions"] = [{"name": name, "users": [BOT_USER], "count": 1} for name in message.reactions]
        if message.metadata:
            json["metadata"] = message.metadata if metadata else {"event_type": message.metadata["event_type"]}
        if message.thread_ts:
            json["thread_ts"] = message.thread_ts
        elif replies := self.replies(message):
            json |= {"thread_ts": message.ts, "reply_count": len(replies), "latest_reply": replies[-1].ts}
        return json

    def post(self, channel_id, user, **content):
        message = Message(channel_id, self.new_ts(), user, **content)
        if user == BOT_USER:
            message.extra |= {"bot_id": BOT, "app_id": APP, "team": TEAM}
        parent = message.thread_ts and self.message(channel_id, message.thread_ts, "thread_not_found")
        before = parent and self.json(parent)
        self.messages.append(message)
        if not message.only_for:
            if parent:
                message.extra["parent_user_id"] = parent.user
            self._message_event(channel_id, self.json(message))
            if parent:
                self.changed(parent, before)  # the reply count
        return message

    def changed(self, message, before):
        event = {"subtype": "message_changed", "message": self.json(message), "previous_message": before}
        self._message_event(message.channel, event | {"hidden": True, "ts": self.new_ts()})

    def delete(self, message):
        before = self.json(message)
        if self.replies(message):
            message.user, message.text, message.blocks = "USLACKBOT", "This message was deleted.", []
            message.metadata, message.extra = None, {"subtype": "tombstone", "hidden": True}
            self.changed(message, before)
        else:
            message.deleted = True
            event = {"subtype": "message_deleted", "deleted_ts": message.ts, "previous_message": before}
            self._message_event(message.channel, event | {"hidden": True, "ts": self.new_ts()})

    def add_file(self, name, mimetype, size):
        file_id = self.new_id("F")
        json = {"id": file_id, "name": name, "title": name, "mimetype": mimetype, "size": size}
        self.files[file_id] = File(json | {"url_private": f"{self.url}/files/{file_id}"})
        return self.files[file_id]

    def check_pictures(self, blocks):
        for source in (node["slack_file"] for node in nodes(blocks) if "slack_file" in node):
            file = self.files.get(source.get("id") or source["url"].rpartition("/")[2])
            usable = file and file.completed and file.json["mimetype"] in {"image/png", "image/jpeg", "image/gif"}
            need(usable, "invalid slack file", "/blocks/slack_file")
            file.early_uses += 1
            need(file.early_uses > self.faults.files_not_ready, "invalid slack file", "/blocks/slack_file")

    def show(self, user, json, kind, replacing=None):
        """A new View, or new content for an old one."""
        check_view(json)
        if json["type"] != kind:
            raise Refusal("invalid_arguments")
        self.check_pictures(json["blocks"])
        view = replacing or View(self.new_id("V"), user, {})
        view.json, view.hash, view.errors = json | {"blocks": stored_blocks(json["blocks"])}, self.new_ts(), {}
        return view

    def view_json(self, view):
        defaults = {"callback_id": "", "private_metadata": "", "state": {"values": {}}}
        return defaults | view.json | {"id": view.id, "hash": view.hash, "team_id": TEAM, "app_id": APP, "bot_id": BOT}

    def emit(self, subscription, event, *, shared=False):
        """Send an event, if the manifest subscribes to it."""
        if subscription not in self.manifest["settings"]["event_subscriptions"]["bot_events"]:
            return None
        wrapper = {
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": APP,
            "event_id": self.new_id("Ev"),
            "event_time": int(time.time()),
            "event": event | {"event_ts": event.get("ts") or self.new_ts()},
            "authorizations": [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True}],
            "is_ext_shared_channel": shared,
        }
        return self.sockets.send("events_api", wrapper)

    def _message_event(self, channel_id, event):
        channel = self.channels[channel_id]
        if BOT_USER in channel.members and channel.scope("history") in self.scopes:
            event |= {"type": "message", "channel": channel.id, "channel_type": channel.kind}
            self.emit("message." + channel.scope("").rstrip(":"), event, shared=channel.shared)
            if f"<@{BOT_USER}>" in event.get("text", "") and channel.kind != "im":
                self.emit("app_mention", event | {"type": "app_mention"}, shared=channel.shared)
