import pytest

from relay_events.checks.local_paths import Folders, local_paths
from relay_events.diff import FileChange


@pytest.fixture
def lines(tmp_path):
    state, checkout = tmp_path / "relay/shop", tmp_path / "work/shop"
    (state / "worktrees/lane-3").mkdir(parents=True)

    def lines(path, after, before=None, habit=False):
        before, after = (text and text.format(state=state, checkout=checkout).encode() for text in (before, after))
        folders = Folders(checkout, state, state / "worktrees", ["core"])
        return [found.line for found in local_paths([FileChange(path, before, after)], folders, lambda _: habit)]

    return lines


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("link", "{state}/worktrees/lane-3/data", 1),
        ("link", "../lane-3/data", 1),
        ("link", "{checkout}/data", 1),
        ("a/link", "../../../../../work/shop", 1),
        ("a.py", "import os\nDATA = '{state}/worktrees/lane-3/data'\n", 2),
        ("a.sh", "cat ~/relay/shop/worker-1a/worktrees/lane-9/x\n", 1),
        ("a.bin", "\0{state}/worktrees/lane-3\0", 1),
        ("package.json", '"core": "file:{checkout}/core"\n', 1),
    ],
)
def test_a_way_out_of_the_repository_is_found(lines, path, text, line):
    assert lines(path, text) == [line]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a/link", "../data"),
        ("link", "/usr/share/zoneinfo"),
        ("a.py", "'../lane-30', 'shop/worktrees/', '{checkout}-data/core'\n"),
        ("README.md", "cd {checkout}/core\n"),
        ("gone", None),
    ],
)
def test_other_paths_pass(lines, path, text):
    assert lines(path, text) == []


def test_what_the_project_did_before_passes(lines):
    assert lines("a.sh", "cd {checkout}/core\nls\n", before="cd {checkout}/core\n") == []
    assert lines("b.sh", "cd {checkout}/core\n", habit=True) == []


def test_the_builder_is_sent_back_and_can_mend_it(project):
    project.create({"data/rates": "1\n"})
    project.script("Link", build=[{"shell": 'ln -s "$PWD/data" rates'}, {"shell": "ln -sfn data rates"}])
    project.run("Link the rates")
    assert project.lane()["checks"][0]["codes"] == ["FAIL_LOCAL_PATH"]
    assert project.landed("rates") == "data"
