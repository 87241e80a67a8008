"""People who only ever use Slack, while `relay serve` is killed, and through the whole demo."""

from chatops.demo import story
from chatops.demo.shop import create_shop
from relay_events.aggregates.chat.delivery import Delivery
from tests.support.project import until
from tests.support.slack import chaos
from tests.support.slack.fixtures import slack, team  # noqa: F401


def test_after_kill_9_the_old_card_still_answers_and_the_lane_lands_once(team, store):  # noqa: F811
    project = team.create(store=store).project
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
    tally = chaos.play([team.create(undo_seconds=0.2)], decisions=24, kills=3, seed=1)
    assert (tally.cards, tally.answers, tally.wrong) == ({1: 24}, {1: 24}, 0)
    assert tally.kills == 3
    assert tally.faults["lose"] and tally.faults["double"] and tally.faults["delay"]


def play_card(team, people, card):  # noqa: F811
    """Do in Slack what the demo's story has this card's person do. False while Slack does not show it yet."""
    play, delivery = story.play_for(card), team.relay.app.snapshots.find(Delivery, card["id"])
    if not (delivery and delivery.posted and card["shown"].startswith(delivery.look.shown)):
        return False
    person, [message] = people[play.person], [each for each in team.cards() if each.ts == delivery.posted.message]
    if play.evidence_first and card["check"]["result"] is None:
        person.click(message, "Run the check")
    elif play.confirm:
        team.dialog(person, message, "1. Go ahead")
        person.submit({"word": play.confirm})
    else:
        person.reply(message, str(play.option))
        if play.rule:
            team.until(lambda: "Make this a rule" in message.buttons)
            person.click(message, "Make this a rule")
    return True


def test_the_demo_can_be_played_in_slack_alone(team, tmp_path):  # noqa: F811
    project = team.project
    project.root = create_shop(tmp_path / "demo")
    with (project.root / "relay.toml").open("a") as settings:
        settings.write('[slack]\nchannel = "#relay"\nundo_seconds = 0\nread_seconds = 0\n')
    team.relay = project.open()
    people = {each.name: team.slack.person(each.name, id=each.slack) for each in team.relay.settings().directory.people}
    team.start()
    story.add_lanes(team.relay)
    played = set()

    def all_ended():
        team.relay.follower.catch_up()
        for card in team.relay.views.hand():
            if card["shown"] not in played and play_card(team, people, card):
                played.add(card["shown"])
        return not team.relay.views.current_lanes()

    until(all_ended, 280, team.relay.views.current_lanes)
    team.told(people["support"], "changed files that you watch")
    assert set(project.states()) == {"landed"}
    by_people = [e for e in team.events("decision.answered", "review.approved") if e["actor"]["kind"] == "person"]
    assert {entry["actor"]["via"] for entry in by_people} == {"slack"}
    kinds = {team.relay.views.card(team.key_of(card))["kind"] for card in team.cards()}
    assert kinds == {"decide", "correct", "pick", "investigate", "confirm", "review"}
