import pytest

from relay_events.checks.migration_order import clashes, series_of


def found(base, added):
    files = {path: text.encode() for path, text in {**base, **added}.items()}
    series = {series_of(path) for path in added} - {None}
    return [finding.path for each in series for finding in clashes(each, files, set(added), lambda: files)]


@pytest.mark.parametrize(
    ("old", "new", "clash"),
    [
        ("db/migrate/20260101000000_a.rb", "db/migrate/20260101000000_b.rb", True),
        ("src/db/migration/V2__a.sql", "src/db/migration/V2.0__b.sql", True),
        ("src/db/migration/V2_1__a.sql", "src/db/migration/V2_2__b.sql", False),
        ("migrations/5_a.up.sql", "migrations/0005_b.up.sql", True),
        ("migrations/5_a.up.sql", "migrations/5_a.down.sql", False),
        ("prisma/migrations/0002_a/migration.sql", "prisma/migrations/0002_b/migration.sql", True),
        ("shop/migrations/0002_a.py", "shop/migrations/0002_b.py", True),
        ("shop/migrations/0002_a.py", "blog/migrations/0002_b.py", False),
        ("shop/migrations/0001_a.py", "shop/migrations/0001_squashed_0004_d.py", False),
        ("lessons/01_a.py", "lessons/01_b.py", False),
    ],
)
def test_one_number_twice(old, new, clash):
    assert found({old: ""}, {new: ""}) == ([new] if clash else [])


def django(*after):
    return f"class Migration(migrations.Migration):\n    dependencies = {[('shop', name) for name in after]}\n"


@pytest.mark.parametrize(("after", "clash"), [("0001_a", True), ("0002_b", False)])
def test_two_leaves_in_django(after, clash):
    base = {"shop/migrations/0001_a.py": django(), "shop/migrations/0002_b.py": django("0001_a")}
    assert bool(found(base, {"shop/migrations/0003_c.py": django(after)})) == clash


@pytest.mark.parametrize(
    ("lines", "clash"),
    [
        ("revision: str = 'c'\ndown_revision: str | None = 'a'", True),
        ("revision = 'b'\ndown_revision = 'a'", True),
        ("revision = 'c'\ndown_revision = 'b'", False),
        ("revision = 'c'\ndown_revision = 'a'\nbranch_labels = ('reports',)", False),
    ],
)
def test_two_heads_in_alembic(lines, clash):
    base = {
        "migrations/versions/a.py": "revision = 'a'\ndown_revision = None",
        "migrations/versions/b.py": "revision = 'b'\ndown_revision = 'a'",
    }
    assert bool(found(base, {"migrations/versions/c.py": lines})) == clash
