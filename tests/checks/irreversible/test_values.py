"""Losses in migrations that no DROP spells out, each beside a twin that loses nothing."""

import pytest

from tests.checks.irreversible.diffs import said, scanned

SCHEMA = """
CREATE TABLE users (id bigint PRIMARY KEY, email varchar(200), name text, bio text, role varchar(20), age int,
  price numeric(12, 4), seen timestamp, prefs jsonb, kind enum('a', 'b', 'c'),
  nick varchar(50), score double precision, views int(10) unsigned);
CREATE TABLE chat (id integer PRIMARY KEY, title text);
CREATE TABLE message (chat integer REFERENCES chat (id) ON DELETE CASCADE);
CREATE TABLE tag (id integer PRIMARY KEY, title text);
CREATE PROCEDURE add_roles() LANGUAGE plpgsql AS $$ BEGIN DELETE FROM roles; END $$;
CREATE PROCEDURE add_tags() LANGUAGE plpgsql AS $$ BEGIN INSERT INTO tag VALUES (1); END $$;
"""
BASE = {
    "migrations/001_start.sql": SCHEMA,
    "shop/__init__.py": "",
    "shop/roles.py": "def add_roles(db):\n    db.execute('DELETE FROM roles')\n"
    "def add_tags(db):\n    db.execute('INSERT INTO tag VALUES (1)')\n",
    "lib/roles.js": "exports.addRoles = (knex) => knex('roles').del();\n"
    "exports.addTags = (knex) => knex('tag').insert({id: 1});\n",
    "app/jobs/add_roles_job.rb": "class AddRolesJob\n  def perform\n    Role.delete_all\n  end\nend\n",
    "app/jobs/add_tags_job.rb": "class AddTagsJob\n  def perform\n    Tag.create!\n  end\nend\n",
}
REBUILD = (
    "CREATE TABLE n (id integer, title text); INSERT INTO n {1} FROM {0}; DROP TABLE {0}; ALTER TABLE n RENAME TO {0};"
)
RENAMED_FIRST = (
    "ALTER TABLE {0} RENAME TO o; CREATE TABLE {0} (id, title); INSERT INTO {0} SELECT * FROM o; DROP TABLE o;"
)
FRAMES = {
    "sql": "{}",
    "py": "from alembic import op\nfrom shop.roles import add_roles, add_tags\n\ndef upgrade():\n    {}\n",
    "dj.py": "from django.db import migrations, models\n\ndef go(apps, editor):\n"
    "    User = apps.get_model('shop', 'User')\n    {}\n\nclass Migration(migrations.Migration):\n"
    "    operations = [migrations.RunPython(go)]\n",
    "rb": "class A < ActiveRecord::Migration[7.1]\n  def up\n    {}\n  end\nend\n",
    "js": "const {{ addRoles, addTags }} = require('../lib/roles');\nexports.up = async (knex) => {{ {} }};\n",
    "php": "<?php return new class extends Migration {{ function up() {{ {} }} }};",
    "exs": "defmodule A do\n  use Ecto.Migration\n  def up do\n    {}\n  end\nend\n",
    "cs": "class A : Migration {{ protected override void Up(MigrationBuilder b) {{ {} }} }}",
}
ALTER = "ALTER TABLE users ALTER COLUMN "
TWINS = [
    ("sql", "UPDATE users SET role = 'member';", "UPDATE users SET role = 'member' WHERE role IS NULL;"),
    ("sql", "UPDATE users SET email = name;", "ALTER TABLE users ADD c text; UPDATE users SET c = name;"),
    ("sql", "UPDATE users SET bio = left(bio, 9);", "UPDATE users SET bio = coalesce(bio, '');"),
    ("sql", "UPDATE users u SET bio = NULL WHERE age < 9;", "UPDATE users SET role = 'a' WHERE role = 'b';"),
    ("sql", "UPDATE users SET bio = 'x' WHERE bio IS NOT NULL;", "UPDATE users SET bio = 'x' WHERE bio = '';"),
    ("sql", "UPDATE users SET bio = 'x' WHERE bio IS NULL OR age > 3;", "UPDATE users SET age = age + 1;"),
    ("sql", "UPDATE users SET bio = 'x' WHERE name IS NULL;", "UPDATE users SET bio = name WHERE bio IS NULL AND id>3"),
    ("sql", "UPDATE users SET age = 1 WHERE age IN (3, 4, 5);", "UPDATE users SET age = 1 WHERE age IN (3);"),
    ("sql", "UPDATE users SET prefs = prefs - 'theme';", "UPDATE users SET prefs = prefs || '{\"a\": 1}';"),
    ("sql", "UPDATE users SET (bio, name) = ('', '');", "UPDATE users SET bio = '' WHERE bio IS NULL OR bio = '';"),
    (
        "sql",
        "UPDATE users SET role = CASE WHEN age > 3 THEN 'a' ELSE 'b' END;",
        "UPDATE users SET role = CASE WHEN role IS NULL THEN 'a' ELSE role END;",
    ),
    (
        "sql",
        "INSERT INTO users (id, bio) SELECT id, title FROM tag ON CONFLICT (id) DO UPDATE SET bio = excluded.bio;",
        "INSERT INTO users (id, bio) SELECT id, title FROM tag ON CONFLICT (id) DO NOTHING;",
    ),
    (
        "sql",
        "MERGE INTO users u USING tag t ON u.id = t.id WHEN MATCHED THEN UPDATE SET bio = t.title;",
        "MERGE INTO users u USING tag t ON u.id = t.id WHEN NOT MATCHED THEN INSERT (id) VALUES (t.id);",
    ),
    ("sql", "REPLACE INTO users SELECT * FROM old;", "INSERT OR IGNORE INTO users SELECT * FROM old;"),
    ("sql", ALTER + "email TYPE varchar(100);", ALTER + "email TYPE varchar(320);"),
    ("sql", ALTER + "bio TYPE varchar(2000);", ALTER + "nick TYPE varchar(60);"),
    ("sql", ALTER + "id TYPE integer;", ALTER + "age TYPE bigint;"),
    ("sql", ALTER + "price TYPE numeric(12, 2);", ALTER + "price TYPE numeric(16, 6);"),
    ("sql", ALTER + "seen TYPE date;", ALTER + "seen TYPE timestamptz;"),
    ("sql", ALTER + "seen TYPE timestamp(0);", ALTER + "seen TYPE timestamp(6);"),
    ("sql", "ALTER TABLE users MODIFY views int;", "ALTER TABLE users MODIFY views bigint;"),
    ("sql", "ALTER TABLE users MODIFY age int unsigned;", "ALTER TABLE users MODIFY id bigint unsigned;"),
    ("sql", "ALTER TABLE users MODIFY age bigint unsigned;", "ALTER TABLE users MODIFY views bigint unsigned;"),
    (
        "sql",
        "UPDATE users SET role = CASE role WHEN 'a' THEN 'b' END;",
        "UPDATE users SET role = CASE role WHEN 'a' THEN 'b' ELSE role END;",
    ),
    (
        "dj.py",
        "for u in User.objects.all():\n        u.email = made_up(u.id)\n        u.save()",
        "for u in User.objects.all():\n        new = encode(u.email)\n        u.email = new\n        u.save()",
    ),
    (
        "rb",
        "User.find_each { |u| u.update!(email: made_up(u.id)) }",
        "User.find_each { |u| u.update!(email: encode(u.email)) }",
    ),
    ("py", "db.users.replace_one({'_id': key}, {})", "db.users.insert_one({'_id': key})"),
    ("py", "os.truncate('/srv/data/orders.csv', 0)", "os.truncate('/tmp/orders.csv', 0)"),
    (
        "dj.py",
        "for u in User.objects.all():\n        u.email = u.name\n        u.save()",
        "for u in User.objects.filter(email=''):\n        u.email = u.name\n        u.save()",
    ),
    ("sql", ALTER + "score TYPE real;", ALTER + "email TYPE text;"),
    ("sql", "ALTER TABLE users MODIFY kind enum('a', 'b');", "ALTER TABLE users MODIFY kind enum('a','b','c','d');"),
    ("sql", "ALTER TABLE users CHANGE nick n char(9);", "ALTER TABLE users MODIFY bio mediumtext;"),
    (
        "sql",
        "ALTER TABLE users CONVERT TO CHARACTER SET latin1;",
        "ALTER TABLE users CONVERT TO CHARACTER SET utf8mb4;",
    ),
    ("sql", REBUILD.format("chat", "SELECT *"), REBUILD.format("tag", "SELECT *")),
    ("sql", REBUILD.format("tag", "(id) SELECT id"), REBUILD.format("tag", "(id, title) SELECT id, title")),
    (
        "sql",
        "BEGIN; PRAGMA foreign_keys=off;" + REBUILD.format("chat", "SELECT *") + "COMMIT;",
        "PRAGMA foreign_keys=off; BEGIN;" + REBUILD.format("chat", "SELECT *") + "COMMIT;",
    ),
    (
        "sql",
        "DO $$ BEGIN IF true THEN UPDATE users SET bio = ''; END IF; END $$;",
        "CREATE TABLE z AS SELECT * FROM users; UPDATE z SET bio = '';",
    ),
    (
        "sql",
        "UPDATE users SET bio = bio::varchar(5);",
        "UPDATE users SET bio = CASE WHEN bio IS NULL THEN '' ELSE bio END",
    ),
    ("sql", "UPDATE users SET bio = 'x' WHERE last_name = 'a';", "UPDATE users SET bio = 'x' WHERE id = 1;"),
    ("sql", "UPDATE users SET login_count = 0;", "UPDATE users SET login_count = (SELECT count(*) FROM logins);"),
    ("sql", "ALTER TABLE other ALTER a TYPE integer;", "ALTER TABLE other MODIFY a integer NOT NULL;"),
    ("sql", RENAMED_FIRST.format("chat"), RENAMED_FIRST.format("tag")),
    ("js", "await s3.send(new DeleteBucketCommand(a));", "await s3.send(new CreateBucketCommand(a));"),
    (
        "js",
        "await knex.schema.alterTable('users', t => { t.integer('score').notNullable().alter(); });",
        "await knex.schema.alterTable('users', t => { t.string('nick', 50).notNullable().alter(); });",
    ),
    ("dj.py", "User.objects.update(data='')", "User.objects.filter(data=None).update(data='')"),
    ("sql", "CALL add_roles();", "CALL add_tags();"),
    (
        "sql",
        "CREATE TRIGGER t AFTER INSERT ON tag BEGIN DELETE FROM users; END;",
        "CREATE TRIGGER t AFTER INSERT ON tag BEGIN INSERT INTO log VALUES (new.id); END;",
    ),
    ("py", "add_roles(op.get_bind())", "add_tags(op.get_bind())"),
    (
        "py",
        "op.alter_column('users', 'email', type_=sa.String(20))",
        "op.alter_column('users', 'email', type_=sa.String(400))",
    ),
    (
        "py",
        "op.execute(users.update().values(bio=''))",
        "op.execute(users.update().where(users.c.bio == None).values(bio=''))",
    ),
    (
        "py",
        "op.execute(users.update().where(users.c.role == 'a').values(bio='b'))",
        "op.execute(users.update().where(users.c.bio.is_(None)).values(bio='b'))",
    ),
    ("py", "redis.Redis().flushdb()", "redis.Redis().set('a', 1)"),
    ("py", "s3.delete_objects(Bucket='a', Delete=keys)", "s3.put_object(Bucket='a', Key='b')"),
    ("py", "es.indices.delete(index='orders')", "es.indices.create(index='orders')"),
    ("py", "db.users.update_many({}, {'$unset': {'bio': 1}})", "db.users.create_index('bio')"),
    ("py", "os.remove('/srv/data/app.db')", "shutil.rmtree('/tmp/build')"),
    ("py", "subprocess.run(['rm', '-rf', '/srv/uploads'])", "subprocess.run(['ls', '/srv/uploads'])"),
    ("dj.py", "User.objects.update(bio='')", "User.objects.filter(bio__isnull=True).update(bio='')"),
    ("dj.py", "User.objects.update(email=F('name'))", "User.objects.filter(email='').update(email=F('name'))"),
    (
        "dj.py",
        "for u in User.objects.all():\n        u.bio = u.bio[:9]\n        u.save()",
        "for u in User.objects.all():\n        if not u.bio:\n            u.bio = 'a'\n            u.save()",
    ),
    ("rb", "User.update_all(bio: nil)", "User.where(bio: nil).update_all(bio: '')"),
    (
        "rb",
        "User.find_each { |u| u.update!(role: 'a') }",
        "User.where(role: nil).find_each { |u| u.update!(role: 'a') }",
    ),
    ("rb", "change_column :users, :bio, :string, limit: 9", "change_column :users, :nick, :text"),
    ("rb", "AddRolesJob.perform_now", "AddTagsJob.perform_now"),
    ("rb", "Redis.current.del('carts')", "Rails.cache.clear"),
    ("js", "await addRoles(knex);", "await addTags(knex);"),
    ("js", "await knex('users').update({bio: ''});", "await knex('users').whereNull('bio').update({bio: ''});"),
    (
        "js",
        "await knex.schema.alterTable('users', t => { t.string('email', 9).alter(); });",
        "await knex.schema.alterTable('users', t => { t.text('email').alter(); });",
    ),
    (
        "js",
        "await db.collection('users').updateMany({}, {$set: {bio: ''}});",
        "await db.collection('users').updateMany({bio: {$exists: false}}, {$set: {bio: ''}});",
    ),
    (
        "php",
        "DB::table('users')->where('role', '=', 'a')->update(['bio' => DB::raw('name')]);",
        "DB::table('users')->whereNull('bio')->update(['bio' => str_replace(' ', '-', $op)]);",
    ),
    (
        "php",
        "Schema::table('users', function ($t) { $t->string('bio', 9)->change(); });",
        "Schema::table('users', function ($t) { $t->mediumText('bio')->change(); });",
    ),
    (
        "exs",
        "alter table(:users) do\n modify :id, :smallint\n end",
        "alter table(:users) do\n modify :age, :bigint\n end",
    ),
    (
        "cs",
        'b.AlterColumn<string>(name: "email", table: "users", maxLength: 9, oldMaxLength: 200);',
        'b.AlterColumn<string>(name: "email", table: "users", maxLength: 300, oldMaxLength: 200);',
    ),
]


def migration(suffix, step):
    return {f"migrations/009_next.{suffix}": FRAMES[suffix].format(step)}


@pytest.mark.parametrize(("suffix", "step"), [(suffix, step) for suffix, step, _ in TWINS])
def test_a_loss_is_found(suffix, step):
    message = said(BASE, migration(suffix, step))
    assert message
    assert "cannot parse" not in message


@pytest.mark.parametrize(("suffix", "step"), [(suffix, step) for suffix, _, step in TWINS])
def test_its_twin_is_quiet(suffix, step):
    assert said(BASE, migration(suffix, step)) == ""


def test_a_message_names_both_types_and_the_cascading_child():
    assert "from `varchar(200)` to `varchar(9)`" in said(BASE, migration("sql", ALTER + "email TYPE varchar(9);"))
    assert "also empties `message`" in said(BASE, migration("sql", REBUILD.format("chat", "SELECT *")))


def test_a_column_that_the_last_migration_added_may_be_filled():
    base = BASE | {"migrations/008_add.sql": "ALTER TABLE users ADD plan text;"}
    assert said(base, migration("sql", "UPDATE users SET plan = 'free';")) == ""


def test_alembic_migrations_are_ordered_by_their_links():
    def step(revision, parent, size):
        change = f"op.alter_column('t', 'c', type_=sa.String({size}))"
        text = f"revision = '{revision}'\ndown_revision = '{parent}'\ndef upgrade():\n    {change}\n"
        return {f"alembic/versions/{revision}_size.py": text}

    base = step("ff", "start", 300) | step("aa", "ff", 900)
    assert "from `String(900)`" in said(base, step("bb", "aa", 500))


@pytest.mark.parametrize(
    ("env", "step", "lost"),
    [
        ("from shop.db import engine", "alter_column('title', nullable=False)", True),
        ("from shop import db", "create_unique_constraint('one', ['title'])", True),
        ("from shop.db import engine", "add_column(sa.Column('seen', sa.Date))", False),
        ("from shop.roles import add_tags", "alter_column('title', nullable=False)", False),
        ("from shop import db\nrun('PRAGMA foreign_keys=OFF')", "alter_column('title', nullable=False)", False),
    ],
)
def test_alembics_batch_mode_empties_children_where_foreign_keys_are_on(env, step, lost):
    base = BASE | {"migrations/env.py": env, "shop/db.py": "engine.execute('PRAGMA foreign_keys=ON')"}
    change = migration("py", f"with op.batch_alter_table('chat') as batch:\n        batch.{step}")
    assert ("also empties `message`" in said(base, change)) == lost


def test_alembics_batch_mode_may_name_its_table_by_keyword():
    change = migration("py", "with op.batch_alter_table(table_name='chat', recreate='always'):\n        pass")
    assert "also empties `message`" in said(BASE, change)


def test_a_confirmation_is_tied_to_the_helper_that_deletes():
    change = migration("py", "add_roles(op.get_bind())")
    other = BASE | {"shop/roles.py": BASE["shop/roles.py"].replace("FROM roles", "FROM roles WHERE old")}
    assert scanned(BASE, change).fingerprint != scanned(other, change).fingerprint
