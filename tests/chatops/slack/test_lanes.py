"""`/relay`, lanes with a thread of their own, Home and the digest."""

from tests.support import repos
from tests.support.slack.team import PNG


def test_a_lane_from_slack_is_steered_in_its_thread_and_its_landing_is_announced_there(team):
    team.start().project.script("Add a total", build=[{"await": "go", "write": {"total.txt": "1"}}])
    team.stranger.command("/relay add Mine too")
    team.told(team.stranger, "Only people under [people]")
    team.pm.command("/relay add Add a total to main.py & co")
    team.told(team.pm, "Lane 1 is added")
    head = team.posted("Add a total to main.py & co")

    team.pm.reply(head, team.lead.mention)
    team.stranger.reply(head, "Make it pink")
    team.pm.reply(head, f"{team.slack.bot.mention} lanes")
    team.told(team.pm, "Lane 1* · At")
    team.pm.reply(head, "Stop!")
    assert team.told(team.pm, "Did you mean").buttons == ["Pause", "Take it over", "Cancel"]
    team.pm.reply(head, "Read this", files={"notes.txt": b"words"})
    team.told(team.pm, "Only pictures can be attached")
    reply = team.pm.reply(head, "Like this", files={"shot.png": PNG})
    team.pm.click(team.posted("could not read that"), "Add my words")
    team.told(team.pm, "Lane 1 has that as a requirement")
    team.pm.edit(reply, "Like this, in bold")
    offers = lambda: [each for each in team.pm.ephemerals if "The agent is reading that" in each.visible]  # noqa: E731
    team.pm.click(team.until(lambda: offers()[1:])[0], "Add my words")
    team.posted("pm added a requirement: Like this, in bold")
    told = [entry["data"] for entry in team.events("lane.told")]
    assert [each["text"] for each in team.project.lane()["added"]] == ["Like this, in bold"]
    assert team.relay.journal.evidence.get(told[0]["pictures"][0]) == PNG

    team.project.release("go")
    landed = team.posted("lane 1 is done")
    assert (landed.thread_ts, landed.pings) == (head.ts, {team.pm.id})
    team.shows(head, f"Landed as {team.project.git('rev-parse', 'main')[:10]}")
    team.pm.reply(head, "And in red")
    team.told(team.pm, "Lane 1 has ended, so a change needs a new lane")


def test_a_blocked_lane_goes_to_its_author_who_can_retry_or_cancel_it(team):
    team.start().add("Fall over", plan=[{"exit": 3}])
    first = team.told(team.author, "lane 1 is blocked")
    assert team.slack.messages() == []
    team.author.reply(first, "retry")
    team.author.click(team.told(team.author, "Did you mean"), "Retry")
    team.shows(first, "Lane 1 was blocked")
    team.dialog(team.author, team.told(team.author, "lane 1 is blocked"), "Cancel")
    team.author.submit()
    team.until(lambda: team.events("lane.cancelled"))


def test_other_words_in_a_direct_message_start_a_lane_only_when_asked_to(team):
    team.project.script("Why", plan=[{"hang": True}])
    team.start(auto_plan=False).pm.dm("Why is the total cut off?", files={"shot.png": PNG})
    offer = team.told(team.pm, "Shall that be a lane?")
    assert team.project.states() == []
    team.dialog(team.pm, offer, "Start a lane")
    team.pm.submit()
    assert team.posted("In the backlog").buttons == ["Start", "Take it over", "Cancel", "Requirements and story"]
    [added] = team.events("lane.added")
    assert (added["data"]["prompt"], len(added["data"]["pictures"])) == ("Why is the total cut off?", 1)
    team.pm.command("/relay lanes", team.slack.channel)
    team.pm.click(team.told(team.pm, "In the backlog"), "Start")
    team.told(team.pm, "Lane 1 is started.")
    team.until(lambda: team.events("run.started"))


def test_home_shows_my_hand_in_order_and_follows_the_log(team):
    team.start()
    team.question("First?"), team.question("Second?"), team.question("Not mine?", paths=["pay/a"])
    team.project.relay("add", "Wait for it", "--after", 2, "--backlog", "--as", "pm")
    team.shows(team.cards()[1], "Unblocks lanes 2, 4")
    team.pm.open_home(), team.stranger.open_home()
    home = team.until(lambda: team.pm.home)
    assert home.visible.index("Second?") < home.visible.index("First?") < home.visible.index("Wait for it")
    assert "Not mine?" not in home.visible
    assert "First?" not in team.until(lambda: team.stranger.home).visible

    team.pm.click(team.dialog(team.pm, home, "Open", "Second?"), "1. Red")
    team.until(lambda: "Second?" not in home.visible)


def test_notes_go_to_one_digest_that_pings_nobody(team):
    team.create(auto_build=False).add("Add a flag", plan=[{"notes": ["<!channel> A new table", "@here A flag"]}])
    team.project.run()
    assert team.slack.posts() == []
    team.project.configure(slack={"digest_minutes": 0})
    team.project.run()
    [digest] = team.slack.posts()
    assert ("A new table" in digest.visible, "A flag" in digest.visible, digest.pings) == (True, True, set())


def test_commands_answer_privately(team):
    card = team.start().question()
    for line, expected in {
        "": "/relay why FILE:LINE",
        "dance": "Relay has no command dance",
        "HAND": "Which colour?",
        "lanes": "In the backlog",
        "lane 1": "D1 Decide: Which colour?",
        "lane one": "Give a lane's number",
        "rules": "No rules yet",
        "add": "The prompt is empty",
        "why README.md": "Give a file and a line",
        "why README.md:1": "Relay did not write this line",
        "why nowhere.py:1": "nowhere.py",
        "signoff v1": "Give a range",
    }.items():
        team.pm.command(f"/relay {line}", team.slack.channel)
        team.told(team.pm, expected)
    team.stranger.command("/relay lanes")
    team.told(team.stranger, "Relay does not know you")
    assert team.slack.posts() == [card]


def test_a_sign_off_that_slack_delivers_twice_is_signed_once_by_a_verified_person(team):
    repos.commit(team.create().project.root, {"news.txt": "Ready\n"})
    team.start()
    team.slack.faults.double_envelopes()
    team.lead.command("/relay signoff main~1..main Fit for release")
    team.lead.click(team.told(team.lead, "Nothing is signed yet"), "Sign off")
    team.told(team.lead, "S1 is on the record")
    team.settle()
    assert [(e["actor"]["name"], e["actor"]["verified"]) for e in team.events("signoff.signed")] == [("lead", True)]


def test_a_link_to_the_track_is_personal_and_stays_off_the_log(team):
    card = team.start(web={"url": "https://relay.example.com"}).question()
    assert [address for address, _ in card.links] == ["https://relay.example.com/cards/D1"]
    team.pm.say(team.slack.channel, f"{team.slack.bot.mention} web")
    message = team.told(team.pm, "signs in as pm")
    [(address, _)] = message.links
    assert (message.only_for, address.rpartition("/")[0]) == (team.pm.id, "https://relay.example.com/signin")
    assert address not in str(team.events())
