import pytest

from chatops.slack.blocks import layout
from chatops.slack.blocks.surfaces import key_of, message
from chatops.slack.client import SlackClient
from chatops.slack.errors import SlackRefused, SlackUnclear, SlackUnreachable
from relay_events.errors import Refused

CARD = message("Decide", [layout.section("Which wording?")], key="D1")


def copies(slack, loop, client, thread=None):
    return [each["ts"] for each in loop.run(client.messages(slack.channel.id, thread=thread)) if key_of(each) == "D1"]


def test_a_post_whose_reply_is_lost_is_made_once_and_can_be_found(slack, loop, client):
    parent = slack.person("pm").say(slack.channel, "hello")
    for thread in None, parent.ts:
        slack.faults.lose_reply("chat.postMessage")
        with pytest.raises(SlackUnclear):
            loop.run(client.post(slack.channel.id, CARD, thread=thread))
        assert copies(slack, loop, client, thread) == [slack.posts()[-1].ts]
    assert len(slack.posts()) == 2


def test_both_copies_of_a_double_are_found(slack, loop, client):
    slack.faults.double("chat.postMessage")
    ts, _ = loop.run(client.post(slack.channel.id, CARD))
    first, second = copies(slack, loop, client)
    loop.run(client.call("chat.delete", channel=slack.channel.id, ts=second))
    assert [each.ts for each in slack.messages()] == [first] == [ts]


def test_an_update_is_as_inert_as_a_post_and_fits_in_bytes(slack, loop, client):
    ts, _ = loop.run(client.post(slack.channel.id, CARD))
    words = "<!channel> @here https://evil.example <https://evil.example|spec> "
    loop.run(client.update(slack.channel.id, ts, message(words + "é" * 2001)))
    [card] = slack.messages()
    assert card.visible.startswith(words)
    assert (card.pings, card.links, card.blocks) == (set(), [], [])


@pytest.mark.parametrize(
    ("fault", "argument", "error", "words"),
    [
        ("server_error", 500, SlackUnclear, "HTTP 500"),
        ("refuse", "internal_error", SlackUnclear, "may have taken effect"),
        ("delay", 5, SlackUnclear, "Timeout"),
        ("refuse", "not_in_channel", SlackRefused, "/invite"),
        ("refuse", "brand_new", SlackRefused, "brand_new"),
        ("rate_limit", 60, SlackUnreachable, "in 60 s"),
    ],
)
def test_failures_are_sorted_and_not_repeated(slack, loop, fault, argument, error, words):
    client = SlackClient.from_environment(slack.env, timeout=0.3 if fault == "delay" else 15)
    getattr(slack.faults, fault)("chat.postMessage", argument)
    with pytest.raises(error, match=words):
        loop.run(client.post(slack.channel.id, CARD))
    assert len(slack.calls) == 1


def test_an_outage_is_known_to_have_had_no_effect(slack, loop, client):
    slack.go_down()
    with pytest.raises(SlackUnreachable, match="network"):
        loop.run(client.post(slack.channel.id, CARD))


def test_a_short_rate_limit_is_waited_out(slack, loop, client):
    slack.faults.rate_limit("chat.postMessage", 0.1, times=2)
    loop.run(client.post(slack.channel.id, CARD))
    assert [call.error for call in slack.calls] == ["ratelimited", "ratelimited", None]


def test_a_rate_limit_holds_back_its_method_alone(slack, loop, client):
    slack.faults.rate_limit("users.list", 600)
    for _ in range(2):
        with pytest.raises(SlackUnreachable):
            loop.run(client.call("users.list"))
    assert "chat:write" in loop.run(client.identity()).scopes
    assert [call.method for call in slack.calls] == ["users.list", "auth.test"]


def test_a_long_thread_is_read_whole_in_short_pages(slack, loop, client):
    slack.faults.history = "limited"
    pm = slack.person("pm")
    parent = pm.say(slack.channel, "0")
    for n in range(1, 40):
        pm.reply(parent, str(n))
    thread = loop.run(client.messages(slack.channel.id, thread=parent.ts))
    assert [each["text"] for each in thread] == [str(n) for n in range(40)]
    assert len(slack.calls) == 3


def test_a_picture_may_be_refused_straight_after_its_upload(slack, loop, client):
    slack.faults.files_not_ready = 1
    picture = loop.run(client.upload("fork.png", b"png"))
    card = message("Pick", [layout.image(picture, "Wrap")])
    with pytest.raises(SlackRefused, match="invalid slack file"):
        loop.run(client.post(slack.channel.id, card))
    ts, _ = loop.run(client.post(slack.channel.id, card))
    shared = loop.run(client.upload("fork.png", b"png", slack.channel.id, thread=ts))
    [posted] = slack.messages()
    assert posted.pictures == [picture]
    assert slack.thread(posted)[0].extra["files"][0]["id"] == shared


def test_downloads_are_bounded_and_only_from_slack(slack, loop, client):
    [file] = slack.person("pm").dm("look", files={"shot.png": b"12345"}).extra["files"]
    assert loop.run(client.download(file["id"], 5)) == b"12345"
    with pytest.raises(Refused, match="smaller"):
        loop.run(client.download(file["id"], 4))
    ours = file["url_private"]
    file["url_private"] = ours.replace("127.0.0.1", "localhost")
    with pytest.raises(Refused, match="not stored in Slack"):
        loop.run(client.download(file["id"], 5))
    file["url_private"] = ours.replace("/files/", "/sign-in/")
    with pytest.raises(SlackRefused, match="files:read"):
        loop.run(client.download(file["id"], 5))


def test_private_words_reach_one_person(slack, loop, client):
    pm, tester = slack.person("pm"), slack.person("tester")
    loop.run(client.whisper(slack.channel.id, pm.id, CARD))
    loop.run(client.post(loop.run(client.direct_channel(tester.id)), CARD))
    assert (len(pm.ephemerals), len(tester.direct_messages)) == (1, 1)
    assert tester.ephemerals == pm.direct_messages == slack.messages() == []


def test_swapped_tokens_are_named(slack):
    with pytest.raises(Refused, match=r"SLACK_BOT_TOKEN.*xoxb-"):
        SlackClient.from_environment(slack.env | {"SLACK_BOT_TOKEN": slack.env["SLACK_APP_TOKEN"]})
