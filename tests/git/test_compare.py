import pytest

from relay_events.diff import FileChange
from tests.support.repos import commit, git, script

LINES = "".join(f"line {number}\n" for number in range(30))


def test_changes(repo, root, start):
    (root / "src/c.txt").chmod(0o755)
    new = commit(root, {"a.txt": None, "moved.txt": "a\n", "b.txt": None, "empty": ""})
    assert repo.changes(start, repo.tree(new)) == [
        FileChange("b.txt", b"b\n", None),
        FileChange("empty", None, b""),
        FileChange("moved.txt", b"a\n", b"a\n", renamed_from="a.txt"),
        FileChange("src/c.txt", b"c\n", b"c\n", mode_changed=True),
    ]
    assert repo.changed_paths(start, new) == ["a.txt", "b.txt", "empty", "moved.txt", "src/c.txt"]
    assert (repo.changes(new, new), repo.edit_digests(new, new)) == ([], {})


def test_large_files_and_submodules_have_stand_ins(repo, root, start):
    commit(root, {"big": "x" * (5 * 1024 * 1024 + 1), ".gitmodules": '[submodule "m"]\npath = m\nignore = all\n'})
    git(root, "update-index", "--add", "--cacheinfo", f"160000,{start},m")
    after = {change.path: change.after for change in repo.changes(start, git(root, "write-tree"))}
    assert after["big"] == b"\0" + git(root, "rev-parse", "HEAD:big").encode()
    assert after["m"] == start.encode()


@pytest.mark.parametrize("attribute", ["-diff", "binary", "diff=tool"])
def test_attributes_hide_nothing_and_run_nothing(repo, root, start, tmp_path, attribute):
    for key in ("diff.tool.textconv", "diff.tool.command", "diff.external"):
        git(root, "config", key, script(tmp_path / "tool", "echo disguised"))
    new = commit(root, {".gitattributes": f"* {attribute}\n", "a.txt": "in plain sight\n"})
    assert "+in plain sight" in repo.patch(start, new)
    assert "disguised" not in repo.patch(start, new)


def test_a_digest_survives_a_clean_rebase_but_no_other_edit(repo, root):
    fork = commit(root, {"f": LINES})
    lane = commit(root, {"f": LINES.replace("line 20", "changed")})
    other = commit(root, {"f": LINES.replace("line 20", "changed ")})
    git(root, "switch", "--detach", fork)
    base = commit(root, {"f": "def above():\n" + LINES.replace("line 18", "nearby")})
    assert repo.edit_digests(base, repo.merge(base, lane).tree) == repo.edit_digests(fork, lane)
    assert repo.edit_digests(fork, other) != repo.edit_digests(fork, lane)


def test_a_clean_rebase_can_carry_an_edit_to_another_path(repo, root):
    fork = commit(root, {"f": LINES})
    lane = commit(root, {"f": LINES + "more\n"})
    git(root, "switch", "--detach", fork)
    base = commit(root, {"f": None, "protected/f": LINES})
    assert list(repo.edit_digests(base, repo.merge(base, lane).tree)) == ["protected/f"]


def test_every_kind_of_edit_has_a_digest_of_its_own(repo, root):
    old = commit(root, {"bin1": b"\0", "bin2": b"\0", "f": LINES, "x": "1\n", "y": "1\n"})
    (root / "b.txt").chmod(0o755)
    (root / "a.txt").unlink()
    (root / "a.txt").symlink_to("b.txt")
    files = {"bin1": b"\0one", "bin2": b"\0two", "f": None, "g": LINES, "x": "1\n++ a\n", "y": "1\n++ b\n"}
    digests = repo.edit_digests(old, commit(root, files))
    assert digests.pop("f") == digests["g"]
    assert sorted(digests) == ["a.txt", "b.txt", "bin1", "bin2", "g", "x", "y"]
    assert len(set(digests.values())) == len(digests)
