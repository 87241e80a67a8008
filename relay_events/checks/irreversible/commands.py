"""Shell commands that destroy stored data."""

import re

from relay_events.checks.irreversible import throwaway
from relay_events.checks.irreversible.throwaway import SCRATCH

SQL_CLIENT = re.compile(
    r"\b(psql|mysql|mariadb|sqlite3?|sqlcmd|sqlplus|clickhouse|cqlsh|cockroach|snowsql|duckdb|dbshell|bq|pg:psql|turso"
    r"|db[ :](execute|query)|d1 execute|run-sql)\b"
)
# In each rule a space stands for any further words of the same command.
_DATABASES = [
    r"dropdb\s+\S",
    r"mysqladmin drop\b",
    r"pg_restore (--clean|-[a-zA-Z]*c[a-zA-Z]*)\b",
    r"mongorestore --drop\b",
    r"mongoimport --drop\b",
    r"mongo(sh)?\b[\s\S]*\.(drop|dropDatabase|deleteMany|remove)\(",
    r"(redis|valkey)-cli (?i:flushall|flushdb|del|unlink)\b",
    r"db:(drop|reset|purge|wipe|truncate_all|setup|schema:load|structure:load|seed:replant|migrate:(reset|redo"
    r"|undo))\b",
    r"(rails|rake) db:(rollback|migrate:down)\b",
    r"migrate:(fresh|refresh|reset|rollback)\b",
    r"migration:(fresh|refresh|reset|revert)\b",
    r"(schema|database):(drop|fresh)\b",
    r"schema:sync\b",
    r"doctrine:(fixtures:load(?!.*--append)|schema:update --force)",
    r"ecto\.(drop|reset|rollback)\b",
    r"(manage\.py|django-admin) (flush|reset_db|reset_schema|zero)(?![\w-])",
    r"(alembic|flask\s+db) downgrade\b",
    r"(prisma|supabase|airflow|diesel|sqlx|dbmate|goose|migrate|ef)\s(?:[^;&|\n]*\s)?(reset|drop|down)(?![\w-])",
    r"(prisma|drizzle-kit) push --(force|accept-data-loss)",
    r"atlas schema clean\b",
    r"flyway[^;&|\n]*[\s:]clean\b|flywayClean\b",
    r"liquibase[^;&|\n]*drop-?[aA]ll\b",
    r"pg:reset\b",
    r"wp db (reset|drop|clean)\b",
]
_INFRASTRUCTURE = [
    r"(terraform|tofu|terragrunt|pulumi|cdk|cdktf) -?destroy\b",
    r"(terraform|tofu) (taint\s+|-replace[=\s])\S*(db|rds|sql|volume|disk|bucket)",
    r"(serverless|sls)\s+remove\b",
    r"(heroku|fly|flyctl) (addons|apps|volumes?|postgres)[:\s]destroy\b",
    r"(kubectl|oc) delete (\w+,)*(pvc|pv|persistentvolume\w*|ns|namespaces?|statefulsets?|sts|crds?)(?![\w-])",
    r"helm (uninstall|delete)\b",
    r"(docker|podman)[^;&|\n]*\sdown (-v|--volumes)\b",
    r"(docker|podman) (volume\s+(rm|remove|prune)|prune --volumes)\b",
    r"aws delete-(db-(instance|cluster|snapshot)|table|bucket|volume|file-system|stack|objects?|snapshot|queue|stream"
    r"|user-pool|cache-cluster|replication-group)(?![\w-])",
    r"aws purge-queue\b",
    r"(gcloud|az|doctl) (sql|spanner|bigtable|firestore|disks?|buckets|storage|group|postgres|mysql|cosmosdb|databases)"
    r" delete\b",
    r"bq rm\b",
    r"(\w+_(db|table|schema|bucket|volume|vol)|rds_\w+|lvol) state=absent",
    r"kafka-topics[\w.]* --delete\b",
    r"rabbitmqctl (purge_queue|delete_queue|reset)\b",
    r"curl (-X\s*|--request\s+)['\"]?DELETE\b[^;&|\n]*(:9200|(?i:elastic|opensearch|\bes_))",
    r"curl [^;&|\n]*_delete_by_query",
    r"(mkfs(\.\w+)?|wipefs|lvremove|zfs\s+destroy)\s",
    r"dd of=/dev/(sd|nvme|xvd|vd)",
]
_BUCKETS = [r"(s3|s3cmd|gsutil|mc|rclone|gcloud\s+storage) (rm|rb|del|purge|delete)\s"]


def _any_of(rules: list[str]) -> re.Pattern[str]:
    return re.compile(r"(?<![\w-])(?:" + "|".join(rules).replace(" ", r"\s(?:[^;&|\n]{0,300}?\s)?") + ")")


_DESTROYS, _EMPTIES_A_BUCKET = _any_of(_DATABASES + _INFRASTRUCTURE), _any_of(_BUCKETS)
_REMOVES_FILES = re.compile(r"(?<![\w.-])(?:rm|shred|Remove-Item)\s([^;&|\n]*)|\bfind\s(\S+)[^;&|\n]*-delete\b")
_MIRRORS = re.compile(r"\br?sync\s[^;&|\n]*--delete\b[^;&|\n]*")
_DATA = re.compile(
    r"(?<![a-z])(uploads?|media|storage|attachments|backups?|pgdata|volumes?|avatars|invoices|documents)(?![a-z])"
    r"|(^|/(var|srv|mnt|opt|app|home)\b.*)/(data|db)\b|/var/lib/(postgres|mysql|maria|mongo|redis|elastic|rabbit|etcd)"
    r"|(data|db)_?(dir|path|file)|\.(sqlite3?|db|rdb|aof)\b",
    re.I,
)
_PROGRAM = re.compile(
    r"(\S*/)?(rm|dropdb|mysqladmin|pg_restore|mongo\w*|\w+-cli|rails|rake|bundle|php|python3?|npx|yarn|pnpm|mix|alembic"
    r"|flyway|terraform|tofu|pulumi|heroku|kubectl|helm|docker|aws|gcloud|gsutil|az|curl|sudo|ssh) "
)
_TRIAL = re.compile(r"--dry-?run|--help\b|\bplan\s+-destroy|--pretend")


def destroys(command: str) -> bool:
    """Whether a command loses data that is not plainly a test's."""
    removed = (word for found in _REMOVES_FILES.finditer(command) for word in (found[1] or found[2]).split())
    mirrored = ([word for word in found.split() if word[0] != "-"][-1] for found in _MIRRORS.findall(command))
    loses = (
        _DESTROYS.search(command)
        or (_EMPTIES_A_BUCKET.search(command) and not SCRATCH.search(command))
        or any(map(is_data, (*removed, *mirrored)))
    )
    return bool(loses) and not is_a_trial(command)


def starts_a_loss(command: str) -> bool:
    """The same for words that may be any list's, of which the first must be a program."""
    return bool(_PROGRAM.match(command)) and destroys(command)


def is_a_trial(command: str) -> bool:
    named = re.sub(r"/dev/\w+|/local/|\b(example\.\w+|npm ci)|--(no|omit)\S*|^\s*(test|local)\s|\.local\b", "", command)
    return bool(_TRIAL.search(command)) or throwaway.is_named_as_one(named)


def is_data(path: str) -> bool:
    """Whether a path is named like something that no build can make again."""
    return bool(_DATA.search(path.strip("'\""))) and not SCRATCH.search(path) and "framework/" not in path
