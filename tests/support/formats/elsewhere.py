"""The sample's last episodes: on a forge, in Slack and on NATS. The checkout's own main does not move in them."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from unittest import mock

from chatops import hosting
from relay_events.aggregates.base import Actor
from relay_events.aggregates.chat.delivery import Delivery
from relay_events.application import access
from tests.support import boards, repos
from tests.support.github import TOKEN, GitHub
from tests.support.project import ask, until
from tests.support.pull_requests import LAND, colleague_pushes
from tests.support.slack.standin import Slack
from tests.support.slack.team import Team


def play(project, nats_url):
    remote = repos.add_remote(project.root, project.root.with_name("remote.git"))
    _pull_requests(project, remote)
    _slack(project)
    _workers(project, remote, nats_url)
    project.configure(land=None, workers=None)


def _pull_requests(project, remote):
    """Lane 9 is approved, sent back by a second reviewer, approved, gated again and merged.

    Lane 10 comes from a ticket. It is asked about, joins the merge queue and leaves it, and is closed.
    """
    with closing(GitHub()) as forge, mock.patch.dict(os.environ, RELAY_FORGE_TOKEN=TOKEN):
        forge.remote = remote
        project.configure(land={**LAND, "api_url": forge.url, "repository": "acme/shop", "auto_merge": True})
        project.script("Follow up", build=[{"write": {"basket.css": f"basket-label: {n}px;\n"}} for n in (9, 10)])
        forge.after_opening = lambda: forge.run(None, number=len(forge.pulls))
        project.run(code=3)
        forge.review("author", "APPROVED")
        forge.review("payments", "CHANGES_REQUESTED", "Too small to read")
        project.run(code=3)
        forge.review("payments", "APPROVED")
        forge.run("success")
        colleague_pushes(forge, "main", {"NOTICE": "Prices include tax.\n"})
        forge.pull()["mergeable_state"] = "behind"
        project.run(code=3)
        assert project.lane(9)["state"] == "landed", project.lane(9)["reason"]

        ticket = forge.issues.open("bystander", "Play music on every page", "The shop is too quiet.")
        project.script("Ticket", readback={"Which tune?": {"reading": {"as": "question", "text": "None yet."}}})
        project.run(ticket, code=3)
        forge.issues.comment("payments", "/relay Which tune?", 2)
        forge.has_queue = True
        forge.run("success", number=2)
        project.run(code=3)
        forge.queue.remove(2)
        project.run(code=3)
        forge.pull(2)["state"] = "closed"
        project.run(code=3)
    project.configure(land=None)


def _slack(project):
    """An outside agent's D8 is posted twice, deleted and answered. Lane 11 is over before Slack hears of its block."""
    with Slack() as slack, mock.patch.dict(os.environ, slack.env):
        project.configure(slack={"channel": slack.channel.id, "undo_seconds": 0})
        team = Team(project, slack)
        team.relay = project.open()
        with _working(team):
            team.posted("Who may see a shared list?")
            slack.faults.double("chat.postMessage")
            project.relay("ask", "--file", boards.saved(project, boards.board()), "--detach", code=None)
            _logged(project, "delivery.removed")
            team.lead.delete(card := team.posted("How many tries?"))
            again = team.until(lambda: [each for each in team.cards() if team.key_of(each) == "D8" and each != card])
            team.payments.reply(again[0], "1")
            until(lambda: "D8" not in team.relay.app.snapshots.live_keys(Delivery))
            project.relay("rate", "D8", "needed", "--as", "payments")
            _logged(project, "delivery.outdated")
            _newcomers(team)

        with mock.patch.dict(os.environ, SLACK_BOT_TOKEN="", SLACK_APP_TOKEN=""):
            project.script("Make it pop", plan=[{"verdict": "reject", "summary": "Too vague."}])
            project.run("Make it pop", code=3)
            project.relay("cancel", 11)
        with _working(team):
            _logged(project, "delivery.dropped")
    project.configure(slack=None)


def _newcomers(team):
    """One is declined. The other is let in, which is then revoked."""
    for person, answer in ((team.slack.person("visitor"), "Decline"), (team.stranger, "Let them in")):
        person.command("/relay lanes")
        person.click(team.told(person, "does not know you yet"), "Ask for access")
        team.lead.click(team.told(team.lead, person.email), answer)
        team.told(person, "You asked for access")
    team.relay.app.do(Actor(kind="person", name="lead", via="cli"), access.revoke, team.stranger.email)


def _workers(project, remote, nats_url):
    """The log moves to NATS, and lanes 12 to 15 meet one trouble each."""
    project.relay("audit", "export", moved := project.root.with_name("moved"))
    project.configure(store=nats_url, land={"remote": "origin"}, workers={"enabled": True})
    project.relay("audit", "import", moved)
    server, machine = project.open(), project.open()
    worker = machine.worker("spare", 1, only_pinned=False)
    repos.script(remote / "hooks/update", '[ "$1" != refs/heads/main ] || { echo main is frozen; exit 1; }')
    question = ask("Which currency?", "Euro", "Pound", topic="currency")
    project.script("Show prices", plan=[question, ask("With tax?", "Yes", "No")])
    project.script("Sort", plan=[{"exit": os.EX_TEMPFAIL}])
    project.script("Rewrite", plan=[{"await": "never"}])

    with _in_a_thread(partial(hosting.work, server, until_idle=False)):
        project.relay("add", "Add a sale banner")
        _logged(project, "lane.stranded", 12)
        with _in_a_thread(worker.work):
            _logged(project, "landing.given_up", 12)
            until(lambda: project.relay("cancel", 12, code=None).code == 0)
            for lane, prompt, trouble in ((13, "Sort by price", "lane.delayed"), (14, "Rewrite it all", "run.claimed")):
                project.relay("add", prompt)
                _logged(project, trouble, lane)
                project.relay("cancel", lane)

            project.relay("add", "Show prices abroad")
            _logged(project, "decision.opened", 15)
            project.relay("answer", "D9", 1, "--rule")
            until(lambda: "D10" in [card["id"] for card in project.hand()])
            project.relay("pause", 15)
            project.relay("overturn", "D9", 2)
            project.relay("cancel", 15)
            _logged(project, "lane.tidied", 15)


def _logged(project, kind, lane=None):
    until(lambda: project.relay("log", "--type", kind, *(["--lane", lane] if lane else [])).out)


@contextmanager
def _working(team):
    team.start()
    try:
        yield
        team.settle()
    finally:
        team.stop()


@contextmanager
def _in_a_thread(work):
    """A process of its own would put this machine's name on the log."""
    stop = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(work, stop)
        try:
            yield
        finally:
            stop.set()
        working.result()
