"""Posting, changing and reading messages."""

import time

from tests.support.slack.block_kit import Refusal, check_blocks
from tests.support.slack.methods import method, page
from tests.support.slack.reading import stored
from tests.support.slack.surfaces import stored_blocks
from tests.support.slack.workspace import BOT_USER


def content(space, given):
    blocks, text = given.json("blocks", "invalid_blocks_format") or [], given.get("text") or ""
    if not blocks and not text:
        raise Refusal("no_text")
    check_blocks(blocks)
    space.check_pictures(blocks)
    found = {
        "text": stored(text)[:40_000],
        "blocks": stored_blocks(blocks),
        "link_names": given.flag("link_names") or given.get("parse") == "full",
        "link_urls": given.get("parse") != "none",
    }
    if metadata := given.json("metadata", "invalid_metadata_format"):
        if set(metadata) != {"event_type", "event_payload"} or not isinstance(metadata["event_payload"], dict):
            raise Refusal("invalid_metadata_schema")
        found["metadata"] = metadata
    return found


def writable(space, name):
    if name in space.people:
        channel = space.direct(name)
    else:
        channel = space.channel(next((each.id for each in space.channels.values() if f"#{each.name}" == name), name))
    if channel.archived:
        raise Refusal("is_archived")
    if channel.kind == "im" and not space.manifest["features"]["app_home"]["messages_tab_enabled"]:
        raise Refusal("messages_tab_disabled")
    return channel


def own(space, given, error):
    if space.channel(given["channel"]).archived:
        raise Refusal("is_inactive")
    message = space.message(given["channel"], given["ts"])
    if message.user != BOT_USER:
        raise Refusal("message_not_found" if message.user == "USLACKBOT" else error)
    return message


def rewrite(space, message, new):
    before = space.json(message)
    vars(message).update(new, updates=message.updates + 1)
    if not message.only_for:
        space.changed(message, before)


@method("chat.postMessage", 60, "chat:write")
def post(space, given):
    channel, thread = writable(space, given["channel"]), given.get("thread_ts")
    parent = next((each for each in space.listed(channel.id) if each.ts == thread), None)
    if parent and parent.thread_ts:
        raise Refusal("invalid_thread_ts")
    extra = {"subtype": "thread_broadcast"} if parent and given.flag("reply_broadcast") else {}
    message = space.post(channel.id, BOT_USER, thread_ts=parent and thread, extra=extra, **content(space, given))
    if thread and not parent:
        space.orphans.append(message)
    return {"channel": channel.id, "ts": message.ts, "message": space.json(message, metadata=True)}


@method("chat.update", 50, "chat:write")
def update(space, given):
    message = own(space, given, "cant_update_message")
    if len(stored(given.get("text") or "").encode()) > 4000:
        raise Refusal("msg_too_long")
    rewrite(space, message, content(space, given))
    return {"channel": message.channel, "ts": message.ts, "text": message.text, "message": space.json(message)}


@method("chat.delete", 50, "chat:write")
def delete(space, given):
    space.delete(own(space, given, "cant_delete_message"))
    return {"channel": given["channel"], "ts": given["ts"]}


@method("chat.postEphemeral", 100, "chat:write")
def post_ephemeral(space, given):
    channel, thread = writable(space, given["channel"]), given.get("thread_ts")
    if given["user"] not in channel.members:
        raise Refusal("user_not_in_channel")
    message = space.post(channel.id, BOT_USER, thread_ts=thread, only_for=given["user"], **content(space, given))
    # Slack says ok, yet nobody sees an ephemeral reply to a message that has no thread.
    message.deleted = bool(thread) and not space.replies(space.message(channel.id, thread))
    return {"message_ts": message.ts}


@method("reactions.add", 50, "reactions:write")
def react(space, given):
    message = space.message(space.channel(given["channel"]).id, given["timestamp"])
    if given["name"] in message.reactions:
        raise Refusal("already_reacted")
    message.reactions.append(given["name"])
    return {}


@method("conversations.history", 50)
def history(space, given):
    listed = space.listed(readable(space, given).id)
    shown = [each for each in listed if not each.thread_ts or each.extra.get("subtype") == "thread_broadcast"]
    return messages_page(space, given, shown[::-1])


@method("conversations.replies", 50)
def replies(space, given):
    parent = space.message(readable(space, given).id, given["ts"], "thread_not_found")
    return messages_page(space, given, space.replies(parent), first=[parent])


def readable(space, given):
    channel = space.channel(given["channel"])
    space.require(channel.scope("history"))
    if space.faults.history == "refused" and channel.kind != "im":
        raise Refusal("not_allowed_token_type")
    return channel


def messages_page(space, given, messages, first=()):
    oldest, latest = float(given.get("oldest") or 0), float(given.get("latest") or "inf")
    ends = {oldest, latest} if given.flag("inclusive") else ()
    within = [each for each in messages if oldest < float(each.ts) < latest or float(each.ts) in ends]
    found = page(space, given, "messages", within, 15 - len(first) if space.faults.history == "limited" else 100)
    metadata = given.flag("include_all_metadata")
    return found | {"messages": [space.json(each, metadata=metadata) for each in [*first, *found["messages"]]]}


def respond(space, given):
    """A post to a `response_url`. Unless told otherwise, it overwrites the message that was clicked."""
    grant = space.responses[given["grant"]]
    grant["uses"] += 1
    if grant["uses"] > 5 or time.monotonic() - grant["at"] > space.faults.response_seconds:
        raise Refusal("used_url" if grant["uses"] > 5 else "expired_url")
    source = grant["message"]
    if source and given.flag("delete_original"):
        if source.only_for:
            source.deleted = True
        else:
            space.delete(source)
    elif source and given.get("replace_original", True):
        rewrite(space, source, content(space, given))
    else:
        reader = None if given.get("response_type") == "in_channel" else grant["user"]
        space.post(
            grant["channel"], BOT_USER, only_for=reader, thread_ts=given.get("thread_ts"), **content(space, given)
        )
    return {}
