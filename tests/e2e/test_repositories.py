"""Repositories as people keep them, from `relay init` to `relay why`."""

import shlex
import subprocess

from tests.support import repos
from tests.support.tools import require


def start(project, test):
    (project.stage.parent / "bin/bwrap").symlink_to(require("bwrap"))
    project.relay("init", "--test", test, "--agent", shlex.join(project.agent()["command"]))
    project.relay("doctor")
    project.run("Add a flag")
    assert project.landed("lane1.txt", "master") == "Add a flag"
    assert project.json("why", "lane1.txt:1")["lane"] == 1
    assert project.git("status", "--porcelain") == "?? relay.toml"


def test_master_a_submodule_signed_commits_and_hooks_in_a_path_with_spaces(project, tmp_path, monkeypatch):
    project.root = repos.make_repo(tmp_path / "My Projects" / "café shop", branch="master")
    monkeypatch.setenv("RELAY_HOME", str(tmp_path / "Application Support"))
    library = repos.make_repo(tmp_path / "library", {"test.sh": 'echo "1 passed in 0.1s"\n'})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", library, "vendor/a library")
    repos.commit(project.root)
    key, signers = tmp_path / "key", tmp_path / "signers"
    subprocess.run([require("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    signers.write_text(f"author@example.com {key.with_suffix('.pub').read_text()}")
    signing = {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": key}
    for name, value in {**signing, "gpg.ssh.allowedSignersFile": signers}.items():
        project.git("config", name, value)
    for hook in ("pre-commit", "commit-msg", "post-checkout"):
        repos.script(project.root / ".git/hooks" / hook, "exit 1")

    start(project, "sh 'vendor/a library/test.sh' && test -d {junit_dir}")
    assert project.git("log", "-1", "--format=%G? %GS") == "G author@example.com"


def test_no_git_identity(project):
    repos.make_repo(project.root, branch="master")
    project.git("config", "--remove-section", "user")
    start(project, 'echo "1 passed in 0.1s"')
