"""What was decided, in Slack."""

from tests.support.decided import decide


def test_a_search_lists_decisions_as_text_and_opens_one(team):
    decide(team.create().relay.app, "How long is the <!channel> refund window?", "30 days", "14 days")
    team.start().stranger.command("/relay decisions")
    team.told(team.stranger, "[people]")
    team.pm.command('/relay decisions "refunds" *')
    listed = team.told(team.pm, "refund window")
    assert "30 days" in listed.visible and not listed.pings
    team.dialog(team.pm, listed, "Open", "owner answered")
    team.lead.dm("decisions vouchers")
    team.told(team.lead, "No decision holds those words.")


def test_an_owner_is_told_when_product_answers_their_decide(team):
    card = team.start().question("What does a decline say?", "Sorry", "Try again", paths=["pay/decline.txt"])
    assert card.pings == {team.payments.id}
    team.pm.reply(card, "2")
    assert "pm" in team.told(team.payments, "Try again").visible


def test_a_card_shows_the_precedents_of_its_question(team):
    decide(team.create().relay.app, "How long is the <!channel> refund window?", "30 days", "14 days")
    card = team.start().question("Does the refund window cover gift cards?")
    assert "Decided before in D1" in card.visible and "30 days" in card.visible
    assert card.pings == {team.pm.id}
    assert "Decided before" not in team.question("Which colour?").visible
