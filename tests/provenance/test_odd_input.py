import pytest

from relay_events.errors import Refused
from relay_events.git.program import Git
from relay_events.provenance.trace import lines_of, trace

FEE = """def late_fee(invoice, today):
    overdue = (today - invoice.due_date).days
    return overdue * DAILY_FEE
"""


@pytest.mark.parametrize("name", ["a b.py", "-n.py", "é 日本.py", 'q"\\.py', "new\nline\t.py", ":(top)*.py", "a:1.py"])
def test_odd_file_names(project, name):
    project.land({name: FEE})
    assert project.owners(name, None) == "111"
    project.commit({name: None, f"{name}.py": FEE})
    assert project.owners(f"{name}.py") == "111"
    project.squash(project.root)
    assert {path for path, _ in lines_of(project.git, project.index, [1], "HEAD")} == {f"{name}.py"}


def test_odd_contents(project):
    project.land({"latin.txt": b"caf\xe9 au lait\nform\x0cfeed\rreturn\nno newline", "empty.py": ""})
    assert [(line.text, line.origin.lane) for line in project.trace("latin.txt")] == [
        ("caf\ufffd au lait", 1),
        ("form\x0cfeed\rreturn", 1),
        ("no newline", 1),
    ]
    assert project.trace("empty.py") == []


def test_an_untracked_file_and_a_repository_without_commits(project):
    project.land({"pay.py": FEE})
    project.write({"new.py": FEE})
    assert {(line.commit, line.origin) for line in project.trace("new.py", None)} == {(None, None)}
    project.git("switch", "--orphan", "empty")
    assert {(line.commit, line.origin) for line in project.trace("new.py", None)} == {(None, None)}


def test_the_persons_git_settings_and_folder_change_nothing(project):
    project.land({"src/fees.py": FEE})
    project.git("config", "blame.ignoreRevsFile", "missing")
    project.git("config", "color.ui", "always")
    project.git = Git(project.folder / "src")
    assert project.owners("src/fees.py", None) == "111"


def test_a_linked_folder_leads_to_its_target(project):
    project.land({"src/fees.py": FEE})
    (project.folder / "link").symlink_to("src")
    assert project.owners("link/fees.py", None) == "111"


def test_refusals(project, tmp_path):
    project.land({"pay.py": FEE})
    project.commit({"logo.png": b"\x89PNG\0", "src/a.py": ""})
    project.write({"../outside.txt": FEE, "vendored/.git": "gitdir: elsewhere", "vendored/a.py": FEE})
    (project.folder / "out").symlink_to(tmp_path)
    project.git("clone", "--quiet", "--depth=1", project.folder.as_uri(), str(tmp_path / "shallow"))
    for git, path, rev, lines, code in [
        (Git(tmp_path / "shallow"), "pay.py", None, None, "shallow_clone"),
        (Git(tmp_path), "pay.py", None, None, "no_repository"),
        *((project.git, "logo.png", rev, None, "binary_file") for rev in (None, "HEAD")),
        *(
            (project.git, path, rev, None, "no_such_file")
            for path in ("gone.py", "src", "", "../lines.db", str(tmp_path / "lines.db"), ".git/HEAD", "a\0")
            for rev in (None, "HEAD")
        ),
        *((project.git, path, None, None, "no_such_file") for path in ("out/outside.txt", "vendored/a.py")),
        *((project.git, "pay.py", rev, None, "bad_revision") for rev in ("nope", "--all", "", "HEAD:src", "^HEAD")),
        *((project.git, "pay.py", None, span, "no_such_line") for span in (range(3, 5), range(2), range(5, 3))),
    ]:
        with pytest.raises(Refused) as refusal:
            trace(git, project.index, path, rev, lines)
        assert refusal.value.code == code, (path, rev)
