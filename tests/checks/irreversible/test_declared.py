"""Declared schemas and infrastructure. Each row is a file, a part of it, and what takes its place."""

import pytest

from tests.checks.irreversible.diffs import said

ROLE = 'resource "aws_iam_role" "web" {\n  name = "web"\n}\n'
DATABASE = 'resource "aws_db_instance" "main" {\n  identifier = "shop"\n  instance_class = "small"\n}\n'
MODULE = 'module "orders" {\n  source = "./modules/store"\n}\n'
CLAIM = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: data\nspec:\n  storageClassName: ssd\n"
SERVICE = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\n"
SET = "apiVersion: apps/v1\nkind: StatefulSet\nmetadata:\n  name: db\nspec:\n  replicas: 1\n  volumeClaimTemplates:\n"
BASE = {
    "infra/main.tf": DATABASE + ROLE + MODULE + 'module "net" {\n  source = "./modules/net"\n}\n',
    "infra/disks.tf": 'variable "disks" {\n  default = 3\n}\n'
    'resource "google_compute_disk" "d" {\n  count = var.disks\n}\n'
    'resource "aws_s3_bucket" "b" {\n  for_each = toset(["a", "b"])\n}\n'
    'resource "aws_instance" "web" {\n  count = 4\n}\n',
    "infra/acme.tf": 'resource "acme_ledger_store" "a" {\n  storage_gb = 9\n}\nresource "acme_dns_record" "b" {\n}\n',
    "infra/modules/store/main.tf": 'resource "aws_dynamodb_table" "t" {\n  hash_key = "id"\n}\n',
    "infra/modules/net/main.tf": ROLE,
    "json/main.tf.json": '{"resource": {"aws_s3_bucket": {"a": {"bucket": "a"}}, "aws_vpc": {"b": {"name": "b"}}}}',
    "k8s/all.yaml": f"{CLAIM}---\n{SERVICE}---\n{SET}    - metadata:\n        name: pg\n",
    "k8s/kustomization.yaml": "resources:\n  - claim.yaml\n  - service.yaml\n",
    "k8s/claim.yaml": CLAIM.replace("data", "media"),
    "k8s/service.yaml": SERVICE,
    "chart/values.yaml": "persistence:\n  enabled: true\ningress:\n  enabled: yes\n",
    "chart/templates/claim.yaml": "{{- if .Values.on }}\n" + CLAIM.replace("data", "{{ .Name }}") + "{{- end }}\n",
    "stack.yaml": "Resources:\n  Db:\n    Type: AWS::DynamoDB::Table\n    Properties:\n      TableName: !Sub a\n"
    "      BillingMode: fixed\n  Kept:\n    Type: AWS::S3::Bucket\n    DeletionPolicy: Retain\n",
    "stack.json": '{"Resources": {"A": {"Type": "AWS::EFS::FileSystem"}, "B": {"Type": "AWS::SNS::Topic"}}}',
    "compose.yaml": "services:\n  db:\n    image: postgres:16\n    volumes:\n      - pg:/var/lib/postgresql/data\n"
    "volumes:\n  pg:\n",
    "main.bicep": "resource a 'Microsoft.Storage/storageAccounts@2023' = {\n  name: 'files'\n  kind: 'V1'\n}\n",
    "lib/stack.ts": "import * as s3 from 'aws-cdk-lib/aws-s3';\n"
    "new s3.Bucket(this, 'Files');\nnew sns.Topic(this, 'T');\n",
    "__main__.py": "import pulumi_aws as aws\naws.rds.Instance('db')\naws.ec2.Vpc('net')\n",
    "render.yaml": "databases:\n  - name: shop\n    plan: free\n",
    "schema.sql": "CREATE TABLE users (id int, email varchar(90));\nCREATE INDEX a ON users (id);\n",
    "schema.hcl": 'table "users" {\n  column "id" {\n    type = int\n  }\n  column "bio" {\n    type = text\n  }\n}\n',
    "prisma/schema.prisma": "model User {\n  id Int @id\n  bio String @db.VarChar(90)\n}\n",
    "src/schema.ts": "import 'drizzle-orm';\nexport const a = pgTable('a', { id: serial('id'), bio: text('bio') });\n",
    "db/Schemafile": "create_table 'users' do |t|\n  t.string 'bio'\n  t.index 'id'\nend\n",
}
LOSSES = [
    ("infra/main.tf", '"shop"', '"store"'),
    ("infra/main.tf", '"main"', '"primary"'),
    ("infra/main.tf", MODULE, ""),
    ("infra/main.tf", DATABASE, f"/*\n{DATABASE}*/\n"),
    ("infra/main.tf", "  identifier", "  count = var.on ? 1 : 0\n  identifier"),
    ("infra/main.tf", "  identifier", "  storage_encrypted = true\n  identifier"),
    ("infra/disks.tf", "= 3", "= 2"),
    ("infra/disks.tf", ', "b"]', "]"),
    ("infra/acme.tf", 'resource "acme_ledger_store" "a" {\n  storage_gb = 9\n}\n', ""),
    ("infra/modules/store/main.tf", '"id"', '"key"'),
    ("json/main.tf.json", '"aws_s3_bucket": {"a": {"bucket": "a"}}, ', ""),
    ("k8s/all.yaml", CLAIM, ""),
    ("k8s/all.yaml", "ssd", "hdd"),
    ("k8s/all.yaml", "name: pg", "name: sql"),
    ("k8s/kustomization.yaml", "  - claim.yaml\n", ""),
    ("chart/values.yaml", "true", "false"),
    ("chart/templates/claim.yaml", BASE["chart/templates/claim.yaml"], ""),
    ("stack.yaml", "Db:", "Orders:"),
    ("stack.yaml", "!Sub a", "!Sub b"),
    ("stack.json", '"A": {"Type": "AWS::EFS::FileSystem"}, ', ""),
    ("compose.yaml", "    volumes:\n      - pg:/var/lib/postgresql/data\n", ""),
    ("main.bicep", "files", "blobs"),
    ("lib/stack.ts", "new s3.Bucket(this, 'Files');", ""),
    ("__main__.py", "'db'", "'main'"),
    ("render.yaml", "shop", "store"),
    ("schema.sql", ", email varchar(90)", ""),
    ("schema.sql", "90", "9"),
    ("schema.hcl", '"bio"', '"about"'),
    ("prisma/schema.prisma", "90", "9"),
    ("src/schema.ts", ", bio: text('bio')", ""),
    ("db/Schemafile", "  t.string 'bio'\n", ""),
]
TWINS = [
    ("infra/main.tf", '"small"', '"large"'),
    ("infra/main.tf", ROLE, ""),
    ("infra/main.tf", 'module "net" {\n  source = "./modules/net"\n}\n', ""),
    (
        "infra/main.tf",
        DATABASE,
        DATABASE.replace("main", "a") + "moved {\n  from = aws_db_instance.main\n  to = aws_db_instance.a\n}\n",
    ),
    (
        "infra/main.tf",
        DATABASE,
        "removed {\n  from = aws_db_instance.main\n  lifecycle {\n    destroy = false\n  }\n}\n",
    ),
    ("infra/disks.tf", "= 3", "= 5"),
    ("infra/disks.tf", "= 4", "= 1"),
    ("infra/disks.tf", '"b"]', '"b", "c"]'),
    ("infra/acme.tf", 'resource "acme_dns_record" "b" {\n}\n', ""),
    ("json/main.tf.json", ', "aws_vpc": {"b": {"name": "b"}}', ""),
    ("k8s/all.yaml", SERVICE, ""),
    ("k8s/all.yaml", "replicas: 1", "replicas: 3"),
    ("k8s/kustomization.yaml", "  - service.yaml\n", ""),
    ("chart/values.yaml", "yes", "false"),
    ("stack.yaml", "fixed", "metered"),
    ("stack.yaml", "  Kept:\n    Type: AWS::S3::Bucket\n    DeletionPolicy: Retain\n", ""),
    ("stack.json", ', "B": {"Type": "AWS::SNS::Topic"}', ""),
    ("compose.yaml", "postgres:16", "postgres:16.2"),
    ("main.bicep", "V1", "V2"),
    ("lib/stack.ts", "new sns.Topic(this, 'T');", ""),
    ("__main__.py", "'net'", "'main'"),
    ("render.yaml", "free", "pro"),
    ("schema.sql", "CREATE INDEX a ON users (id);", ""),
    ("schema.sql", "90)", "900), age int"),
    ("schema.hcl", "= int", "= bigint"),
    ("prisma/schema.prisma", "90", "900"),
    ("src/schema.ts", "bio: text", "about: text"),
    ("db/Schemafile", "  t.index 'id'\n", ""),
]


def edited(path, old, new):
    assert old in BASE[path]
    return said(BASE, {path: BASE[path].replace(old, new) or None})


@pytest.mark.parametrize(("path", "old", "new"), LOSSES)
def test_a_loss_is_found(path, old, new):
    assert edited(path, old, new)


@pytest.mark.parametrize(("path", "old", "new"), TWINS)
def test_its_twin_is_quiet(path, old, new):
    assert edited(path, old, new) == ""


@pytest.mark.parametrize(
    ("path", "part", "target"), [("infra/main.tf", DATABASE, "infra/db.tf"), ("k8s/all.yaml", CLAIM, "k8s/data.yaml")]
)
def test_a_store_may_move_to_another_file(path, part, target):
    assert said(BASE, {path: BASE[path].replace(part, ""), target: part}) == ""


@pytest.mark.parametrize(
    ("path", "text", "lost"),
    [
        ("infra/docs-site/local.tf", DATABASE, True),
        ("examples/simple/main.tf", DATABASE, False),
        ("a.tf", 'module "shop" {\n  source = "acme/platform/aws"\n}\n', True),
        ("a.tf", 'module "shop" {\n  source = "acme/vpc/aws"\n}\n', False),
        ("k8s/db.yaml", SET, True),
        ("k8s/db.yaml", SET.replace("StatefulSet", "Deployment"), False),
    ],
)
def test_a_deleted_file(path, text, lost):
    assert bool(said({path: text}, {path: None})) == lost


def test_a_migration_speaks_for_its_schema():
    renamed = {
        "schema.sql": BASE["schema.sql"].replace("email", "mail"),
        "migrations/2_mail.sql": "ALTER TABLE users RENAME email TO mail;",
    }
    assert said(BASE, renamed) == ""
