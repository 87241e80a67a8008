"""The stand-in must refuse what Slack refuses, or every other test proves little."""

import pytest
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from tests.support.slack.block_kit import Refusal, check_blocks, check_view


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **more):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **more}}


def row(*changes):
    return {"type": "actions", "elements": [{"type": "button", "text": plain("Yes")} | each for each in changes]}


MODAL = {"type": "modal", "title": plain("Confirm"), "blocks": [section("x")]}


@pytest.fixture
def web(slack):
    web = WebClient(slack.env["SLACK_BOT_TOKEN"], base_url=slack.env["SLACK_API_URL"], retry_handlers=[])
    web.proxy = None
    return web


def error(call, **arguments):
    with pytest.raises(SlackApiError) as refusal:
        call(**arguments)
    return refusal.value.response["error"]


@pytest.mark.parametrize(
    ("blocks", "why"),
    [
        ([section("x")] * 51, "0 to 50"),
        ([section("")], "1 to 3000"),
        ([section("x" * 2999 + "&")], "1 to 3000"),
        ([section("😀" * 1501)], "1 to 3000"),
        ([section("x" * 3000)] * 5, "msg_blocks_too_long"),
        ([section("x") | {"colour": "red"}], "additional property"),
        ([section("x") | {"block_id": "a"}] * 2, "block_id already"),
        ([row({"action_id": "a"}, {"action_id": "a"})], "action_id already"),
        ([row({"text": {"type": "mrkdwn", "text": "x"}})], "unsupported type"),
        ([row({"text": plain("x" * 76)})], "1 to 75"),
        ([row({"style": "default"})], "one of"),
        ([row(*[{}] * 26)], "1 to 25"),
        ([{"type": "section"}], "SDK objects"),
        ([{"type": "banner"}], "unsupported type"),
        ([{"type": "image", "alt_text": "x", "slack_file": {"id": "F1", "url": "x:y"}}], "one source"),
    ],
)
def test_invalid_blocks(blocks, why):
    with pytest.raises(Refusal, match=why):
        check_blocks(blocks)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"title": plain("x" * 25)}, "1 to 24"),
        ({"blocks": [{"type": "input", "label": plain("x"), "element": {"type": "plain_text_input"}}]}, "submit"),
        ({"blocks": [{"type": "markdown", "text": "x"}]}, "unsupported type"),
        ({"blocks": [section("x" * 3000)] * 90}, "view_too_large"),
    ],
)
def test_invalid_views(change, why):
    with pytest.raises(Refusal, match=why):
        check_view(MODAL | change)


@pytest.mark.parametrize(
    ("content", "pings", "links"),
    [
        ({"blocks": [section("@here")]}, {"here"}, []),
        ({"blocks": [section("@here &lt;@U1&gt; https://a.example", verbatim=True)]}, set(), []),
        (
            {"blocks": [section("<!subteam^S1> <https://a.example|b>", verbatim=True)]},
            {"S1"},
            [("https://a.example", "b")],
        ),
        ({"blocks": [{"type": "markdown", "text": "[b](x:a)"}], "text": "<!channel>"}, {"channel"}, [("x:a", "b")]),
        ({"text": "@here https://a.example"}, set(), [("https://a.example", "https://a.example")]),
        ({"text": "@here https://a.example", "link_names": True, "parse": "none"}, {"here"}, []),
    ],
)
def test_who_is_really_pinged(slack, web, content, pings, links):
    web.chat_postMessage(channel="#relay", **{"text": "x"} | content)
    assert (slack.messages()[0].pings, slack.messages()[0].links) == (pings, links)


def test_channels_and_updates(slack, web):
    post = {"channel": slack.channel.id, "text": "a < b"}
    ts = web.chat_postMessage(**post, metadata={"event_type": "e", "event_payload": {"k": 1}})["ts"]
    [read] = web.conversations_history(channel=slack.channel.id)["messages"]
    assert (read["text"], read["metadata"]) == ("a &lt; b", {"event_type": "e"})
    assert error(web.chat_update, channel=slack.channel.id, ts=ts, text="é" * 2001) == "msg_too_long"
    assert error(web.chat_update, **post, ts=slack.person("pm").say(slack.channel, "x").ts) == "cant_update_message"
    assert error(web.chat_postEphemeral, **post, user=slack.person("qa", in_channel=False).id) == "user_not_in_channel"
    assert error(web.chat_postMessage, channel=slack.add_channel("a", invited=False).id, text="x") == "not_in_channel"
    slack.faults.history = "refused"
    assert error(web.conversations_replies, channel=slack.channel.id, ts=ts) == "not_allowed_token_type"
    slack.channel.archived = True
    assert (error(web.chat_postMessage, **post), error(web.chat_update, **post, ts=ts)) == (
        "is_archived",
        "is_inactive",
    )


def test_people_tokens_and_scopes(slack, web):
    gone, pm = slack.person("gone", deactivated=True), slack.person("pm")
    assert error(web.users_lookupByEmail, email=gone.email) == "users_not_found"
    assert error(web.conversations_open, users=gone.id) == "user_disabled"
    assert web.users_lookupByEmail(email=pm.email)["user"]["id"] == pm.id
    assert web.usergroups_users_list(usergroup=slack.group("product", pm))["users"] == [pm.id]
    assert pm.id in web.conversations_members(channel=slack.channel.id)["members"]
    assert [each["name"] for each in web.conversations_list()["channels"]] == ["relay"]
    assert error(web.users_list, cursor="stale") == "invalid_cursor"
    assert (
        error(web.conversations_info, channel=web.conversations_open(users=pm.id)["channel"]["id"]) == "missing_scope"
    )
    assert error(web.apps_connections_open, app_token=web.token) == "not_allowed_token_type"


def test_a_trigger_works_once_and_not_for_long(slack, web):
    pm = slack.person("pm")
    first, second = (pm.command("/relay").payload["trigger_id"] for _ in range(2))
    slack.faults.trigger_seconds = 600
    web.views_open(trigger_id=first, view=MODAL)
    assert error(web.views_open, trigger_id=first, view=MODAL) == "exchanged_trigger_id"
    assert error(web.views_update, view_id=pm.modal.id, hash="old", view=MODAL) == "hash_conflict"
    slack.faults.trigger_seconds = 0
    assert error(web.views_open, trigger_id=second, view=MODAL) == "expired_trigger_id"


def test_rate_tiers(slack, web):
    slack.faults.minute = 600
    for _ in range(20):
        web.users_list()
    assert error(web.users_list) == "ratelimited"
    assert web.auth_test()["ok"]
