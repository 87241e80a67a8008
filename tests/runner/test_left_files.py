"""What may be taken from a folder in which a builder has worked, where git encrypts, converts or ignores files."""

import subprocess

import pytest

from relay_events.git.repo import Repo
from relay_events.git.worktree import Worktree
from relay_events.secrets.commits import Scanner
from relay_events.secrets.masking import Masker
from tests.support import repos, tools
from tests.support.states import cases

OLD, NEW = "wombat-7Hq2Lx9v", "numbat-4Rt8Kp3z"
QUOTES = "holds text from the encrypted file "


@pytest.fixture
def root(tmp_path, clean_machine):
    return tmp_path / "shop"


@pytest.fixture
def vault(root, tmp_path):
    (tmp_path / "bin/git-crypt").symlink_to(tools.require("git-crypt"))
    repos.git(repos.make_repo(root), "crypt", "init")
    repos.commit(root, {".gitattributes": "vault/** filter=git-crypt\n", "vault/db.conf": f"door = {OLD}\n"})
    return root


def after(root, line):
    """A lane's worktree in which that line has run, and the commit that it began on."""
    repo = Repo.discover(root)
    tree, start = Worktree(repo, root.with_name("state") / "lane"), repo.resolve("HEAD")
    tree.ensure(start, None)
    subprocess.run(["sh", "-ec", line], cwd=tree.path, check=True)
    return tree, start


@cases(
    ("line", "withheld"),
    {
        "an edit inside": (f"echo {NEW} >> vault/db.conf; echo open > flag.txt", {}),
        "moved out": (
            "mv vault/db.conf db.conf",
            {"db.conf": f"{QUOTES}vault/db.conf", "vault/db.conf": "was moved to db.conf, which is not encrypted"},
        ),
        "the rule deleted": (
            "rm .gitattributes; echo x >> vault/db.conf",
            {
                ".gitattributes": "would end the encryption of vault/db.conf",
                "vault/db.conf": "would no longer be encrypted",
            },
        ),
        "a new one copied": (f"echo {NEW} | tee vault/b.conf b.conf", {"b.conf": f"{QUOTES}vault/b.conf"}),
        "a value in other syntax": (f"echo \"KEY = '{OLD}'\" > door.py", {"door.py": f"{QUOTES}vault/db.conf"}),
    },
)
def test_what_would_bare_an_encrypted_file_is_withheld(vault, line, withheld):
    tree, start = after(vault, line)
    assert tree.survey(start).withheld == withheld


def test_a_locked_checkout_withholds_only_what_should_be_encrypted(vault):
    repos.git(vault, "crypt", "lock")
    tree, start = after(vault, f"echo {NEW} > vault/new.conf; echo open > flag.txt")
    found = tree.survey(start)
    assert (found.new, "it is locked" in found.withheld["vault/new.conf"]) == (["flag.txt"], True)


@pytest.mark.parametrize("export", ["cat", "base64", "base64 -w0"])
def test_an_exported_key_is_a_secret(vault, export):
    tree, start = after(vault, f"git -C {vault} crypt export-key - | {export} > unlock-in-ci")
    scanner, commit = Scanner(tree.repo, Masker(), start), repos.snapshot(tree, start)
    assert scanner.first_leak(commit, start)[1].kind == "a git-crypt key"
    left = tree.repo.read(scanner.without_secrets(commit), "unlock-in-ci")
    assert b"GITCRYPTKEY" not in left and b"AEdJVENSWVBUS0VZ" not in left


@pytest.mark.parametrize("rule", ["* text", "* text eol=crlf", "* text=auto eol=lf", "* ident", "core.autocrlf"])
def test_a_file_that_only_git_would_convert_is_not_changed(root, rule):
    repos.make_repo(root, {"edited.py": "A = 1\r\n", "mixed.txt": "a\r\nb\n$Id: old $\n"})
    if rule == "core.autocrlf":
        repos.git(root, "config", rule, "true")
    else:
        repos.write(root, {".gitattributes": rule + "\n"})
        repos.git(root, "add", ".gitattributes")
        repos.git(root, "commit", "-qm", "Add attributes")
    tree, start = after(root, r"touch -t 200001010000 mixed.txt; printf 'B = 2\r\n' >> edited.py")
    assert tree.repo.changed_paths(start, repos.snapshot(tree, start)) == ["edited.py"]


@pytest.mark.parametrize("rules", [".git/info/exclude", "data/.gitignore", "../ignore"])
def test_a_file_is_ignored_wherever_the_rule_stands(root, rules):
    repos.git(repos.make_repo(root), "config", "core.excludesFile", root.parent / "ignore")
    repos.commit(root, {rules: "*.csv\n"})
    tree, start = after(root, "mkdir -p data; touch flag.txt data/rates.csv")
    found = tree.survey(start)
    assert (found.new, found.ignored) == (["flag.txt"], ["data/rates.csv"])
