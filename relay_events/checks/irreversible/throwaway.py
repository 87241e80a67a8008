"""Tells what is meant for tests or a developer's machine, where data is made to be thrown away."""

import re

from relay_events.checks.irreversible import migrations
from relay_events.checks.irreversible.vocabulary import words

_REHEARSAL = re.compile(
    r"\b(tests?|testing|testdb|(py|unit)test|conftest|specs?|e e|ci|dev|devel|development|devcontainer|local|debug"
    r"|demos?"
    r"|examples?|samples?|mocks?|fake|dummy|bench|benchmarks?|cypress|playwright|tear ?down|fixtures?|smoke|docs?"
    r"|vendor|node modules|preview)\b"
)
SCRATCH = re.compile(
    r"(?<![a-z])(te?mp\w*|cache[sd]?|build|dist|out(put)?|logs?|pid|lock|node_modules|__pycache__|coverage"
    r"|scratch)(?![a-z])",
    re.I,
)
"""Names of files and keys that hold nothing for good."""
_EXAMPLES = re.compile(
    r"^docs?/|(^|/)(\.devcontainer|(__)?tests?(__)?|spec|testdata|fixtures?|e2e|examples?|samples?|vendor"
    r"|node_modules)/"
)
_LIVE = re.compile(r"\b(prod|production|live|staging|deploy|release)\b")


def is_named_as_one(name: str) -> bool:
    """For a job, a function, a target or a database: `test_shop` is, and `deploy_after_tests` is not."""
    phrase = " ".join(words(name))
    return bool(_REHEARSAL.search(phrase)) and not _LIVE.search(phrase)


def is_placed_as_one(path: str) -> bool:
    """A shared environment called `dev` holds data that people would miss, and `ci/` may hold a deploy."""
    folder, _, name = path.rpartition("/")
    shared = re.sub(r"(?<![a-z])(envs?|environments|overlays|clusters|terraform|infra|live)/(dev\w*|demo)", "", folder)
    if migrations.is_test(path) or is_named_as_one(name):
        return True
    return is_named_as_one(re.sub(r"\bci\b|\bcom/example\b", "", shared)) and not _LIVE.search(" ".join(words(name)))


def is_an_example(path: str) -> bool:
    """For a declaration, where `docs-site/` or `local.tf` is real: only a whole folder's name counts."""
    name = path.rpartition("/")[2]
    if "compose" in name or "values" in name or migrations.language(path):
        return is_placed_as_one(name) or is_an_example(path.removesuffix(name))
    return bool(_EXAMPLES.search(path)) or (migrations.is_sql(path) and is_placed_as_one(path))


def guards(condition: str) -> bool:
    """Whether what a condition guards never runs in production."""
    negated = bool(re.search(r"!|\b(not|unless|ne)\b", condition))
    live = bool(re.search(r"(?i)(?<![a-z])prod(uction)?(?![a-z])", condition))
    return live if negated else not live and is_named_as_one(condition)
