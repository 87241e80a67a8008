import codecs
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from owners.codeowners import LOCATIONS, CodeOwners, Ownership

DATA = Path(__file__).resolve().parents[3] / "shared/data/codeowners"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public CODEOWNERS samples are absent")


def load(text, dialect="auto", at="CODEOWNERS"):
    return CodeOwners.load({at: text.encode() if isinstance(text, str) else text}.get, dialect)


def handles(owners, path):
    return " ".join(handle for ownership in owners.of(path) for handle in ownership.handles)


BOTH = [
    ("* @a\n*.js @b", "x.js", "@b"),
    ("*.js @b\n* @a", "x.js", "@a"),
    ("* @a\n/gen/", "gen/x", ""),
    ("/docs/* @a", "docs/a/b.md", ""),
    ("/docs/ @a", "docs/a/b.md", "@a"),
    ("/a/**/z @a", "a/b/c/z", "@a"),
    ("/Docs/ @a", "docs/x", ""),
    ("\ufeff* @a", "x", "@a"),
    ("docs/* @a", "docs/a b.md", "@a"),
    ("a?b @a", "a b", "@a"),
    ("/docs/ @a", "docs old/x", ""),
    ("docs @a", "my docs/x", ""),
    ("a\\ b.md @a", "d/a b.md", "@a"),
    ("*\t@a_b.c  @org/team x@example.com @A_B.c", "x", "@a_b.c @org/team x@example.com"),
    ("/src/ @a", "./src/x", "@a"),
    ("/src/ @a", "/src//x", "@a"),
    ("/src/** @a", "src/line\nbreak/x", "@a"),
    ("/文档/ @a", "文档/x", "@a"),
    ("/c#/ @a", "c#/x", "@a"),
]
GITHUB = [
    ("*.js @a # ask @b", "x.js", "@a"),
    ("*.js @a #@b", "x.js", "@a"),
    ("*.js @a # b@example.com", "x.js", "@a"),
    ("* @a\n/gen/ # was @b", "gen/x", ""),
    ("/app/[id]/ @a", "app/[id]/p.ts", "@a"),
    ("/app/[...slug]/ @a", "app/[...slug]/p.ts", "@a"),
    ("[ab].py @a", "a.py", ""),
    ("* @a\n/a[ @b", "README", "@a"),
    ("* @a\n/a[] @b", "README", "@a"),
    ("\\#x @a", "#x", ""),
    ("* @a\n*.js bob", "x.js", "@a"),
    ("* @a\n*.js @b bob", "x.js", "@a"),
    ("foo/**/ @a", "foo/bar", "@a"),
    ("a/b @a", "x/a/b", ""),
    ("* @a\n!pom.xml", "pom.xml", "@a"),
]
GITLAB = [
    ("[Docs team] @d", "x", ""),
    ("[Docs team] @d\ndocs/", "docs/a", "@d"),
    ("^[D] @d\ndocs/", "docs/a", "@d"),
    ("[D][2] @d\ndocs/", "docs/a", "@d"),
    ("[D] @d\ndocs/ @e", "docs/a", "@e"),
    ("[D] @d\n[E]\ndocs/", "docs/a", ""),
    ("[Docs] @d\n/docs/", "s/x", ""),
    ("* @a\n[D]\n*.md @d", "R.md", "@a @d"),
    ("* @a\n!pom.xml", "pom.xml", ""),
    ("* @a\n!*.rb\n/s/*.rb @r", "s/a.rb", ""),
    ("* @a\n!*.rb\n[R]\n*.rb @r", "a.rb", "@r"),
    ("internal/README.md @a", "docs/internal/README.md", "@a"),
    ("[Section name\ndocs/ @d", "docs/a", "@d"),
    ("*.js @a # ask @b", "x.js", "@a @b"),
    ("*.js @a bob @b/c/d @@owners", "x.js", "@a @b/c/d @@owners"),
    ("\\#x @a", "#x", "@a"),
    ("/v[1-3].py @a", "v2.py", "@a"),
    ("/v[3-1].py @a", "v2.py", ""),
    ("/app/\\[id\\]/ @a", "app/[id]/p.ts", "@a"),
]


@pytest.mark.parametrize(("text", "path", "expected"), BOTH + GITHUB)
def test_github(text, path, expected):
    assert handles(load(text, "github"), path) == expected


@pytest.mark.parametrize(("text", "path", "expected"), BOTH + GITLAB)
def test_gitlab(text, path, expected):
    assert handles(load(text, "gitlab"), path) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[D][2]\n* @a", Ownership(("@a",), 2, False, True)),
        ("[D][0]\nx @a", Ownership(("@a",), 1, False, False)),
        ("[D][two]\nx @a", Ownership(("@a",), 1, False, False)),
        ("^[D]\n* @@maintainer", Ownership(("@@maintainer",), 1, True, True)),
        ("^[Docs]\n* @a\n[DOCS]\nx @b", Ownership(("@b",), 1, False, False)),
        ("[Docs]\n* @a\n^[docs]\ny @b", Ownership(("@a",), 1, False, True)),
    ],
)
def test_headings(text, expected):
    assert load(text).of("x") == (expected,)


@pytest.mark.parametrize(
    ("dialect", "order"),
    [
        ("github", [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"]),
        ("gitlab", ["CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"]),
        ("auto", [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"]),
    ],
)
def test_the_first_file_found_counts_even_if_empty(dialect, order):
    files = dict.fromkeys(LOCATIONS, b"")
    for expected in order:
        assert CodeOwners.load(files.get, dialect).path == expected
        del files[expected]
    nothing = CodeOwners.load(files.get, dialect)
    assert (nothing.path, nothing.of("x"), nothing.handles, nothing.warnings) == (None, (), (), ())


@pytest.mark.parametrize(
    ("at", "extra", "gitlab"),
    [
        (".github/CODEOWNERS", "[D]", False),
        (".gitlab/CODEOWNERS", "", True),
        ("CODEOWNERS", "", False),
        ("CODEOWNERS", "[ab].py @b", False),
        ("CODEOWNERS", "x @b # not @@owner", False),
        ("CODEOWNERS", "[D]", True),
        ("docs/CODEOWNERS", "x @@owner", True),
        ("CODEOWNERS", "x @a/b/c", True),
    ],
)
def test_the_dialect_is_told_by_place_then_by_content(at, extra, gitlab):
    assert bool(load(f"a/b @a\n{extra}", at=at).of("deep/a/b")) is gitlab


def test_warnings_give_the_line_and_handles_leave_out_skipped_lines():
    owners = load("# note\r\n\r\n* @a\r\n*.js @b bob\r\n!x @c\r\n/y @A @d", "github")
    assert [warning.line for warning in owners.warnings] == [4, 5]
    assert str(owners.warnings[0]).startswith("line 4: 'bob'")
    assert owners.handles == ("@a", "@d")
    assert [warning.line for warning in load("[Open\n* @a bob\n* @a # fine", "gitlab").warnings] == [1, 2]


def test_github_loads_no_file_of_three_megabytes():
    text = "* @a\n#" + "x" * 3 * 1024 * 1024
    assert load(text, "github").of("x") == ()
    assert "3 MB" in load(text, "github").warnings[0].message
    assert handles(load(text, "gitlab"), "x") == "@a"


PIECES = [*"*?/[]\\!^#@-. \n\t\0ab1é", "**", "@a", "[a-z]", "[!a]", "@@owner", "\u2028", "\x1c"]
NOISE = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@pytest.mark.filterwarnings("error")
@given(st.one_of(st.binary(), NOISE), st.sampled_from(["auto", "github", "gitlab"]), st.text())
def test_any_content_loads_and_names_only_its_own_handles(content, dialect, path):
    owners = load(content, dialect)
    assert set(handles(owners, path).casefold().split()) <= {handle.casefold() for handle in owners.handles}


@given(NOISE, st.sampled_from(["github", "gitlab"]))
def test_no_line_spoils_a_later_one(noise, dialect):
    assert handles(load(f"#\n{noise}\n[Last]\n/z @z", dialect), "z").endswith("@z")


@given(
    st.lists(st.sampled_from(["* @a", "/é/ @b", "*.md bob", "[D] @d", "é/x.md", "# note", ""])),
    st.sampled_from(["\n", "\r\n", "\r", "  \n"]),
    st.sampled_from([(codecs.BOM_UTF8, "utf-8"), (b"", "utf-16"), (codecs.BOM_UTF16_BE, "utf-16-be")])
    | st.sampled_from([(b"", "utf-16-le"), (b"", "utf-16-be")]),
)
def test_encoding_and_line_ends_change_nothing(lines, end, encoding):
    plain, saved = load("\n".join(lines)), load(encoding[0] + end.join(lines).encode(encoding[1]))
    assert (saved.of("é/x.md"), saved.warnings) == (plain.of("é/x.md"), plain.warnings)


@needs_data
def test_the_public_pattern_table():
    cases = [
        (row["pattern"], *case)
        for row in json.loads((DATA / "patterns.json").read_text())
        for case in row["paths"].items()
    ]
    assert len(cases) == 153
    assert [case for case in cases if bool(load(f"{case[0]} @a", "github").of(case[1])) != case[2]] == []


@needs_data
def test_real_files():
    github = load((DATA / "DataDog+dd-trace-js.CODEOWNERS").read_bytes())
    gitlab = load((DATA / "gitlabhq+gitlab-runner.CODEOWNERS").read_bytes())
    assert github.warnings == gitlab.warnings == ()
    assert handles(github, ".husky/pre-commit") == "@DataDog/dd-trace-js @DataDog/lang-platform-js"
    by_section = [ownership.handles for ownership in gitlab.of("magefiles/hosted_runners.go")]
    assert by_section == [("@gitlab-com/runner-maintainers",), ("@gitlab-org/production-engineering/runners-platform",)]


def test_an_accent_matches_however_it_is_composed_and_a_legacy_encoding_is_named():
    line = "/caf\u00e9/ @acme/docs\n"
    assert CodeOwners.load({"CODEOWNERS": line.encode()}.get).of("cafe\u0301/menu.md")
    [warning] = CodeOwners.load({"CODEOWNERS": line.encode("cp1252")}.get).warnings
    assert "Save the file as UTF-8" in warning.message


@pytest.mark.parametrize(("path", "owned"), [("docs/", True), ("docs/a", True), ("docs/deep/", False), ("a", False)])
def test_a_folder_is_owned_like_the_files_directly_in_it_and_a_lone_slash_owns_nothing(path, owned):
    assert bool(CodeOwners.load({"CODEOWNERS": b"/ @all\n/docs/* @writer\n"}.get).of(path)) is owned
