import asyncio

import pytest
from structlog.testing import capture_logs

from chatops.slack.blocks import surfaces
from chatops.slack.connection import SlackConnection
from chatops.slack.errors import SlackRefused

OFFLINE = "Slack is out of reach, and Relay keeps trying"


async def no_peers():
    return 0


class Bot:
    def __init__(self, slack, client, token=None, ping_seconds=5):
        self.events, self.connects, self.failures = [], 0, 0
        token = token or slack.env["SLACK_APP_TOKEN"]
        self.connection = SlackConnection(client, token, self.on_event, self.on_connect, ping_seconds, no_peers)

    async def on_event(self, body):
        if self.failures:
            self.failures -= 1
            raise OSError("the log is unreachable")
        self.events.append(body["event"])

    async def on_connect(self):
        self.connects += 1


@pytest.fixture
def start(slack, loop, client):
    def start(**options):
        bot = Bot(slack, client, **options)
        bot.running = loop.start(bot.connection.run())
        slack.wait_for(lambda: bot.connects)
        return bot

    return start


@pytest.fixture
def pm(slack):
    return slack.person("pm")


def test_an_event_that_was_not_recorded_is_not_acknowledged(slack, start, pm):
    bot = start()
    bot.failures, slack.faults.ack_seconds = 1, 1
    with capture_logs() as logs:
        pm.dm("2")
        slack.settle()
    assert "Something from Slack could not be taken" in [each["event"] for each in logs]
    assert [(each.attempts, each.acked) for each in slack.deliveries] == [(2, True)]
    assert [event["text"] for event in bot.events] == ["2"]


def test_what_was_said_before_the_start_arrives_as_a_retry(slack, start, pm):
    pm.dm("early")
    bot = start()
    assert slack.wait_for(lambda: bot.events)[0]["text"] == "early"
    assert slack.deliveries[0].attempts > 1


def test_each_kind_of_message_reaches_the_hook_in_order(slack, loop, client, start, pm):
    bot = start()
    loop.run(client.post(slack.channel.id, surfaces.message("Decide")))
    card = slack.find("Decide")
    reply = pm.reply(card, f"{slack.bot.mention} main.py & more", broadcast=True)
    pm.edit(reply, "1")
    pm.delete(card)
    pm.delete(reply)
    pm.dm("look", files={"shot.png": b"png"})
    slack.settle()
    kinds = [None, "thread_broadcast", *["message_changed"] * 3, "message_deleted", "file_share"]
    assert [event.get("subtype") for event in bot.events] == kinds
    own, said, counted, edited, buried = bot.events[:5]
    assert (own["ts"], counted["message"]["reply_count"]) == (card.ts, 1)
    assert said["text"] == f"{slack.bot.mention} <http://main.py|main.py> &amp; more"
    assert (edited["message"]["text"], buried["message"]["subtype"]) == ("1", "tombstone")


def test_a_reply_changes_its_parent_but_not_the_text(slack, start, pm):
    bot = start()
    pm.reply(pm.dm("add retries"), "and a test")
    slack.settle()
    now, before = bot.events[-1]["message"], bot.events[-1]["previous_message"]
    assert (now["text"], now["reply_count"]) == (before["text"], 1)


@pytest.mark.parametrize("trouble", ["disconnect", "abort_sockets", "silence_sockets"])
def test_a_lost_socket_is_replaced(slack, start, pm, trouble):
    bot = start(ping_seconds=0.3)
    getattr(slack, trouble)()
    slack.wait_for(lambda: bot.connects >= 2 and slack.connections == 1)
    pm.dm("still there?")
    assert slack.wait_for(lambda: bot.events)[0]["text"] == "still there?"


def test_an_outage_is_reported_once_and_waited_out(slack, loop, client):
    slack.faults.server_error("apps.connections.open", times=3)
    bot = Bot(slack, client, ping_seconds=0.3)
    with capture_logs() as logs:
        loop.start(bot.connection.run())
        slack.wait_for(lambda: bot.connects)
        assert [each["event"] for each in logs if each["log_level"] == "warning"] == [OFFLINE]
        slack.go_down()
        slack.wait_for(lambda: [each["event"] for each in logs].count(OFFLINE) == 2)
        assert bot.connection.offline
    slack.come_back()
    slack.wait_for(lambda: bot.connects >= 2)


def test_catching_up_is_tried_again_until_it_works(slack, loop, client):
    slack.faults.server_error("conversations.history")
    bot = Bot(slack, client)
    token, catch_up = slack.env["SLACK_APP_TOKEN"], lambda: client.messages(slack.channel.id)
    loop.start(SlackConnection(client, token, bot.on_event, catch_up, 0.3, no_peers).run())
    slack.wait_for(lambda: [call.error for call in slack.called("conversations.history")][:2] == ["http_500", None])


def test_a_bad_token_is_one_clear_error(slack, loop, client):
    with pytest.raises(SlackRefused, match=r"invalid_auth.*SLACK_APP_TOKEN"):
        loop.run(Bot(slack, client, token="xapp-wrong").connection.run())


def test_a_second_install_on_the_same_app_is_warned_of(slack, start):
    start()
    with capture_logs() as logs:
        start(ping_seconds=0.2)
        slack.wait_for(lambda: any("Another program is connected" in each["event"] for each in logs))
    assert slack.connections_made >= 3


def test_beside_a_dead_socket_what_was_missed_is_read_again_and_again(slack, start, pm):
    slack.keep_dead_sockets(1)
    slack.faults.ack_seconds, slack.faults.retry_seconds = 1, ()
    bot = start(ping_seconds=0.3)
    pm.dm("one")
    pm.dm("two")
    slack.settle()
    assert len(bot.events) == 1
    slack.wait_for(lambda: bot.connects >= slack.connections_made + 2)


def test_stopping_closes_the_socket(slack, start):
    bot = start()
    bot.running.cancel()
    slack.wait_for(lambda: slack.connections == 0)


def test_a_second_cancel_does_not_leave_the_socket_open(slack, loop, client):
    async def stop_twice():
        running = asyncio.create_task((bot := Bot(slack, client)).connection.run())
        await asyncio.to_thread(slack.wait_for, lambda: bot.connects)
        running.cancel()
        await asyncio.sleep(0)
        running.cancel()
        await asyncio.wait([running])

    loop.run(stop_twice())
    slack.wait_for(lambda: slack.connections == 0)


def test_oauth_and_proxy_variables_do_no_harm(slack, loop, pm, monkeypatch, tmp_path, request):
    stray = {"SLACK_CLIENT_ID": "1", "SLACK_CLIENT_SECRET": "2", "HTTPS_PROXY": slack.env["SLACK_API_URL"]}
    for name, value in (slack.env | stray | {"HOME": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    bot = request.getfixturevalue("start")()
    assert pm.open_home().wait()
    assert bot.events[0]["type"] == "app_home_opened"


def test_what_no_listener_matches_is_acknowledged(start, pm):
    start()
    assert pm.command("/relay help").acked


def test_chaos_loses_no_event(slack, start, pm):
    bot = start()
    slack.faults.ack_seconds, slack.faults.retry_seconds = 0.3, (0,) * 10
    slack.faults.chaos(seed=1, share=0.5, longest_delay=0.05)
    for n in range(40):
        pm.dm(str(n))
    slack.settle()
    assert {event["text"] for event in bot.events} == {str(n) for n in range(40)}
    assert len(bot.events) > 40
    assert any(each.attempts > 1 for each in slack.deliveries)
