"""Two servers on one app. Slack gives each payload to any of its connections."""

import pytest
from structlog.testing import capture_logs

from chatops.slack import bot, doctor
from tests.chatops.slack.test_projects import WHICH

NOT_RUN, ALARM = "which this server does not run", "Another program is connected"


@pytest.fixture
def pair(organisation, monkeypatch):
    monkeypatch.setattr(doctor, "_COUNT_WAITS", (0, 0.2))
    return organisation.project("api"), organisation.project("web")


def problems(team):
    return [text for well, text in doctor.examine(team.relay) if not well]


def test_what_reaches_the_wrong_server_is_never_acted_on_and_the_person_is_told(organisation, pair):
    api, web = pair
    pm, slack = api.pm, api.slack
    organisation.serve(api)
    ours = api.question("For api?")
    pm.command("/relay lane 1", api.channel)
    form = api.dialog(pm, api.told(pm, "Paint it"), "Cancel", "It will never land")
    [apis_socket] = slack.sockets
    organisation.serve(web)
    web.question("For web?")
    [webs_socket] = slack.sockets - {apis_socket}

    slack.send_all_to(webs_socket)
    pm.submit()
    assert "another project, api," in form.visible
    pm.click(ours, "1. Red")
    api.told(pm, NOT_RUN)
    pm.dm("D1 2")
    assert api.told(pm, WHICH).buttons == ["web"]
    pm.command("/relay add For api", api.channel)
    api.until(lambda: [each for each in pm.ephemerals if WHICH in each.visible and "For api" in each.visible])
    slack.faults.ack_seconds, slack.faults.retry_seconds = 0.5, (0.2,) * 50
    pm.reply(ours, "2")
    api.told(pm, "This thread is from another project")
    assert api.answers() == []

    slack.send_all_to(apis_socket)
    api.shows(ours, "pm answered")
    assert api.answers() == [("pm", "Blue")]
    assert web.events("incoming.received", "decision.answered", "lane.cancelled") == []
    assert sum("This thread is from" in each.visible for each in pm.ephemerals) == 1


def test_the_log_the_doctor_and_the_hand_say_that_there_are_two(organisation, pair, monkeypatch):
    api, web = pair
    monkeypatch.setattr("chatops.slack.connection._COUNT_AGAIN", 0.05)
    monkeypatch.setattr("chatops.slack.connection._COUNT_ANYWAY", 0.05)
    with capture_logs() as logs:
        organisation.serve(api)
        assert "and it does not run this project" in problems(web)[0]
        organisation.serve(web)
        api.until(lambda: sum(ALARM in each["event"] for each in logs) >= 2)
    assert "besides the one that runs this project" in problems(api)[0]

    def warns():
        api.pm.command("/relay hand")
        return any("Another Relay server seems to be" in each.visible for each in api.pm.ephemerals)

    api.until(warns)


def test_a_standby_and_a_reconnection_raise_no_alarm(organisation, pair, monkeypatch):
    api, _ = pair
    monkeypatch.setattr(bot, "PING_SECONDS", 1)
    with capture_logs() as logs:
        leader = organisation.serve(api)
        standby = organisation.serve(api, leading=())
        card, made = api.question(), api.slack.connections_made
        api.slack.disconnect()
        api.until(lambda: api.slack.connections_made > made and api.slack.connections == 1)
        assert problems(api) == []
        leader.step_down(api)
        api.until(lambda: standby.leads(api) and api.slack.connections_made > made + 2 and api.slack.connections == 1)
        api.pm.dm("D1 2")
        api.shows(card, "pm answered")
    assert not [each for each in logs if each["log_level"] == "warning"]


def test_servers_that_split_the_same_projects_pass_on_what_the_other_leads(organisation, pair, monkeypatch):
    api, web = pair
    monkeypatch.setattr("chatops.slack.connection._COUNT_AGAIN", 0.05)
    pm, slack = api.pm, api.slack
    first = organisation.serve(api)
    [firsts_socket] = slack.sockets
    with capture_logs() as logs:
        organisation.serve(api, web, leading=[web])
        first.add(web)
        card = web.question()
        slack.send_all_to(firsts_socket)
        pm.click(card, "2. Blue")
        web.shows(card, "pm answered")
        pm.command("/relay add Passed on", web.channel)
        web.told(pm, "kept on its log, for whichever server does")
        web.told(pm, "Lane 2 is added")
    assert not first.leads(web) and not [each for each in logs if ALARM in each["event"]]
