"""A kept log: one archive with its bundle, its repository, and what Relay said of both when it was written."""

import json
import os
import shlex
import socket
import sys
import tarfile
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path
from unittest import mock

from relay_events.audit.bundle import Bundle
from relay_events.audit.replay import Replay
from relay_events.log.commit import FORMAT, parse
from tests.support import repos
from tests.support.formats import sample
from tests.support.formats.shapes import FOLDER
from tests.support.nats import NatsServer
from tests.support.project import Project, toml

# Wording and hashes of cards may improve. These facts may not change.
_FACTS = {
    "lanes": ("lane", "state", "stage", "branch", "commit"),
    "hand": ("id", "kind", "title", "lanes", "unblocks", "to", "recommended", "confirm_word"),
    "rules": ("id", "state", "topic"),
}
_TRACED = ("pay/decline.py", "pay/limits.py", "ui.css", "basket.css", "refunds.py")


def kept_logs():
    """Oldest first."""
    return sorted(FOLDER.glob("log-*.tar.xz"))


def kept_types():
    """The types of event that some kept log holds."""
    lines = (line for archive in kept_logs() for line in _files(archive)["log.jsonl"].splitlines())
    return {entry["type"] for line in lines for entry in json.loads(line)["events"]}


@cache
def _files(archive):
    with tarfile.open(archive) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def extract(archive, folder):
    repos.write(folder, _files(archive))
    return folder


def unpack(archive, project, *, restore=True):
    """Gives the project the archive's repository and log. Returns the bundle's folder."""
    folder = extract(archive, project.root.parent / "bundle")
    author = ("-c", "user.email=author@example.com", "-c", "user.name=Author")
    repos.git(folder, "clone", "-q", "-b", "main", *author, "repository.git", project.root)
    project.settings |= {"people": sample.SETTINGS["people"]}
    repos.write(project.root, {"relay.toml": toml(project.settings)})
    if restore:
        project.relay("audit", "import", folder)
    return folder


def keep_new_log(*, alone):
    """Plays the sample and keeps it, `alone` or beside the older logs."""
    with tempfile.TemporaryDirectory(prefix="sample-", dir="/tmp") as name:
        folder = Path(name).resolve()
        env = {"HOME": name, "RELAY_HOME": f"{folder}/state", "PATH": f"{folder}:{os.defpath}", **repos.NO_SETTINGS}
        # Nothing of the machine that made it may end up in the log.
        with mock.patch.dict(os.environ, env, clear=True), mock.patch.object(socket, "gethostname", lambda: "server"):
            bundle = _play(Project(folder), folder)
        files = sorted(path for path in bundle.rglob("*") if path.is_file())
        assert not [path for path in files if os.fsencode(sys.prefix) in path.read_bytes()]
        for old in kept_logs() if alone else ():
            old.unlink()
        archive = FOLDER / f"log-{len(kept_logs()) + 1:02}-format-{FORMAT}.tar.xz"
        with tarfile.open(archive, "w:xz") as tar:
            for path in files:
                member = tarfile.TarInfo(path.relative_to(bundle).as_posix())
                member.size = path.stat().st_size
                with path.open("rb") as file:
                    tar.addfile(member, file)
    return archive


def _play(project, folder):
    bundle = folder / "bundle"
    repos.script(folder / "agent.sh", f"exec {shlex.join(project.agent()['command'])}")
    project.settings["agents"] = {"default": {"use": "command", "command": ["agent.sh"], "model": "scripted"}}
    (folder / "nats").mkdir()
    with NatsServer(folder / "nats") as nats, closing(project):
        sample.play(project, nats.url)
        project.relay("audit", "export", bundle)
        project.git("bundle", "create", "-q", bundle / "repository.git", "main")
        expected = {
            "replays": _replays(Bundle(bundle)),
            "blame": {path: project.json("blame", path) for path in _TRACED},
        }
        repos.write(bundle, {"expected.json": json.dumps(expected), "report.html": None, "decisions.csv": None})
    return bundle


def _replays(bundle):
    """The facts after every commit."""
    states = []
    with Replay(bundle.commits()) as views:
        for commit in map(parse, bundle.commits()):
            views.advance(commit.head.position)
            state = views.state()
            facts = {part: [{key: row[key] for key in keys} for row in state[part]] for part, keys in _FACTS.items()}
            states.append({"position": state["position"], **facts})
    return states
