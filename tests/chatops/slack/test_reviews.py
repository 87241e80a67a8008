"""Owners' reviews, notices to watchers, and reminders."""

import copy

FEES = {"write": {"pay/fees.txt": "fees\n"}}


def test_one_card_holds_all_of_an_owners_lanes_and_a_later_one_pings_nobody(team):
    card = team.start().review("fees")
    seen = copy.copy(card)
    team.review("tax")
    assert (team.slack.posts(), card.pings) == ([card], {team.payments.id})

    team.payments.click(seen, "Approve")
    team.told(team.payments, "R1 has changed since you saw it")
    team.author.click(card, "Approve all")
    team.told(team.author, "Only an owner can give R1. Ask payments.")
    team.payments.click(card, "Approve lane 2")
    team.shows(card, "Lane 2 (Change tax): approved by payments")
    team.payments.reply(card, "1")
    team.shows(card, "is done")
    team.payments.reply(card, "2")
    team.told(team.payments, "R1 is done")
    assert [entry["lanes"] for entry in team.events("lane.approved")] == [[2], [1]]


def test_an_owner_sees_the_tests_and_their_words_can_become_a_question_which_gets_a_run(team):
    asked = {"Is it safe?": {"reading": {"as": "question", "text": "Yes."}, "claims": {"commands": ["echo proven"]}}}
    team.start(owners={"review": "others"}).add("Change fees", build=[FEES], readback=asked)
    card = team.posted("Review R1")
    assert "exit code 0\n1 passed" in team.dialog(team.payments, card, "Diffs and tests", "+fees").visible
    team.bystander.reply(card, "Nice one")
    team.payments.reply(card, "Is it safe?")
    team.dialog(team.payments, team.told(team.payments, "Is that for the agent?"), "Ask a question")
    team.payments.submit()
    reply = team.posted("exit code 0\nproven")
    assert (reply.thread_ts, reply.pings, team.bystander.ephemerals) == (card.ts, {team.payments.id}, [])


def test_a_deactivated_owner_is_reported_and_an_admin_stands_in(team):
    team.payments.deactivated = True
    card = team.start().review("fees")
    assert team.posted("payments cannot be reached for R1").pings == {team.author.id}
    team.shows(card, "An admin may stand in")
    team.lead.click(card, "Approve")
    assert team.until(lambda: team.events("review.approved"))[0]["data"]["standing_in"]


def test_an_owner_who_is_not_in_the_channel_gets_the_card_privately(team):
    team.slack.channel.members.remove(team.pm.id)
    card = team.start().question()
    modal = team.dialog(team.pm, team.told(team.pm, "You are not in that channel"), "Open", "Which colour?")
    team.pm.click(modal, "2. Blue")
    team.shows(modal, "pm answered")
    team.shows(card, "pm answered")


def test_reminders_go_to_the_owner_and_then_to_the_author_too(team):
    card = team.start(owners={"remind_hours": 0.0002}).question()
    team.until(lambda: len(team.slack.thread(card)) == 2)
    assert [each.pings for each in team.slack.thread(card)] == [{team.pm.id}, {team.pm.id, team.author.id}]


def test_a_watchers_reply_goes_to_the_author_and_can_become_a_lane(team):
    team.start(people={"bystander": {"slack": team.bystander.id, "watches": ["pay/**"]}})
    team.add("Change fees", build=[FEES])
    notice = team.told(team.bystander, "lane 1 changed files that you watch")
    assert "pay/fees.txt" in notice.visible
    team.until(lambda: team.events("delivery.posted"))
    team.stop()
    team.slack.faults.retry_seconds = ()
    team.bystander.reply(notice, "The help page needs this too")
    team.slack.settle()
    team.start()
    team.dialog(team.author, team.told(team.author, "The help page needs this too"), "Make it a lane")
    team.author.submit()
    head = team.until(lambda: team.slack.messages())[0]
    assert "Follow up lane 1: The help page needs this too" in head.visible
