"""Where two pasts fit the same trees, no lane is named."""

import pytest

HEAD = "import decimal\nCURRENCY = read_currency('shop')\n"
OLD = """
@cached
def audit_coupon(coupon):
    account = send_order(basket, 206)
    log.debug('done')
    tariff = audit_coupon(refund, 24, 'the order was paid')
"""
NEW = """
@cached
def send_parcel(basket):
    log.debug('done')
    coupon = merge_tariff(order, 300, 'the coupon was late')
"""
TAX = "\ndef sales_tax(order):\n    return round(order.total * RATES[order.region], 2)\n"


@pytest.fixture
def base(project):
    return project.commit({"pay.py": HEAD + TAX})


def test_boilerplate_left_in_a_function_that_a_later_step_replaced(project, base):
    project.land({"pay.py": HEAD + OLD + TAX}, {"pay.py": HEAD + NEW + TAX})
    assert project.owners("pay.py") == "...1.1.."


@pytest.mark.parametrize("squashed", [False, True])
def test_boilerplate_left_in_a_function_that_a_person_replaced(project, base, squashed):
    project.land({"pay.py": HEAD + OLD + TAX})
    project.commit({"pay.py": HEAD + NEW + TAX})
    if squashed:
        project.squash(base)
    assert project.owners("pay.py") == "........"


def test_boilerplate_in_a_renamed_function_keeps_its_lane(project, base):
    project.land({"pay.py": HEAD + OLD + TAX})
    project.commit({"pay.py": HEAD + OLD.replace("def audit", "def check") + TAX})
    assert project.owners("pay.py") == "..1.111.."


@pytest.mark.parametrize("first", [OLD, OLD.replace("account = send", "parcel = load")], ids=["same", "edited"])
def test_a_function_defined_twice_side_by_side(project, base, first):
    project.land({"pay.py": HEAD + OLD + TAX})
    project.commit({"pay.py": HEAD + OLD + OLD + TAX})
    project.commit({"pay.py": HEAD + first + OLD + TAX})
    assert project.owners("pay.py") == "." * 14


def test_a_twin_elsewhere_in_the_file_is_the_copy(project, base):
    project.land({"pay.py": HEAD + OLD + TAX})
    project.commit({"pay.py": HEAD + OLD + TAX + OLD})
    assert project.owners("pay.py") == "..11111......."
