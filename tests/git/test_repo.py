import os

import pytest

from relay_events.errors import Refused
from relay_events.git.program import GitError, hide_credentials
from relay_events.git.repo import Repo
from tests.support.repos import add_remote, commit, git, make_repo, script, write


def test_discover_from_a_subfolder_and_a_linked_worktree(root, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    git(root, "worktree", "add", tmp_path / "linked")
    linked = Repo.discover(tmp_path / "linked/src")
    assert (linked.root, linked.main_root, linked.common_dir) == (tmp_path / "linked", root, root / ".git")
    assert Repo.discover(root / "src").main_root == root


def test_outside_a_repository(tmp_path):
    with pytest.raises(Refused, match="not in a git checkout"):
        Repo.discover(tmp_path)


@pytest.mark.parametrize("rev", ["--all", "-h", "", "nothing", "^HEAD", "HEAD:a.txt", "0" * 40, "a\0b", "HEAD..HEAD"])
def test_what_names_no_commit(repo, rev):
    assert repo.resolve(rev) is None


def test_a_revision_is_never_an_option(repo, tmp_path):
    with pytest.raises(Refused):
        repo.patch(f"--output={tmp_path}/written", "HEAD")
    assert not (tmp_path / "written").exists()


def test_read_tells_a_missing_file_from_a_missing_revision(repo):
    assert repo.read("main", "src/c.txt") == b"c\n"
    assert repo.read("main", "src") is repo.read("main", "no such\nfile") is None
    with pytest.raises(Refused, match="no revision"):
        repo.read("mian", "a.txt")


def test_replacement_objects_are_not_believed(repo, root, start):
    git(root, "replace", start, commit(root, {"a.txt": "other\n"}))
    assert repo.read(start, "a.txt") == b"a\n"


def test_default_base(repo, root, tmp_path):
    add_remote(root, tmp_path / "remote")
    git(root, "remote", "set-head", "origin", "main")
    git(root, "switch", "-c", "topic/x")
    assert (repo.default_base("origin"), repo.default_base(None)) == ("main", "topic/x")
    git(root, "switch", "--detach")
    with pytest.raises(Refused, match="No branch"):
        repo.default_base(None)
    git(root, "switch", "--orphan", "fresh")
    with pytest.raises(Refused, match="no commit yet"):
        repo.default_base(None)


def test_history(repo, root, start):
    one, two = commit(root, {"1": ""}), commit(root, {"2": ""})
    assert repo.first_parent_commits(start, two) == [one, two]
    assert (repo.is_ancestor(one, two), repo.is_ancestor(two, one)) == (True, False)
    assert repo.merge_base(one, two) == one
    assert repo.merge_base(one, repo.commit(repo.tree(one), [], "Unrelated")) is None


def test_commit_with_and_without_an_identity(repo, root, start):
    def people(**options):
        return git(root, "log", "-1", "--format=%an %ae %ce", repo.commit(repo.tree(start), [start], "M\0", **options))

    assert repo.user_email() == "author@example.com"
    assert people(author=("PM", "pm@example.com")) == "PM pm@example.com author@example.com"
    git(root, "config", "--remove-section", "user")
    git(root, "config", "user.useConfigOnly", "true")
    assert repo.user_email() is None
    assert people() == "Relay relay@localhost relay@localhost"


def test_signing(repo, root, start, tmp_path):
    def signed(sign):
        return "gpgsig" in git(root, "cat-file", "commit", repo.commit(repo.tree(start), [start], "M", sign=sign))

    signer = "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature"
    git(root, "config", "gpg.program", script(tmp_path / "gpg", signer))
    assert not signed(True)
    git(root, "config", "commit.gpgSign", "yes")
    assert (signed(True), signed(False)) == (True, False)
    script(tmp_path / "gpg", "exit 1")
    with pytest.raises(GitError, match="could not be signed"):
        signed(True)


def test_merge(repo, root, start):
    ours = commit(root, {"a.txt": "ours\r\n", "title.rst": "Heading\n=======\n"})
    git(root, "switch", "--detach", start)
    clean = repo.merge(ours, commit(root, {"b.txt": "theirs\n"}))
    assert (clean.conflicts, repo.read(clean.tree, "b.txt")) == ((), b"theirs\n")
    clash = repo.merge(ours, commit(root, {"a.txt": "theirs\r\n"}))
    assert clash.conflicts == ("a.txt",)
    assert repo.conflict_markers(clash.tree, ["a.txt", "title.rst", "gone"]) == [("a.txt", 1), ("a.txt", 5)]
    assert repo.conflict_markers(clash.tree, []) == []
    with pytest.raises(GitError):
        repo.merge(ours, "nothing")


def test_a_conflict_in_no_file_is_still_a_conflict(repo, root):
    fork = commit(root, {"src/d.txt": "d\n"})
    ours = commit(root, {"src/c.txt": None, "src/d.txt": None, "x/c.txt": "c\n", "y/d.txt": "d\n"})
    git(root, "switch", "--detach", fork)
    assert repo.merge(ours, commit(root, {"src/new.txt": "new\n"})).conflicts == ("src/new.txt",)


def test_grep_finds_whole_words(repo, root):
    commit(root, {"a: b\n.py": b"x\ntotal = 1 \xff\r\nsubtotal\n", "bin": b"\0total", ".gitattributes": "* binary"})
    assert repo.grep("main", "total") == [("a: b\n.py", 2, "total = 1 \ufffd")]
    assert repo.grep("main", "--help") == repo.grep("main", "") == []


def test_refs_survive_a_stale_lock(repo, root, start):
    repo.set_ref("refs/relay/x", start)
    (root / ".git/refs/relay/x.lock").touch()
    repo.delete_ref("refs/relay/x")
    repo.delete_ref("refs/relay/x")
    assert repo.resolve("refs/relay/x") is None


def test_push_with_a_lease(repo, root, start, tmp_path):
    remote = add_remote(root, tmp_path / "remote")
    assert (repo.remote_url("origin"), repo.remote_url("other")) == (str(remote), None)
    new = commit(root, {"n": ""})
    repo.remotes.push("origin", f"{new}:refs/heads/lane", force_with_lease="")
    for lease in (None, start):
        with pytest.raises(GitError, match="rejected"):
            repo.remotes.push("origin", f"{start}:refs/heads/lane", force_with_lease=lease)
    repo.remotes.push("origin", f"{start}:refs/heads/lane", force_with_lease=new)
    assert git(remote, "rev-parse", "lane") == start


def test_large_files_reach_the_remote_before_their_commit(repo, root, start, tmp_path, monkeypatch):
    remote, lfs = add_remote(root, tmp_path / "remote"), script(tmp_path / "bin/git-lfs", "echo over quota >&2; exit 2")
    monkeypatch.setenv("PATH", str(lfs.parent), prepend=os.pathsep)
    git(root, "config", "filter.lfs.clean", "git-lfs clean -- %f")
    repo.remotes.push("origin", f"{start}:refs/heads/with-none")
    write(root, {".git/lfs/objects/ab/cd/abcd": "large"})
    with pytest.raises(GitError, match="over quota"):
        repo.remotes.push("origin", f"{start}:refs/heads/lane")
    assert git(remote, "branch", "--list", "lane") == ""
    script(lfs, f"echo $@ > '{tmp_path}/asked'")
    repo.remotes.push("origin", f"{start}:refs/heads/lane")
    assert ((tmp_path / "asked").read_text(), git(remote, "rev-parse", "lane")) == (f"push origin {start}\n", start)


def test_credentials_are_hidden(repo, tmp_path):
    assert hide_credentials("at https://me:p@ss@forge/x@y") == "at https://***@forge/x@y"
    with pytest.raises(GitError) as failure:
        repo.remotes.fetch(f"file://me:secret@{tmp_path}/missing", "main")
    assert "secret" not in failure.value.message


def test_a_silent_remote_times_out(repo, root, tmp_path, monkeypatch):
    add_remote(root, tmp_path / "remote")
    git(root, "config", "remote.origin.uploadpack", script(tmp_path / "silent", "sleep 600"))
    monkeypatch.setattr("relay_events.git.remotes.NETWORK_SECONDS", 0.2)
    with pytest.raises(GitError, match="no answer"):
        repo.remotes.fetch("origin", "main")


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_odd_names(tmp_path, hashing):
    root = make_repo(tmp_path / "r", {}, options=[f"--object-format={hashing}"])
    names = sorted(["-rf", "a b", 'q"\\', "line\nbreak", ":(top)*", "文档/é", "diff --git a"], key=os.fsencode)
    new = commit(root, {name: f"{name}\n" for name in names})
    repo = Repo.discover(root)
    assert repo.files(new) == repo.changed_paths("main~", new) == list(repo.edit_digests("main~", new)) == names
    assert [change.after for change in repo.changes("main~", new)] == [repo.read(new, name) for name in names]
    assert repo.patch("main~", new, [":(top)*"]).count("new file") == 1


def test_many_commits_are_looked_for_at_once(repo, start):
    assert repo.has_all([])
    assert repo.has_all([start, start])
    assert not repo.has_all([start, "1" * 40])
    assert not repo.has_all([repo.tree(start)])


def test_targets_are_the_named_refs_alone_whether_loose_or_packed(repo, root, start):
    git(root, "branch", "relay/1-packed")
    git(root, "branch", "relay/3-not-asked-for")
    git(root, "pack-refs", "--all")
    later = commit(root, {"a.txt": "later\n"})
    git(root, "branch", "relay/2-größe")
    packed, gone, loose = (f"refs/heads/relay/{name}" for name in ("1-packed", "4-gone", "2-größe"))
    assert repo.targets(packed, gone, "refs/heads/relay", loose) == {packed: start, loose: later}


def test_a_ref_whose_name_mentions_a_commit_is_absent_until_it_is_made(repo, root, start):
    ref = f"refs/heads/relay/1-revert-v1-2-g{start[:7]}"
    assert repo.targets(ref) == {}
    later = commit(root, {"a.txt": "later\n"})
    repo.set_ref(ref, later)
    assert repo.targets(ref) == {ref: later}
