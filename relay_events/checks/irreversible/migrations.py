"""Decides whether a file is a migration, by its path and its content."""

import re
from pathlib import PurePosixPath

from relay_events.text import decode_unknown

_LANGUAGES = {
    ".py": "python",
    **dict.fromkeys((".rb", ".rake"), "ruby"),
    ".php": "php",
    ".go": "go",
    ".cs": "csharp",
    ".java": "java",
    ".rs": "rust",
    ".exs": "elixir",
    **dict.fromkeys((".js", ".cjs", ".mjs"), "javascript"),
    **dict.fromkeys((".ts", ".cts", ".mts"), "typescript"),
}
_SQL = {".sql", ".psql", ".pgsql", ".mysql", ".tsql", ".hql", ".ddl", ".cql", ".sqm"}
_CHANGELOGS = {".xml", ".yaml", ".yml", ".json"}
_SCRIPTS = {".sh", ".bash", ".kt", ".groovy", ".scala", ".clj", ".edn", ".pl", ".coffee", ".ex", ".fizz", ".swift"}
# Prose, pictures and data. A snapshot repeats the whole schema, so one `"for": "DELETE"` would flag every later one.
_NEVER_RUNS = re.compile(
    r"\.(mdx?|markdown|rst|txt|adoc|html?|astro|pdf|png|jpe?g|gif|webp|svg|csv|tsv|snap|map|pyc)$"
    r"|/(\d+_)?snapshot\.json$",
    re.I,
)

_FOLDER = re.compile(r"(^|[/_.-])(migrations?|migrate|alembic|flyway|liquibase)([_.-][^/]*)?/", re.I)
_DATABASE_FOLDERS = {"db", "database", "schema", "upgrades", "changelog"}
_VERSIONED = re.compile(r"(?:[vVmM]|Version)?_?\d|R__")
_NAMED_AS_ONE = re.compile(r"(?i:(db|schema)?[_-]?(migrations?|migrate))\.|\d{14}[_-]")
_TEST_FILE = re.compile(r"^(test_|tests?\.|conftest\.)|[._-](test|spec)\.\w+$|Tests?\.\w+$")
_TEST_FOLDER = re.compile(r"(^|/)(tests?|__tests__|spec|fixtures?|testdata)/")
_ROLLBACK_FILE = re.compile(r"(^|\.)(down|rollback|undo)\.sql$|^\d+[_-]down\.sql$|^U\d[\d._]*__", re.I)
# Laravel and Rails write these, and load them only into an empty database.
_DUMP = re.compile(r"(^|/)(database/schema/\w+-schema|db/\w*structure)\.sql$")
_NAMED_QUERIES = re.compile(r"^--\s*(name:|:name)\s", re.M)
_PARAMETER = re.compile(r"(?is)\bwhere\b.*[=<>(]\s*(\?|\$\d|:\w|@\w|%s|%\(\w+\)s)")
_CHANGES_SCHEMA = re.compile(r"\b(drop|alter|truncate)\s|\+goose|migrate:up", re.I)
_DATABASE_WORDS = re.compile(
    r"migrat|alembic|yoyo|knex|sequelize|sql|schema|\b(op|db|trx)[.(:]|truncate|delete\s+from|\.del\("
    r"|(drop|alter|remove)[\s_]*(table|column)|(?<!use)(?<!media)(?<!\bj)(?<!react-)query(?!selector)",
    re.I,
)
_CONTENT = {
    "python": r"^class \w+\(.*Migration\)|^[ \t]*operations\s*=\s*\[\s*migrations\.|^down_revision\b"
    r"|^from alembic import .*\bop\b|^(import|from) alembic\.op\b|^from yoyo import|^def upgrade\(\)",
    "ruby": r"^\s*class .*<\s*[\w:]*Migration\b|^Sequel\.migration",
    "php": r"(?i)\bextends\s+[\w\\]*Migration\b|\bfunction\s+up\s*\(",
    "javascript": r"\bexports\.up\s*=|\b(function|const|let|var|async)\s+up\b|\bMigrationInterface\b"
    r"|^\s*up\s*(:\s*(async|function|\()|\(.*\)\s*(:.*)?\{)",
    "go": r"\bgoose\.Add\w*Migration|\bgormigrate\.Migration\b|\bMigrations\.MustRegister",
    "csharp": r"\bvoid\s+Up\s*\(",
    "java": r"\b(extends|implements)\s+\w*JavaMigration\b|\bnew Migration\(\d",
    "rust": r"\bimpl\s+MigrationTrait\b",
    "elixir": r"\buse\s+Ecto\.Migration\b",
}
_CONTENT["typescript"] = _CONTENT["javascript"]


def recognise(path: str, content: bytes | None) -> tuple[str, str] | None:
    """What a migration is written in ("sql", "changelog" or a language), and its text. None for any other file."""
    file = PurePosixPath(path)
    suffix = file.suffix.lower()
    if file.stem.lower().endswith(".sql") and suffix not in (*_LANGUAGES, ".md"):
        suffix = ".sql"  # A template or a dialect: `1.sql.j2`, `1.sql.postgres`.
    placed = _is_placed_as_one(file)
    # Whatever has a version among the migrations is one, in a language that Relay knows or not.
    versioned = _FOLDER.search(path) and any(map(_VERSIONED.match, file.parts[-2:])) and not _NEVER_RUNS.search(path)
    if content is None or not (versioned or suffix in {*_LANGUAGES, *_SQL, *_CHANGELOGS, *_SCRIPTS}) or is_test(path):
        return None
    text = text_of(content)
    if suffix in _SQL:
        if _ROLLBACK_FILE.search(file.name) or _DUMP.search(path) or (not placed and _is_application_sql(file, text)):
            return None
        return "sql", text
    if written_in := _LANGUAGES.get(suffix):
        if not (placed or _reads_like_a_migration(text, written_in)) or path.endswith(".d.ts"):
            return None
        return written_in, text
    room = suffix == ".kt" and re.search(r":\s*Migration\(\d", text)
    if room or "databaseChangeLog" in text or (placed and (versioned or suffix in _SCRIPTS or "changeSet" in text)):
        return "changelog", text
    return None


def language(path: str) -> str | None:
    return _LANGUAGES.get(PurePosixPath(path).suffix.lower())


def is_sql(path: str) -> bool:
    return bool(_SQL.intersection(PurePosixPath(path.lower()).suffixes))


def may_be_one(path: str) -> bool:
    """Whether a file among migrations can be one, by its name alone."""
    runs = language(path) or is_sql(path) or PurePosixPath(path).suffix in _CHANGELOGS
    never = _NEVER_RUNS.search(path) or _ROLLBACK_FILE.search(path.rpartition("/")[2]) or is_test(path)
    return bool(runs) and not never and not path.endswith(("__init__.py", ".Designer.cs", "Snapshot.cs"))


def is_versioned(path: str) -> bool:
    """Whether the file is one step of a history, which runs once, rather than a statement of what should be."""
    file = PurePosixPath(path)
    return _is_placed_as_one(file) or bool(_VERSIONED.match(file.name))


def text_of(content: bytes) -> str:
    return re.sub(r"\r\n?", "\n", decode_unknown(content)).replace("\ufeff", "")


def _is_placed_as_one(file: PurePosixPath) -> bool:
    """A name such as `drop_ab_test.py` may be a test's or a migration's: a version, or else the content, decides."""
    if _NAMED_AS_ONE.match(file.name):
        return True
    if _VERSIONED.match(file.name):
        return bool(_FOLDER.search(str(file)) or _DATABASE_FOLDERS.intersection(file.parts))
    return bool(_FOLDER.search(str(file))) and not _TEST_FILE.search(file.name)


def _reads_like_a_migration(text: str, language: str) -> bool:
    """A mouse handler may be called `up` too, so there must also be some sign of a database."""
    return not is_bundle(text) and bool(re.search(_CONTENT[language], text, re.M) and _DATABASE_WORDS.search(text))


def is_bundle(text: str) -> bool:
    """Whether a program is a minifier's output, which holds every word and takes seconds to parse."""
    return len(text) > 20_000 and len(text) > 300 * text.count("\n")


def is_test(path: str) -> bool:
    file = PurePosixPath(path)
    if _TEST_FOLDER.search(path):
        return bool(_TEST_FILE.search(file.name)) or not _FOLDER.search(path)
    return file.name.endswith("_test.go")


def _is_application_sql(file: PurePosixPath, text: str) -> bool:
    queries = "queries" in file.parts or _NAMED_QUERIES.search(text) or _has_parameters(text)
    return bool(queries) and not _VERSIONED.match(file.name) and not _CHANGES_SCHEMA.search(text)


def _has_parameters(text: str) -> bool:
    """Whether each statement that writes picks its rows by a value that a program gives it."""
    writes = [each for each in text.split(";") if re.search(r"(?i)\b(delete|update)\s", each)]
    return bool(writes) and all(map(_PARAMETER.search, writes)) and not re.search(r"(?i)\b(create|declare)\s", text)
