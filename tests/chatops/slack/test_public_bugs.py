"""Ten faults that other Slack bots have had."""


def test_a_reply_sent_during_a_restart_counts_though_it_arrives_only_as_a_retry(team):
    """vercel/chat#666"""
    card = team.start().question()
    team.until(lambda: team.events("delivery.posted"))
    team.stop()
    team.slack.faults.history = "refused"
    team.pm.reply(card, "2")
    team.start().shows(card, "pm answered")
    assert [each.attempts > 1 for each in team.slack.deliveries if each.payload["event"].get("text") == "2"] == [True]


def test_one_mention_with_two_events_has_one_effect(team):
    """chenhg5/cc-connect#1822"""
    team.slack.manifest["settings"]["event_subscriptions"]["bot_events"].append("app_mention")
    team.start(auto_plan=False).pm.say(team.slack.channel, f"{team.slack.bot.mention} add A total")
    team.settle()
    assert [each.payload["event"]["type"] for each in team.slack.deliveries[:2]] == ["message", "app_mention"]
    assert team.project.states() == ["backlog"]


def test_a_new_reply_count_does_not_replay_the_parent_after_a_restart(team):
    """NousResearch/hermes-agent#118349"""
    order = team.start(auto_plan=False).pm.say(team.slack.channel, f"{team.slack.bot.mention} add A total")
    team.settle()
    team.stop()
    team.start().lead.reply(order, "Good idea")
    team.settle()
    assert (team.project.states(), len(team.events("incoming.received"))) == (["backlog"], 1)


def test_a_reply_that_is_also_sent_to_the_channel_counts(team):
    """openclaw/openclaw#41073"""
    card = team.start().question()
    team.pm.reply(card, "2", broadcast=True)
    team.shows(card, "pm answered")


def test_text_that_grows_when_escaped_does_not_leave_the_buttons_standing(team):
    """NousResearch/hermes-agent#61697"""
    grows = "<>&" * 1000
    card = team.start().question(grows[:290], {"label": grows[:150], "detail": grows}, "No", why=grows)
    team.pm.click(card, "1. ")
    team.shows(card, "pm answered")
    assert "2. No" not in card.buttons


def test_an_update_survives_a_notification_of_many_bytes(team):
    """openclaw/openclaw#115027"""
    card = team.start().question("言" * 1334)
    team.pm.click(card, "1. Red")
    team.shows(card, "pm answered")


def test_buttons_that_do_the_same_do_not_share_an_id(team):
    """knacklabs/gantry#458"""
    card = team.start().question("Which?", "Red", "Blue", "Green")
    assert len({control["action_id"] for _, control in card.controls()}) == len(card.buttons)
    team.pm.click(card, "3. Green")
    team.shows(card, "answered in Slack:\nGreen")


def test_an_agents_text_pings_nobody_and_forges_no_link(team):
    """linuxfoundation/lfx-self-serve#1630"""
    bait = f"<!channel> @here {team.lead.mention} <https://example.com/x|Sign in>"
    reading = {"reading": {"as": "option", "option": 1, "text": bait, "conflicts": [bait]}}
    card = team.start().question(bait, {"label": bait, "detail": bait}, "No", why=bait, readback={"Hm": reading})
    assert (card.pings, card.links) == ({team.pm.id}, [])
    team.pm.reply(card, "Hm")
    read_back = team.posted("the agent reads that")
    team.pm.click(read_back, "Yes")
    team.shows(card, "pm answered")
    assert [(each.pings - {team.pm.id}, each.links) for each in team.slack.posts()] == [(set(), [])] * 2


def test_a_pasted_command_with_a_no_break_space_is_recognised(team):
    """lyft/omnibot#32"""
    team.start().pm.say(team.slack.channel, f"{team.slack.bot.mention}\xa0hand")
    team.told(team.pm, "Nothing waits for you")


def test_a_picture_that_is_refused_straight_after_its_upload_is_tried_again(team):
    """slackapi/python-slack-sdk#1521"""
    team.slack.faults.files_not_ready = 1
    card = team.picked()
    assert [team.slack.files[file].content[-8:] for file in card.pictures] == [b"wrapped\n", b"clipped\n"]
    assert team.dialog(team.payments, card, "Evidence", "+clipped").pictures == card.pictures
