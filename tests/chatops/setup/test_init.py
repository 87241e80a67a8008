import json

import pytest

from relay_events.settings_file import load_settings
from tests.support import repos

PYTHON = {"tests/test_a.py": "def test_a():\n    assert True\n"}
JUNIT = "{junit_dir}"
SPACES = {"workspaces": ["libs/*"]}
HOOKS = """repos:
  - repo: https://example.com/hooks
    hooks:
      - id: no-commit-to-branch
      - id: tidy  # not docker
      - name: Containers
        id: hadolint
        language: docker_image
"""


def package(test, **more):
    return {"package.json": json.dumps({"scripts": {"test": test}, **more})}


def inner(test):
    return {"libs/pay/package.json": package(test)["package.json"]}


def linted(**scripts):
    return {"package.json": json.dumps({"scripts": {"test": "mocha", **scripts}})}


@pytest.fixture
def init(project, only_fakes):
    def init(files, *arguments, ignored=None):
        repos.make_repo(project.root, {"README.md": "# Shop\n", **files}, "trunk")
        repos.write(project.root, ignored or {})
        project.said = project.json("init", *arguments)
        return load_settings(project.root / "relay.toml")

    return init


@pytest.mark.parametrize(
    ("files", "setup", "test"),
    [
        (
            {**PYTHON, "uv.lock": "", "pyproject.toml": '[project.optional-dependencies]\ntest = ["pytest>=8"]'},
            "uv sync --frozen --extra test",
            f"uv run --no-sync python -m pytest -q --junitxml={JUNIT}",
        ),
        ({**PYTHON, "uv.lock": "", "pyproject.toml": "not toml ["}, "uv sync --frozen", "--with pytest"),
        ({"poetry.lock": "", "pyproject.toml": "pytest"}, "poetry install", ".venv/bin/python -m pytest"),
        ({**PYTHON, "requirements-dev.txt": "flask"}, "-r requirements-dev.txt pytest", ".venv/bin/python -m pytest"),
        (
            {**PYTHON, "requirements-docs.txt": "", "requirements/dev.txt": "", "requirements/test.txt": ""},
            "-q -r requirements/test.txt pytest",
            JUNIT,
        ),
        (
            {**PYTHON, "pyproject.toml": '[project]\n[dependency-groups]\ntests = ["pytest>=8", "freezegun"]'},
            "-e . 'pytest>=8' freezegun",
            JUNIT,
        ),
        ({**PYTHON, "lib/a.py": "", "setup.cfg": "package_dir =\n  = lib"}, "pip", "PYTHONPATH=lib:. "),
        ({**PYTHON, "lib/a.py": "", "pyproject.toml": '[tool.setuptools]\nwhere = ["lib"]'}, "pip", "=lib:. "),
        ({"tests/test_a.py": "import unittest"}, None, "python3 -m unittest discover -s tests"),
        ({**package("vitest"), "package-lock.json": ""}, "npm ci", "npm run test -- --reporter=default"),
        ({**package("vitest run"), "pnpm-lock.yaml": ""}, "pnpm install", "pnpm run test --reporter=default"),
        (
            {**package("jest", devDependencies={"jest-junit": "1"}), "yarn.lock": "__metadata:"},
            "--immutable",
            "{filepath}",
        ),
        ({**package("node --test"), "tools/test_release.py": ""}, "npm install", "--test-reporter=junit"),
        (package("mocha --bail"), "npm install", "npm run test -- --no-bail --reporter=tap"),
        ({**package("npm test --workspaces", **SPACES), **inner("mocha")}, "npm", "test -- -- --reporter=tap"),
        ({**package(None, **SPACES), **inner("node --test")}, "npm", "=tap CI=true npm run test --workspaces"),
        ({"pnpm-workspace.yaml": "packages:\n  - 'libs/*'", **inner("vitest")}, "pnpm", "--no-bail run test --bail=0"),
        ({"manage.py": "import django", "shop/tests.py": "", "requirements.txt": ""}, "pip", "manage.py test"),
        ({"tests.py": "import unittest", "requirements.txt": ""}, "pip", "-m unittest discover -v"),
        ({"go.mod": "", **package("eslint .")}, "go mod download", "go test"),
        ({"Cargo.toml": ""}, "cargo fetch", "cargo test"),
        ({"pom.xml": "", "mvnw": ""}, None, "./mvnw"),
        ({"build.gradle.kts": ""}, None, "*/test-results/*.xml"),
        ({"Gemfile": "rspec_junit_formatter", "spec/a_spec.rb": ""}, "bundle install", "RspecJunitFormatter"),
        ({"composer.json": '{"require-dev": {"phpunit/phpunit": "11"}}'}, "composer install", "--log-junit"),
        ({"Makefile": "test := no\ncheck: all\n"}, None, "make --keep-going check"),
    ],
)
def test_each_kind_of_project_gets_its_commands(init, files, setup, test):
    checks = init(files).checks
    assert test in checks.test
    assert setup in checks.setup if setup else checks.setup is None


@pytest.mark.parametrize(
    ("files", "programs", "lint"),
    [
        (
            {".pre-commit-config.yaml": HOOKS, "ruff.toml": ""},
            ["pre-commit", "ruff"],
            "SKIP=no-commit-to-branch,hadolint pre-commit run --all-files --show-diff-on-failure",
        ),
        ({".pre-commit-config.yaml": HOOKS, "ruff.toml": ""}, ["ruff"], "ruff check --no-fix "),
        ({**PYTHON, ".pre-commit-config.yaml": "repos:\n- repo: local"}, [], ".venv/bin/pre-commit run"),
        ({**PYTHON, "ruff.toml": "", "uv.lock": 'name = "ruff"\nversion = "0.9.1"'}, [], "uv tool run ruff@0.9.1 "),
        ({"Makefile": "lint:\n\t@shellcheck *.sh\n"}, ["make", "shellcheck"], "make lint"),
        ({"Makefile": "lint:\n\tblack .\n", "pyproject.toml": "[tool.black]"}, ["make", "black"], "black --check ."),
        (linted(lint="eslint .", **{"format:check": "prettier -c ."}), [], "npm run lint && npm run format:check"),
        (linted(lint="npm run js -- --fix && prettier --write .", js="eslint ."), [], "eslint . && prettier --check ."),
        ({"go.mod": "", ".github/workflows/ci.yml": "run: go vet ./..."}, ["go"], "go vet ./..."),
        ({"Cargo.toml": "", "rustfmt.toml": ""}, ["cargo-fmt", "cargo-clippy"], "cargo fmt --all --check"),
    ],
)
def test_the_linter_is_found_in_a_form_that_only_reports(init, only_fakes, files, programs, lint):
    started = [only_fakes(name) for name in programs]
    assert lint in init(files).checks.lint
    assert not any(path.exists() for path in started)


def test_a_linter_in_the_persons_environment_is_installed_in_the_worktrees(init):
    files = {**PYTHON, "ruff.toml": "", "requirements.txt": "flask", ".gitignore": ".venv"}
    checks = init(files, ignored={".venv/bin/python": "", ".venv/bin/ruff": ""}).checks
    assert checks.lint.startswith(".venv/bin/ruff check")
    assert checks.setup.endswith(" ruff")


def test_a_linter_that_cannot_run_is_named_and_not_set(init, project):
    assert init({**PYTHON, ".pre-commit-config.yaml": HOOKS}).checks.lint is None
    assert any("uses pre-commit" in sentence and "set `lint`" in sentence for sentence in project.said["advice"])


def test_nobody_is_told_to_set_a_lint_that_was_just_set(init, project, only_fakes):
    only_fakes("ruff")
    assert init({".pre-commit-config.yaml": HOOKS, "ruff.toml": ""}).checks.lint
    [advice] = [sentence for sentence in project.said["advice"] if "uses pre-commit" in sentence]
    assert "`lint` has only the rest" in advice and "set `lint`" not in advice


@pytest.mark.parametrize(("made", "copied"), [("_version.py", ("src/pay/_version.py",)), ("fast.so", None)])
def test_an_environment_is_borrowed_unless_its_install_built_code(init, made, copied):
    files = {**PYTHON, "setup.py": "", "src/pay/__init__.py": "", ".gitignore": f".venv\n{made}\n"}
    checks = init(files, ignored={".venv/bin/python": "", ".venv/bin/pytest": "", f"src/pay/{made}": ""}).checks
    assert (checks.copied, checks.setup is None) == (copied or (), bool(copied))


@pytest.mark.parametrize(
    ("files", "installs"),
    [
        ({"requirements.txt": "# For the tests\npytest>=8\n"}, None),
        ({"requirements.txt": "pytest-django"}, "-r requirements.txt"),
        ({"pyproject.toml": '[project]\ndependencies = ["httpx"]'}, "-e . "),
        ({"setup.py": 'setup(extras_require={"doc": [], "testing": ["pytest"]})'}, "-e '.[testing]'"),
        ({"setup.cfg": "install_requires = a", "setup.py": "", "tox.ini": "[testenv]\nextras =\n a\n b"}, "'.[a,b]'"),
    ],
)
def test_declared_packages_are_installed_and_never_borrowed(init, files, installs):
    checks = init({**PYTHON, ".gitignore": ".venv", **files}, ignored={".venv/bin/python": "", ".venv/bin/pytest": ""})
    assert installs in checks.checks.setup if installs else checks.checks.setup is None


@pytest.mark.parametrize("manifest", ["[]", "{", '{"scripts": 3}', json.dumps({"scripts": {"test": 1}})])
def test_what_is_missing_is_said_and_the_file_still_loads(init, project, manifest):
    settings = init({"package.json": manifest})
    assert settings.checks.test.endswith("exit 127")
    assert ["No tests" in project.said["missing"][0], "on PATH" in project.said["missing"][1]] == [True, True]


def test_it_finds_the_base_agent_specs_env_files_and_people(init, project, only_fakes):
    started = only_fakes("codex")
    files = {".gitignore": ".env*\n", "docs/specs/pay.md": "", "spec/a.rb": "", "CODEOWNERS": "* @acme/pay @b/pay\n"}
    settings = init(files, ignored={".env": "A=1", ".env.production": "A=2"})
    assert (settings.base, settings.agents.default.use, started.exists()) == ("trunk", "codex", False)
    assert (settings.specs, settings.checks.copied) == (("docs/specs/**/*.md",), (".env",))
    [you] = settings.people.values()
    assert (you.handles, you.roles) == ((project.git("config", "user.email"),), ("admin",))
    assert "@acme/pay, @b/pay" in project.said["missing"][-1]
    assert project.git("status", "--porcelain") == "?? relay.toml"

    path = project.root / "relay.toml"
    path.write_text(path.read_text().replace("# [people", "[people").replace("# handles", "handles"))
    assert load_settings(path).directory.unmapped(["@acme/pay", "@b/pay"]) == ()


def test_given_commands_are_written_exactly(init):
    line = "echo \"a\\b\" 'é😀\x7f'\nmake test"
    settings = init({}, "--test", line, "--agent", "python 'my agent.py'")
    assert (settings.checks.test, settings.agents.default.command) == (line, ("python", "my agent.py"))


def test_it_overwrites_only_with_force_and_keeps_the_log(init, project):
    first, path = init({}), project.root / "relay.toml"
    path.write_text(broken := f'store = "nats://127.0.0.1:1"\n{path.read_text()}\n[[')
    assert project.refused("init")["code"] == "settings_exist"
    for bad in (["--test", " "], ["--agent", "'"], ["--agent", "command"]):
        assert project.refused("init", "--force", *bad)["code"] == "usage"
    assert path.read_text() == broken
    project.relay("init", "--force")
    assert (load_settings(path).project, load_settings(path).store) == (first.project, "nats://127.0.0.1:1")


def test_a_log_named_by_the_checkouts_path_is_kept_too(project, only_fakes):
    project.create(project=None).relay("add", "Add a flag")
    project.relay("init", "--force")
    assert len(project.json("lanes")) == 1


def test_it_needs_a_repository_but_no_commit(project, only_fakes):
    project.root.mkdir()
    assert project.refused("init")["code"] == "not_a_repository"
    project.git("init", "--initial-branch=main")
    assert any("no commit" in sentence for sentence in project.json("init")["missing"])
    assert load_settings(project.root / "relay.toml").base == "main"


@pytest.mark.parametrize(("line", "advised"), [("python3 -m unittest", True), ("python3 -m unittest -v", False)])
def test_only_a_command_that_names_no_tests_is_advised_to(init, project, line, advised):
    init({})
    assert ("only if the command names them" in project.relay("init", "--force", "--test", line).out) == advised
