"""People who only ever use Slack, while `relay serve` is killed, and in the demo's shop."""

from chatops.demo import story
from chatops.demo.shop import create_shop
from tests.support import backlog
from tests.support.slack import chaos
from tests.support.slack.fixtures import slack, team  # noqa: F401


def test_after_kill_9_the_old_card_still_answers_and_the_lane_lands_once(team, nats_url):  # noqa: F811
    project = team.create(store=nats_url).project
    with project.serving() as server:
        card = team.asked()
        server.kill()
        server.wait()
    team.until(lambda: not team.slack.connections)
    team.start().pm.click(card, "2. Blue")
    team.until(lambda: team.events("lane.landed"))
    team.shows(card, "The agent has it")
    assert (team.cards(), team.answers()) == ([card], [("pm", "Blue")])
    assert (project.landed("answer.txt"), project.git("rev-list", "--count", "main")) == ("Blue", "2")


def test_through_faults_and_kills_each_decision_ends_with_one_card_and_one_answer(team):  # noqa: F811
    team.slack.faults.ack_seconds = 1  # how long a dropped event waits for its retry
    tally = chaos.play([team.create(undo_seconds=0.2)], decisions=12, kills=2, seed=1)
    assert (tally.cards, tally.answers, tally.wrong) == ({1: 12}, {1: 12}, 0)
    assert tally.kills == 2
    assert tally.faults["lose"] and tally.faults["double"] and tally.faults["delay"]


def test_the_demos_people_can_answer_in_slack(team, tmp_path):  # noqa: F811
    team.project.root = create_shop(tmp_path / "demo")
    with (team.project.root / "relay.toml").open("a") as settings:
        settings.write('[slack]\nchannel = "#relay"\nundo_seconds = 0\nread_seconds = 0\n')
    team.relay = team.project.open()
    people = {each.name: team.slack.person(each.name, id=each.slack) for each in team.relay.settings().directory.people}
    team.start().relay.app.do(story.person(story.AUTHOR), backlog.question)
    card = team.posted("Which colour?")
    assert card.pings == {people["pm"].id}
    people["pm"].reply(card, "2")
    assert team.until(team.answers) == [("pm", "Blue")]
