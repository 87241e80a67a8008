import pytest

from relay_events.checks.docs import is_documentation
from relay_events.diff import FileChange

DOCS = [
    "README.md",
    "README",
    "GUIDE.rst",
    "docs/api/pay.md",
    "docs/topics/db.txt",
    "pkg/a/CHANGELOG.md",
    "a/doc/b.adoc",
]
OTHERS = [
    *("docs/conf.py", "docs/page.mdx", "docs/requirements.txt", "notes.txt", "src/mail/welcome.md", "prompt.md"),
    *("docs/prompts/plan.md", ".claude/README.md", "tests/README.md", "docs/fixtures/a.md", "README.md.py"),
]


@pytest.mark.parametrize("path", [*DOCS, *OTHERS])
def test_what_counts_as_documentation(path):
    assert is_documentation(FileChange(path, b"a", b"b")) == (path in DOCS)


def test_code_that_is_renamed_to_docs_or_a_new_mode_is_none():
    assert not is_documentation(FileChange("docs/a.md", b"a", b"a", renamed_from="a.py"))
    assert not is_documentation(FileChange("README.md", b"a", b"a", mode_changed=True))
