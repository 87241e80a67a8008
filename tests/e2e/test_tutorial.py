"""docs/tutorial.md, followed to the letter: its commands are run, and each line that it shows must be printed."""

import os
import re
import subprocess
from pathlib import Path

from tests.support.project import installed, until
from tests.support.slack.fixtures import slack  # noqa: F401
from tests.support.tools import require

PAGE = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()
VARYING = re.compile(r"#\d+ +|\b[0-9a-f]{10,}\b|\d{4}-\d\d-\d\d at \d\d:\d\d")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def shell(script, folder):
    done = subprocess.run(["bash", "-ec", script], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, done.stdout.decode()
    return done.stdout.decode()


def unprinted(shown, printed):
    lines = VARYING.sub("_", printed).splitlines()
    return [line for line in VARYING.sub("_", shown).splitlines() if line and line not in lines]


def test_the_tutorial_prints_what_it_shows(project, slack, monkeypatch, tmp_path):  # noqa: F811
    _install, make, init, connect, start, why = blocks("sh")
    initialised, started, card_text, landed, story = blocks("text")
    (tmp_path / "gitconfig").write_text("[user]\nname = Lead\nemail = lead@example.com\n")
    path = os.pathsep.join([os.environ["PATH"], str(require("bwrap").parent)])
    for name, value in {**slack.env, "PATH": path, "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig")}.items():
        monkeypatch.setenv(name, value)
    lead = slack.person("lead")

    shell(make, tmp_path)
    (project.root / "agent.py").write_text(*blocks("python"))
    assert unprinted(initialised, shell(init, project.root)) == []

    shell(connect + "echo 'undo_seconds = 0' >> relay.toml", project.root)
    assert start.endswith("\nrelay serve\n")
    before_serving = shell(start.removesuffix("relay serve\n"), project.root)
    project.start = installed
    with project.serving() as server:
        card = until(lambda: slack.find("What does a declined card say?"))
        assert (unprinted(card_text, card.visible), card.pings) == ([], {lead.id})
        lead.reply(card, "2")
        until(lambda: "Landed as" in server.err.read_text())
    assert unprinted(started + landed, before_serving + server.err.read_text()) == []
    assert unprinted(story, shell(why, project.root)) == []
