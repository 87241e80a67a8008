"""Setting Relay up in a repository."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from chatops.cli import output, session
from chatops.cli.session import AsJson
from relay_events.agents.registry import PROGRAMS

commands = typer.Typer()

_MARKS = {"passed": "✓", "warning": "!", "failed": "✗", "skipped": "-"}
_MARGIN = 14
_AGENTS = ", ".join(f"`{name}`" for name in PROGRAMS)


@commands.command(epilog=f'Example: `relay init --agent {[*PROGRAMS][-1]} --test "make test"`')
def init(
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"{_AGENTS} or a command line. Default: one on PATH.")
    ] = None,
    test: Annotated[str | None, typer.Option(metavar="LINE", help="The shell line that runs your tests.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing relay.toml. Its log is kept.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write relay.toml from what this repository holds. It runs neither your tests nor an agent."""
    from chatops.setup.init import initialise
    from relay_events.settings_file import FILE_NAME

    session.check_outside_lane()
    repo = session.relay().repo
    written, path = initialise(repo, agent=agent, test=test, force=force), repo.root / FILE_NAME
    if as_json:
        output.emit({"path": str(path), **asdict(written)})
        return
    marked = {"✓": written.found, "✗": written.missing, "!": written.advice}
    output.say(
        output.paint(f"Wrote {path}", "bold"),
        *(output.wrapped(sentence, 4, f"  {mark} ") for mark, sentences in marked.items() for sentence in sentences),
        "",
        'Next: `relay doctor` tries it all, and `relay run "your prompt"` starts a lane.',
    )


@commands.command(epilog="Example: `relay doctor`")
def doctor(
    live: Annotated[
        bool, typer.Option("--live", help="Also run one tiny real lane in a scratch repository. It costs a little.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Try every part of the set-up, and say how to mend what fails.

    It runs your set-up and tests on the base, and calls a model only with `--live`. Exits 1 on a failure; a warning
    is not one.
    """
    from chatops import logs
    from chatops.cli.render.lanes import quoted
    from chatops.setup.doctor import examine
    from chatops.setup.team.folder import TeamFolder

    logs.configure()
    if live:
        session.check_outside_lane()
    findings = []
    with TeamFolder().environment_for(Path.cwd()):
        for part, finding in examine(Path.cwd(), _starting, _paying if live else None):
            findings.append({"part": part, **finding._asdict()})
            if not as_json:
                label = f"{_MARKS[finding.result]} {part}".ljust(_MARGIN)
                line = output.wrapped(finding.message, _MARGIN, label)
                style = {"failed": "bold", "skipped": "dim"}.get(finding.result)
                output.say(output.paint(line, style) if style else line, *quoted(finding.output or "", _MARGIN))
    failures, warnings = (sum(each["result"] == result for each in findings) for result in ("failed", "warning"))
    if as_json:
        output.emit({"ok": not failures, "checks": findings})
    else:
        verdict = f"{output.count(failures, 'failure')} to mend" if failures else "Ready"
        output.say("", f"{verdict}, with {output.count(warnings, 'warning')}." if warnings else f"{verdict}.")
    raise typer.Exit(1 if failures else 0)


def _paying(cost: str) -> None:
    output.warn(output.wrapped(cost, _MARGIN, "$ live".ljust(_MARGIN)))


def _starting(line: str) -> None:
    if sys.stderr.isatty():
        output.warn(f"{'…':<{_MARGIN}}Running {output.one_line(line, output.width() - _MARGIN - len('Running '))}")
