"""The app itself, people, user groups and channels."""

from tests.support.slack.block_kit import Refusal
from tests.support.slack.methods import method, page
from tests.support.slack.workspace import BOT, BOT_USER, GRID, TEAM


@method("auth.test", 600)
def auth_test(space, given):
    return {
        "url": f"{space.url}/",
        "team": "Sample",
        "team_id": TEAM,
        "user": "relay",
        "user_id": BOT_USER,
        "bot_id": BOT,
    } | ({"enterprise_id": GRID, "is_enterprise_install": False} if space.on_grid else {})


@method("apps.connections.open", 50)
def open_connection(space, given):
    return {"url": f"{space.url.replace('http', 'ws')}/socket?ticket={space.sockets.new_ticket()}"}


def user_json(space, person):
    profile = {"real_name": person.name, "display_name": ""}
    if "users:read.email" in space.scopes and person.is_ours and not person.bot:
        profile["email"] = person.email
    flags = {"deleted": person.deactivated, "is_bot": person.bot, **person.more}
    if space.on_grid:
        organisation = GRID if person.is_ours else "E0OTHER"
        flags["enterprise_user"] = {"id": person.grid_id, "enterprise_id": organisation, "teams": [person.team]}
    return {"id": person.id, "team_id": person.team, "name": person.name, "profile": profile, **flags}


def known(space, user):
    for person in space.people.values():
        if user == person.id or (space.on_grid and user == person.grid_id):
            return person
    raise Refusal("user_not_found")


@method("users.info", 100, "users:read")
def user_info(space, given):
    return {"user": user_json(space, known(space, given["user"]))}


@method("users.list", 20, "users:read")
def users(space, given):
    return page(space, given, "members", [user_json(space, each) for each in space.people.values() if each.is_ours])


@method("users.lookupByEmail", 50, "users:read.email")
def user_by_email(space, given):
    for person in space.people.values():
        if person.email.lower() == given["email"].lower() and person.is_ours and not person.deactivated:
            return {"user": user_json(space, person)}
    raise Refusal("users_not_found")


def paid_groups(space):
    if not space.faults.paid_plan:
        raise Refusal("plan_upgrade_required")
    return space.groups


@method("usergroups.list", 20, "usergroups:read")
def groups(space, given):
    hidden = () if given.flag("include_users") else ("users",)
    listed = paid_groups(space).values()
    return {"usergroups": [{key: each for key, each in group.items() if key not in hidden} for group in listed]}


@method("usergroups.users.list", 20, "usergroups:read")
def group_members(space, given):
    if given["usergroup"] not in paid_groups(space):
        raise Refusal("no_such_subteam")
    return {"users": space.groups[given["usergroup"]]["users"]}


@method("conversations.open", 50, "im:write")
def open_direct(space, given):
    if "," in given["users"]:
        space.require("mpim:write")
    person = known(space, given["users"])
    if person.deactivated or person.bot:
        raise Refusal("user_disabled" if person.deactivated else "cannot_dm_bot")
    if not person.is_ours and not any({person.id, BOT_USER} <= each.members for each in space.channels.values()):
        raise Refusal("user_not_visible")
    return {"channel": {"id": space.direct(person.id).id}}


def channel_json(channel):
    return {
        "id": channel.id,
        "name": channel.name,
        "is_im": channel.kind == "im",
        "is_private": channel.kind != "channel",
        "is_member": BOT_USER in channel.members,
        "is_archived": channel.archived,
        "is_ext_shared": channel.shared,
    }


def described(space, given):
    channel = space.channel(given["channel"], member=False)
    space.require(channel.scope("read"))
    return channel


@method("conversations.info", 50)
def channel_info(space, given):
    return {"channel": channel_json(described(space, given))}


@method("conversations.members", 100)
def channel_members(space, given):
    return page(space, given, "members", sorted(described(space, given).members))


@method("conversations.list", 20, "channels:read")
def channels(space, given, only_joined=False):
    names = {"channel": "public_channel", "group": "private_channel", "im": "im"}
    found = []
    for channel in space.channels.values():
        seen = (channel.kind == "channel" and not only_joined) or BOT_USER in channel.members
        wanted = names[channel.kind] in given.get("types", "public_channel").split(",")
        if seen and wanted and not (channel.archived and given.flag("exclude_archived")):
            space.require(channel.scope("read"))
            found.append(channel_json(channel))
    return page(space, given, "channels", found)


@method("users.conversations", 50, "channels:read")
def own_channels(space, given):
    return channels(space, given, only_joined=True)
