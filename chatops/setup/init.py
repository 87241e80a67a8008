"""Writes a first `relay.toml` from what is there, and says what is not."""

import re
import secrets
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from chatops.setup.linters import linters
from chatops.setup.recipes import recipes
from chatops.setup.repo_facts import Recipe, RepoFacts
from owners.codeowners import CodeOwners
from owners.matching import name_for
from relay_events.agents.registry import PROGRAMS
from relay_events.clone import default_project, project_stem
from relay_events.errors import Refused
from relay_events.git.repo import Repo
from relay_events.settings_file import FILE_NAME, parse_settings
from relay_events.state_folder import relay_home
from relay_events.text import toml_value

AGENTS = tuple(PROGRAMS)
MOST_OWNERS = 8
# Exit 127 makes a check inconclusive, so no lane can pass on it.
_NO_TEST = "echo 'Set test under [checks] in relay.toml.'; exit 127"
_NO_REPORT = "Relay can account for each test only if the command names them, best as JUnit XML in {junit_dir}."


@dataclass
class InitReport:
    """Sentences for the person: what was found, what they must still supply, and what is worth knowing."""

    found: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)


def initialise(repo: Repo, *, agent: str | None, test: str | None, force: bool) -> InitReport:
    path, survey, written = repo.root / FILE_NAME, RepoFacts(repo), InitReport()
    if (path.exists() or path.is_symlink()) and not force:
        raise Refused("settings_exist", f"{path} exists. Edit it, or replace it with `relay init --force`.")
    sections = (
        _top(survey, written),
        _checks(survey, test, written),
        _agents(survey, agent, written),
        _people(survey, written),
        _later(survey),
    )
    content = ("\n\n".join(filter(None, map("\n".join, sections))) + "\n").encode(errors="replace")
    parse_settings(content)
    draft = path.with_name(f".{FILE_NAME}.{secrets.token_hex(4)}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return written


def _top(survey: RepoFacts, written: InitReport) -> Iterator[str]:
    yield "# Relay's settings. `relay doctor` tries them. Secrets belong in the environment, never here."
    yield from _log(survey, written)
    if base := survey.base():
        written.found.append(f"Base: lanes land on your local branch {base}, and nothing is pushed")
        yield f"base = {toml_value(base)}"
    else:
        written.missing.append("No branch is checked out. Set `base` to the branch that lanes should land on.")
    if survey.repo.resolve("HEAD") is None:
        written.missing.append("There is no commit yet. Make one before you start a lane.")
    if specs := survey.specs():
        written.found.append(f"Specs: {', '.join(specs)}")
        yield f"specs = {toml_value(specs)}  # Review holds each change against these"


def _log(survey: RepoFacts, written: InitReport) -> Iterator[str]:
    """Settings that are being replaced keep their log, even if they no longer load."""
    old = survey.text(FILE_NAME)
    kept = dict(re.findall(r"""^(project|store) *= *["']([\w.,:/@%\[\] -]+)["']""", old, re.MULTILINE | re.ASCII))
    if re.fullmatch(r"[A-Za-z0-9][\w-]{0,63}", kept.get("project", "")):
        written.found.append(f"Project: {kept['project']}, as before")
        yield f"project = {toml_value(kept['project'])}  # Names the log; a new name starts a new one"
        if re.fullmatch(r"(?:(?:nats|tls)://[^,]+,? *)+", kept.get("store", "")):
            yield f"store = {toml_value(kept['store'])}"
    elif not (old and (relay_home() / default_project(survey.repo.main_root)).exists()):
        name = project_stem(survey.repo.main_root) + secrets.token_hex(3)
        yield f'project = "{name}"  # Names the log; a new name starts a new one'


def _checks(survey: RepoFacts, test: str | None, written: InitReport) -> Iterator[str]:
    if test is not None and not test.strip():
        raise Refused("usage", '--test is empty. Give the shell line that runs your tests, such as --test "make test".')
    recipe, *others = recipes(survey) or [Recipe("", _NO_TEST)]
    found = linters(survey, recipe)
    if test:
        verbose = bool(re.search(r"\s(-v+|--verbose)\b|\bcargo test\b", test))
        recipe = Recipe("as given", test.strip(), recipe.setup, copied=recipe.copied, names_tests=verbose)
    elif others:
        also = "; ".join(f"{other.name} (`{other.test}`)" for other in others)
        written.advice.append(f"Other tests were found too: {also}. Add those that every lane must pass.")
    if recipe.test == _NO_TEST:
        written.missing.append("No tests were found. Set `test` under [checks]: no lane can land until then.")
    else:
        written.found.append(f"Tests, {recipe.name}: {recipe.test}")
        if "{junit_dir}" not in recipe.test and not recipe.names_tests:
            written.advice.append(_NO_REPORT)
    written.advice += filter(None, [recipe.advice])
    yield "[checks]  # Shell lines. They run in a fresh worktree, which has none of your ignored files"
    if recipe.setup:
        setup = " ".join([recipe.setup, *dict.fromkeys(linter.package for linter in found if linter.package)])
        written.found.append(f"Set-up: {setup}")
        yield f"setup = {toml_value(setup)}"
    yield f"test = {toml_value(recipe.test)}"
    if lint := " && ".join(linter.line for linter in found if linter.line):
        written.found.append(f"Lint: {lint}")
        yield f"lint = {toml_value(lint)}  # Findings that the base has too hold no lane back"
    if absent := ", ".join(dict.fromkeys(linter.name for linter in found if not linter.line)):
        cause = f"The project uses {absent}, which a worktree could not run here"
        mend = "Install what is missing and run `relay init --force`"
        written.advice.append(
            f"{cause}, so `lint` has only the rest. {mend}."
            if lint
            else f"{cause}. {mend}, or set `lint` under [checks]."
        )
    if copied := [*survey.env_files(), *recipe.copied]:
        written.advice.append(f"Lanes get a copy of {', '.join(copied)}, which agents can read. See `copy`.")
        yield f"copy = {toml_value(copied)}  # Never committed, but agents can read them"


def _agents(survey: RepoFacts, given: str | None, written: InitReport) -> Iterator[str]:
    installed = [name for name in AGENTS if survey.on_path(name)]
    words = [*installed, AGENTS[0]][:1] if given is None else _command(given)
    yield "[agents.default]"
    if len(words) > 1 or (use := words[0].lower()) not in AGENTS:
        written.found.append(f"Agent: {shlex.join(words)}")
        yield from ('use = "command"', f"command = {toml_value(words)}")
        return
    yield f'use = "{use}"  # {", ".join(AGENTS)} or command'
    if use in installed:
        written.found.append(f"Agent: {use}")
    else:
        absent = f"`{use}` is not" if given else f"Neither `{'` nor `'.join(AGENTS)}` is"
        written.missing.append(f"{absent} on PATH. Install it, or name another agent under [agents.default].")
    for other in (name for name in installed if name != use):
        yield from ("", "# [agents.review]  # A reviewer of another make", f'# use = "{other}"')


def _command(given: str) -> list[str]:
    try:
        words = shlex.split(given)
    except ValueError:
        words = []
    if not words or not words[0].strip() or words == ["command"]:
        example = '--agent "python agent.py"'
        raise Refused("usage", f"--agent takes {', '.join(AGENTS)} or a command line, such as {example}.")
    return words


def _people(survey: RepoFacts, written: InitReport) -> Iterator[str]:
    email, owners = survey.repo.user_email(), CodeOwners.load(survey.content)
    own, names = [email] if email else [], set[str]()
    if email:
        login = re.fullmatch(r"(?:\d+\+)?([\w-]+)@users\.noreply\.github\.com", email)
        own += [f"@{login[1]}"] if login else []
        written.found.append(f"You: {email}, as an admin")
        yield from (f"[people.{_name(own[-1], names)}]", f"handles = {toml_value(own)}", 'roles = ["admin"]')
    else:
        written.missing.append("git has no user.email, by which Relay knows you. Set it, and add it under [people].")
    if unknown := [handle for handle in owners.handles if handle.casefold() not in map(str.casefold, own)]:
        listed = ", ".join(unknown[:MOST_OWNERS]) + (" and more" if len(unknown) > MOST_OWNERS else "")
        written.missing.append(f"{owners.path} names {listed}. Say who they are under [people], so they can be asked.")
        yield from (
            "",
            "# Owners from CODEOWNERS. Give each person their e-mail address and the handles of their teams.",
        )
        for handle in unknown[:MOST_OWNERS]:
            yield from (f"# [people.{_name(handle, names)}]", f"# handles = {toml_value([handle])}")


def _later(survey: RepoFacts) -> Iterator[str]:
    if survey.repo.remote_url("origin"):
        yield from (
            "# [land]  # Without this, lanes land on your local branch and nothing is pushed",
            '# remote = "origin"',
            "",
        )
    yield from ("# [slack]  # With SLACK_BOT_TOKEN and SLACK_APP_TOKEN set", '# channel = "#relay"')


def _name(handle: str, taken: set[str]) -> str:
    taken.add(name := name_for(handle, taken))
    return name
