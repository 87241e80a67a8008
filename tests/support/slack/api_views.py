"""Modals, Home, validation and files."""

import mimetypes
import time

from tests.support.slack.api_directory import known
from tests.support.slack.api_messages import writable
from tests.support.slack.block_kit import Refusal, check_blocks, check_view
from tests.support.slack.methods import method
from tests.support.slack.reading import stored
from tests.support.slack.workspace import BOT_USER


def spend_trigger(space, given):
    trigger = space.triggers.get(given["trigger_id"])
    if trigger is None:
        raise Refusal("invalid_trigger_id")
    if trigger["used"]:
        raise Refusal("exchanged_trigger_id")
    if time.monotonic() - trigger["at"] > space.faults.trigger_seconds:
        raise Refusal("expired_trigger_id")
    trigger["used"] = True
    return trigger["user"]


def check_hash(given, view):
    if view and given.get("hash", view.hash) != view.hash:
        raise Refusal("hash_conflict")


@method("views.open", 100)
def open_modal(space, given):
    user = spend_trigger(space, given)
    space.modals[user] = [space.show(user, given.json("view"), "modal")]
    return {"view": space.view_json(space.modals[user][-1])}


@method("views.push", 100)
def push_modal(space, given):
    user = spend_trigger(space, given)
    stack = space.modals.get(user, [])
    if not 0 < len(stack) < 3:
        raise Refusal("push_limit_reached" if stack else "not_found")
    stack.append(space.show(user, given.json("view"), "modal"))
    return {"view": space.view_json(stack[-1])}


@method("views.update", 100)
def update_modal(space, given):
    view = next((each for stack in space.modals.values() for each in stack if each.id == given["view_id"]), None)
    if view is None:
        raise Refusal("not_found")
    check_hash(given, view)
    return {"view": space.view_json(space.show(view.user, given.json("view"), "modal", view))}


@method("views.publish", 100)
def publish_home(space, given):
    if not space.manifest["features"]["app_home"]["home_tab_enabled"]:
        raise Refusal("not_enabled")
    user = known(space, given["user_id"]).id
    check_hash(given, space.homes.get(user))
    space.homes[user] = space.show(user, given.json("view"), "home", space.homes.get(user))
    return {"view": space.view_json(space.homes[user])}


@method("blocks.validate", 50)
def validate(space, given):
    if "view" in given:
        check_view(given.json("view"))
    else:
        check_blocks(given.json("message").get("blocks") if "message" in given else given.json("blocks"))
    return {}


@method("files.getUploadURLExternal", 100, "files:write")
def start_upload(space, given):
    if int(given["length"]) < 1:
        raise Refusal("invalid_arguments")
    mimetype = mimetypes.guess_type(given["filename"])[0] or "text/plain"
    file_id = space.add_file(given["filename"], mimetype, int(given["length"])).json["id"]
    return {"file_id": file_id, "upload_url": f"{space.url}/upload/{file_id}"}


@method("files.completeUploadExternal", 100, "files:write")
def complete_upload(space, given):
    files = [space.files.get(each["id"]) for each in given.json("files")]
    if any(file is None or file.content is None or file.completed for file in files):
        raise Refusal("file_not_found")
    if given.get("channel_id"):
        channel, text = writable(space, given["channel_id"]), stored(given.get("initial_comment", ""))
        extra = {"subtype": "file_share", "files": [file.json for file in files], "upload": True}
        space.post(channel.id, BOT_USER, text=text, thread_ts=given.get("thread_ts"), extra=extra)
    for file in files:
        file.completed = True
    return {"files": [{"id": file.json["id"], "title": file.json["title"]} for file in files]}


@method("files.info", 100, "files:read")
def file_info(space, given):
    if given["file"] not in space.files:
        raise Refusal("file_not_found")
    return {"file": space.files[given["file"]].json}
