"""Several projects on one server."""

import copy
from types import SimpleNamespace

import pytest

from chatops.slack.blocks import marks
from chatops.slack.incoming import verbs
from relay_events.errors import Refused, RelayError
from tests.support import backlog
from tests.support.backlog import AUTHOR

WHICH = "Which project is that for?"


@pytest.fixture
def pair(organisation):
    return organisation.project("api"), organisation.project("web", slack={"channel": "#web"})


def prompts(team):
    return [entry["data"]["prompt"] for entry in team.events("lane.added")]


def as_released(surface):
    """The surface as Relay drew it before buttons named their project."""
    old = copy.copy(surface)
    old.blocks = copy.deepcopy(surface.blocks)
    for _, control in old.controls():
        control["action_id"] = control["action_id"].rpartition("/")[2]
    return old


def test_cards_clicks_forms_and_replies_keep_to_their_own_project(organisation, pair):
    api, web = pair
    organisation.serve(api, web)
    pm, slack, cards = api.pm, api.slack, [api.question("For api?"), web.question("For web?")]
    assert slack.connections == 1
    for name, card in zip(("api", "web"), cards, strict=True):
        assert card.visible.startswith(f"*{name}*\n") and card.text.startswith(f"{name} · ")
        assert {marks.read(control["action_id"])[0].project for _, control in card.controls()} == {name}

    pm.reply(cards[1], "2")
    web.shows(cards[1], "pm answered")
    pm.click(as_released(cards[0]), "1. Red")
    api.shows(cards[0], "pm answered")
    assert (api.answers(), web.answers()) == ([("pm", "Red")], [("pm", "Blue")])

    pm.command("/relay lane web#1", api.channel)
    story = api.told(pm, "Paint it")
    pm.click(as_released(story), "Cancel")
    api.told(pm, "does not name its project")
    assert api.dialog(pm, story, "Cancel", "It will never land").visible.startswith("*web*")
    pm.submit()
    web.until(lambda: web.events("lane.cancelled"))
    assert api.events("lane.cancelled") == []


def test_a_command_goes_to_its_channels_project_or_the_one_that_it_names(organisation, pair):
    api, web = pair
    organisation.serve(api, web)
    pm = api.pm
    pm.command("/relay add Fix web#3 in the footer", api.channel)
    pm.command("/relay add api is slow", web.channel)
    pm.command("/relay web add From elsewhere", api.channel)
    pm.dm("API: add By message")
    pm.command("/relay billing#1", api.channel)
    api.told(pm, "There is no project billing")
    api.settle()
    web.settle()
    assert prompts(api) == ["Fix web#3 in the footer", "By message"]
    assert prompts(web) == ["api is slow", "From elsewhere"]


def test_a_lane_from_slack_waits_for_the_lanes_that_it_ends_with(organisation, pair):
    api, web = pair
    organisation.serve(api, web)
    api.pm.command("/relay add Serve the feed", api.channel)
    api.told(api.pm, "Lane 1 is added")
    api.pm.command("/relay add Too soon --after api#9", web.channel)
    api.told(api.pm, "There is no lane api#9")
    api.pm.command("/relay add Explain --after 3 in the help \u2014after api#1", web.channel)
    assert web.until(lambda: prompts(web)) == ["Explain --after 3 in the help"]
    assert [(wait.project, wait.other) for wait in web.relay.views.waits_elsewhere()] == [("api", 1)]


@pytest.mark.parametrize("where", ["a direct message", "a channel of none", "a channel of two"])
def test_an_unclear_command_is_asked_about_and_kept_whole_through_a_restart(organisation, where):
    slack = organisation.slack
    channel = slack.channel if where == "a channel of two" else None
    api, web = organisation.project("api", channel=channel), organisation.project("web", channel=channel)
    server, prompt = organisation.serve(api, web), "Keep <all> of this & more. " * 140 + "The end."
    api.pm.command(f"/relay add {prompt}", None if where == "a direct message" else slack.channel)
    question = api.told(api.pm, WHICH)
    assert question.buttons == ["api", "web"]
    assert api.events("incoming.received") == web.events("incoming.received") == []
    server.stop()
    slack.wait_for(lambda: not slack.connections)
    organisation.serve(api, web)
    api.pm.click(question, "web")
    api.told(api.pm, "Lane 1 is added")
    api.pm.click(question, "api")
    api.told(api.pm, "has gone to a project already")
    assert (prompts(api), prompts(web)) == ([], [prompt])


def test_a_direct_answer_counts_only_where_it_can_mean_one_card(organisation, pair):
    api, web = pair
    organisation.serve(api, web)
    pm, first, other = api.pm, api.question("For api?"), web.question("For web?")
    second = api.question("Only here?")
    pm.dm("D2 1")
    api.shows(second, "pm answered")

    said = pm.dm("D1 2")
    question = api.told(pm, WHICH)
    assert "For api?" in question.visible and "For web?" in question.visible
    pm.dm("api#D1 1")
    api.shows(first, "pm answered")
    reads = len(api.slack.called("conversations.history"))
    api.slack.disconnect()  # The messages are read again, when only web's D1 is open.
    api.until(lambda: len(api.slack.called("conversations.history")) > reads)
    pm.edit(said, "D1 1")
    newer = api.until(lambda: [each for each in pm.direct_messages if "no longer open" in each.visible])[0]
    pm.click(question, "web")
    api.told(pm, "You have edited that since")
    assert web.answers() == []
    pm.click(newer, "web")
    web.shows(other, "pm answered")
    assert (api.answers(), web.answers()) == ([("pm", "Red")] * 2, [("pm", "Red")])
    assert sum(WHICH in each.visible for each in pm.direct_messages) == 2


def test_home_the_hand_and_the_search_span_what_a_person_may_see_in_one_ranking(organisation, pair):
    api, web = pair
    secret = organisation.project("secret", people={"pm": None})
    organisation.serve(api, web, secret)
    pm = api.pm
    for team in (secret, api, web):
        team.question(f"Colour of {team.relay.project}?")
    api.project.relay("add", "Follows web", "--after", "1")
    for _ in range(2):
        web.project.relay("add", "Follows web", "--after", "1")
    pm.command("/relay hand", api.channel)
    hand = api.told(pm, "Your hand")
    assert hand.visible.index("Colour of web?") < hand.visible.index("Colour of api?")
    pm.open_home()
    home = api.until(lambda: pm.home)
    assert "secret" not in hand.visible + home.visible and "New lane in api" in home.buttons

    pm.click(api.dialog(pm, home, "Open", "Colour of web?"), "2. Blue")
    api.until(lambda: "Colour of web?" not in pm.home.visible)
    pm.dm("api#D1 1")
    api.until(lambda: api.events("decision.released") and web.events("decision.released"))
    pm.dm("decisions colour")
    found = api.told(pm, "Decisions").visible
    assert "*api* · *D1* Colour of api?" in found and "*web* · *D1* Colour of web?" in found
    assert (api.answers(), web.answers()) == ([("pm", "Red")], [("pm", "Blue")])


def test_one_projects_trouble_stops_no_other(organisation, pair, monkeypatch):
    api, web = pair
    lost = organisation.project("lost", slack={"channel": "#gone"})
    server = organisation.serve(lost, api, web)
    lost.project.relay("add", "Nowhere to go")
    theirs = web.question("For web?")
    web.until(lambda: web.events("delivery.posted"))

    def away(*_):
        raise RelayError("store_unreachable", "NATS does not answer.")

    monkeypatch.setattr(server.relay(web).journal, "sync", away)
    api.pm.click(theirs, "1. Red")
    api.told(api.pm, "cannot write to the log of web just now, so that was not kept")
    api.pm.reply(theirs, "2")
    ours = api.question("For api?")
    api.pm.reply(ours, "1")
    api.shows(ours, "pm answered")
    api.pm.command("/relay add Still works", api.channel)
    api.told(api.pm, "Lane 2 is added")
    monkeypatch.delattr(server.relay(web).journal, "sync")
    web.shows(theirs, "pm answered")
    assert web.answers() == [("pm", "Blue")]


def test_a_project_that_is_added_shares_the_connection_and_its_rate_limits(organisation, pair):
    api, web = pair
    server, slack = organisation.serve(api), api.slack
    first = api.question("For api?")
    assert not first.visible.startswith("*api*")
    server.add(web)
    api.until(lambda: first.visible.startswith("*api*"))
    slack.faults.rate_limit("chat.postMessage", retry_after=1)
    api.relay.app.do(AUTHOR, backlog.question, "Held up?")
    api.until(lambda: [call for call in slack.called("chat.postMessage") if call.error])
    web.question("For web?")
    assert sum(bool(call.error) for call in slack.called("chat.postMessage")) == 1
    assert slack.connections_made == 1


def test_a_question_that_slack_did_not_take_is_asked_when_the_message_is_read_again(organisation, pair):
    api, web = pair
    organisation.serve(api, web)
    api.question("For api?")
    web.question("For web?")
    web.until(lambda: web.events("delivery.posted"))
    api.slack.faults.refuse("chat.postMessage", "restricted_action")
    api.pm.dm("2")
    api.until(lambda: any(call.error for call in api.slack.called("chat.postMessage")))
    api.slack.disconnect()
    assert api.told(api.pm, WHICH).buttons == ["api", "web"]
    assert api.answers() == web.answers() == []


@pytest.mark.parametrize(
    ("words", "project", "rest"),
    [
        ("api#3", "api", "lane 3"),
        ("lane api#3", "api", "lane 3"),
        ("api#d1", "api", "card D1"),
        ("api#D1: 2", "api", "D1 2"),
        ("web, undo", "web", "undo"),
        ("web web", "web", "web"),
        ("web", None, "web"),
        ("api#3 is broken", None, "api#3 is broken"),
        ("api is slow", None, "api is slow"),
        ("add api lanes", None, "add api lanes"),
        ("billing lanes", None, "billing lanes"),
    ],
)
def test_only_words_for_relay_name_a_project(words, project, rest):
    def find(name):
        if name not in ("api", "web", "add"):
            raise Refused("unknown_project", name)

    assert verbs.split_project(words, SimpleNamespace(find=find)) == (project, rest)
