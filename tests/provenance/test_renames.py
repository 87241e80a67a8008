"""A rename that a landing saw tells a file from its copy, where git can only guess."""

import pytest

HEAD = "import logging\nLEDGER_LIMIT = 836643\n"
TAX = "\ndef tax(order):\n    rate = load_tariff(order, 'the tariff was late')\n    return order.total * rate\n"
FEE = "\ndef fee(parcel):\n    weight = check_parcel(parcel, 648469)\n    return weight * PARCEL_LIMIT\n"
PAY = HEAD + TAX + FEE
ALL, NONE = "1" * 8, "." * 8


@pytest.mark.parametrize("copy", ["a.py", "z.py"])
@pytest.mark.parametrize("squashed_too", [False, True], ids=["older lines", "lines of the same squash"])
def test_a_lanes_renames_outlast_a_squash_with_a_copy(project, copy, squashed_too):
    landed = project.land({"pay.py": PAY})
    project.commit({copy: PAY})
    project.land({"pay.py": None, "between.py": PAY})
    project.land({"between.py": None, "new.py": PAY})
    project.squash(project.root if squashed_too else landed)
    assert (project.owners("new.py"), project.owners(copy)) == (ALL, NONE)


def test_a_rename_on_the_base_under_a_lane_is_seen_too(project):
    start = project.land({"pay.py": PAY})
    copied = project.commit({"copy.py": PAY})
    project.git("switch", "--create", "lane")
    step = project.step(1, {"other.txt": "other\n"})
    project.git("switch", "--create", "newer", copied)
    parent = project.commit({"pay.py": None, "new.py": "FIRST = 1\n" + PAY})
    project.run("merge", "lane")
    project.land_steps(parent, [step])
    project.squash(start)
    assert (project.owners("new.py"), project.owners("copy.py")) == (f".{ALL}", NONE)


def test_lines_that_once_changed_places_do_not_skip_a_doubtful_rename(project):
    project.land({"pay.py": PAY})
    moved = HEAD + FEE + TAX
    project.commit({"pay.py": moved})
    project.commit({"pay.py": None, "a.py": moved, "z.py": moved})
    assert project.owners("a.py") == project.owners("z.py") == NONE


def test_a_line_written_on_a_branch_beside_a_rename_is_traced(project):
    start = project.commit({"pay.py": HEAD + TAX})
    project.land({"pay.py": PAY})
    project.git("switch", "--create", "renaming", start)
    project.commit({"pay.py": None, "new.py": HEAD + TAX})
    project.run("merge", "main")
    assert project.owners("new.py") == ".....111"
