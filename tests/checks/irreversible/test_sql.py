import pytest

from relay_events.checks.irreversible.scan import scan
from relay_events.diff import FileChange


def losses(text, path="db/7.sql"):
    return scan([FileChange(path, None, text if isinstance(text, bytes) else text.encode())]).losses


@pytest.mark.parametrize(
    ("sql", "subjects"),
    [
        ("DROP TABLE orders;", ["orders"]),
        ('dRoP\n table\nif exists public."Orders", `lines` cascade', ["Orders", "lines"]),
        ("DROP/* why not */TABLE[orders]", ["orders"]),
        ("ALTER TABLE orders DROP COLUMN IF EXISTS note, DROP total, ADD x int;", ["note", "total"]),
        ("alter table orders drop note", ["note"]),
        ("ALTER TABLE orders DROP CONSTRAINT c, DROP type;", ["type"]),
        ("ALTER TABLE orders DROP key CASCADE;", ["key"]),
        ("ALTER TABLE orders DROP identity;", ["identity"]),
        ("ALTER TABLE orders DROP type\nGO\n", ["type"]),
        ("ALTER TABLE orders DROP default_price;", ["default_price"]),
        ("ALTER TABLE orders ALTER a DROP DEFAULT, DROP b;", ["b"]),
        ("ALTER TABLE orders DROP (note, total);", ["note", "total"]),
        ("ALTER TABLE orders DROP PARTITION p1;", ["orders"]),
        ("DELETE FROM orders WHERE paid;", ["orders"]),
        ("DELETE o, l FROM orders o JOIN lines l ON l.id = o.id;", ["orders"]),
        ("DELETE no FROM notes no;", ["notes"]),
        ("DELETE orders WHERE id = 1", ["orders"]),
        ("WITH gone AS (DELETE FROM orders RETURNING *) SELECT 1;", ["orders"]),
        ("MERGE INTO orders USING old ON true WHEN MATCHED THEN DELETE;", ["orders"]),
        ("TRUNCATE orders, lines;", ["orders", "lines"]),
        ("truncate table only orders", ["orders"]),
        ("SET NOCOUNT ON\nDELETE orders", ["orders"]),
        ("DROP SCHEMA shop CASCADE; DROP DATABASE shop2;", ["shop", "shop2"]),
        ("DROP TYPE status CASCADE;", ["status"]),
        ("alter table {{ .Schema }}.orders drop note; truncate {{ .Schema }}.lines;", ["note", "lines"]),
        ("ALTER TABLE orders DELETE WHERE paid; DELETE TOP (10) lines;", [None, None]),
        ("ALTER TABLE orders MODIFY TTL at + INTERVAL 1 DAY; ALTER IGNORE TABLE a ADD UNIQUE (b);", [None, None]),
        ("UPDATE orders SET note = NULL; ALTER TABLE a ALTER b TYPE jsonb USING NULL;", [None, "note"]),
        ("CALL purge_orders(); EXEC dbo.DeleteOld; SELECT drop_chunks('a', now());", [None, None, None]),
        ("SELECT cron.schedule('0 3 * * *', 'DELETE FROM orders');", ["orders"]),
        ("\\ir ../tidy.sql\nSOURCE tidy.sql;", [None, None]),
        ("/*\n - You are about to alter the column `b` on the `A` table. The data could be lost.\n*/", [None]),
        ("SET @s = 'ALTER TABLE orders DROP COLUMN note'; PREPARE p FROM @s; EXECUTE p;", ["note"]),
        ("SET @s = CONCAT('DROP TABLE ', @name); PREPARE p FROM @s; EXECUTE p;", [None]),
        ("DO $$ BEGIN EXECUTE format('DROP TABLE %I', t); END $$;", [None]),
        ("DO $$ BEGIN EXECUTE 'DROP ' || kind || ' x'; END $$;", [None]),
        ("DO $x$ BEGIN -- it's old\n DELETE FROM orders; END $x$;", ["orders"]),
        ("/*!40000 DROP TABLE orders */;", ["orders"]),
        ("SELECT '--'; DROP TABLE orders;", ["orders"]),
        ("SELECT 'a\\'b'; DROP TABLE orders; SELECT 'c';", ["orders"]),
        ("SELECT 'a\\'; DROP TABLE orders; SELECT 'c';", ["orders"]),
        ("SELECT 1; #it's old\nDROP TABLE orders; SELECT 'c';", ["orders"]),
        ("/* a /* b */ it's */ DROP TABLE orders; SELECT 'c';", ["orders"]),
        ("CREATE TRIGGER t AFTER INSERT ON a BEGIN DELETE FROM b; END; DELETE FROM orders;", ["orders", "b"]),
        ("CREATE TABLE n (a); INSERT INTO n SELECT * FROM o WHERE a; DROP TABLE o; ALTER TABLE n RENAME TO o;", ["o"]),
        ("CREATE TABLE n (a); INSERT INTO n SELECT a FROM o; DROP TABLE o; ALTER TABLE n RENAME TO o;", ["o"]),
        ("-- migrate:down\nDROP TABLE orders;", ["orders"]),
        ("-- +goose Down\nSELECT 1;\n-- +goose Up\nDROP TABLE orders;", ["orders"]),
        ("-- migrate:up transaction:false\nDROP TABLE orders;\n-- migrate:down\nDROP TABLE b;", ["orders"]),
    ],
)
def test_destructive_sql_names_what_goes(sql, subjects):
    assert [loss.subject for loss in losses(sql)] == subjects


@pytest.mark.parametrize(
    "sql",
    [
        "-- DROP TABLE a;\n/* DELETE FROM a; */\n# TRUNCATE a\nSELECT 1;",
        "DROP INDEX i; DROP VIEW IF EXISTS v; DROP TRIGGER t ON a; DROP FUNCTION f(); DROP MATERIALIZED VIEW m;",
        "ALTER TABLE a DROP CONSTRAINT c, DROP FOREIGN KEY f, DROP PRIMARY KEY, DROP KEY `k`;",
        "ALTER TABLE a ALTER COLUMN b DROP NOT NULL, ALTER c DROP DEFAULT, ALTER d DROP IDENTITY IF EXISTS;",
        "CREATE TABLE a (b int REFERENCES c ON DELETE CASCADE, d int REFERENCES c ON DELETE NO ACTION, deleted int);",
        "INSERT INTO help VALUES ('DROP TABLE is final'); COMMENT ON TABLE a IS 'never delete from this';",
        "GRANT DELETE, TRUNCATE ON a TO app; REVOKE DELETE ON a FROM app; SELECT TRUNCATE(b, 2) FROM a;",
        "CREATE TRIGGER t AFTER DELETE ON a BEGIN DELETE FROM b WHERE id = old.id; END;",
        "CREATE FUNCTION f() RETURNS trigger AS $$ BEGIN DELETE FROM b; END $$ LANGUAGE plpgsql;",
        'ALTER TABLE a ADD "drop" int, ADD "truncate" int, ADD "b" int;',
        "UPDATE a SET b = NULL WHERE b = ''; SELECT array_remove(b, 1), truncate(c, 2); CALL drop_index('i');",
        "CREATE TEMP TABLE scratch AS SELECT 1; DROP TABLE scratch;",
        "CREATE TABLE n (a); INSERT INTO n SELECT * FROM o; DROP TABLE o; ALTER TABLE n RENAME TO o;",
        "-- +goose Up\nCREATE TABLE a (b int);\n-- +goose Down\nDROP TABLE a;",
        "-- migrate:up\nCREATE TABLE a (b int);\n-- migrate:down\nDROP TABLE a;",
    ],
)
def test_harmless_sql(sql):
    assert losses(sql) == ()


@pytest.mark.parametrize(
    ("path", "flagged"),
    [
        ("db/1_a.up.sql", True),
        ("db/1_a.down.sql", False),
        ("db/1_scale_down.sql", True),
        ("prisma/migrations/1_a/migration.sql", True),
        ("migrations/1_a/down.sql", False),
        ("sql/V2__ab_test.SQL", True),
        ("sql/R__a.sql", True),
        ("sql/U2__a.sql", False),
        ("schema/delta/01a.sql.postgres", True),
        ("migrations/2_a.pls", True),
        ("migrations/2_a/up.yaml", True),
        ("migrations/2_a.md", False),
        ("tests/fixtures/reset.sql", False),
        ("docs/dropping.md", False),
    ],
)
def test_which_files_run_forwards(path, flagged):
    assert bool(losses("DROP TABLE a;", path)) is flagged


def test_an_applications_queries_are_not_migrations():
    assert losses("-- name: DeleteOrder :exec\nDELETE FROM orders WHERE id = $1;", "db/query.sql") == ()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_encoding_and_line_ending(encoding, newline):
    lines = ["-- +goose Up", "-- café", "ALTER TABLE orders", "DROP note;", "-- +goose Down", "DROP TABLE a;"]
    [loss] = losses(newline.join(lines).encode(encoding))
    assert (loss.line, loss.subject, loss.table) == (4, "note", "orders")
    assert loss.message == "Drops the column `note` of `orders` and all its values"
