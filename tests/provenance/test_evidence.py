"""What still tells an original from a copy, once a squash has hidden the order of things."""

import pytest

HEAD = "import decimal\nCURRENCY = read_currency('shop')\n"
TAX = """
def sales_tax(order):
    rate = rate_for_region(order.region, order.date)
    return round_half_up(order.total * rate, places=2)
"""
FEE = """
def late_fee(invoice, today):
    overdue = days_between(invoice.due_date, today)
    session.commit()
"""
AUDIT = "    record_for_audit(order.number, 'tax was worked out')\n"
AUDITED = TAX.replace("    return", AUDIT + "    return")


@pytest.fixture
def base(project):
    project.commit({"pay.py": HEAD})
    return project.land({"pay.py": HEAD + TAX})


@pytest.mark.parametrize("copy", ["a.py", "z.py"])
@pytest.mark.parametrize("more", ["", "THEIRS = 1\n"], ids=["same", "edited"])
def test_of_a_renamed_file_and_its_copy_the_original_is_where_a_lane_wrote(project, base, copy, more):
    project.land({"pay.py": None, "new.py": HEAD + AUDITED})
    project.commit({copy: HEAD + AUDITED + more})
    project.squash(base)
    assert (project.owners("new.py"), set(project.owners(copy))) == ("..1121", {"."})


def test_a_copy_that_a_lane_edits_does_not_pass_for_the_renamed_original(project, base):
    project.commit({"copy.py": HEAD + TAX})
    project.land({"copy.py": HEAD + AUDITED})
    project.commit({"pay.py": None, "new.py": HEAD + TAX})
    project.squash(base)
    assert "1" not in project.owners("copy.py")


def test_a_move_into_a_file_that_is_copied_at_once(project, base):
    project.commit({"fees.py": FEE})
    project.commit({"pay.py": HEAD, "fees.py": FEE + TAX, "copy.py": FEE + TAX})
    assert (project.owners("fees.py"), project.owners("copy.py")) == ("...111", "......")


def test_a_line_in_a_renamed_file_whose_neighbours_have_old_twins(project, base):
    onto = project.commit({"twin.py": HEAD + TAX})
    project.land({"pay.py": HEAD + AUDITED})
    project.commit({"pay.py": None, "new.py": HEAD + AUDITED})
    project.squash(onto)
    assert project.owners("new.py") == "..1121"


def test_a_line_in_a_renamed_file_beside_boilerplate(project, base):
    above = "def save():\n    session.commit()\n\n" + HEAD + TAX
    onto = project.commit({"pay.py": above})
    project.land({"pay.py": above + FEE})
    project.commit({"pay.py": None, "new.py": above + FEE})
    project.squash(onto)
    assert project.owners("new.py").startswith("....11122")


def test_every_piece_of_a_wrapped_line_has_the_lines_neighbours(project, base):
    items = [f"field_{letter}" for letter in "abcdefgh"]
    project.land({"pay.py": HEAD + TAX + f"    store({', '.join(items)})\n"})
    project.commit({"pay.py": HEAD + TAX + "    store(\n" + "".join(f"        {i},\n" for i in items) + "    )\n"})
    project.squash(base)
    assert project.owners("pay.py") == "..111" + "2" * 10


def test_a_constant_outlasts_those_around_it(project):
    project.land({"limits.py": "ORDER_LIMIT = 426772\nLEDGER_LIMIT = 380497\n"})
    project.commit({"limits.py": "ORDER_LIMIT = 611564\nLEDGER_LIMIT = 380497\n"})
    assert project.owners("limits.py") == ".1"


def test_edits_that_hide_a_line_together_are_taken_one_by_one(project, base):
    project.land({"pay.py": HEAD + TAX + FEE})
    renamed = FEE.replace("late_fee", "overdue_charge")
    project.commit({"pay.py": HEAD + TAX + renamed})
    project.commit({"pay.py": HEAD + TAX + renamed.replace("days_between", "weeks_between")})
    assert project.owners("pay.py") == "..111..2"
