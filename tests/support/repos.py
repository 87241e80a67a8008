"""Real git repositories for tests, made without reading the machine's git settings."""

import os
import subprocess
from pathlib import Path

NO_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *args, check=True):
    """Run git as a person would, hooks and all, and return its output."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env = {**inherited, **NO_SETTINGS, "GIT_EDITOR": "true", "LC_ALL": "C"}
    done = subprocess.run(["git", "-C", str(folder), *map(str, args)], env=env, capture_output=True, check=False)
    assert not (check and done.returncode), f"git {args}: {done.stderr.decode(errors='replace')}"
    return os.fsdecode(done.stdout).removesuffix("\n")


def write(folder, files):
    """Write {path: text or bytes}; None deletes the file."""
    for name, content in files.items():
        path = Path(folder, name)
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)


def commit(folder, files=None, message="Change files"):
    """Write the files, commit everything in the folder, and return the commit."""
    write(folder, files or {})
    git(folder, "add", "-A")
    git(folder, "-c", "maintenance.auto=false", "commit", "-q", "--allow-empty", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def make_repo(folder, files=None, branch="main", email="author@example.com", options=()):
    """A repository with one commit. `options` go to `git init`."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", branch, *options)
    _identify(folder, email)
    commit(folder, {"README.md": "# Sample\n"} if files is None else files, "Start")
    return folder


def add_remote(folder, remote, name="origin"):
    """A bare copy of the repository at `remote`, known to it as `name`."""
    git(folder, "clone", "-q", "--bare", ".", remote)
    git(folder, "remote", "add", name, remote)
    git(folder, "fetch", "-q", name)
    return Path(remote)


def clone(source, folder, email="colleague@example.com"):
    """Somebody else's checkout."""
    git(source, "clone", "-q", ".", folder)
    _identify(folder, email)
    return Path(folder)


def _identify(folder, email):
    with Path(folder, ".git/config").open("a") as config:
        config.write(f"[user]\n\tname = {email.partition('@')[0].title()}\n\temail = {email}\n")


def script(path, body):
    """An executable shell script, such as a hook."""
    write(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)
    return path


def snapshot(worktree, parent, exclude=()):
    """Commit all that git does not ignore in one of Relay's worktrees."""
    return worktree.snapshot(parent, "Step", worktree.survey(parent, exclude))
