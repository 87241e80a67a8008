"""Lanes in repositories whose files git converts: git-crypt, LFS and line ends."""

import pytest

from tests.support import repos, tools
from tests.support.project import ask

OLD, NEW = "wombat-7Hq2Lx9v", "numbat-4Rt8Kp3z"
ENCRYPTED = "\0GITCRYPT\0"


@pytest.fixture
def remote(project, tmp_path):
    for name in ("git-crypt", "git-lfs"):
        (tmp_path / "bin" / name).symlink_to(tools.require(name))
    project.create(land={"remote": "origin"})
    remote = repos.add_remote(project.root, tmp_path / "origin.git")
    project.git("remote", "set-url", "origin", remote.as_uri())
    return remote


@pytest.fixture
def confined(project, remote, tmp_path):
    (tmp_path / "bin/bwrap").symlink_to(tools.require("bwrap"))
    project.configure(sandbox="required")


@pytest.fixture
def vault(project, remote):
    project.git("crypt", "init")
    files = {".gitattributes": "vault/** filter=git-crypt diff=git-crypt\n", "vault/db.conf": f"door = {OLD}\n"}
    repos.commit(project.root, files | {"checks/show.sh": "cat vault/*"})
    project.git("push", "-q", "origin", "main")


def assert_nothing_is_in_the_clear(project, remote):
    stored = [repos.git(each, "cat-file", "--batch-all-objects", "--batch") for each in (project.root, remote)]
    files = (path for path in project.home.rglob("*") if path.is_file())
    own = {"worktrees", "unfinished", "saved"}
    stored += [path.read_text(errors="replace") for path in files if own.isdisjoint(path.parts)]
    assert "lane.added" in "".join(stored)
    assert [secret for secret in (OLD, NEW) if secret in "".join(stored)] == []


def test_agents_and_tests_read_encrypted_files_that_git_and_the_log_never_hold(project, remote, vault, confined):
    edit = {
        "write": {"vault/new.conf": f"gate = {NEW}\n"},
        "shell": "echo more >> vault/db.conf; git diff; cat vault/*",
    }
    project.script("Rotate", plan=[{"shell": "cat vault/db.conf"}], build=[edit])
    project.run("Rotate the keys")
    assert project.landed("vault/new.conf", "origin/main").startswith(ENCRYPTED)
    assert "+more" in project.events("lane.reported")[1]["data"]["summary"]
    assert_nothing_is_in_the_clear(project, remote)
    project.git("merge", "--ff-only", "origin/main")
    assert (project.root / "vault/db.conf").read_text() == f"door = {OLD}\nmore\n"


def test_only_the_reviewer_of_a_change_to_an_encrypted_file_gets_the_key(project, remote, vault, confined):
    look = "cat $(git rev-parse --git-dir)/git-crypt/keys/* 2>&- | grep -ac GITCRYPTKEY"
    repos.commit(project.root, {"checks/key.sh": f"[ $({look}) = 0 ] && git diff --exit-code && git log -p"})
    project.git("push", "-q", "origin", "main")
    for prompt, file in (("Add", "flag.txt"), ("Rotate", "vault/db.conf")):
        build = f"echo more >> {file}; {look}; git status --short"
        review = f"{look}; git diff HEAD~ | grep -c ^+[a-z]"
        project.script(prompt, build=[{"shell": build}], review=[{"shell": review}])
        project.run(prompt)
    said = [each["data"] for each in project.events("lane.reported") if each["data"]["stage"] in ("build", "review")]
    assert [each["summary"].split()[2:] for each in said] == [
        ["0", "??", "flag.txt"],
        ["0", "1"],
        ["0", "M", "vault/db.conf"],
        ["1", "1"],
    ]


@pytest.mark.parametrize(
    ("step", "why"),
    [
        ({"shell": "mv vault/db.conf db.conf"}, "db.conf holds text from the encrypted file vault/db.conf"),
        (ask(f"Keep {OLD}?", "Yes", "No"), "quotes an encrypted file"),
    ],
    ids=["a file", "a question"],
)
def test_what_would_bare_an_encrypted_file_stops_the_lane(project, remote, vault, step, why):
    project.script("Tidy", build=[step])
    project.run("Tidy up", code=1)
    assert why in project.lane()["reason"]
    project.script("Tidy", build=[{"exit": 1}])
    project.relay("retry", 1)
    project.run(code=1)
    assert_nothing_is_in_the_clear(project, remote)


def test_a_locked_checkout_commits_nothing_that_should_be_encrypted(project, remote, vault, tmp_path):
    project.git("crypt", "export-key", tmp_path / "key")
    project.git("crypt", "lock")
    project.script("Rotate", build=[{"write": {"vault/new.conf": f"gate = {NEW}\n"}}, {}])
    project.run("Rotate the keys", code=1)
    assert "it is locked" in project.lane()["reason"]
    project.git("crypt", "unlock", tmp_path / "key")
    project.relay("retry", 1)
    project.run()
    assert project.landed("vault/new.conf", "origin/main").startswith(ENCRYPTED)
    assert_nothing_is_in_the_clear(project, remote)


def test_a_file_that_the_base_has_since_put_under_encryption_lands_encrypted(project, remote, vault):
    project.script("Add", build=[{"write": {"gate.conf": f"gate = {NEW}\n"}}], review=[ask("Which?", "A", "B"), {}])
    project.run("Add a gate", code=3)
    repos.commit(project.root, {".gitattributes": "*.conf filter=git-crypt\n"})
    project.git("push", "-q", "origin", "main")
    project.relay("answer", "D1", 1)
    project.run()
    assert project.landed("gate.conf", "origin/main").startswith(ENCRYPTED)
    assert NEW not in repos.git(remote, "cat-file", "--batch-all-objects", "--batch")


def test_large_files_are_whole_in_a_lane_and_pointers_in_git(project, remote, confined, tmp_path):
    project.git("lfs", "install", "--local")
    files = {".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old\n", "checks/old.sh": "grep -q ^old old.bin"}
    repos.commit(project.root, files)
    project.git("push", "-q", "origin", "main")
    project.script("Add", build=[{"shell": "cat old.bin old.bin > model.bin; echo new >> old.bin; git diff"}])
    project.run("Add a model")
    assert "+size 8" in project.events("lane.reported")[1]["data"]["summary"]
    assert "oid sha256:" in project.landed("model.bin", "origin/main")
    repos.git(tmp_path, "clone", "-q", remote.as_uri(), "fresh")
    repos.git(tmp_path / "fresh", "lfs", "install", "--local")
    repos.git(tmp_path / "fresh", "lfs", "pull")
    assert (tmp_path / "fresh/model.bin").read_text() == "old\nold\n"


def test_no_agent_is_blamed_for_what_git_does_to_line_ends(project):
    old = "def later():\r\n    pass  # TODO: later\r\n"
    project.create({"edited.py": old, "mixed.txt": "a\r\nb\n", "migrations/1.sql": "DROP TABLE carts;\r\n"})
    repos.write(project.root, {".gitattributes": "* text\n"})
    project.git("add", ".gitattributes")
    project.git("commit", "-qm", "Add attributes")
    project.git("switch", "-qc", "mine")
    project.configure(base="main")
    edit = r"printf 'PRICE = 1\r\n' >> edited.py; printf -- '-- Carts are in the browser.\r\n' >> migrations/1.sql"
    project.script("Add", plan=[{"shell": "touch mixed.txt"}], build=[{"shell": f"touch mixed.txt; {edit}"}])
    project.run("Add a price")
    assert project.git("diff", "--name-only", "main~", "main").split() == ["edited.py", "migrations/1.sql"]
    assert len(project.requests("build")) == 1
