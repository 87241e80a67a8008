"""People, and what they do in Slack's own client."""

import mimetypes
import time
import uuid
from dataclasses import dataclass, field

from tests.support.slack import api_messages
from tests.support.slack.methods import Arguments
from tests.support.slack.reading import TOKEN, typed
from tests.support.slack.surfaces import View
from tests.support.slack.workspace import APP, BOT_USER, SISTER_TEAM, TEAM, Workspace


@dataclass(eq=False)
class Person:
    """Made by `slack.person`. In what they write, `other.mention` stands for an @-mention."""

    space: Workspace = field(repr=False)
    id: str
    name: str
    email: str
    team: str = TEAM
    deactivated: bool = False
    bot: bool = False
    more: dict = field(default_factory=dict)
    """Other fields of their user object, such as `is_restricted`."""

    @property
    def is_ours(self):
        return self.team in {TEAM, SISTER_TEAM}

    @property
    def grid_id(self):
        """On Enterprise Grid a person may have a second id, for the whole organisation."""
        return f"W{self.id[1:]}"

    @property
    def mention(self):
        return f"<@{self.id}>"

    @property
    def home(self):
        return self.space.homes.get(self.id)

    @property
    def modal(self):
        """The modal on top, or None."""
        return next(reversed(self.space.modals.get(self.id, [])), None)

    @property
    def ephemerals(self):
        return [each for each in self.space.messages if each.only_for == self.id and not each.deleted]

    @property
    def direct_messages(self):
        """Their whole conversation with the bot, replies included."""
        with self.space.lock:
            return self.space.listed(self.space.direct(self.id).id)

    def say(self, channel, text, *, files=None):
        """Post in a Channel, and give the Message. `files` maps names to bytes."""
        return self._write(channel.id, text, None, files)

    def dm(self, text, *, files=None):
        with self.space.lock:
            return self.say(self.space.direct(self.id), text, files=files)

    def reply(self, message, text, *, broadcast=False, files=None):
        """Reply in the message's thread. `broadcast` ticks "also send to channel"."""
        return self._write(message.channel, text, message.thread_ts or message.ts, files, broadcast)

    def edit(self, message, text):
        assert message.user == self.id, "people edit only their own messages"
        with self.space.lock:
            extra = message.extra | {"edited": {"user": self.id, "ts": self.space.new_ts()}}
            api_messages.rewrite(self.space, message, {"text": typed(text), "extra": extra})

    def delete(self, message):
        """Anyone's message, as an admin can. A parent with replies leaves a tombstone."""
        with self.space.lock:
            self.space.delete(message)

    def open_home(self, tab="home"):
        with self.space.lock:
            event = {"type": "app_home_opened", "user": self.id, "channel": self.space.direct(self.id).id, "tab": tab}
            view = {"view": self.space.view_json(self.home)} if self.home and tab == "home" else {}
            return self.space.emit("app_home_opened", event | view)

    def click(self, surface, label):
        """Click a button on a message, modal or Home, and give the Delivery at once.

        A whole label is preferred to a part of one. To click a card as it once was, pass a `copy.copy` of it.
        """
        with self.space.lock:
            buttons = [(each[1]["text"]["text"], each) for each in surface.controls() if each[1]["type"] == "button"]
            block, button = labelled(buttons, label)
            return self._act(surface, block, button, {key: button[key] for key in ("text", "value") if key in button})

    def submit(self, answers=None):
        """Submit the modal with answers by field label or block id: words, or an option's label.

        Waits, and gives the ack's payload: {} if the modal just closed, None if there was no ack.
        """
        with self.space.lock:
            view = self.modal
            assert view and "submit" in view.json, f"{self.name} has no modal to submit"
            json = self.space.view_json(view) | {"state": {"values": filled(view, answers or {})}}
            delivery = self._interact({"type": "view_submission", "view": json, "response_urls": []})
        if not delivery.wait():
            return None
        with self.space.lock:
            self._obey(view, delivery.response or {})
        return delivery.response or {}

    def command(self, line, channel=None):
        """Type a slash command, by default in the DM. Waits for the ack, whose text becomes an ephemeral message."""
        name, _, text = line.partition(" ")
        declared = {each["command"]: each for each in self.space.manifest["features"]["slash_commands"]}
        assert name in declared and "commands" in self.space.scopes, f"the manifest has no {name}"
        assert self.is_ours, "people of another workspace cannot run the app's commands"
        with self.space.lock:
            channel = channel or self.space.direct(self.id)
            grant = self._grant(channel.id, None)
            payload = {
                "command": name,
                "text": typed(text) if declared[name].get("should_escape") else TOKEN.sub(r"\1", text),
                "user_id": self.id,
                "channel_id": channel.id,
                "team_id": TEAM,
                "api_app_id": APP,
                "response_url": f"{self.space.url}/respond/{grant}",
                "trigger_id": self._trigger(),
            }
            delivery = self.space.sockets.send("slash_commands", payload)
        if delivery.wait() and delivery.response:
            with self.space.lock:
                api_messages.respond(self.space, Arguments(delivery.response, grant=grant))
        return delivery

    def _write(self, channel_id, text, thread, files, broadcast=False):
        assert not self.deactivated and self.id in self.space.channels[channel_id].members, f"{self.name} is not there"
        with self.space.lock:
            extra = {"team": self.team} | (
                {"bot_id": f"B{self.id}"} if self.bot else {"client_msg_id": str(uuid.uuid4())}
            )
            if files:
                extra |= {
                    "subtype": "file_share",
                    "upload": False,
                    "files": [self._attach(*each) for each in files.items()],
                }
            if broadcast:
                extra |= {
                    "subtype": "thread_broadcast",
                    "root": self.space.json(self.space.message(channel_id, thread)),
                }
            if "subtype" in extra:
                del extra["team"]  # these subtypes do not promise it
            return self.space.post(channel_id, self.id, text=typed(text), thread_ts=thread, extra=extra)

    def _attach(self, name, content):
        file = self.space.add_file(name, mimetypes.guess_type(name)[0] or "text/plain", len(content))
        file.content, file.completed = content, True
        if name.startswith("audio_message"):  # Slack's own recorder, whose type may be video.
            file.json["subtype"] = "slack_audio"
        return file.json

    def _act(self, surface, block, control, chosen):
        action = {"type": control["type"], "action_id": control["action_id"], "block_id": block.get("block_id", "card")}
        payload = {"type": "block_actions", "actions": [action | chosen | {"action_ts": self.space.new_ts()}]}
        if isinstance(surface, View):
            assert surface.user == self.id, f"{self.name} cannot see that view"
            container = {"type": "view", "view_id": surface.id}
            return self._interact(payload | {"container": container, "view": self.space.view_json(surface)})
        assert surface.only_for in {None, self.id} and not surface.deleted, f"{self.name} cannot see that message"
        container = {"type": "message", "message_ts": surface.ts, "channel_id": surface.channel}
        payload |= {
            "container": container | {"is_ephemeral": bool(surface.only_for)},
            "channel": {"id": surface.channel},
            "state": {"values": {}},
            "response_url": f"{self.space.url}/respond/{self._grant(surface.channel, surface)}",
        }
        if surface.thread_ts:
            payload["container"]["thread_ts"] = surface.thread_ts
        if not surface.only_for:
            payload["message"] = self.space.json(surface, metadata=True)
        return self._interact(payload)

    def _interact(self, payload):
        assert not self.deactivated and self.id != BOT_USER, f"{self.name} cannot act"
        assert self.space.manifest["settings"]["interactivity"]["is_enabled"], "the manifest has no interactivity"
        who = {"user": {"id": self.id, "name": self.name, "team_id": self.team}, "team": {"id": TEAM}}
        return self.space.sockets.send(
            "interactive", payload | who | {"api_app_id": APP, "trigger_id": self._trigger()}
        )

    def _trigger(self):
        trigger = self.space.new_id("trigger")
        self.space.triggers[trigger] = {"user": self.id, "at": time.monotonic(), "used": False}
        return trigger

    def _grant(self, channel_id, message):
        grant = self.space.new_id("grant")
        details = {"user": self.id, "channel": channel_id, "message": message}
        self.space.responses[grant] = details | {"at": time.monotonic(), "uses": 0}
        return grant

    def _obey(self, view, response):
        stack = self.space.modals[self.id]
        match response.get("response_action"):
            case "errors":
                inputs = {block["block_id"] for block in view.blocks if block["type"] == "input"}
                assert set(response["errors"]) <= inputs, f"errors must name inputs, which are {inputs}"
                view.errors = response["errors"]
            case "update":
                self.space.show(self.id, response["view"], "modal", view)
            case "push":
                stack.append(self.space.show(self.id, response["view"], "modal"))
            case "clear":
                stack.clear()
            case _:
                stack[:] = [each for each in stack if each is not view]


def labelled(pairs, label):
    found = [item for text, item in pairs if text == label] or [item for text, item in pairs if label in text]
    assert found, f"no {label!r} among {[text for text, _ in pairs]}"
    return found[0]


def state(control, answer):
    """A control's state with this answer, or with its initial one for None."""
    if control["type"] == "plain_text_input":
        assert len(answer or "") <= control.get("max_length", 3000), "Slack would not take so much"
        return {"value": (control.get("initial_value") if answer is None else answer) or None}
    options = [(option["text"]["text"], option) for option in control["options"]]
    return {"selected_option": labelled(options, answer) if answer else control.get("initial_option")}


def filled(view, answers):
    inputs = [block for block in view.blocks if block["type"] == "input"]
    names = [(name, block["block_id"]) for block in inputs for name in (block["block_id"], block["label"]["text"])]
    by_id = {labelled(names, name): answer for name, answer in answers.items()}
    values = {}
    for block in inputs:
        control = block["element"]
        given = state(control, by_id.get(block["block_id"]))
        assert block.get("optional") or any(given.values()), f"Slack insists on {block['label']['text']!r}"
        values[block["block_id"]] = {control["action_id"]: {"type": control["type"], **given}}
    return values
