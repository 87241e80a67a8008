from relay_events.git.repo import Repo
from tests.support.repos import make_repo

FILES = {"a.txt": "top", "db/1.sql": "one", "db/old/0.sql": "zero", "d*/é [x].sql": "odd"}


def contents(folder):
    make_repo(folder, FILES)
    return Repo.discover(folder).contents("HEAD")


def test_a_folder_is_listed_alone_or_with_those_below(tmp_path):
    tree = contents(tmp_path)
    assert tree.paths("", deep=False) == ["a.txt"]
    assert tree.paths("db", deep=True) == ["db/1.sql", "db/old/0.sql"]
    assert tree.paths("d*", deep=False) == ["d*/é [x].sql"]


def test_only_files_inside_the_repository_are_read(tmp_path):
    asked = [*FILES, "db", "db/2.sql", "../a.txt", "/etc/hosts", "a.txt/b"]
    assert contents(tmp_path).read(asked) == {path: text.encode() for path, text in FILES.items()}
