"""The linters that a project holds itself to, each as a command that only reports."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from chatops.setup import javascript
from chatops.setup.repo_facts import Recipe, RepoFacts

PRE_COMMIT = ".pre-commit-config.yaml"
_REWRITES = re.compile(r"(?<!\S)(?:--fix(?:=true)?|--write|--apply(?:-unsafe)?|--unsafe|--autocorrect\S*)(?!\S)")
_FORMATS = re.compile(r"\b(?:black|isort|ruff format|cargo fmt|go fmt)\b(?!.*--(?:check|diff))|fmt\b.* -w\b|rubocop -a")
_SCRIPTS = (("lint:check", "check:lint", "lint:ci", "lint"), ("format:check", "fmt:check", "prettier:check"))
_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")


@dataclass(frozen=True)
class Linter:
    """One linter of the project.

    `line` is None for one that is not installed. `package` is what pip must add to the worktree's environment.
    """

    name: str
    line: str | None
    package: str | None = None


def linters(survey: RepoFacts, recipe: Recipe) -> list[Linter]:
    """pre-commit or `make lint` stands for all the others."""
    whole = [found for found in (_pre_commit(survey, recipe), _make(survey)) if found]
    if runs := next((found for found in whole if found.line), None):
        return [runs]
    return [*whole, *_javascript(survey, recipe), *_python(survey, recipe), *_others(survey, recipe)]


def _pre_commit(survey: RepoFacts, recipe: Recipe) -> Linter | None:
    """A lane cannot reach Docker, and is on no branch that a hook could guard."""
    if not survey.has(PRE_COMMIT):
        return None
    config = re.sub(r"(?m)(^|\s)#.*", "", survey.text(PRE_COMMIT))
    hooks = re.split(r"(?m)^\s*- +(?=\w+:)", config)
    unfit = (hook for hook in hooks if re.search(r"\bdocker(_image)?\b|no-commit-to-branch", hook))
    skipped = ",".join(found[1] for hook in unfit if (found := re.search(r"""\bid: *["']?([\w.-]+)""", hook)))
    run = "run --all-files --show-diff-on-failure"
    # Hooks from other repositories are sure to be within reach only for someone who already runs them.
    own_hooks = not re.search(r"repo: *(?![\"']?(?:local|meta)\b)\S", config)
    tool = _python_tool(survey, recipe, "prek" if survey.on_path("prek") else "pre-commit", run, fetch=own_hooks)
    line = tool.line and " ".join(filter(None, (skipped and f"SKIP={skipped}", tool.line)))
    return Linter("pre-commit", line, tool.package)


def _make(survey: RepoFacts) -> Linter | None:
    """Only a rule of plain steps, each of which a worktree can run."""
    rules = survey.text("GNUmakefile") or survey.text("Makefile") or survey.text("makefile")
    rule = re.search(r"^lint *:[ \t]*(?:#.*)?\r?\n((?:\t.*\n?)+)", rules, re.MULTILINE)
    if not rule or _REWRITES.search(rule[1]) or _FORMATS.search(rule[1]) or "docker" in rule[1]:
        return None
    programs = re.findall(r"^\t[@!\s-]*(?:\w+=\S* +)*([^\s#]+)", rule[1], re.MULTILINE)
    runs = all(survey.on_path(name) or survey.has(name.removeprefix("./")) for name in (*programs, "make"))
    return Linter("make lint", "make lint") if runs else None


def _javascript(survey: RepoFacts, recipe: Recipe) -> Iterator[Linter]:
    """Only where the set-up installs the packages."""
    scripts, install = javascript.scripts(survey), javascript.install(survey)
    names = [name for choices in _SCRIPTS if (name := next((each for each in choices if each in scripts), None))]
    manager, installed = install.split()[0], recipe.setup == install
    for name in names:
        spelt = _spelt_out(name, scripts)
        line = f"{manager} run {name}"
        if _REWRITES.search(spelt):
            spelt = _REWRITES.sub("", re.sub(r"(\bprettier\b[^;&|]*)--write", r"\1--check", spelt))
            line = f'(export PATH="$PWD/node_modules/.bin:$PATH"; {" ".join(spelt.split())})'
        yield Linter(f"{manager} run {name}", line if installed else None)
    for name, line, settings in (("eslint", "eslint .", "*eslint*"), ("@biomejs/biome", "biome ci .", "biome.json*")):
        if not names and f'"{name}"' in survey.text("package.json") and survey.matching(settings):
            yield Linter(name, f"node_modules/.bin/{line}" if installed else None)


def _spelt_out(name: str, scripts: dict[str, str]) -> str:
    """A script, with the scripts that it calls in their place."""
    others = {other: text for other, text in scripts.items() if other != name}
    return re.sub(
        r"\b(?:npm|pnpm|yarn|bun)(?: run)? ([\w:.-]+)(?: --(?= ))?",
        lambda call: _spelt_out(call[1], others) if call[1] in others else call[0],
        scripts[name],
    )


def _python(survey: RepoFacts, recipe: Recipe) -> Iterator[Linter]:
    settings = "\n".join(map(survey.text, _PYTHON_SETTINGS))
    if "[tool.ruff" in settings or survey.has("ruff.toml", ".ruff.toml"):
        yield _python_tool(survey, recipe, "ruff", "check --no-fix --no-fix-only --output-format concise .")
        if re.search(r"ruff[ -]format", survey.automation):
            yield _python_tool(survey, recipe, "ruff", "format --check .")
    if "[flake8]" in settings or survey.has(".flake8"):
        yield _python_tool(survey, recipe, "flake8", "$(git ls-files '*.py')")
    if "[tool.black]" in settings:
        yield _python_tool(survey, recipe, "black", "--check .")


def _python_tool(survey: RepoFacts, recipe: Recipe, name: str, arguments: str, *, fetch: bool = True) -> Linter:
    """From the environment that the set-up makes, else the person's own. Without `fetch`, only if they have it."""
    own = next((path for folder in survey.environments if (path := folder / "bin" / name).exists()), None)
    in_poetry = recipe.name == "Python with Poetry" and f'name = "{name}"' in survey.text("poetry.lock")
    if survey.on_path(name) and not own:
        return Linter(name, f"{name} {arguments}")
    if (fetch or own) and recipe.name == "Python with uv":
        locked = re.search(rf'name = "{name}"\r?\nversion = "([\w.]+)"', survey.text("uv.lock"))
        return Linter(name, f"uv tool run {name}{f'@{locked[1]}' if locked else ''} {arguments}")
    if (fetch or own) and (in_poetry or recipe.name == "Python with pip"):
        return Linter(name, f".venv/bin/{name} {arguments}", None if in_poetry else name)
    # A path into the checkout's .venv leads to the worktree's, where the set-up has made one.
    borrowed = own and recipe.name != "Python with Poetry"
    return Linter(name, f"{shlex.quote(str(own))} {arguments}" if borrowed else None)


def _others(survey: RepoFacts, recipe: Recipe) -> Iterator[Linter]:
    """Tools that come with a language count only where the project's automation or settings name them."""

    def named(word: str, *settings: str) -> bool:
        return word in survey.automation or survey.has(*settings)

    def tool(program: str, line: str) -> Linter:
        return Linter(program, line if survey.on_path(program) else None)

    if survey.has("go.mod"):
        if survey.matching(".golangci.*"):
            yield tool("golangci-lint", "golangci-lint run --fix=false --max-same-issues 0 --max-issues-per-linter 0")
        if named("go vet"):
            yield tool("go", "go vet ./...")
        if named("gofmt") or named("go fmt"):
            yield tool("gofmt", "! gofmt -l . | grep -v ^vendor/")
    if survey.has("Cargo.toml"):
        if named("clippy", "clippy.toml", ".clippy.toml"):
            strict = " -- -D warnings" if re.search(r"-D ?warnings|--deny[ =]warnings", survey.automation) else ""
            yield tool("cargo-clippy", f"cargo clippy --workspace --message-format short{strict}")
        if named("cargo fmt", "rustfmt.toml", ".rustfmt.toml"):
            yield tool("cargo-fmt", "cargo fmt --all --check")
    for name, settings in (("rubocop", ".rubocop.yml"), ("standardrb", ".standard.yml")):
        if recipe.name == "Ruby" and survey.has(settings) and name.removesuffix("rb") in survey.text("Gemfile"):
            yield Linter(name, f"BUNDLE_PATH=vendor/bundle bundle exec {name} --format emacs")
