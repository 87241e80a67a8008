"""Finds the shell commands that a deploy runs inside other files: pipelines, manifests, Makefiles and the like."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from relay_events.checks.irreversible import documents, throwaway
from relay_events.checks.irreversible.documents import at, flat, mapping, sequence
from relay_events.checks.irreversible.vocabulary import words

_SHELL = (".sh", ".bash", ".zsh", ".ksh", ".ps1", ".bat", ".cmd", ".sh.j2", ".sh.tpl", ".sh.erb")
_RECIPES = re.compile(r"(gnu)?makefile|.*\.mk|\.?justfile", re.I)
_LINES = re.compile(
    r"(procfile|dockerfile|containerfile|jenkinsfile|crontab)(\..*)?|.*\.(dockerfile|service|cron)", re.I
)
_PIPELINE = re.compile(
    r"\.github/|\.circleci/|\.buildkite/|gitlab-ci|pipelines?\.ya?ml|\.(travis|drone|woodpecker)|Taskfile"
)
_DEPLOYS = re.compile(
    r"\b((pre|post)?(deploy\w*|release|start|install|build|migrate)|prod|production|staging|rollout|ship|upgrade"
    r"|serve|cd)\b"
)
_DEPLOY_JOB = re.compile(r"\b((pre|post)?deploy\w*|release|prod|production|staging|rollout|ship|cd)\b")
_COMMAND_KEY = re.compile(
    r"(.*[_.-])?(run|scripts?|cmds?|commands?|args|entrypoint|shell|bash|raw|inline|hooks?)", re.I
)
_HAS_COMMANDS = re.compile(
    r"(?:[rR]un|[sS]cripts?|[cC]mds?|[cC]ommands?|args|entry[pP]oint|shell|bash|raw|inline|[hH]ooks?|_query"
    r"|\.sh)\"?:|absent"
)
_ANSIBLE_STORE = re.compile(r"(\w+\.)*(\w+_(db|table|schema|bucket|volume|vol)|rds_\w+|lvol)")
_MODULE_QUERY = re.compile(r"(\w+\.)*\w+_query")


def is_one(path: str) -> bool:
    """Whether a file of this name can hold commands."""
    name = PurePosixPath(path).name
    known = path.endswith((*_SHELL, *documents.SUFFIXES, ".toml", ".tf"))
    return known or "." not in name or bool(_RECIPES.fullmatch(name) or _LINES.fullmatch(name))


def is_pipeline(path: str) -> bool:
    return bool(_PIPELINE.search(path))


def scripts(path: str, text: str) -> Iterator[str]:
    """Each piece of shell that a deploy would run."""
    name = PurePosixPath(path).name
    # Most JSON and YAML is data, such as translations and lock files, which is not worth parsing.
    if path.endswith(documents.SUFFIXES) and ("lock" in name or not _HAS_COMMANDS.search(text)):
        return
    if path.endswith(_SHELL) or re.match(r"#!.*\b(ba|z|da|k)?sh\b", text):
        yield text
    elif _RECIPES.fullmatch(name):
        recipes = re.findall(r"(?m)^([\w./-]+)[^:=\n]*:(?!=)(.*)((?:\n+[ \t].*)*)", text)
        yield from _reached({target: re.sub(r"(?m)^\s*[@+-]+", "", needs + body) for target, needs, body in recipes})
    elif _LINES.fullmatch(name):
        for line in re.sub(r"(?m)^\s*(#|//).*", "", text).replace("\\\n", " ").splitlines():
            if not re.match(r"(?i)(from|copy|add|label|env|arg)\s|run\s.*\brm\s|test:", line):
                yield _unlisted(re.sub(r"^\s*(\w+\s*[:=]|[A-Z]+\s|sh\s)", "", line))
    elif name in ("package.json", "composer.json"):
        for document in documents.load(text):
            yield from _reached({key: flat(value) for key, value in mapping(at(document, "scripts")).items()})
    elif path.endswith((".toml", ".tf")):
        assigned = r"""(?im)^\s*\w*(?:command|cmd)\s*=\s*(?:"((?:\\.|[^"])+)"|'(.+)'|<<-?(\w+)\n([\s\S]*?)\3)"""
        yield from ((a or b or body).replace('\\"', '"') for a, b, _, body in re.findall(assigned, text))
    elif path.endswith(documents.SUFFIXES):
        for document in documents.load(text):
            for part in _deploy_jobs(path, document) if is_pipeline(path) else [document]:
                yield from _in_document(part)


def _unlisted(line: str) -> str:
    """`["sh", "-c", "a b"]` and `'a b'` as a command line."""
    listed = documents.load(line) if line.strip().startswith(("[", "'", '"')) else []
    return _joined(listed[0]) if listed else line


def _joined(value: Any) -> str:
    if not isinstance(value, list):
        return flat(value)
    return " ".join(f'"{word}"' if " " in word and '"' not in word else word for word in map(flat, value))


def _reached(tasks: dict[str, str]) -> Iterator[str]:
    """The tasks that a deploy or a start runs, and those that they name. Any other runs only when a person asks."""
    pending = [name for name in tasks if _DEPLOYS.search(" ".join(words(name))) and not throwaway.is_named_as_one(name)]
    pending = [name for name in pending if not re.search(r"reset|fresh|down|rollback|undo|revert|clean", name)]
    for name in pending:
        yield tasks[name]
        pending += [
            word for word in dict.fromkeys(re.findall(r"[\w:./-]+", tasks[name])) if word in tasks.keys() - pending
        ]


def _deploy_jobs(path: str, pipeline: Any) -> Iterator[Any]:
    """A pipeline's other jobs work on databases of their own."""
    top = mapping(pipeline)
    jobs = top.get("jobs") or top.get("tasks") or top.get("pipelines") or top.get("stages") or top.get("steps")
    if "gitlab-ci" in path or not jobs:
        jobs = top
    for name, job in [*mapping(jobs).items(), *(("", job) for job in sequence(jobs))]:
        own = " ".join([name, *(flat(at(job, key)) for key in ("name", "stage", "label", "environment"))])
        steps = " ".join(
            flat(value) for keys, value in documents.walk(job) if keys[-1:] in (("name",), ("deployment",))
        )
        deploys = _DEPLOY_JOB.search(
            " ".join(words(f"{PurePosixPath(path).stem} {flat(top.get('name'))} {own} {steps}"))
        )
        if (deploys or at(job, "environment", "name") or isinstance(at(job, "environment"), str)) and not (
            throwaway.is_named_as_one(own) or at(job, "services")
        ):
            yield job


def _in_document(document: Any) -> Iterator[str]:
    for keys, node in documents.walk(document):
        where = [key for key in keys if key != "spec"]  # Kubernetes' word, not RSpec's.
        if not isinstance(node, dict) or throwaway.is_named_as_one(" ".join([*where, flat(node.get("name"))])):
            continue
        if isinstance(node.get("command"), list) and not isinstance(node.get("args"), dict):
            whole = [*node["command"], *sequence(node.get("args"))]
            yield (
                flat(whole[whole.index("-c") + 1 :])
                if "-c" in whole and flat(whole[0]).endswith("sh")
                else _joined(whole)
            )
            continue
        for key, value in node.items():
            named = _COMMAND_KEY.fullmatch("_".join(words(key))) or keys[-1:] in (("hooks",), ("scripts",))
            if key.endswith((".sh", ".bash")) or (named and not isinstance(value, dict)):
                yield (
                    _joined(value)
                    if key in ("args", "entrypoint")
                    else "\n".join(map(flat, sequence(value) or [value]))
                )
            elif "absent" in flat(at(value, "state")) or (isinstance(value, str) and "state=absent" in value):
                yield from _ansible(key, value)
            elif _MODULE_QUERY.fullmatch(key) and at(value, "query"):
                yield f"psql <<'QUERY'\n{flat(at(value, 'query'))}\nQUERY\n"


def _ansible(module: str, options: Any) -> Iterator[str]:
    """A task with `state: absent`, as a command line."""
    target = " ".join(flat(at(options, key)) for key in ("name", "db", "path", "dest")).strip() or flat(options)
    if _ANSIBLE_STORE.fullmatch(module):
        yield f"{module} {target.replace('state=absent', '')} state=absent"
    elif module.rpartition(".")[2] == "file":
        yield f"rm -r {target.replace('path=', '')}"
