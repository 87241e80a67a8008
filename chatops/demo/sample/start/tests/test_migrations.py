import sqlite3
from contextlib import closing
from pathlib import Path
from unittest import TestCase


class Migrations(TestCase):
    def test_they_apply_in_order_and_keep_the_orders(self) -> None:
        with closing(sqlite3.connect(":memory:")) as database:
            for migration in sorted(Path("db/migrations").glob("*.sql")):
                database.executescript(migration.read_text())
            self.assertIn(("orders",), database.execute("SELECT name FROM sqlite_master").fetchall())
