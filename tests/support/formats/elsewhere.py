"""The sample's last episodes, on a forge and in Slack. The checkout's own main branch does not move in them."""

import os
from contextlib import closing
from unittest import mock

from tests.support import boards, repos
from tests.support.github import TOKEN, GitHub
from tests.support.pull_requests import LAND
from tests.support.slack.standin import Slack
from tests.support.slack.team import Team


def _pull_request(project):
    """Lane 9 is approved, sent back by a second reviewer, approved again and merged."""
    with closing(GitHub()) as forge, mock.patch.dict(os.environ, RELAY_FORGE_TOKEN=TOKEN):
        forge.remote = repos.add_remote(project.root, project.root.with_name("remote.git"))
        land = {**LAND, "api_url": forge.url, "repository": "acme/shop", "auto_merge": True}
        project.configure(land=land)
        project.script("Follow up", build=[{"write": {"basket.css": f"basket-label: {n}px;\n"}} for n in (9, 10)])
        forge.after_opening = lambda: forge.run(None)
        project.run(code=3)
        forge.review("author", "APPROVED")
        forge.review("payments", "CHANGES_REQUESTED", "Too small to read")
        project.run(code=3)
        forge.review("payments", "APPROVED")
        forge.run("success")
        project.run(code=3)
        assert project.lane(9)["state"] == "landed", project.lane(9)["reason"]
    project.settings.pop("land")


def _slack(project):
    """An outside agent's question, D8, is answered in Slack."""
    with Slack() as slack, mock.patch.dict(os.environ, slack.env):
        project.configure(slack={"channel": slack.channel.id, "undo_seconds": 0})
        team = Team(project, slack)
        team.relay = project.open()
        team.start()
        try:
            project.relay("ask", "--file", boards.saved(project, boards.board()), "--detach", code=None)
            team.payments.reply(team.posted("How many tries?"), "1")
            team.until(lambda: team.relay.follower.catch_up() and team.relay.views.card("D8")["status"] == "released")
            team.settle()
        finally:
            team.stop()


ELSEWHERE = (_pull_request, _slack)
