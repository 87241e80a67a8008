import pytest

from relay_events.git.repo import Repo
from tests.support.repos import NO_SETTINGS, git, make_repo


@pytest.fixture(autouse=True)
def no_git_settings(monkeypatch):
    for name, value in NO_SETTINGS.items():
        monkeypatch.setenv(name, value)
    for role in ("AUTHOR", "COMMITTER"):
        for part in ("NAME", "EMAIL"):
            monkeypatch.delenv(f"GIT_{role}_{part}", raising=False)


@pytest.fixture
def root(tmp_path):
    files = {"a.txt": "a\n", "b.txt": "b\n", "src/c.txt": "c\n", ".gitignore": "*.log\n"}
    return make_repo(tmp_path / "my shop", files)


@pytest.fixture
def repo(root):
    return Repo.discover(root)


@pytest.fixture
def start(root):
    return git(root, "rev-parse", "HEAD")
