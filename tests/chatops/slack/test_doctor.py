from chatops.slack import doctor


def problems(team):
    return [text for well, text in doctor.examine(team.relay) if not well]


def test_a_sound_set_up_has_no_problem_and_the_doctor_posts_nothing(team):
    team.create(slack={"channel": "#relay"}).pm.say(team.slack.channel, "Hello")
    assert problems(team) == []
    assert (len(team.slack.called("blocks.validate")), team.slack.posts()) == (7, [])
    assert set(team.slack.manifest["oauth_config"]["scopes"]["bot"]) == doctor.SCOPES


def test_each_problem_comes_with_its_mend(team, monkeypatch):
    team.create()
    monkeypatch.setenv("SLACK_APP_TOKEN", "xapp-old")
    team.slack.scopes.remove("files:read")
    team.slack.faults.history, team.payments.deactivated = "refused", True
    team.slack.faults.refuse("blocks.validate", "invalid_blocks")
    expected = ["SLACK_APP_TOKEN could not", "lacks files:read", "Threads cannot", "Slack: payments.", "sample Decide"]
    assert [words in found for words, found in zip(expected, problems(team), strict=True)] == [True] * 5

    team.project.configure(slack={"channel": team.slack.add_channel("other", invited=False).id})
    assert "Relay is not in #other. Type /invite @Relay there." in problems(team)
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-old")
    assert ["invalid_auth" in found for found in problems(team)] == [True]
    monkeypatch.delenv("SLACK_BOT_TOKEN")
    assert ["SLACK_BOT_TOKEN is not set" in found for found in problems(team)] == [True]
