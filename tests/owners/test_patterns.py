import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from owners.patterns import matches


@pytest.mark.parametrize(
    ("patterns", "path", "expected"),
    [
        (["docs/specs/**"], "docs/specs/a/b.md", True),
        (["docs/specs/**"], "x/docs/specs/b.md", False),
        (["locales/**"], "locales-old/en.json", False),
        (["*.sql"], "db/7.sql", True),
        (["*.sql"], "db/7.sqlite", False),
        (["/*.sql"], "db/7.sql", False),
        (["payments"], "src/payments/a.py", True),
        (["infra/*"], "infra/prod/main.tf", True),
        ([" ./infra/ "], "infra/a", True),
        (["."], "a/b", True),
        (["app/[id]/**"], "app/[id]/page.ts", True),
        (["v[0-9].sql"], "v7.sql", True),
        (["v[!0-9].sql"], "v7.sql", False),
        (["v[^0-9].sql"], "vx.sql", True),
        (["a[!x]b"], "a/b", False),
        (["db/**", "!db/seeds/**"], "db/seeds/a", False),
        (["db/**", "!db/seeds/**", "*.sql"], "db/seeds/a.sql", True),
        (["#notes", "!!x"], "#notes", True),
        (["*", "!!x"], "!x", False),
        (["infra\\/prod"], "infra/prod/a", True),
        (["infra\\"], "infra/a", True),
        (["/**/"], "a", True),
        (["*.sql"], "odd\nfolder/a.sql", True),
        (["", "!"], "a", False),
        ([], "a", False),
    ],
)
def test_matches(patterns, path, expected):
    assert matches(patterns, path) is expected


@pytest.mark.filterwarnings("error")
@given(st.text("*?/[]\\!^-.az09", max_size=12), st.text(max_size=12))
def test_any_pattern_is_accepted_and_a_later_one_wins(pattern, path):
    assert matches([pattern, "**"], path)


@given(st.text("*?[]\\!^-+( aé", min_size=1))
def test_an_escaped_name_covers_itself_and_what_is_below(name):
    pattern = "/" + re.sub(r"(\W)", r"\\\1", name) + "/"
    assert matches([pattern], f"{name}/file")
    assert not matches([pattern], f"{name}x/file")
