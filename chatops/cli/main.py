"""The `relay` command. It loads only the module of the command that was asked for."""

import importlib
import os
import re
import sys
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any

import typer

from chatops.cli import output, startup
from chatops.qualified import hints
from relay_events.errors import Refused, RelayError

MODULES = {
    "demo": ("Start", ("demo",)),
    "setup": ("Start", ("init", "doctor")),
    "team": ("Start", ("team",)),
    "people": ("Start", ("people",)),
    "working": ("Work", ("run",)),
    "serve": ("Work", ("serve", "link")),
    "worker": ("Work", ("worker",)),
    "lanes": ("Lanes", ("add", "lanes", "lane", "notes", "start", "tell", "correct", "pause", "retry", "cancel")),
    "by_hand": ("Lanes", ("take", "give", "revert")),
    "transcript": ("Lanes", ("transcript",)),
    "hand": ("Decisions", ("hand", "show")),
    "answers": ("Decisions", ("answer", "overturn", "pass", "evidence", "rate")),
    "reviews": ("Decisions", ("review", "undo", "hold")),
    "decisions": ("Decisions", ("decisions",)),
    "rules": ("Decisions", ("rules",)),
    "provenance": ("Provenance and audit", ("why", "blame", "lsp")),
    "history": ("Provenance and audit", ("log",)),
    "audit": ("Provenance and audit", ("audit",)),
    "measures": ("Provenance and audit", ("metrics", "escape")),
    "outside": ("For agents outside a lane", ("ask", "wait", "mcp")),
    "tools": ("Without settings", ("check", "owners")),
}
"""Each module of chatops.cli.commands, with its heading in the help and its commands."""
_CONTEXT: dict[str, Any] = {"help_option_names": ["-h", "--help"]}


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        startup.prepare()
    arguments = list(sys.argv[1:] if argv is None else argv)
    try:
        command = _command(_modules_for(arguments))
        return command.main(arguments or ["--help"], prog_name="relay", standalone_mode=False) or 0
    except RelayError as error:
        return _fail(error, arguments)
    except typer.TyperException as error:
        problem = error.format_message().rstrip(".")
        path = getattr(getattr(error, "ctx", None), "command_path", "relay")
        return _fail(
            Refused("usage", f"{problem}{'' if problem.endswith('?') else '.'} See `{path} --help`."), arguments
        )
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except BrokenPipeError:
        # The reader has seen enough. Python would otherwise complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        return _fail(RelayError("os_error", f"{error}. Check the path, its permissions and the free space."), arguments)
    except Exception as error:
        if os.environ.get("RELAY_DEBUG"):
            raise
        advice = "Run it again with RELAY_DEBUG=1 to see where, and report that."
        return _fail(RelayError("internal", f"Relay met a fault of its own: {error!r}. {advice}"), arguments)
    finally:
        if session := sys.modules.get("chatops.cli.session"):
            session.close()


def _modules_for(arguments: list[str]) -> tuple[str, ...]:
    asked = [name for name, (_, commands) in MODULES.items() if set(arguments[:3]) & set(commands)]
    return tuple(asked if asked and not arguments[0].startswith("-") else MODULES)


@cache
def _command(modules: tuple[str, ...]) -> Any:
    """`relay` with the commands of these modules."""
    app = typer.Typer(context_settings=_CONTEXT, rich_markup_mode="markdown")
    app.callback()(_relay)
    for name in modules:
        commands = importlib.import_module(f"chatops.cli.commands.{name}").commands
        for entry in (*commands.registered_commands, *commands.registered_groups):
            entry.rich_help_panel = MODULES[name][0]
        app.add_typer(commands)
    command = typer.main.get_command(app)
    _tidy_help(command)
    return command


def _tidy_help(command: Any) -> None:
    """First sentences in the list of commands, a line for each example, and no <bool> after a flag."""
    command.short_help = re.split(r"(?<=\.)\s", command.help or "")[0]
    if (command.epilog or "").startswith("Examples:"):
        command.epilog = command.epilog.replace(": `", ":\n\n- `", 1).replace("`, `", "`\n\n- `")
    for parameter in command.get_params(typer.Context(command, **_CONTEXT)):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for inner in getattr(command, "commands", {}).values():
        _tidy_help(inner)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        output.say(f"relay {version('relay-events')}")
        raise typer.Exit


def _relay(
    context: typer.Context,
    as_: Annotated[str | None, typer.Option("--as", metavar="NAME", help="Act as someone else.")] = None,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Run many coding agents at once, and be asked only for what needs judgement.

    Start with `relay demo`, or in your own repository with `relay init`.
    """
    from chatops.cli import session

    session.acting_as = as_
    session.turn_to(None)
    session.reads_history = context.invoked_subcommand in ("why", "blame", "audit")


def _fail(error: RelayError, arguments: list[str]) -> int:
    if "--json" in arguments:
        output.emit({"error": {"code": error.code, "message": hints(output.project, error.message)}})
    is_elsewhere = output.project and error.code not in ("usage", "unknown_project", "unclear_project")
    output.warn(f"In {output.project}: {error.message}" if is_elsewhere else error.message)
    return error.exit_code
