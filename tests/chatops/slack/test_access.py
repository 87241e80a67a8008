"""Newcomers and viewers."""

import pytest

from relay_events.application import access
from relay_events.errors import Refused
from tests.support.backlog import AUTHOR
from tests.support.project import PEOPLE

ADMINS = PEOPLE | {"payments": PEOPLE["payments"] | {"roles": ["admin"]}}
ASKS = "asks for access to"


def requests_to(person):
    return [each for each in person.direct_messages if ASKS in each.visible]


def test_a_newcomer_asks_with_one_click_and_only_an_admin_lets_them_in(organisation):
    api, web = organisation.project("api", people=ADMINS), organisation.project("web")
    organisation.serve(api, web)
    newcomer = api.stranger
    newcomer.open_home()
    home = api.until(lambda: newcomer.home)
    assert home.buttons == ["Ask for access to api", "Ask for access to web"]
    for _ in range(3):
        newcomer.click(home, "Ask for access to api")
    api.told(newcomer, "You have asked already. It waits for payments or lead.")
    first, second = api.told(api.lead, ASKS), api.told(api.payments, ASKS)
    assert f"@{newcomer.id} (stranger@example.com) asks for access to *api*" in first.visible

    api.project.commit_settings(people=PEOPLE)
    api.payments.click(second, "Let them in")
    api.told(api.payments, "Only an admin can")
    assert api.events("access.granted") == []
    api.lead.click(first, "Let them in")
    api.told(newcomer, "lead let you in")
    api.until(lambda: "lead let them in" in second.visible and not second.buttons)
    api.until(lambda: "New lane in api" in newcomer.home.buttons)
    newcomer.command("/relay add My first", api.channel)
    api.told(newcomer, "Lane 1 is added")
    newcomer.command("/relay add Not here", web.channel)
    assert api.told(newcomer, "Only people under [people]").buttons == ["Ask for access to web"]

    [granted], [added] = api.events("access.granted"), api.events("lane.added")
    assert (granted["actor"]["name"], granted["actor"]["verified"]) == ("lead", True)
    assert (added["actor"]["name"], web.events("lane.added", "access.requested")) == ("stranger@example.com", [])
    assert len(requests_to(api.lead)) == len(requests_to(api.payments)) == 1

    with pytest.raises(Refused, match="Only an admin"):
        api.relay.app.do(AUTHOR, access.revoke, newcomer.email)
    api.relay.app.do(AUTHOR.model_copy(update={"name": "lead"}), access.revoke, newcomer.email)
    api.until(lambda: "Ask for access to api" in newcomer.home.buttons)


def test_one_who_is_declined_is_told_and_cannot_ask_again_at_once(team):
    newcomer = team.start().stranger
    newcomer.command("/relay lanes")
    offer = team.told(newcomer, "does not know you yet")
    newcomer.click(offer, "Ask for access")
    team.lead.click(team.told(team.lead, ASKS), "Decline")
    team.told(newcomer, "lead declined")
    newcomer.click(offer, "Ask for access")
    team.told(newcomer, "You can ask again a day after")
    assert len(requests_to(team.lead)) == 1 and team.relay.settings().directory.get("stranger@example.com") is None


def test_a_viewer_is_drawn_only_buttons_that_look_and_is_refused_the_rest(team):
    viewer = team.start(auto_plan=False).stranger
    card = team.question()
    viewer.click(card, "1. Red")
    viewer.click(team.told(viewer, "is not for"), "Ask for access")
    team.lead.click(team.told(team.lead, ASKS), "As a viewer")
    team.told(viewer, "let you in as a viewer")

    viewer.open_home()
    assert team.until(lambda: viewer.home).buttons == []
    viewer.command("/relay lane 1")
    story = team.told(viewer, "Paint it")
    assert story.buttons == ["Show more"] and team.dialog(viewer, story, "Show more", "Story").buttons == []
    viewer.command("/relay card D1")
    assert team.dialog(viewer, team.told(viewer, "D1: Decide"), "Open", "Which colour?").buttons == ["Evidence"]
    team.dialog(viewer, card, "Evidence", "Looking chooses nothing")
    assert "submit" not in team.dialog(viewer, card, "Hand over", "is a viewer, who can look but change nothing").json

    viewer.click(card, "1. Red")
    viewer.reply(card, "2")
    viewer.command("/relay add Something")
    team.until(lambda: sum("is a viewer, who can look" in each.visible for each in viewer.ephemerals) == 3)
    assert (team.answers(), len(team.events("lane.added"))) == ([], 1)
