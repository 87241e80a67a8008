"""A migration in each framework, with a place for one step."""

from relay_events.checks.irreversible.scan import scan
from relay_events.diff import FileChange

# Each file must be found by its content, and each rollback is destructive.
FILES = {
    "django": (
        "shop/0002_a.py",
        '''from django.db import migrations
def purge(apps, editor):
    apps.get_model("shop", "Order").objects.all().delete()
def fill(apps, editor):
    """Never DELETE FROM orders."""
class Migration(migrations.Migration):
    operations = [migrations.RunPython(fill, purge), STEP]
''',
    ),
    "alembic": (
        "app/ab12.py",
        """from alembic import op
def tidy():
    op.drop_table("old")
def upgrade():
    STEP
def downgrade():
    tidy()
    upgrade()
""",
    ),
    "rails": (
        "app/1_a.rb",
        "class A < ActiveRecord::Migration[7.1]\ndef up\nSTEP\nend\ndef self.down\ndrop_table :z\nend\nend",
    ),
    "laravel": (
        "app/1_a.php",
        "<?php return new class extends Migration {\nfunction up() {\nSTEP\n}\n"
        "function down() { Schema::drop('z'); } };",
    ),
    "knex": (
        "app/1_a.js",
        "exports.up = async (knex) => {\nSTEP\n};\nexports.down = (knex) => knex.schema.dropTable('z');",
    ),
    "typeorm": (
        "app/1-a.ts",
        "class A implements MigrationInterface {\nasync up(runner: QueryRunner) {\nSTEP\n}\n"
        "async down(runner: QueryRunner) { await runner.dropTable('z') } }",
    ),
    "sequelize": ("app/1-a.cjs", "module.exports = {\n up: async (q) => {\nSTEP\n},\n down: (q) => q.dropTable('z') }"),
    "ecto": (
        "app/1_a.exs",
        "defmodule A do\nuse Ecto.Migration\ndef up do\nSTEP\nend\ndef down do\ndrop table(:z)\nend\nend",
    ),
    "ef": (
        "App/1_A.cs",
        "class A : Migration { protected override void Up(MigrationBuilder b) {\nSTEP\n}\n"
        'void Down(B b) { b.DropTable("z"); } }',
    ),
    "go": (
        "app/1_a.go",
        "package db\nfunc init() { goose.AddMigration(upA, downA) }\nfunc upA(tx *sql.Tx) {\nSTEP\n}\n"
        'func downA(tx *sql.Tx) { tx.Exec("DROP TABLE z") }\n',
    ),
    "java": ("app/V1__A.java", "class V1__A extends BaseJavaMigration { void migrate(Context c) {\nSTEP\n} }"),
    "xml": (
        "app/a.xml",
        '<databaseChangeLog>\nSTEP\n<rollback><dropTable tableName="z"/></rollback></databaseChangeLog>',
    ),
    "yaml": (
        "app/a.yaml",
        "databaseChangeLog:\n- changeSet:\n    rollback:\n    - dropTable:\n    changes:\n    - STEP\n",
    ),
}


def run(framework, step):
    path, template = FILES[framework]
    return scan([FileChange(path, None, template.replace("STEP", step).encode())])
