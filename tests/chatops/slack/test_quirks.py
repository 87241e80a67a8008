"""Where Slack does not do what one would expect."""

import pytest

from chatops.slack import bot, doctor
from chatops.slack.blocks import surfaces
from chatops.slack.views import cards, samples
from chatops.slack.views.render_context import RenderContext
from tests.support.project import PEOPLE
from tests.support.slack import published_types
from tests.support.slack.surfaces import Message


def test_each_option_shows_its_picture_even_with_nothing_to_say_about_it():
    card = samples.cards()["Pick"]
    card["options"][0]["detail"] = None
    blocks = surfaces.message(
        "", cards.blocks(card, RenderContext(samples.EVIDENCE.get, files={samples.PICTURE: "F1"}))
    ).blocks
    assert Message("", "", "", blocks=blocks).pictures == ["F1", "F1"]
    [image, _] = [block for block in blocks if block["type"] == "image"]
    in_carousel = {"type": "carousel", "elements": [{"type": "card", "hero_image": image}]}
    assert Message("", "", "", blocks=[in_carousel]).pictures == []


@pytest.mark.parametrize("by_id", [False, True], ids=["by e-mail", "by the organisation's id"])
def test_a_colleague_on_enterprise_grid_is_no_outsider(team, by_id):
    team.slack.join_grid(team.pm)
    twin = team.slack.person("twin", email="pm@example.com", outsider=True)
    people = PEOPLE | ({"pm": PEOPLE["pm"] | {"slack": team.pm.grid_id}} if by_id else {})
    first, second = team.start(people=people).question(), team.question("Which size?", "Small", "Large")
    twin.click(first, "1. Red")
    team.told(twin, "only from this workspace")
    team.dialog(team.pm, first, "Evidence", "Looking chooses nothing")
    team.pm.click(first, "2. Blue")
    team.shows(first, "pm answered")
    team.pm.reply(second, "2")
    team.shows(second, "pm answered")
    assert team.answers() == [("pm", "Blue"), ("pm", "Large")]
    assert "evidence" in [event["data"]["action"] for event in team.events("incoming.received")]


def test_the_doctor_names_an_owner_who_could_not_answer(team):
    guest = team.slack.person("guest", outsider=True)
    team.slack.faults.files_not_ready = 1
    team.create(people=PEOPLE | {"guest": {"slack": guest.id}})
    [problem] = [text for well, text in doctor.examine(team.relay) if not well]
    assert "cannot be reached in Slack: guest." in problem


def test_replies_that_dead_sockets_swallow_are_found_without_a_reconnect(team, monkeypatch):
    monkeypatch.setattr(bot, "PING_SECONDS", 0.5)
    monkeypatch.setattr("chatops.slack.connection._COUNT_AGAIN", 1000)
    team.slack.faults.retry_seconds = ()
    team.slack.keep_dead_sockets(1)
    team.slack.faults.drop_envelopes(1000)
    team.pm.dm("add Something from before the card")
    first, second = team.start().question(), team.question("Which size?", "Small", "Large")
    team.pm.reply(first, "2")
    team.shows(first, "pm answered")
    team.pm.dm("D2 1")
    question = team.told(team.pm, "cannot rule out that another server")
    team.slack.keep_dead_sockets(0)
    team.slack.faults.mend()
    team.pm.click(question, team.relay.project)
    team.shows(second, "pm answered")
    assert team.answers() == [("pm", "Blue"), ("pm", "Small")]
    assert len(team.events("incoming.received")) == 2


def test_a_reply_to_a_card_that_was_deleted_unnoticed_goes_under_its_new_copy(team):
    card = team.start().question()
    team.until(lambda: team.events("delivery.posted"))
    team.settle()
    team.slack.faults.retry_seconds = ()
    team.slack.faults.drop_envelopes()
    team.lead.delete(card)
    with team.slack.faults.holding("chat.update"):  # or the redrawing would notice first
        team.project.relay("pass", "D1", "bystander", "--as", "pm")
        team.until(lambda: team.slack.orphans)
    [again] = team.until(lambda: [each for each in team.cards() if team.slack.thread(each)])
    [orphan] = team.slack.orphans
    team.until(lambda: orphan.deleted)
    assert [each.visible for each in team.slack.thread(again)] == [orphan.visible]


def test_a_channel_is_found_by_name_in_one_call_however_many_there_are(team):
    for number in range(300):
        team.slack.add_channel(f"other-{number}", invited=False)
    team.channel = ours = team.slack.add_channel("cards", private=True)
    assert team.start(slack={"channel": "#Cards"}).question().channel == ours.id
    assert not team.slack.called("conversations.list")
    assert not any(call.arguments.get("cursor") for call in team.slack.called("users.conversations"))


def test_the_published_types_catch_faults_and_only_those():
    words, sound, faulty = {"type": "plain_text", "text": "a"}, set(), set()
    published_types.note_view({"type": "modal", "title": words, "blocks": [{"type": "header", "text": words}]}, sound)
    published_types.note_view({"type": "modal", "blocks": [{"type": "divider", "colour": "red"}]}, faulty)
    button = {"type": "button", "text": words | {"type": "mrkdwn"}}
    published_types.note_blocks([{"type": "actions", "elements": [button]}], faulty)
    assert set(published_types.objections(sound | faulty)) == faulty
