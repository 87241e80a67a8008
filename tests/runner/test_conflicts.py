"""A conflict that a catch-up brings in stands until the builder has resolved it."""

from relay_events.git.markers import mark_all
from relay_events.git.repo import Repo
from relay_events.runner.changes.conflicts import unresolved_conflicts
from tests.support import repos
from tests.support.states import added, cases, event, folded


@cases(
    ("on_base", "in_lane"),
    {"lines": ("person\n", "lane\n"), "deleted": (None, "lane\n"), "binary": ("person\0", "lane\0")},
)
def test_a_conflict_stands_until_the_file_is_written_anew(tmp_path, clean_machine, on_base, in_lane):
    root = repos.make_repo(tmp_path / "shop", {"logo": "old\n"})
    repo, start = Repo.discover(root), repos.git(root, "rev-parse", "HEAD")
    tip = repos.commit(root, {"logo": on_base})
    repos.git(root, "switch", "-q", "--detach", start)
    own = repos.commit(root, {"logo": in_lane})
    merged, whole = mark_all(repo, repo.merge(tip, own), start, tip, own)
    repos.git(root, "switch", "-q", "--detach", repo.commit(merged.tree, [own, tip], "Catch up"))

    def left_after(files):
        head = repos.commit(root, files)
        caught_up = event("lane.based", base=tip, head=head, conflicts=merged.conflicts, unmergeable=whole)
        return [(finding.code, finding.path) for finding in unresolved_conflicts(repo, folded(added(), caught_up))]

    assert left_after({"other.txt": "work\n"}) == [("CONFLICT", "logo")]
    assert left_after({"logo": "both\n"}) == []
