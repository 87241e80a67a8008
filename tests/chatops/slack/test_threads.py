"""Replies under a card, and direct messages."""

from tests.support.project import ask
from tests.support.slack.team import PNG

WARM = "Something warm, see main.py & <b>"
READINGS = {
    WARM: {"reading": {"as": "option", "option": 1, "text": "Red is warm.", "conflicts": ["docs/brand.md says blue"]}},
    "No, green": {"reading": {"as": "answer", "text": "Make it green."}},
    "Why not both?": {"reading": {"as": "question", "text": "The header holds one colour."}},
    "Lunch, anyone?": {"reading": {"as": "chat"}},
    "@payments knows this": {"reading": {"as": "handover", "person": "payments", "text": "Pass it on."}},
}


def test_a_number_answers(team):
    card = team.start().question()
    reply = team.pm.reply(card, "2", files={"shot.png": PNG})
    team.shows(card, "pm answered in Slack:\nBlue")
    team.told(team.pm, "no file from a reply to a card")
    team.until(lambda: reply.reactions == ["white_check_mark"])


def test_own_words_are_read_back_and_can_be_corrected(team):
    card = team.start().question(readback=READINGS)
    team.pm.reply(card, WARM)
    first = team.posted("option 1: Red")
    assert (first.thread_ts, first.pings) == (card.ts, {team.pm.id})
    assert "Clashes with a spec: docs/brand.md says blue" in first.visible.replace("*", "")

    team.pm.reply(card, "No, green")
    second = team.posted("Make it green.")
    team.until(lambda: not first.buttons)
    team.author.click(second, "Yes")
    team.told(team.author, "Only the person who said those words")
    assert team.answers() == []
    team.pm.click(second, "Yes")
    assert team.until(team.answers) == [("pm", "No, green")]
    team.until(lambda: not second.buttons)


def test_a_question_gets_a_reply_and_chat_gets_none(team):
    card = team.start().question(readback=READINGS)
    team.bystander.reply(card, "I like red")
    team.stranger.reply(card, team.payments.mention)
    team.pm.reply(card, ":+1:")
    team.pm.say(team.slack.channel, "Unrelated talk")
    team.pm.reply(card, "Lunch, anyone?")
    team.until(lambda: team.events("decision.read_back"))
    team.pm.reply(card, "Why not both?")
    reply = team.posted("The header holds one colour.")
    assert team.slack.posts() == [card, reply]
    assert [request["said"] for request in team.project.requests("readback")] == ["Lunch, anyone?", "Why not both?"]
    assert not (team.bystander.ephemerals or team.stranger.ephemerals or reply.buttons)
    assert "Unrelated" not in str(team.events())


def test_words_that_the_agent_cannot_read_can_be_sent_as_they_are(team):
    card = team.start().question()
    team.pm.reply(card, "Mauve")
    team.pm.click(team.posted("could not read that"), "Send my words as they are")
    team.shows(card, "pm answered in Slack:\nMauve")


def test_a_mention_of_a_person_or_a_user_group_hands_over(team):
    group = team.slack.group("designers", team.stranger)
    card = team.start(people={"design": {"slack": "@designers"}}).question(readback=READINGS)
    team.pm.reply(card, team.slack.person("nobody").mention)
    team.told(team.pm, "nobody@example.com is not under [people]")
    team.pm.reply(card, f"{team.payments.mention} knows this")
    team.pm.click(team.posted("handing it to payments"), "Yes")
    team.until(lambda: card.pings == {team.payments.id})

    team.payments.reply(card, f"<!subteam^{group}|@designers>")
    assert team.posted("payments handed you D1").pings == {group}
    team.pm.reply(card, "1")
    team.told(team.pm, "It is for design")
    team.stranger.reply(card, "2")
    actor = team.until(lambda: team.events("decision.answered"))[0]["actor"]
    assert (actor["name"], actor["typed_by"]) == ("design", "stranger@example.com")


def test_with_strict_an_author_cannot_confirm_as_a_member_of_the_owners_group(team):
    group = team.slack.group("payments", team.author, team.stranger)
    team.start(strict=True, people={"payments": {"handles": ["@acme/payments"], "slack": group}})
    card = team.confirm(path="pay/migrations/7.sql")
    team.author.reply(card, "2")
    team.told(team.author, "someone other than the author")
    assert (card.pings, team.answers()) == ({group}, [])


def test_within_the_undo_window_an_edit_changes_the_answer_and_a_deletion_undoes_it(team):
    card = team.start(undo_seconds=600).question()
    reply = team.pm.reply(card, "7")
    team.told(team.pm, "D1 has no option 7")
    for number, label in (("1", "Red"), ("2", "Blue")):
        team.pm.edit(reply, number)
        team.shows(card, f"answered in Slack:\n{label}")
    team.pm.delete(reply)
    team.told(team.pm, "D1 is open again")
    team.pm.reply(card, "1")
    team.pm.reply(card, "Undo")
    team.until(lambda: len(team.events("decision.undone")) == 3)


def test_an_edit_never_rewrites_a_delivered_answer(team):
    card = team.start().question()
    reply = team.pm.reply(card, "1")
    team.shows(card, "The agent has it")
    team.pm.edit(reply, "2")
    assert team.told(team.pm, "Editing your reply changes nothing").buttons == ["Change the answer"]
    team.pm.delete(reply)
    team.told(team.pm, "Deleting your reply changes nothing")
    assert team.answers() == [("pm", "Red")]


def test_an_edit_that_overtakes_its_message_wins(team):
    card = team.start(undo_seconds=600).question()
    team.settle()
    team.slack.faults.delay_envelopes(1)
    team.pm.edit(team.pm.reply(card, "1"), "2")
    team.settle()
    assert team.answers() == [("pm", "Blue")]


def test_a_reply_to_a_card_that_has_changed_since_is_stale(team):
    question = ask("Flaky?", "Yes", "No", kind="investigate", check={"command": "true"}, paths=["locales/a"])
    team.start().add("Look", build=[question])
    card = team.posted("Flaky?")
    team.settle()
    team.slack.faults.retry_seconds = ()
    team.slack.faults.drop_envelopes()
    team.pm.reply(card, "1")
    late = next(each for each in reversed(team.slack.deliveries) if each.payload["event"].get("text") == "1")
    team.project.relay("evidence", "D1", "--as", "pm")
    team.shows(card, "The check:")
    team.slack.redeliver(late)
    team.told(team.pm, "D1 has changed since you saw it")
    team.pm.reply(card, "1")
    team.until(lambda: team.answers() == [("pm", "Yes")])


def test_a_direct_message_answers_only_a_card_that_it_can_mean(team):
    team.start(undo_seconds=600)
    first, second = team.question("First?"), team.question("Second?")
    team.pm.dm("2")
    team.told(team.pm, "Which card do you mean? You have D1, D2.")
    team.pm.dm("d2: 1")
    team.shows(second, "Red")
    team.pm.dm("2")
    receipt = team.told(team.pm, "That answers Decide: First?")
    team.shows(first, "answered in Slack:\nBlue")
    team.pm.dm("1")
    team.told(team.pm, "No card waits for you")
    team.pm.click(receipt, "Undo")
    team.told(team.pm, "D1 is open again.")
