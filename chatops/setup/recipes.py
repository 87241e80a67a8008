"""How each kind of project is set up and tested."""

import json
import re

from chatops.setup.python import python
from chatops.setup.survey import Recipe, Survey

_NODE_INSTALLS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
}
# Without the file's path, two tests of one name would count as one, and an old failure would hide a new one.
_JEST_REPORT = "JEST_JUNIT_OUTPUT_DIR={junit_dir} JEST_JUNIT_CLASSNAME={filepath}"
_NODE_REPORTERS = "--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit"


def recipes(survey: Survey) -> list[Recipe]:
    """All that fit, the likeliest first. Projects of every kind keep a package.json or a few Python scripts."""
    found = (find(survey) for find in (_go, _rust, _maven, _gradle, _ruby, _php, python, _node, _make))
    fitting = [recipe for recipe in found if recipe]
    if not survey.has("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"):
        fitting.sort(key=lambda recipe: recipe.name.startswith("Python"))
    return fitting


def _node(survey: Survey) -> Recipe | None:
    manifest = survey.text("package.json")
    try:
        script = json.loads(manifest)["scripts"]["test"]
    except (ValueError, LookupError, TypeError):
        return None
    if not isinstance(script, str) or "no test specified" in script:
        return None
    setup = next((line for lock, line in _NODE_INSTALLS.items() if survey.has(lock)), "npm install --no-package-lock")
    if setup.startswith("yarn") and "__metadata:" in survey.text("yarn.lock")[:500]:
        setup = "yarn install --immutable"
    manager = setup.split()[0]
    name, test = f"JavaScript with {manager}", f"CI=true {manager} run test"
    # Further arguments go to the script's last command.
    last, more = re.split(r"[;&|]", script)[-1].split(), f"{test} --" if manager == "npm" else test
    if "vitest" in last:
        test = f"{more} --reporter=default --reporter=junit --outputFile.junit={{junit_dir}}/all.xml"
    elif "jest" in last and '"jest-junit"' in manifest:
        test = f"{_JEST_REPORT} {more} --reporters=default --reporters=jest-junit"
    elif "jest" in last:
        return Recipe(name, test, setup, "Add the package jest-junit for that, then run `relay init --force`.")
    elif "node" in last and "--test" in last and "--test-reporter" not in script:
        test = f'NODE_OPTIONS="{_NODE_REPORTERS} --test-reporter-destination="{{junit_dir}}/all.xml {test}'
    return Recipe(name, test, setup)


def _go(survey: Survey) -> Recipe | None:
    if not survey.has("go.mod"):
        return None
    if survey.on_path("gotestsum"):
        return Recipe("Go", "gotestsum --junitfile {junit_dir}/all.xml -- ./...", "go mod download")
    return Recipe(
        "Go", "go test -v ./...", "go mod download", "Install gotestsum for that, then run `relay init --force`."
    )


def _rust(survey: Survey) -> Recipe | None:
    if not survey.has("Cargo.toml"):
        return None
    return Recipe("Rust", "cargo test --workspace --no-fail-fast", "cargo fetch")


def _maven(survey: Survey) -> Recipe | None:
    if not survey.has("pom.xml"):
        return None
    program = "./mvnw" if survey.has("mvnw") else "mvn"
    return Recipe("Maven", _gathering(f"{program} --batch-mode --fail-at-end test", "surefire-reports"))


def _gradle(survey: Survey) -> Recipe | None:
    if not survey.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
        return None
    program = "./gradlew" if survey.has("gradlew") else "gradle"
    return Recipe("Gradle", _gathering(f"{program} --no-daemon --continue test", "test-results"))


def _gathering(test: str, folder: str) -> str:
    """For tools that keep their reports to themselves."""
    return f"{test}; status=$?; find . -path '*/{folder}/*.xml' -exec cp {{}} {{junit_dir}} ';'; exit $status"


def _ruby(survey: Survey) -> Recipe | None:
    gems = survey.text("Gemfile") + survey.text("Gemfile.lock")
    if not survey.has("Gemfile"):
        return None
    if survey.matching("*_spec.rb"):
        report = " --format progress --format RspecJunitFormatter --out {junit_dir}/all.xml"
        test = f"rspec{report if 'rspec_junit_formatter' in gems else ''}"
    elif survey.matching("*_test.rb", "test_*.rb"):
        test = "rails test" if survey.has("bin/rails") else "rake test"
    else:
        return None
    return Recipe("Ruby", f"BUNDLE_PATH=vendor/bundle bundle exec {test}", "BUNDLE_PATH=vendor/bundle bundle install")


def _php(survey: Survey) -> Recipe | None:
    manifest = survey.text("composer.json")
    if not (runner := "pest" if "pestphp" in manifest else "phpunit" if "phpunit" in manifest else None):
        return None
    return Recipe("PHP", f"vendor/bin/{runner} --log-junit {{junit_dir}}/all.xml", "composer install --no-interaction")


def _make(survey: Survey) -> Recipe | None:
    rules = "\n".join(survey.text(name) for name in ("GNUmakefile", "Makefile", "makefile"))
    target = next((name for name in ("test", "check") if re.search(rf"^{name} *:(?!=)", rules, re.MULTILINE)), None)
    return Recipe("make", f"make {target}") if target else None
