import subprocess
import sys

import pytest

from owners.directory import Directory, Person

PM = Person("pm", ("@acme/product", "PM@example.com"), "U1", ("product",), ("locales/**",))
PAYMENTS = Person("payments", ("@acme/Pay", "@pay-lead"), roles=("Admin",))
BILLING = Person("billing", ("@acme/pay",), watches=("*.sql",))
PEOPLE = Directory([PM, PAYMENTS, BILLING])


@pytest.mark.parametrize(
    ("word", "person"),
    [
        ("pm", PM),
        (" @PM ", PM),
        ("pm@EXAMPLE.com", PM),
        ("@acme/product", PM),
        ("pay-lead", PAYMENTS),
        ("@acme/pay", None),
        ("nobody", None),
        ("", None),
    ],
)
def test_find(word, person):
    assert PEOPLE.find(word) == person


def test_identify_never_guesses():
    assert PEOPLE.identify("pm@example.com") == "pm"
    assert PEOPLE.identify("new@example.com") == "new@example.com"
    shared = Directory([Person("a", ("team@example.com",)), Person("b", ("team@example.com",))])
    assert shared.identify("team@example.com") == "team@example.com"


def test_handles_ignore_case():
    assert PEOPLE.holders(["@ACME/pay", "@pay-lead", "@ghost"]) == ("payments", "billing")
    assert PEOPLE.unmapped(["@ACME/pay", "@ghost", "@Ghost"]) == ("@ghost",)
    assert PEOPLE.holds("billing", ["@acme/PAY"])
    assert not PEOPLE.holds("pm", ["@acme/pay"])


def test_a_stranger_holds_their_own_address_but_no_team():
    assert PEOPLE.holds("new@example.com", ["New@example.com"])
    assert not PEOPLE.holds("new@example.com", ["@acme/pay"])
    assert not PEOPLE.holds("@acme/pay", ["@acme/pay"])


def test_roles_and_watchers():
    assert PEOPLE.with_role("admin") == ("payments",)
    assert PEOPLE.watchers(iter(["locales/en.json", "a.py"])) == {"pm": ("locales/en.json",)}


def test_importing_the_directory_leaves_the_library_unloaded():
    code = "import sys, owners.directory; sys.exit('pathspec' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
