from tests.support.project import until
from tests.support.slack.fixtures import slack, team  # noqa: F401


def test_an_answer_in_slack_shows_on_the_page_and_the_reverse(team, serve):  # noqa: F811
    first, second = team.start().asked("Which colour?"), team.asked("Which size?", "Small", "Large")
    site = serve(team.relay)
    pm = site.visitor("pm")
    team.pm.click(first, "2. Blue")
    assert "Blue" in until(lambda: pm.get("/").text.partition('id="answered-D1"')[2])

    pm.post("/cards/D2/answer", option=2, shown=site.card("D2")["shown"])
    team.shows(second, "pm answered")
    assert "Large" in second.visible
    assert [event["actor"]["via"] for event in team.events("decision.answered")] == ["slack", "web"]
