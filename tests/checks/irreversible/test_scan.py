import subprocess
import sys

import pytest

from relay_events.checks.irreversible.scan import Scan, scan
from relay_events.diff import FileChange

PATH = "migrations/2_a.sql"
CONVERT = "UPDATE a SET c = b * 100;\nALTER TABLE a DROP b;\n"
ALEMBIC = "def upgrade():\n    days = 30\n    old(days).delete()\ndef downgrade():\n    pass\n"
SPREAD = "def upgrade():\n    rows = old(\n        30,\n    )\n    rows.delete()\n"


def change(after, before=None, path=PATH, **more):
    return FileChange(path, before and before.encode(), after and after.encode(), **more)


def subjects(*changes):
    return [loss.subject for loss in scan(changes).losses]


def fingerprint(*changes):
    found = scan(changes, always=lambda path: path.startswith("infra/")).fingerprint
    assert found
    return found


def test_an_edit_is_blamed_only_for_what_it_adds():
    assert subjects(change("-- why\nCREATE INDEX i ON a (c);\n" + CONVERT, CONVERT)) == []
    assert subjects(change(CONVERT + "DROP TABLE d;", CONVERT)) == ["d"]
    assert subjects(change(None, CONVERT)) == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (PATH, CONVERT, CONVERT.replace("100", "10")),
        (PATH, CONVERT, "ALTER TABLE a DROP b;"),
        (PATH, "DELETE FROM a WHERE b = 'x';", "DELETE FROM a WHERE b = 'X';"),
        (PATH, "-- migrate:up\n-- migrate:down\nDROP TABLE a;", "-- migrate:up\nDROP TABLE a;\n-- migrate:down\n"),
        ("sql/R__a.sql", "TRUNCATE a;", "TRUNCATE a; -- again"),
        (PATH, "--changeset dev:1\nTRUNCATE a;", "--changeset dev:2\nTRUNCATE a;"),
        ("migrations/a.py", SPREAD, SPREAD.replace("30", "3")),
        ("migrations/a.py", ALEMBIC, ALEMBIC.replace("30", "3")),
        ("migrations/a.py", ALEMBIC, ALEMBIC.replace("old(days)", "every()")),
    ],
)
def test_an_edit_that_changes_what_is_lost_counts(path, before, after):
    assert subjects(change(after, before, path))


@pytest.mark.parametrize(
    ("old", "new", "flagged"),
    [
        ("migrations/2_a.down.sql", "migrations/2_a.up.sql", True),
        ("migrations/2_a.sql", "migrations/9_a.sql", True),
        ("migrations/2_a/migration.sql", "migrations/9_a/migration.sql", True),
        ("notes/2_a.txt", "migrations/2_a.sql", True),
        ("db/migrations/2_a.sql", "server/migrations/2_a.sql", False),
    ],
)
def test_a_rename_counts_if_the_migration_runs_again(old, new, flagged):
    assert bool(subjects(change(CONVERT, CONVERT, new, renamed_from=old))) is flagged


def test_the_fingerprint_ignores_layout_comments_rollbacks_and_other_files():
    others = [change("x = 1", path="app.py"), change("CREATE INDEX i ON z (y);", path="migrations/3_b.sql")]
    moved = "\n-- migrate:up\n" + CONVERT.replace(" DROP", "\n  DROP") + "-- migrate:down\nSELECT 1;"
    assert fingerprint(change(CONVERT)) == fingerprint(*others, change(moved))
    moved = "# why\n\n" + ALEMBIC.replace("pass", "restore()")
    assert fingerprint(change(ALEMBIC, path="migrations/a.py")) == fingerprint(change(moved, path="migrations/a.py"))


def test_the_fingerprint_follows_the_irreversible_part():
    drop = change("ALTER TABLE a DROP b;")
    versions = [
        [drop],
        [change(CONVERT)],
        [change(CONVERT.replace("100", "100 WHERE d"))],
        [change(CONVERT + "DROP TABLE d;")],
        [drop, change("UPDATE a SET c = b;", path="migrations/1_copy.sql")],
        [drop, change("UPDATE a SET c = 0;", path="migrations/1_copy.sql")],
        [drop, change("size = 1", path="infra/db.tf")],
        [drop, change("size = 2", path="infra/db.tf")],
        [drop, change(None, "size = 2", path="infra/db.tf")],
        [change(ALEMBIC, path="migrations/a.py")],
        [change(ALEMBIC.replace("30", "3"), path="migrations/a.py")],
    ]
    assert len({fingerprint(*changes) for changes in versions}) == len(versions)


@pytest.mark.parametrize(
    ("touched", "verb"),
    [
        (change("a", path="infra/a"), "Adds"),
        (change("a", "a", path="infra/a", mode_changed=True), "Changes"),
        (change(None, "a", path="infra/a"), "Deletes"),
        (change("a", "a", path="attic/a", renamed_from="infra/a"), "Renames"),
    ],
)
def test_any_change_to_a_configured_path_counts(touched, verb):
    [loss] = scan([touched], always=lambda path: path == "infra/a").losses
    assert (loss.path, loss.message) == (touched.path, f"{verb} `infra/a`, which always needs confirming")


def test_a_script_in_the_same_change_is_judged_by_its_content():
    runner = change('def upgrade():\n    run("sql/fill.sql")', path="migrations/a.py")
    assert subjects(runner) == [None]
    assert subjects(runner, change("UPDATE a SET b = 1 WHERE b IS NULL;", path="sql/fill.sql")) == []
    assert subjects(runner, change("DROP TABLE a; SELECT 2;", "DROP TABLE a; SELECT 1;", path="sql/fill.sql"))


def test_application_code_and_tests_are_not_migrations():
    source = "def close(order):\n    order.delete()\n    run('DROP TABLE a')\n"
    paths = ["shop/views.py", "tests/migrations/test_0002.py", "shop/migrations/tests.py"]
    assert scan([change(source, path=path) for path in paths]) == Scan((), (), None)


def test_a_function_called_up_does_not_make_a_migration():
    assert subjects(change("function up(event) { held.delete(event.key) }", path="web/keys.js")) == []


@pytest.mark.parametrize("content", [b"\x1f\x8b\x08\x00 packed bytes", b"\0" + b"5e" * 20], ids=["packed", "too large"])
def test_a_migration_that_cannot_be_read_is_flagged(content):
    [loss] = scan([FileChange(PATH, None, content)]).losses
    assert "cannot parse" in loss.message


def test_a_diff_without_migrations_loads_no_parser():
    program = (
        "import sys; from relay_events.checks.irreversible.scan import scan, FileChange;"
        "scan([FileChange('app.py', None, b'x.delete()')]); print('ast_grep_py' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
