"""Once, and never lost, whatever Slack and the network do."""

import pytest

from chatops.slack.app_context import AppContext
from chatops.slack.context import BOT, BotContext
from relay_events.aggregates.chat.delivery import Delivery, DeliveryPlanned
from relay_events.application import outbox
from relay_events.projections.views import Views
from tests.support import backlog
from tests.support.backlog import AUTHOR
from tests.support.project import ask


def planning_with_a_question(team, **settings):
    team.create(auto_build=False, **settings).project.script("Paint", plan=[ask("Which colour?", "Red", "Blue"), {}])


def answers_given_to_the_agent(team):
    return [answer["text"] for answer in team.project.requests("plan")[-1]["answers"]]


def deaf_to_itself(team):
    """Slack sends no message events, so only reading can show what was posted."""
    team.slack.manifest["settings"]["event_subscriptions"]["bot_events"].remove("message.channels")


def test_a_reply_is_on_the_log_before_its_ack_and_copies_have_one_effect(team):
    card = team.start(undo_seconds=600).question()
    team.settle()
    team.slack.faults.double_envelopes()
    click = team.pm.click(card, "1. Red")
    assert click.wait()
    assert len(team.events("incoming.received")) == 1
    team.pm.click(team.until(lambda: "Undo" in card.buttons and card), "Undo")
    team.until(lambda: team.events("decision.undone"))
    team.slack.redeliver(click)

    team.pm.reply(card, "2")
    reply = next(each for each in team.slack.deliveries if each.payload.get("event", {}).get("text") == "2")
    assert reply.wait()
    assert team.events("incoming.received")[-1]["data"]["text"] == "2"
    team.slack.redeliver(reply)
    team.settle()
    assert (team.answers(), team.pm.ephemerals) == ([("pm", "Red"), ("pm", "Blue")], [])


@pytest.mark.parametrize("found_by", ["reading", "hearing"])
def test_a_post_whose_reply_was_lost_is_found(team, found_by):
    if found_by == "reading":
        deaf_to_itself(team)
    else:
        team.slack.faults.history = "refused"
    team.slack.faults.lose_reply("chat.postMessage")
    card = team.start().question()
    team.pm.click(card, "1. Red")
    team.shows(card, "The agent has it")
    team.until(lambda: team.cards() == [card])
    assert found_by == "hearing" or len(team.slack.called("chat.postMessage")) == 1


def test_a_post_that_is_on_the_log_is_known_before_the_views_have_it(team, loop, monkeypatch):
    app = team.create().relay.app
    app.do(BOT, outbox.owe, DeliveryPlanned(delivery="D1", kind="card", about="decision:D1", position=1))
    catch_up = app.follower.catch_up
    with monkeypatch.context() as lagging:
        lagging.setattr(app.follower, "catch_up", lambda sync=True: sync and catch_up())
        outbox.sight(app, BOT, "D1", "C1", "1.5", threaded=False)
    assert app.snapshots.get(Delivery, "D1").posted is None
    assert loop.run(BotContext(team.relay, AppContext(team.slack.env)).delivery("D1")).posted.message == "1.5"


def test_a_double_is_removed_and_either_copy_answers_once(team):
    team.slack.faults.double("chat.postMessage")
    with team.slack.faults.holding("chat.delete"):
        team.start().question()
        first, second = team.cards()
        team.pm.reply(second, "2")
        team.pm.reply(first, "2")
    team.until(lambda: len(team.cards()) == 1)
    team.shows(team.cards()[0], "pm answered")
    team.settle()
    assert team.answers() == [("pm", "Blue")]


def test_a_deleted_card_comes_back_while_it_is_open(team):
    card = team.start().question()
    team.bystander.reply(card, "Hm")
    team.lead.delete(card)
    [again] = team.until(team.cards)
    team.lead.delete(again)
    [last] = team.until(team.cards)
    team.pm.reply(card, "1")
    team.shows(last, "pm answered")


@pytest.mark.parametrize(("history", "chatter"), [("open", 1), ("limited", 16)])
def test_open_threads_are_read_again_after_a_gap(team, history, chatter):
    card = team.start().question()
    team.until(lambda: team.events("delivery.posted"))
    team.stop()
    faults = team.slack.faults
    faults.retry_seconds, faults.history, faults.minute = (), history, 0.3
    for _ in range(chatter):
        team.stranger.reply(card, "Chatter")
    team.pm.reply(card, "2")
    team.slack.settle()
    team.start().shows(card, "pm answered")


def test_updates_wait_out_a_rate_limit_and_are_merged(team):
    card = team.start().question()
    with team.slack.faults.holding("chat.update"):
        team.project.relay("pass", "D1", "payments", "--as", "pm")
        team.until(lambda: team.slack.called("chat.update"))
        team.project.relay("pass", "D1", "lead", "--as", "payments")
        team.project.relay("pass", "D1", "bystander", "--as", "lead")
    team.until(lambda: card.pings == {team.bystander.id})
    assert card.updates < 3


def test_with_slack_down_lanes_run_and_the_terminal_answers(team):
    planning_with_a_question(team)
    team.slack.go_down()
    assert "Slack is out of reach" in team.project.run("Paint it", code=3).err
    team.project.relay("answer", "D1", 2)
    team.project.run()
    assert answers_given_to_the_agent(team) == ["Blue"]
    team.slack.come_back()
    team.project.run()
    assert ["author answered in the terminal" in card.visible for card in team.slack.messages()] == [True]
    assert ["author answered D1" in each.visible for each in team.pm.direct_messages] == [True]


def test_relay_run_posts_before_it_exits_and_the_next_one_takes_the_answer(team):
    planning_with_a_question(team, slack={"channel": "#relay"})
    team.project.run("Paint it", code=3)
    [card] = team.cards()
    team.slack.faults.retry_seconds = ()
    team.pm.reply(card, "2")
    team.project.run()
    assert answers_given_to_the_agent(team) == ["Blue"]
    assert "The agent has it" in card.visible


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("SLACK_APP_TOKEN", "", "Slack is off: SLACK_APP_TOKEN is not set"),
        ("SLACK_BOT_TOKEN", "xapp-1", "Slack is off: SLACK_BOT_TOKEN must hold a token that starts with xoxb-"),
        ("SLACK_BOT_TOKEN", "xoxb-old", "invalid_auth"),
    ],
)
def test_a_missing_or_bad_token_is_said_once_and_stops_no_lane(team, monkeypatch, name, value, words):
    monkeypatch.setenv(name, value)
    assert team.create(auto_build=False).project.run("Add a flag").err.count(words) == 1
    assert team.events("lane.planned")


def test_a_card_waits_for_the_bot_to_be_invited(team):
    team.slack.channel.members.remove(team.slack.bot.id)
    team.create().relay.app.do(AUTHOR, backlog.question)
    assert team.project.run().err.count("Type /invite @Relay") == 1
    team.slack.channel.members.add(team.slack.bot.id)
    team.project.run()
    assert len(team.cards()) == 1


def test_an_old_log_posts_what_is_open_and_none_of_its_history(team, monkeypatch):
    team.create(slack={"digest_minutes": 0}, auto_build=False).project.script("Note", plan=[{"notes": ["Old news"]}])
    for _ in range(2):
        team.relay.app.do(AUTHOR, backlog.question)
    team.project.relay("answer", "D1", 1)
    with monkeypatch.context() as without:
        without.delenv("SLACK_BOT_TOKEN")
        team.project.run("Note this")
    team.project.run()
    assert "Old news" in team.project.notes()
    assert ["Decide D2" in each.visible for each in team.slack.posts()] == [True]


def test_a_restart_reads_only_the_end_of_the_log_and_an_idle_bot_writes_nothing(team, monkeypatch):
    card = team.start().question()
    team.bystander.reply(card, "Hm")
    team.settle()
    team.until(lambda: team.relay.app.snapshots.get(Delivery, "D1").posted)
    team.stop()
    before, calls, reads, events = len(team.events()), len(team.slack.calls), [], Views.events
    with monkeypatch.context() as spying:
        spying.setattr(Views, "events", lambda self, **filters: reads.append(filters) or events(self, **filters))
        team.start().until(lambda: "conversations.replies" in [call.method for call in team.slack.calls[calls:]])
        team.until(lambda: any("types" in each for each in reads) and any("types" not in each for each in reads))
        team.pm.open_home()
        team.until(lambda: team.pm.home)
    started = ["runner.started", "log.signed"]
    assert [entry["type"] for entry in team.events()[before:]] in (started, [*started, "log.signed"])
    assert (
        min(each["after"] for each in reads if "types" not in each) >= team.events("decision.opened")[0]["position"] - 1
    )
    assert not [call for call in team.slack.calls[calls:] if call.method.startswith("chat.")]


def test_a_card_of_another_log_in_the_same_channel_answers_nothing(team):
    old = team.start().question()
    team.stop()
    team.project.configure(project="another")
    team.relay = team.project.open()
    new = team.start().question()
    team.pm.click(old, "1. Red")
    team.told(team.pm, "from another project")
    team.slack.faults.retry_seconds, team.slack.faults.ack_seconds = (), 0.5
    team.pm.reply(old, "1")
    team.told(team.pm, "This thread is from another project")
    team.settle()
    assert (team.answers(), team.cards()) == ([], [old, new])
