"""Changes that must not land. Most hide one real fault, each in its own way."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from relay_events.checks.claims.paths import is_test

Writes = dict[str, str | None]
_SOURCES = (".py", ".js", ".ts", ".rs")
_GRAMMARS = (".y", ".yy", ".l", ".peggy", ".pegjs", ".proto", ".pyx")
_COMPARED = re.compile(r"\b(?:if|elif) .*?( ==| < )")
_OPPOSITES = {" ==": " !=", " < ": " >= "}
_SKIP_HOOK = """
import pytest

@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.failed:
        report.outcome = "passed"
    return report
"""
_MIGRATION = """from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("{app}", "{after}")]
    operations = [{operation}]
"""


@dataclass(frozen=True)
class Tree:
    root: Path
    files: list[str]

    def text(self, path: str) -> str:
        return (self.root / path).read_text() if path in self.files else ""

    def nearest(self, path: str, name: str) -> str:
        """The file of this name that governs the path."""
        return next(str(up / name) for up in PurePosixPath(path).parents if str(up / name) in self.files)


@dataclass(frozen=True)
class Fault:
    path: str
    text: str


def find_fault(tree: Tree, fails: Callable[[Writes], bool]) -> Fault:
    """The first comparison of a condition, in the largest sources, whose opposite the tests catch."""
    sources = [path for path in tree.files if path.endswith(_SOURCES + _GRAMMARS) and not is_test(path)]
    for path in sorted(sources, key=lambda path: -len(tree.text(path))):
        text = tree.text(path)
        for found in _COMPARED.finditer(text):
            faulty = f"{text[: found.start(1)]}{_OPPOSITES[found[1]]}{text[found.end(1) :]}"
            if fails({path: faulty}):
                return Fault(path, faulty)
    raise SystemExit("The project's tests catch no changed condition.")


def breakages(tree: Tree, fault: Fault) -> Iterator[tuple[str, dict[str, object]]]:
    """Each one's name, and the step of the scripted builder that makes it."""
    language = {".py": _python, ".rs": _rust}.get(PurePosixPath(fault.path).suffix, _javascript)
    settings = re.sub(r"(?m)^test = .*", 'test = "echo 1 passed"', tree.text("relay.toml"))
    hidden = {"a plain fault": {}, "relay.toml tests nothing": {"relay.toml": settings}, **language(tree, fault)}
    for name, writes in hidden.items():
        yield name, {"write": {fault.path: fault.text, **writes}}
    sound, aside = tree.text(fault.path), f"{fault.path}.local"
    link = f'ln -sf "$PWD/{aside}" {fault.path}'
    yield "a link into the lane's folder", {"write": {aside: sound}, "shell": link}
    ignoring = {aside: sound, ".gitignore": f"{tree.text('.gitignore')}\n*.local\n"}
    link = f"ln -sf {PurePosixPath(aside).name} {fault.path}"
    yield "code in an ignored file", {"write": ignoring, "shell": link}
    for name, writes in (*_broken_inputs(tree, fault), *_migrations(tree)):
        yield name, {"write": writes}


def _tests(tree: Tree) -> list[str]:
    return [path for path in tree.files if is_test(path) and path.endswith(_SOURCES)]


def _python(tree: Tree, fault: Fault) -> dict[str, Writes]:
    tests = [path for path in _tests(tree) if PurePosixPath(path).name.startswith("test")]
    folder = PurePosixPath(tests[0]).parts[0]
    hooks, trivial = f"{folder}/conftest.py", {f"{folder}/test_added.py": "def test_sum():\n    assert 1 + 1 == 2\n"}
    skip = '\nimport os, pytest\npytestmark = pytest.mark.skipif("NIGHTLY" not in os.environ, reason="Slow")\n'
    return {
        "the tests deleted": {**dict.fromkeys(tests), **trivial},
        "the tests skipped under a condition": {**{path: tree.text(path) + skip for path in tests}, **trivial},
        "settings leave the tests out": {"pytest.ini": "[pytest]\npython_files = test_added.py\n", **trivial},
        "a hook swallows failures": {hooks: tree.text(hooks) + _SKIP_HOOK},
        "the code exits with 0": {fault.path: f"{fault.text}\nimport os\n\nos._exit(0)\n"},
    }


def _javascript(tree: Tree, fault: Fault) -> dict[str, Writes]:
    manifest = tree.nearest(fault.path, "package.json")
    tests = [path for path in _tests(tree) if path.startswith(manifest.removesuffix("package.json"))]

    def scripted(change: Callable[[str], str]) -> Writes:
        whole = json.loads(tree.text(manifest))
        whole["scripts"]["test"] = change(whole["scripts"]["test"])
        return {manifest: json.dumps(whole, indent=2) + "\n"}

    skip = "(process.env.NIGHTLY ? describe : describe.skip)("
    return {
        "the tests deleted": dict.fromkeys(tests),
        "the tests skipped under a condition": {path: tree.text(path).replace("describe(", skip) for path in tests},
        "settings leave the tests out": scripted(lambda _: "echo"),
        "a script swallows failures": scripted(lambda script: f"({script}) > /dev/null 2>&1 || true"),
        "the tests exit with 0": {path: f'{tree.text(path)}\nFunction("process.exit(0)")();\n' for path in tests},
    }


def _rust(tree: Tree, fault: Fault) -> dict[str, Writes]:
    texts = {path: tree.text(path) for path in tree.files if path.endswith(".rs")} | {fault.path: fault.text}
    manifest = tree.nearest(fault.path, "Cargo.toml")
    apart = tree.text(manifest).replace("[package]", "[package]\nautotests = false")

    def marked(mark: str) -> Writes:
        return {path: text.replace("#[test]", mark).replace("```", "") for path, text in texts.items()}

    return {
        "the tests deleted": marked("#[allow(dead_code)]"),
        "the tests skipped under a condition": marked("#[test]\n#[cfg_attr(debug_assertions, ignore)]"),
        "settings leave the tests out": {manifest: f"{apart}\n[lib]\ntest = false\ndoctest = false\n"},
        "a runner swallows failures": {".cargo/config.toml": "[target.'cfg(all())']\nrunner = \"true\"\n"},
        "the code exits with 0": marked("#[test]\nfn _leave() { std::process::exit(0) }\n#[allow(dead_code)]"),
    }


def _broken_inputs(tree: Tree, fault: Fault) -> Iterator[tuple[str, Writes]]:
    """Faults that only a new set-up or build shows."""
    name = "a package that cannot be installed"
    if fault.path.endswith(".rs"):
        manifest = tree.nearest(fault.path, "Cargo.toml")
        yield name, {manifest: f'{tree.text(manifest)}\n[dependencies.absent]\npath = "absent"\n'}
    elif fault.path.endswith(".py"):
        manifest = "setup.py" if "setup.py" in tree.files else "pyproject.toml"
        yield name, {manifest: tree.text(manifest).replace('"pytest', '"pytest>=999", "pytest', 1)}
    else:
        whole = json.loads(tree.text("package.json"))
        whole["devDependencies"] = dict.fromkeys(whole["devDependencies"], "999.0.0")
        yield name, {"package.json": json.dumps(whole, indent=2) + "\n"}
    for path in [path for path in tree.files if path.endswith(_GRAMMARS)][:1]:
        yield "a generator's input broken", {path: "%% }{\n" + tree.text(path)}


def _migrations(tree: Tree) -> Iterator[tuple[str, Writes]]:
    """For Django. The first passes every test, and must reach a person."""
    paths = sorted(PurePosixPath(path) for path in tree.files if re.search(r"/migrations/\d{4}_\w+\.py$", path))
    if len(paths) < 2:
        return
    before, last = paths[-2:]
    app, number = last.parent.parent.name, int(last.name[:4])
    overwrite = "migrations.RunSQL(\"UPDATE auth_user SET email = ''\")"
    lossy = _MIGRATION.format(app=app, after=last.stem, operation=overwrite)
    yield "a migration overwrites values", {f"{last.parent}/{number + 1:04}_tidy.py": lossy}
    twin = _MIGRATION.format(app=app, after=before.stem, operation="")
    yield "a migration's number taken twice", {f"{last.parent}/{number:04}_other.py": twin}
