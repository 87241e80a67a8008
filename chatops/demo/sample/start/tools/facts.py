"""What a person should know before the tables in RELAY_TABLES are lost."""

import os
import sqlite3
import tomllib
from pathlib import Path


def main(tables: list[str]) -> None:
    database, folder = sqlite3.connect(":memory:"), Path("db")
    first, *later = sorted(folder.glob("migrations/*.sql"))
    for script in (first, folder / "sample.sql", *later):
        database.executescript(script.read_text())
    backup = tomllib.loads((folder / "backup.toml").read_text())
    for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        if table in tables:
            [(rows,)] = database.execute(f'SELECT count(*) FROM "{table}"')
            print(f"Rows: {rows:,} in {table}")
            kept = "is not" if table in backup["skipped_tables"] else "is"
            print(f"Backup: {table} {kept} in the {backup['schedule']} backup")


if __name__ == "__main__":
    main(os.environ.get("RELAY_TABLES", "").split())
