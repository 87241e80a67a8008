"""`/relay add` with a ticket."""

from tests.support.github import TOKEN, github  # noqa: F401


def test_a_tickets_address_starts_its_one_lane_and_a_stranger_learns_nothing(team, github, monkeypatch):  # noqa: F811
    monkeypatch.setenv("RELAY_FORGE_TOKEN", TOKEN)
    address = github.issues.all[github.issues.open("stranger", "Tell <!channel> the total")]["html_url"]
    team.start(land={"api_url": github.url, "repository": "acme/shop"}, auto_plan=False)
    team.stranger.command("/relay add 7")
    team.told(team.stranger, "Only people under [people]")
    assert github.calls == []
    team.pm.command(f"/relay add {address}")
    assert team.posted("Ticket #101: Tell <!channel> the total").pings <= {team.pm.id}
    team.pm.command("/relay add #101")
    team.told(team.pm, "Ticket #101 has lane 1 already")
