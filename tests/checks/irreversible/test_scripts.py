"""Deploy scripts, seeds and start-up code, each beside a twin that loses nothing."""

import pytest

from tests.checks.irreversible.diffs import said

WORKFLOW = "jobs:\n  {}:\n    steps:\n      - run: {}\n"
JOB = "apiVersion: batch/v1\nkind: Job\nspec:\n  template:\n    spec:\n      containers:\n        - command: {}\n"
DESTRUCTIVE = [
    ("deploy.sh", 'psql "$DATABASE_URL" <<SQL\nTRUNCATE orders;\nSQL\n'),
    ("scripts/release.sh", "echo 'DELETE FROM orders' | mysql shop\n"),
    ("scripts/release.sh", "psql -c \"UPDATE users SET email = ''\"\n"),
    ("bin/release", "#!/bin/bash\nbundle exec rails db:schema:load\n"),
    ("ops/rollout.sh", "aws s3 rm s3://shop-uploads --recursive\n"),
    ("ops/rollout.sh", "aws s3 sync ./empty s3://shop-uploads --delete\n"),
    ("ops/rollout.sh", "ssh web 'rm -rf /var/lib/postgresql'\n"),
    ("ops/rollout.sh", "docker compose down --volumes\n"),
    ("ops/rollout.sh", "kubectl -n shop delete pvc data\n"),
    ("ops/rollout.sh", "terraform apply -replace=aws_db_instance.main\n"),
    ("app/startup.py", "def run(db):\n    db.execute('UPDATE users SET email = NULL')\n"),
    ("docker-entrypoint.sh", 'python manage.py flush --noinput\nexec "$@"\n'),
    ("deploy.ps1", 'sqlcmd -Q "DROP TABLE orders"\n'),
    ("Procfile", "release: npx prisma migrate reset --force\nweb: node app.js\n"),
    ("Dockerfile", 'FROM php\nCMD ["sh", "-c", "php artisan migrate:fresh && php-fpm"]\n'),
    ("Makefile", "deploy: wipe\n\t./up\nwipe:\n\tdropdb shop\n"),
    ("package.json", '{"scripts": {"start": "prisma db push --accept-data-loss && node ."}}'),
    ("fly.toml", '[deploy]\nrelease_command = "bin/rails db:reset"\n'),
    (".github/workflows/ship.yml", WORKFLOW.format("deploy", "redis-cli -h $HOST FLUSHALL")),
    (".gitlab-ci.yml", "deploy:\n  script:\n    - terraform destroy -auto-approve\n"),
    ("k8s/job.yaml", JOB.format('["psql", "-c", "DROP TABLE orders"]')),
    ("ansible/site.yml", "- hosts: db\n  tasks:\n    - postgresql_db:\n        name: shop\n        state: absent\n"),
    ("scripts/deploy.py", "import os\nos.system('dropdb shop')\n"),
    ("scripts/deploy.py", "import subprocess\nsubprocess.run(['psql', '-c', 'DROP TABLE orders'])\n"),
    ("scripts/deploy.py", "import subprocess\nsubprocess.run(['redis-cli', 'flushall'])\n"),
    ("config/deploy.rb", "task :wipe do\n  execute 'rake db:drop'\nend\n"),
    ("db/seeds.rb", "[Order, User].each(&:destroy_all)\n"),
    ("db/seeds/users.js", "exports.seed = async (knex) => { await knex('users').del(); };\n"),
    ("prisma/seed.ts", "async function main() { await prisma.user.deleteMany(); }\nmain();\n"),
    ("database/seeders/UserSeeder.php", "<?php class UserSeeder { function run() { User::truncate(); } }"),
    ("priv/repo/seeds.exs", "Repo.delete_all(User)\n"),
    (
        "shop/management/commands/seed.py",
        "class Command:\n    def handle(self):\n        User.objects.all().delete()\n",
    ),
    ("db/seed.sql", "TRUNCATE users;\n"),
    ("app/main.py", "@app.on_event('startup')\ndef go():\n    Base.metadata.drop_all(engine)\n"),
    ("app/db.py", "def init_db(conn):\n    conn.execute('DROP TABLE IF EXISTS orders')\n"),
    ("shop/apps.py", "class Shop(AppConfig):\n    def ready(self):\n        Order.objects.all().delete()\n"),
    ("src/server.js", "sequelize.sync({ force: true }).then(() => app.listen(80));\n"),
    ("src/index.ts", "await mongoose.connection.dropDatabase();\n"),
    ("config/initializers/clean.rb", "Order.delete_all\n"),
    ("cmd/shop/main.go", 'package main\nfunc main() { db.Exec("TRUNCATE orders") }\n'),
    ("cmd/shop/main.go", "package main\nfunc main() { db.Migrator().DropTable(&Order{}) }\n"),
    ("src/main.rs", 'fn main() { conn.execute("DROP TABLE orders", []); }\n'),
    ("Program.cs", "db.Database.EnsureDeleted();\n"),
    ("src/Boot.java", "class Boot { @PostConstruct void go() { orders.deleteAll(); } }"),
    ("src/main/App.kt", 'fun main() { jdbc.execute("DROP TABLE orders") }\n'),
    ("lib/shop/application.ex", "defmodule A do\n  def start(_, _) do\n    Repo.delete_all(Order)\n  end\nend\n"),
    ("src/main/resources/application.properties", "spring.jpa.hibernate.ddl-auto=create-drop\n"),
    ("src/data-source.ts", "export default new DataSource({ dropSchema: true });\n"),
]
HARMLESS = [
    ("deploy.sh", "# never DROP TABLE orders\necho 'no psql DROP TABLE orders here'\nrm -rf dist node_modules\n"),
    ("deploy.sh", "psql -c 'DROP INDEX a'\npython manage.py migrate\nkubectl delete pod web\ndocker compose down\n"),
    ("deploy.sh", "aws s3 sync dist s3://shop-site --delete\nrsync -a --delete build/ web:/var/www/html\n"),
    ("deploy.sh", 'psql -c "UPDATE users SET plan = 1 WHERE plan IS NULL"\n'),
    ("scripts/test.sh", "dropdb shop\n"),
    ("scripts/setup.sh", "dropdb shop_test\n"),
    ("Makefile", "test:\n\tdropdb shop\ndeploy:\n\t./up\n"),
    ("package.json", '{"scripts": {"pretest": "prisma migrate reset --force", "start": "node ."}}'),
    (".github/workflows/ci.yml", WORKFLOW.format("test", "bin/rails db:reset")),
    ("docs/deploy.md", "Run `dropdb shop`.\n"),
    ("db/seeds.rb", "Role.find_or_create_by!(name: 'admin')\n"),
    ("db/seeds.rb", "User.delete_all if Rails.env.development?\n"),
    ("prisma/seed.ts", "await prisma.role.upsert({ where: { id: 1 }, update: {}, create: { id: 1 } });\n"),
    ("tests/conftest.py", "def db():\n    yield\n    Base.metadata.drop_all(engine)\n"),
    ("src/orders.test.js", "afterEach(() => knex('orders').truncate());\n"),
    ("shop/orders_test.go", 'package shop\nfunc TestMain() { db.Exec("TRUNCATE orders") }\n'),
    ("app/orders.py", "def cancel(db, id):\n    db.execute('DELETE FROM orders WHERE id = ?', [id])\n"),
    ("app/main.py", "@app.delete('/cart')\ndef empty():\n    db.execute('DELETE FROM cart')\n"),
    ("app/main.py", "def main():\n    db.execute('DELETE FROM sessions WHERE expires < now()')\n    db.create_all()\n"),
    ("app/controllers/carts_controller.rb", "class C\n  def destroy\n    cart.items.delete_all\n  end\nend\n"),
    ("src/server.js", "app.delete('/a', () => knex('cart').del());\nsequelize.sync();\n"),
    ("src/title.ts", "export const style = 'truncate text-sm';\n"),
    ("lib/shop/carts.ex", "defmodule Carts do\n  @spec empty() :: a\n  def empty(), do: Repo.delete_all(Cart)\nend\n"),
    ("database/schema/mysql-schema.sql", "DROP TABLE IF EXISTS a;\nCREATE TABLE a (id int);\n"),
    ("config/routes.rb", "resources :tags do\n  delete :destroy_all, on: :collection\nend\n"),
    ("db/queries/orders.sql", "-- name: Cancel :exec\nDELETE FROM orders WHERE id = $1;\n"),
    ("app/sql/cancel_order.sql", "DELETE FROM orders WHERE id = :id;\n"),
    ("app/sql/rename_user.sql", "UPDATE users SET bio = ? WHERE email = ?;\n"),
    ("src/main/resources/application.properties", "spring.jpa.hibernate.ddl-auto=validate\n"),
    ("src/test/resources/application.properties", "spring.jpa.hibernate.ddl-auto=create-drop\n"),
]


@pytest.mark.parametrize(("path", "text"), DESTRUCTIVE)
def test_a_loss_is_found(path, text):
    assert said({}, {path: text})


@pytest.mark.parametrize(("path", "text"), HARMLESS)
def test_its_twin_is_quiet(path, text):
    assert said({}, {path: text}) == ""


def test_an_edit_is_blamed_only_for_what_it_adds():
    assert said({"deploy.sh": "dropdb shop\n"}, {"deploy.sh": "set -e\ndropdb shop\n"}) == ""


def test_taking_away_a_guard_counts():
    assert said({"db/seeds.rb": "User.delete_all if Rails.env.test?\n"}, {"db/seeds.rb": "User.delete_all\n"})


def test_a_script_that_a_deploy_now_runs_is_read():
    base = {"tools/tidy.sql": "TRUNCATE orders;", "deploy.sh": "true\n"}
    assert "through `tools/tidy.sql`" in said(base, {"deploy.sh": "psql -f tools/tidy.sql\n"})


def test_a_helper_that_start_up_code_now_runs_is_read():
    base = {"app/store.py": "def prepare(db):\n    db.execute('TRUNCATE orders')\n"}
    main = "from app.store import prepare\n\ndef create_app():\n    prepare(db)\n"
    assert "through `app/store.py`" in said(base, {"app/main.py": main})


def test_a_helper_that_start_up_code_already_runs_is_read_when_it_changes():
    base = {
        "app/main.py": "from app.store import prepare\nprepare(db)\n",
        "app/store.py": "def prepare(db):\n    pass\n",
    }
    helper = "def {}(db):\n    db.execute('TRUNCATE orders')\n"
    assert "`app/main.py` runs" in said(base, {"app/store.py": helper.format("prepare")})
    assert said(base, {"app/store.py": base["app/store.py"] + helper.format("empty_cart")}) == ""


def test_a_call_far_from_the_function_that_deletes_counts():
    text = "def tidy(db):\n    db.execute('TRUNCATE orders')\n" + "x = 1\n" * 99 + "def main():\n    serve()\n"
    assert said({"shop/run.py": text}, {"shop/run.py": text + "    tidy(db)\n"})


def test_an_old_overwrite_that_is_aimed_at_another_table_is_new():
    script = 'psql -c "UPDATE {} SET email = NULL"\n'
    old = {"deploy.sh": script.format("invitations")}
    assert "`email` of `users`" in said(old, {"deploy.sh": script.format("users")})
    assert not said(old, {"deploy.sh": "echo start\n" + old["deploy.sh"]})
