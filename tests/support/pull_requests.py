"""A project that lands by pull request."""

from tests.support import repos
from tests.support.github import TOKEN

LAND = {"via": "pull-request", "remote": "origin", "poll_seconds": 0.2}
ONE_LOOK = {**LAND, "poll_seconds": 60}
"""Each `relay run` looks at the forge once, and after each push. Relay itself would merge only after two polls."""
MERGING = {**LAND, "auto_merge": True}
PEOPLE = {"author": {"handles": ["author@example.com", "@author"]}, "payments": {"handles": ["@payments"]}}
CODE = "def total(prices):\n    return sum(price.amount for price in prices)\n"


def on_github(project, github, monkeypatch, files=None, **land):
    land = {**LAND, "api_url": github.url, "repository": "acme/shop", **land}
    project.create(files, land=land, people=PEOPLE, base="main")
    github.remote = repos.add_remote(project.root, project.root.with_name("remote.git"))
    monkeypatch.setenv("RELAY_FORGE_TOKEN", TOKEN)
    return project


def colleague_pushes(github, branch, files):
    folder = github.remote.with_name("colleague")
    if not folder.exists():
        repos.clone(github.remote, folder)
    repos.git(folder, "fetch", "-q")
    repos.git(folder, "switch", "-q", "--detach", f"origin/{branch}")
    commit = repos.commit(folder, files)
    repos.git(folder, "push", "-q", "origin", f"HEAD:{branch}")
    return commit


def why(project, place):
    project.git("fetch", "-q", "origin")
    return project.json("why", place, "--rev", "origin/main")


def outside_gate(project):
    return [event["data"]["outside_gate"] for event in project.events("lane.landed")]


def lane_events(project):
    return [event for event in project.events() if event["lanes"]]
