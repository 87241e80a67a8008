import pytest

from relay_events.checks.irreversible.scan import scan
from relay_events.diff import FileChange
from tests.support.migrations import FILES, run


@pytest.mark.parametrize(
    ("framework", "step", "lost"),
    [
        ("django", 'migrations.RemoveField(name="note", model_name="order")', "order.note"),
        ("django", 'migrations.RemoveField("order", "note")', "order.note"),
        ("django", 'migrations.DeleteModel(name="Order")', "Order.Order"),
        ("django", 'migrations.RunSQL(["SELECT 1", "DROP " "TABLE a"], "DROP TABLE z")', "a.a"),
        ("django", 'migrations.RunSQL(reverse_sql="", sql="-- why\\nTRUNCATE a")', "a.a"),
        ("django", "migrations.RunPython(purge)", "Order.Order"),
        ("django", "migrations.RunPython(helpers.convert)", "None.None"),
        ("django", 'migrations.SeparateDatabaseAndState([migrations.DeleteModel("A")])', "A.A"),
        ("alembic", "tidy()", "old.old"),
        ("alembic", 'op.drop_column("a", "b", schema="s")', "a.b"),
        ("alembic", 'with op.batch_alter_table("a") as batch:\n        batch.drop_column("b")', "a.b"),
        ("alembic", 'op.execute(sa.text(f"ALTER TABLE a DROP {column}"))', "a.None"),
        ("alembic", 'op.execute("DELETE FROM " + name)', "None.None"),
        ("alembic", 'op.execute("TRUNCATE %s" % name)', "None.None"),
        ("alembic", 'op.execute(" ".join(["DROP", "TABLE", name]))', "None.None"),
        ("alembic", 'verb = "drop"; op.execute(f"{verb} table a")', "None.None"),
        ("alembic", 'op.execute(Path("cleanup.sql").read_text())', "None.None"),
        ("alembic", 'remove = op.drop_table; remove("a")', "None.None"),
        ("alembic", "op.execute(orders.delete())", "None.None"),
        ("alembic", "orders.drop(op.get_bind())", "None.None"),
        ("alembic", "op.add_column(1 2 $)", "None.None"),
        ("alembic", 'log_and_run("DROP TABLE a")', "a.a"),
        ("alembic", 'NAME = "a"\n    op.drop_table(NAME)', "a.a"),
        ("alembic", 'drop_foreign_key_and_column("a", "b")', "a.b"),
        ("alembic", 'op.execute(" ".join(["alter table a", "drop b"]))', "None.None"),
        ("alembic", "merge_roles(session)", "None.None"),
        ("alembic", "check_constraint_and_delete_rows()", "None.None"),
        ("knex", "await helpers.convert(knex)", "None.None"),
        ("rails", "Storage.delete_all", "Storage.Storage"),
        ("rails", "remove_column :a, :b, :string", "a.b"),
        ("rails", "remove_columns :a, :b, :c", "a.b a.c"),
        ("rails", "remove_reference :a, :user, foreign_key: true", "a.user"),
        ("rails", "remove_timestamps :a", "a.created_at a.updated_at"),
        ("rails", "change_table(:a) { |t| t.remove :b }", "a.b"),
        ("rails", "drop_join_table :a, :b", "a.a"),
        ("rails", "create_table :a, force: true", "a.a"),
        ("rails", "Order.where(paid: false).destroy_all", "Order.Order"),
        ("rails", "Order.all.each(&:destroy)", "None.None"),
        ("rails", "Order.delete('7')", "Order.Order"),
        ("rails", "connection.truncate(:a)", "a.a"),
        ("rails", "say_with_time('x') do\nexecute <<~SQL\n  DELETE FROM a\nSQL\nend", "a.a"),
        (
            "rails",
            "reversible { |dir| dir.up { execute <<~A }; dir.down { execute <<~B } }\nTRUNCATE a\nA\nTRUNCATE z\nB",
            "a.a",
        ),
        ("rails", "revert { add_column :a, :b, :string }", "None.None"),
        ("rails", "down", "z.z"),
        ("laravel", "Schema::dropIfExists('a');", "a.a"),
        ("laravel", "Schema::table('a', fn ($t) => $t->dropColumn(['b', 'c']));", "a.b a.c"),
        ("laravel", "Schema::table('a', function ($t) { $t->dropSoftDeletes(); });", "a.deleted_at"),
        ("laravel", "Schema::table('a', fn ($t) => $t->dropConstrainedForeignId('b'));", "a.b"),
        ("laravel", "Schema::table('a', fn ($t) => $t->dropMorphs('b'));", "a.b"),
        ("laravel", "DB::table('a')->where('b', 1)->delete();", "a.a"),
        ("laravel", "DB::table('a')->TRUNCATE();", "a.a"),
        ("laravel", "Schema::table('a', fn ($t) => $t->dropcolumn('b'));", "a.b"),
        ("laravel", "DB::statement(<<<SQL\nALTER TABLE {$name} DROP b\nSQL);", "None.b"),
        ("laravel", "$this->addSql('ALTER TABLE a ' . 'DROP b');", "a.b"),
        ("knex", "await knex.schema.alterTable('a', (t) => t.dropColumns('b', 'c'))", "a.b a.c"),
        ("knex", "await knex.schema.dropTableIfExists('a').dropTable('b')", "b.b a.a"),
        ("knex", "await knex('a').where({ b: 1 }).del()", "a.a"),
        ("knex", "await knex.raw('DROP TABLE ??', [name])", "None.None"),
        ("knex", "await exports.down(knex)", "None.None z.z"),
        ("typeorm", 'await runner.query(`ALTER TABLE "a" DROP COLUMN "b"`)', "a.b"),
        ("typeorm", "await runner.dropColumn('a', 'b')", "a.b"),
        ("typeorm", "await runner.clearTable('a')", "a.a"),
        ("typeorm", "await runner.changeColumn('a', 'b', wider)", "a.b"),
        ("sequelize", "await q.removeColumn('a', 'b'); await q.bulkDelete('c', {})", "a.b c.c"),
        ("ecto", "alter table(:a) do\nremove :b, :string\nend", "a.b"),
        ("ecto", "alter table(:a) do\nremove field, :string\nend", "a.None"),
        ("ecto", 'execute """\nDELETE FROM a\n"""', "a.a"),
        ("ef", 'b.DropColumn(name: "B", table: "A");', "A.B"),
        ("go", "tx.Exec(`DELETE FROM a`)", "a.a"),
        ("java", 'c.execute("TRUNCATE " + "a");', "a.a"),
        ("xml", '<dropColumn tableName="a" columnName="b"/>', "a.b"),
        ("xml", "<sql>DELETE FROM a</sql>", "a.a"),
        ("yaml", "dropTable:\n        tableName: a", "a.a"),
    ],
)
def test_destructive_steps(framework, step, lost):
    assert " ".join(f"{loss.table}.{loss.subject}" for loss in run(framework, step).losses) == lost


@pytest.mark.parametrize(
    ("framework", "step"),
    [
        ("django", 'migrations.RunSQL("SELECT 1", reverse_sql="DROP TABLE a")'),
        ("django", "migrations.RunPython(migrations.RunPython.noop, reverse_code=purge)"),
        ("django", 'migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("A")])'),
        ("django", 'migrations.RemoveIndex("a", "i"), migrations.RemoveConstraint("a", "c")'),
        ("django", 'migrations.AddField("a", "b", F(on_delete=CASCADE, help_text="Delete from the list"))'),
        ("alembic", 'op.drop_index("i"); op.drop_constraint("c", "a")  # op.drop_table("a")'),
        ("alembic", "sa.inspect(bind); Session(bind=bind); add_roles(session)"),
        ("alembic", 'sa.Enum(name="status").drop(op.get_bind())'),
        ("rails", "remove_index :a, :b\nremove_foreign_key :a, :b\nname.delete('-').truncate(20)"),
        ("rails", "reversible do |dir|\ndir.down { execute <<~SQL }\nDROP TABLE a\nSQL\nend"),
        ("laravel", "Schema::table('a', function ($t) { $t->dropForeign(['b']); $t->c()->cascadeOnDelete(); });"),
        ("laravel", "$t->softDeletes(); $t->foreign('b')->onDelete('cascade'); $t->dropUnique('u');"),
        ("knex", "const seen = new Set(); seen.delete(1); t.dropNullable('b'); t.dropIndex('i')"),
        ("typeorm", 'await runner.query(`ALTER TABLE "a" DROP CONSTRAINT "c"`); await runner.dropForeignKey("a", "f")'),
        ("knex", "await knex('rights').insert({ name: 'Delete posts' })"),
        ("sequelize", "await q.removeIndex('a', 'i')"),
        ("ecto", 'drop index(:a, [:b])\nexecute "SELECT 1", "DROP TABLE a"'),
        ("ef", 'b.DropIndex(name: "I", table: "A");'),
        ("go", 'delete(seen, "a")'),
        ("xml", '<dropIndex indexName="i"/><!-- <dropTable tableName="a"/> -->'),
        ("yaml", "addColumn:"),
    ],
)
def test_harmless_steps(framework, step):
    assert run(framework, step).losses == ()


@pytest.mark.parametrize(
    ("framework", "step"),
    [
        ("django", 'migrations.CreateModel(name="a", fields=[])'),
        ("alembic", 'op.create_table("a")'),
        ("rails", "create_table :a"),
        ("laravel", "Schema::create('a', fn ($t) => $t->id());"),
        ("knex", "await knex.schema.createTable('a', (t) => t.increments())"),
        ("typeorm", "await runner.createTable(new Table({ name: 'a' }))"),
        ("ecto", "create table(:a)"),
    ],
)
def test_an_added_table_is_reported_and_loses_nothing(framework, step):
    result = run(framework, step)
    assert (result.added_tables, result.fingerprint) == (((FILES[framework][0], "a"),), None)


@pytest.mark.parametrize(
    ("source", "flagged"),
    [
        ("function up(k) {}\nfunction down(k) { k.dropTable('a') }\nmodule.exports = { up, down }", False),
        ("const up = (k) => {}\nconst down = (k) => k.dropTable('a')\nexport { up, down }", False),
        ("const undo = (k) => k.dropTable('a')\nexports.up = () => {}\nexports.down = undo", False),
        ("module.exports = wrap(function up(k) {}, function down(k) { k.dropTable('a') })", False),
        ("const both = (k) => k.dropTable('a')\nexports.up = both\nexports.down = both", True),
        ("const go = (k) => k.dropTable('a')\nconst down = go\nexport { go as up, down }", True),
        ("const down = (k) => k.dropTable('a')\nexport { down as up }", True),
    ],
)
def test_direction_follows_what_is_exported(source, flagged):
    assert bool(scan([FileChange("migrations/1.js", None, source.encode())]).losses) is flagged


def test_state_operations_may_be_kept_in_a_variable():
    source = b"""class Migration(migrations.Migration):
    state_operations = [migrations.DeleteModel("A")]
    operations = [migrations.SeparateDatabaseAndState(state_operations=state_operations)]"""
    assert scan([FileChange("shop/migrations/0002_a.py", None, source)]).losses == ()


def test_a_loss_inside_a_string_has_its_own_line():
    [loss] = run("alembic", 'op.execute("""\n  SELECT 1;\\n\n  DROP TABLE a;\n""")').losses
    assert (loss.line, loss.message) == (7, "Drops the table `a` and all its rows")
