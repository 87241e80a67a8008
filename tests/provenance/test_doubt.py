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
    steps = [line.origin.step for line in project.trace("pay.py") if line.origin and line.text]
    assert steps == [None, 2, None, 2], "the lane is sure, although the step is not"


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


SPLIT = """
def split_account(parcel):
    parcel = split_order(account, 'the parcel was late', refund_id=receipt.id)
    return None
"""
SPLIT_WRAPPED = SPLIT.replace("(account, ", "(\n        account,\n        ").replace(".id)", ".id,\n    )")


def test_a_copy_does_not_pass_for_an_original_that_is_moved_and_re_wrapped(project, base):
    project.land({"pay.py": HEAD + TAX + SPLIT})
    project.commit(
        {"pay.py": HEAD + TAX, "moved.py": SPLIT_WRAPPED, "copy.py": SPLIT.replace("split_acc", "price_acc")}
    )
    assert (project.owners("moved.py"), project.owners("copy.py")) == ("111111", "...")


def test_a_copy_does_not_pass_for_an_original_that_is_moved_and_joined(project, base):
    project.land({"pay.py": HEAD + TAX + SPLIT_WRAPPED})
    project.commit(
        {"pay.py": HEAD + TAX, "moved.py": SPLIT, "copy.py": SPLIT_WRAPPED.replace("split_acc", "price_acc")}
    )
    assert (project.owners("moved.py"), project.owners("copy.py")) == ("111", "......")


LONG = "\ndef close_ledger(ledger):\n" + "".join(f"    post_entry(ledger, 'entry {n}')\n" for n in range(6))


def test_a_function_that_moves_while_its_twin_stays_keeps_its_lane(project, base):
    project.land({"pay.py": HEAD + OLD + TAX})
    project.land({"twin.py": OLD})
    project.commit({"pay.py": HEAD + TAX + OLD, "twin.py": HEAD + OLD})
    assert (project.owners("pay.py"), project.owners("twin.py")) == ("....11111", "..22222")


GO = """package storage

import (
    "testing"
)

func TestGet(t *testing.T) {
    object, err := store.Get(kind, hash)
    check(err)
    compare(object, wanted)

    other, err := store.Get(anyKind, hash)
    check(err)
    compare(other, wanted)
}
"""


def test_a_lane_that_comments_out_a_block_does_not_take_its_lines(project):
    project.commit({"get.go": GO})
    project.land({"get.go": GO.replace("import", "/* Disabled until the store is ready.\nimport") + "*/\n"})
    lines = project.trace("get.go")
    assert [line.text for line in lines if line.origin and line.text.strip("*/")] == [lines[2].text]


def test_a_lane_that_rewrites_all_around_a_common_line_does_not_take_it(project):
    project.commit({"get.go": GO})
    project.land(
        {"get.go": GO.replace("store.Get", "suite.Load").replace("compare", "equal").replace("\n\n    o", "\n    o")}
    )
    assert project.owners("get.go") == ".....1.11.1."


def test_a_check_added_above_a_like_one_does_not_change_places_with_it(project):
    head, check = "func ApplyDelta(target, base Object) error {\n", "    if err != nil {\n        return err\n    }\n\n"
    rest = "    w, err := target.Writer()\n" + check + "    return patchInto(w, base, deltaSizeMin)\n}\n"
    project.land({"delta.go": head + rest.replace("patchInto", "copyInto")})
    project.land({"delta.go": head + "    r, err := base.Reader()\n" + check + rest})
    owners = project.owners("delta.go")
    assert owners[:2] == "12"
    assert "1" not in owners[2:5]
    assert "2" not in owners[5:9]


def test_a_new_block_does_not_inherit_the_bracket_of_the_one_it_replaced(project):
    head, tail = (
        "func Decode(source Reader) error {\n    header := readHeader(source)\n",
        "    return verify(header)\n}\n",
    )
    project.land({"decode.go": head + "    for header.More() {\n        header.Skip()\n    }\n" + tail})
    project.land({"decode.go": head + "    if header.Empty {\n        return ErrEmpty\n    }\n" + tail})
    assert project.owners("decode.go") == "1122.11"
    assert [line.line for line in project.trace("decode.go") if not line.sure] == [5]


def test_a_lane_that_repeats_settings_does_not_take_the_originals(project):
    old = "language: go\n\ngo:\n  - 1.6\n\nmatrix:\n  allow_failures:\n    - go: tip\n"
    again = "language: go\ngo:\n- 1.6\nmatrix:\n  allow_failures:\n  - go: tip\n\n"
    project.commit({"ci.yml": old + "\ninstall:\n  - make everything\n"})
    project.land({"ci.yml": again + old + "\nlint: true\n\ninstall:\n  - make everything\n"})
    owners = project.owners("ci.yml")
    assert (owners[7:], owners[0] + owners[6] in ("1.", ".1")) == (".....1..", True)


LIMIT = "INVOICE_LIMIT = 95443\n"
TAX_EDITED, TAX_COPIED = TAX.replace(", 2)", ", 3)"), TAX.replace("sales_tax", "duty")


@pytest.mark.parametrize(
    ("landed", "then"),
    [
        (LIMIT, {"a.py": "INVOICE_LIMIT = 7\n", "b.py": LIMIT}),
        (TAX, {"a.py": TAX_EDITED, "b.py": TAX_COPIED}),
        (TAX, {"a.py": TAX_EDITED + TAX_COPIED}),
    ],
    ids=["constant", "other file", "same file"],
)
def test_a_lone_line_that_is_copied_while_its_original_is_edited(project, landed, then):
    project.land({"a.py": landed})
    project.commit(then)
    assert project.owners(max(then)).endswith(".")


def test_the_end_of_a_copy_does_not_pass_for_that_of_an_original_edited_before_and_after(project, base):
    project.land({"pay.py": HEAD + LONG})
    edited = LONG.replace("entry 1", "first")
    project.commit({"pay.py": HEAD + edited.replace("close_", "open_") + edited.replace("entry 4", "last")})
    assert project.owners("pay.py")[:9] == "." * 9


@pytest.mark.parametrize("more", ["", "LIMIT = 1\n"], ids=["same", "edited"])
def test_a_file_and_its_copy_that_are_renamed_together(project, more):
    project.land({"a.py": HEAD + OLD + TAX})
    project.commit({"b.py": HEAD + OLD + TAX})
    project.commit({"a.py": None, "b.py": None, "y.py": HEAD + OLD + TAX + more, "z.py": HEAD + OLD + TAX})
    assert set(project.owners("y.py") + project.owners("z.py")) == {"."}


def test_a_copy_does_not_pass_for_an_original_that_leaves_the_file(project):
    project.commit({"pay.py": HEAD + LONG})
    project.land({"pay.py": HEAD + LONG + SPLIT})
    project.commit({"pay.py": HEAD + SPLIT.replace("split_acc", "price_acc") + LONG, "moved.py": SPLIT})
    assert set(project.owners("pay.py")) == {"."}


def test_a_lane_that_takes_a_file_apart_does_not_take_its_import(project):
    project.commit({"pay.py": "import logging\n" + OLD + TAX})
    project.land({"pay.py": None, "audit.py": "import logging\n" + LONG + OLD, "tax.py": NEW + TAX})
    assert project.owners("audit.py") == "." + "1" * 7 + "." * 5


def test_a_squashed_copy_of_a_line_whose_original_has_changed(project, base):
    project.land({"pay.py": HEAD + TAX + LONG})
    project.commit({"pay.py": HEAD + TAX + LONG.replace("entry 3", "third"), "copy.py": LONG})
    project.squash(base)
    assert project.owners("copy.py") == "." * 7
