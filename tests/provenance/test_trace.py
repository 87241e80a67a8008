import pytest

from relay_events.git import history
from relay_events.git.program import Git
from relay_events.provenance.trace import Origin, lines_of, trace

HEAD = "import decimal\n\nCURRENCY = 'EUR'\n"
FEE = """
def late_fee(invoice, today):
    overdue = (today - invoice.due_date).days
    if overdue > GRACE_DAYS:
        notify(invoice.customer, 'Your invoice is overdue', channel='email')
        invoice.reminders += 1
    return None
"""
TAX = """
def sales_tax(order):
    rate = RATES[order.region]
    return round(order.total * rate, 2)
"""


@pytest.fixture
def base(project):
    return project.commit({"pay.py": HEAD})


@pytest.fixture
def landed(project, base):
    return project.land({"pay.py": HEAD + FEE})


def test_a_line_gives_its_lane_or_its_author(project, base, landed):
    first, *_, last = project.trace("pay.py")
    assert (first.line, first.text, first.commit, first.author) == (1, "import decimal", base, "engineer")
    assert first.origin is None
    assert (last.line, last.commit, last.origin) == (10, landed, Origin(1, 1, 10, landed, "commit"))


def test_a_range_at_an_old_revision(project, landed):
    project.commit({"pay.py": None})
    lines = trace(project.git, project.index, "./pay.py", "HEAD~", range(3, 6))
    assert [(line.line, bool(line.origin)) for line in lines] == [(3, False), (4, True), (5, True)]


WRAPPED = FEE.replace(
    "notify(invoice.customer, 'Your invoice is overdue', channel='email')",
    """notify(
            invoice.customer,
            "Your invoice is overdue",
            channel="email",
        )""",
)
EDITS = {
    "edit above": ({"pay.py": "import os\n" + HEAD + FEE}, "pay.py", "...111111"),
    "rename": ({"pay.py": None, "fees.py": HEAD + FEE}, "fees.py", "..111111"),
    "move between files": ({"pay.py": HEAD, "fees.py": TAX + FEE}, "fees.py", "...111111"),
    "move within the file": ({"pay.py": FEE + HEAD}, "pay.py", "111111.."),
    "tabs": ({"pay.py": HEAD + FEE.replace("    ", "\t")}, "pay.py", "..111111"),
    "two spaces": ({"pay.py": HEAD + FEE.replace("    ", "  ")}, "pay.py", "..111111"),
    "into a class": ({"pay.py": HEAD + "class Fees:" + FEE.replace("\n", "\n    ")}, "pay.py", "....11111"),
    "crlf": ({"pay.py": (HEAD + FEE).replace("\n", "\r\n")}, "pay.py", "..111111"),
    "re-wrap and quotes": ({"pay.py": HEAD + WRAPPED}, "pay.py", "..1111111111"),
    "re-wrap while moving": ({"pay.py": HEAD, "fees.py": WRAPPED}, "fees.py", "1111111111"),
    "a space in a string": ({"pay.py": HEAD + FEE.replace("is overdue", "is  overdue")}, "pay.py", "..111.11"),
    "dedent": ({"pay.py": HEAD + FEE.replace("        invoice.rem", "    invoice.rem")}, "pay.py", "..1111.1"),
    "dedent hidden by a re-indent": (
        {"pay.py": HEAD + FEE.replace("        invoice.rem", "    invoice.rem").replace("    ", " " * 8)},
        "pay.py",
        "..1111.1",
    ),
    "parentheses": (
        {"pay.py": HEAD + FEE.replace("(today - invoice.due_date)", "today - invoice.due_date")},
        "pay.py",
        "..1.1111",
    ),
    "commented out": ({"pay.py": HEAD + FEE.replace("invoice.rem", "# invoice.rem")}, "pay.py", "..1111.1"),
    "copy of the file": ({"copy.py": HEAD + FEE}, "copy.py", "........"),
    "original of a copy": ({"copy.py": HEAD + FEE}, "pay.py", "..111111"),
    "copy below": ({"pay.py": HEAD + FEE + FEE.replace("late_fee", "other")}, "pay.py", "..111111......"),
    "copy above": ({"pay.py": HEAD + FEE.replace("late_fee", "other") + FEE}, "pay.py", "........111111"),
    "moved to two files": ({"pay.py": HEAD, "a.py": FEE, "b.py": FEE}, "a.py", "......"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_what_a_person_does_next(project, base, landed, edit):
    files, path, owners = EDITS[edit]
    project.write(files)
    project.git("add", "--intent-to-add", ".")
    assert project.owners(path, None) == owners, "uncommitted"
    project.commit({})
    assert project.owners(path, None) == owners, "committed"
    project.squash(base, "Squash\n\nRelay-Lane: 1")
    assert project.owners(path, None) == owners, "squashed"


def test_a_changed_line_says_what_it_replaced_and_passed_through(project, landed):
    second = project.land({"pay.py": HEAD + FEE.replace("+= 1", "+= 2")})
    project.commit({"pay.py": HEAD + FEE.replace("+= 1", "+= 3")})
    project.write({"pay.py": HEAD + FEE.replace("+= 1", "+= 4")})
    for rev, author in (("HEAD", "engineer"), (None, None)):
        line = project.trace("pay.py", rev)[8]
        assert (line.origin, line.author, line.commit is None) == (None, author, rev is None)
        assert [origin.commit for origin in line.earlier] == [second, landed]
        assert line.replaced == "        invoice.reminders += 2"
    assert trace(project.git, project.index, "pay.py", None, range(9, 10), earlier=False)[0].earlier == ()


@pytest.mark.parametrize(("old", "new", "at"), [("+= 1", "+= 2", 8), ("return None", "return 0", 9)])
def test_a_line_changed_inside_a_squash_names_the_lane_without_its_text(project, base, landed, old, new, at):
    project.commit({"pay.py": HEAD + FEE.replace(old, new)})
    project.squash(base)
    line = project.trace("pay.py")[at]
    assert (line.origin, line.earlier, line.replaced) == (None, (Origin(1, 1, 10, landed, "content"),), None)


def test_a_copy_made_with_a_rename_leaves_both_unnamed(project, landed):
    project.commit({"pay.py": None, "a.py": HEAD + FEE, "b.py": HEAD + FEE})
    assert project.owners("a.py") == project.owners("b.py") == "........"


def test_a_copy_whose_original_changes_at_once_is_no_move(project, landed):
    project.commit({"pay.py": HEAD + FEE.replace("email", "post"), "copy.py": FEE})
    assert (project.owners("pay.py"), project.owners("copy.py")) == ("..111.11", "......")


def test_a_new_function_does_not_inherit_the_last_line_of_a_deleted_one(project, base):
    project.land({"pay.py": HEAD + FEE + TAX})
    project.commit({"pay.py": HEAD + "\ndef ping(host):\n    send_ping(host)\n    return None\n" + TAX})
    assert project.owners("pay.py") == ".....111"


def test_a_lane_that_moves_or_formats_lines_does_not_take_them(project, landed):
    project.land({"pay.py": "", "fees.py": HEAD + WRAPPED + TAX})
    assert project.owners("fees.py") == "..1111111111222"


def test_a_line_joined_from_two_authors_is_no_lanes(project, base):
    project.land({"pay.py": HEAD + WRAPPED})
    project.commit({"pay.py": HEAD + WRAPPED.replace("email", "post")})
    project.commit({"pay.py": HEAD + FEE.replace("email", "post")})
    assert project.owners("pay.py") == "..111.11"


def test_adding_to_a_list_leaves_the_last_item_alone(project, base):
    project.land({"pay.py": "REGIONS = [\n    'north',\n    'south',\n]\n"})
    project.land({"pay.py": "REGIONS = [\n    'north',\n    'south',\n    'east',\n]\n"})
    assert project.owners("pay.py") == "11121"
    project.squash(base)
    assert project.owners("pay.py") == "11121"


def test_squash_without_trailers_in_a_fresh_clone(project, base, landed, tmp_path):
    project.commit({"pay.py": HEAD + FEE + "\nLIMIT = read_limit('payments')\n"})
    project.land({"pay.py": HEAD + FEE + "\nLIMIT = read_limit('payments')\n" + TAX})
    squash = project.squash(base)
    project.git("clone", "--quiet", "--no-local", ".", str(tmp_path / "clone"))
    project.git = Git(tmp_path / "clone")
    assert project.git.attempt("cat-file", "-e", landed).returncode
    assert project.owners("pay.py") == "..111111.222"
    line = project.trace("pay.py")[4]
    assert (line.commit, line.origin) == (squash, Origin(1, 1, 10, landed, "content"))


def test_fixup_into_an_older_commit(project, landed):
    project.git("reset", "--soft", "HEAD~")
    project.run("commit", "--amend", "--no-edit")
    project.forget()
    assert project.owners("pay.py") == "..111111"


def test_cherry_pick_onto_a_renamed_file(project, base, landed):
    project.git("switch", "--create", "release", base)
    project.commit({"pay.py": None, "old/pay.py": HEAD})
    project.run("cherry-pick", landed)
    assert project.owners("old/pay.py") == "..111111"


def test_revert_and_re_apply(project, landed):
    second = project.land({"pay.py": HEAD + FEE.replace("+= 1", "+= 2")})
    project.run("revert", second)
    assert project.owners("pay.py") == "..111111"
    project.run("revert", "HEAD")
    assert project.owners("pay.py") == "..111121"


@pytest.mark.parametrize("way", ["--no-ff", "--squash"])
def test_a_forge_merges_onto_a_newer_base(project, base, way):
    project.git("switch", "--create", "lane")
    _, blob = project.gate(base, [project.step(1, {"pay.py": HEAD + FEE})])
    project.git("switch", "main")
    project.commit({"pay.py": "import os\n" + HEAD})
    project.run("merge", way, "--no-commit", "lane")
    merged = project.commit({}, "Merge")
    project.add(1, 10, merged, blob)
    project.git("branch", "-D", "lane")
    project.forget()
    assert project.owners("pay.py") == "...111111"
    assert project.trace("pay.py")[-1].origin == Origin(1, 1, 10, merged, "commit")


def test_a_copy_stays_a_copy_when_the_original_goes(project, landed):
    project.commit({"copy.py": FEE})
    project.commit({"pay.py": HEAD})
    assert project.owners("copy.py") == "......"


def test_a_copy_back_into_the_lanes_file_is_a_copy(project, landed):
    project.commit({"pay.py": HEAD, "fees.py": FEE})
    project.commit({"pay.py": HEAD + FEE})
    assert (project.owners("pay.py"), project.owners("fees.py")) == ("........", "111111")


@pytest.mark.parametrize("rebased", [False, True])
@pytest.mark.parametrize("path", ["pay.py", "other.py"])
def test_a_lane_that_repeats_a_persons_lines_does_not_take_the_original(project, path, rebased):
    project.commit({"pay.py": HEAD + FEE})
    project.commit({"pay.py": HEAD})
    project.land({path: HEAD + FEE})
    if rebased:
        project.run("rebase", "--force-rebase", project.root)
        project.forget()
    assert project.owners(path).endswith("111111")
    assert project.owners("pay.py", "HEAD~2") == "........"


def test_two_lanes_that_wrote_the_same_are_ambiguous(project, base, landed):
    project.commit({"pay.py": HEAD})
    project.land({"pay.py": HEAD + FEE})
    assert project.owners("pay.py") == "..222222"
    project.squash(base)
    assert project.owners("pay.py") == "........"


def test_a_common_line_alone_proves_nothing(project, landed):
    project.commit({"pay.py": HEAD, "other.py": "def nothing():\n    return None\n"})
    assert project.owners("other.py") == ".."


def test_a_lanes_line_is_found_re_wrapped_in_another_file(project, base):
    project.commit({"pay.py": HEAD + FEE.replace("email", "post")})
    project.land({"pay.py": HEAD + FEE})
    project.commit({"pay.py": HEAD, "fees.py": WRAPPED})
    found = [(path, line.line) for path, line in lines_of(project.git, project.index, [1], "HEAD")]
    assert found == [("fees.py", line) for line in range(5, 10)]


def test_the_lines_of_a_lane_today(project, landed):
    project.land({"tax.py": TAX})
    project.commit({"pay.py": HEAD, "fees.py": FEE.replace("+= 1", "+= 2")})
    project.commit({"copy.py": FEE})
    found = [(path, line.line) for path, line in lines_of(project.git, project.index, [1, 9], "HEAD") if line.text]
    assert found == [("fees.py", line) for line in (2, 3, 4, 5, 7)]


def test_finding_a_lanes_lines_reads_no_history_from_before_it(project, base, monkeypatch):
    project.commit({"pay.py": HEAD + TAX})
    lane = project.land({"pay.py": HEAD + TAX + FEE})
    read, commits = set(), history.commits
    monkeypatch.setattr(history, "commits", lambda git, ids: read.update(ids) or commits(git, ids))
    found = [line.line for _, line in lines_of(project.git, project.index, [1], "HEAD") if line.text]
    assert found == list(range(9, 15))
    assert lane in read and base not in read
