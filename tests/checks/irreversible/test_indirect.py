"""Losses that no drop spells out: in other files, under other names, or by leaving something out."""

import pytest

from relay_events.checks.irreversible.scan import scan
from relay_events.diff import FileChange
from tests.support.migrations import run

SCHEMA = """model Order {
  id    Int    @id
  note  String @map("remark") // seldom used
  lines Line[]
  @@map("orders")
}
model Line {
  id    Int   @id
  order Order @relation(fields: [id], references: [id])
}
"""
STORE = 'resource "aws_db_instance" "shop" {}\n'


def lost(*changes):
    return [loss.subject for loss in scan([FileChange(p, *(s and s.encode() for s in v)) for p, *v in changes]).losses]


@pytest.mark.parametrize(
    ("framework", "step"),
    [
        ("django", "migrations.RunPython(lambda apps, _: old.hard_delete())"),
        ("django", "migrations.RunPython(lambda apps, _: [_.delete() for _ in old])"),
        ("django", "migrations.RunPython(lambda apps, _: Order.objects.update(note=None))"),
        ("django", "migrations.RunPython(lambda apps, _: order.tags.set([]))"),
        ("django", 'migrations.RunPython(lambda apps, _: call_command("flush"))'),
        ("django", "migrations.RunPython(partial(helpers.convert, days=1))"),
        ("django", 'migrations.RunSQL(load_sql("0004"))'),
        ("django", "migrations.RunSQL([queries.FORWARD])"),
        ("django", 'SafeDeleteModel("Order")'),
        ("django", 'migrations.AlterOrderWithRespectTo("line", None)'),
        ("alembic", "op.execute(queries.TIDY)"),
        ("alembic", "helpers.convert(op.get_bind())"),
        ("alembic", "helpers.configure(connection)"),
        ("alembic", "op.execute(orders.update().values(note=None))"),
        ("rails", "Order.find_each(&:really_destroy!)"),
        ("rails", "user.avatar.purge"),
        ("rails", "Order.update_all(note: nil)"),
        ("rails", 'Rake::Task["orders:tidy"].invoke'),
        ("rails", "run CreateOrders, direction: :down"),
        ("rails", "PurgeOrdersJob.perform_later"),
        ("laravel", "File::truncate();"),
        ("laravel", "$user->roles()->sync([]);"),
        ("laravel", "DB::table('a')->update(['b' => null]);"),
        ("laravel", "Artisan::call('activitylog:clean');"),
        ("knex", "await db.collection('a').updateMany({}, { $unset: { b: 1 } })"),
        ("knex", "await Order.remove({})"),
        ("go", "db.NewDelete().Model(a).Exec(ctx)"),
        ("ef", 'Delete.Column("b").FromTable("a");'),
        ("ef", "context.Orders.ExecuteDelete();"),
        ("xml", '<ext:dropCollection collectionName="a"/>'),
        ("yaml", "{dropTable: {tableName: a}}"),
    ],
)
def test_steps_that_may_lose_data(framework, step):
    assert run(framework, step).losses


@pytest.mark.parametrize(
    ("framework", "step"),
    [
        ("django", "migrations.RunPython(lambda apps, _: Order.objects.filter(note='').update(note=None))"),
        ("django", 'migrations.RunPython(lambda apps, _: call_command("loaddata", "regions"))'),
        ("django", "migrations.RunPython(partial(fill, days=1))"),
        ("alembic", "for statement in ['SELECT 1']:\n        op.execute(statement)"),
        ("alembic", "op.execute(orders.update().values(note=None).where(orders.c.note == ''))"),
        ("alembic", "name.removeprefix('a'); seen.remove(1); order.soft_delete()"),
        ("alembic", "rows = list(cursor); print(conn); context.configure(connection=connection)"),
        ("django", 'migrations.CreateModel("A", [F("From a form")], {"default_permissions": ["add", "delete"]})'),
        ("laravel", "File::delete($path); Artisan::call('cache:clear');"),
        ("knex", "await db.destroy()"),
        ("ef", 'Delete.Index("i").OnTable("a");'),
    ],
)
def test_their_harmless_neighbours(framework, step):
    assert run(framework, step).losses == ()


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("store/migrations.go", 'package store\nvar steps = []string{"DROP TABLE a"}\n'),
        ("data/Migrations.kt", 'db.execSQL("DROP TABLE a")'),
        ("db/migration/V2__a.kt", "Orders.deleteAll()"),
        ("lib/tasks/deployment/20260101120000_tidy.rake", "Order.delete_all"),
        ("migrations/2_drop_snapshot.json", '{"operations": [{"drop_table": {"name": "a"}}]}'),
        ("migrations/2_a.sh", "dropdb shop"),
    ],
)
def test_migrations_of_other_makes(path, source):
    assert lost((path, None, source))


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("migrations/meta/0001_snapshot.json", '{"policies": {"own": {"for": "DELETE"}}}'),
        ("docs/migration/v2.mdx", "- delete the old settings"),
        ("docs/migration/v2/screen.JPG", "\0JFIF"),
        ("ui/drag.ts", "import { useQuery } from '@tanstack/react-query'\nconst up = () => list.removeChild(row)"),
    ],
)
def test_files_that_only_look_like_migrations(path, source):
    assert lost((path, None, source)) == []


def test_what_leaves_a_prisma_schema_is_lost_unless_a_migration_says_otherwise():
    path, without_note = "prisma/schema.prisma", SCHEMA.replace("note ", "// note ")
    assert lost((path, SCHEMA, without_note)) == ["remark"]
    assert lost((path, SCHEMA, SCHEMA.partition("model Line")[0].replace("lines Line[]", ""))) == ["Line"]
    assert lost((path, SCHEMA, SCHEMA.replace("note ", "memo ").replace("Order", "Sale"))) == []
    assert lost((path, SCHEMA, None), ("prisma/models/shop.prisma", None, SCHEMA)) == []
    renaming = ("prisma/migrations/2_a/migration.sql", None, "ALTER TABLE orders RENAME remark TO memo;")
    assert lost((path, SCHEMA, SCHEMA.replace("remark", "memo")), renaming) == []


def test_a_store_that_leaves_terraform_is_lost_unless_it_is_moved_or_kept():
    before, renamed = STORE + 'resource "aws_s3_bucket_policy" "a" {}\n', STORE.replace("shop", "main")
    assert lost(("infra/db.tf", before, None)) == lost(("infra/db.tf", before, renamed)) == ["aws_db_instance.shop"]
    assert lost(("prod/db.tf", STORE, None), ("staging/db.tf", None, STORE)) == ["aws_db_instance.shop"]
    assert lost(("infra/db.tf", before, None), ("infra/data.tf", None, STORE)) == []
    moved = "moved {\n from = aws_db_instance.shop\n to = aws_db_instance.main\n}"
    removed = "removed {\n from = aws_db_instance.shop\n lifecycle { destroy = false }\n}"
    assert lost(("infra/db.tf", STORE, renamed + moved)) == lost(("infra/db.tf", STORE, removed)) == []
    assert lost(("infra/db.tf", STORE, removed.replace("false", "true"))) == ["aws_db_instance.shop"]


def test_each_removed_store_has_a_fingerprint_of_its_own():
    stores = (STORE, STORE.replace("shop", "blog"))
    assert len({scan([FileChange("db.tf", store.encode(), None)]).fingerprint for store in stores}) == 2
