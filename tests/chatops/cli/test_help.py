"""What a newcomer leans on: the help, the manual's commands, the version and completion."""

import re
import shlex
import subprocess
from importlib.metadata import version
from pathlib import Path

import pytest

from chatops.cli.main import MODULES, _command, main

ROOT = Path(__file__).parents[3]
RELAY = _command(tuple(MODULES))


def below(group, path="relay"):
    for name, command in getattr(group, "commands", {}).items():
        yield f"{path} {name}", command
        yield from below(command, f"{path} {name}")


def parse(line):
    """Raises as Relay would for a wrong use, but runs nothing."""
    command, words = RELAY, shlex.split(re.sub(r"\$\(.*?\)", "x", line), comments=True)[1:]
    while words and words[0] in getattr(command, "commands", {}):
        command = command.commands[words.pop(0)]
    assert command is not RELAY, line
    command.make_context(line, words)


def test_every_command_has_an_example_that_it_accepts():
    for path, command in below(RELAY):
        examples = re.findall(rf"{path}\b[^`)]*", command.epilog or "")
        assert examples, path
        for example in examples:
            parse(example)


def test_every_command_in_the_manuals_shell_blocks_is_accepted():
    pages = "".join(path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    blocks = "".join(re.findall(r"^```sh\n(.*?)^```", pages, re.MULTILINE | re.DOTALL))
    lines = re.findall(r"(?:^|&& )(relay [^&|>\n]*)", blocks, re.MULTILINE)
    assert len(lines) > 10
    for line in lines:
        parse(line)


def test_every_command_is_found_without_loading_the_others():
    assert {name for _, names in MODULES.values() for name in names} == set(RELAY.commands)


def test_the_manual_lists_exactly_the_commands_and_their_flags():
    listed = {}
    for cell in re.findall(r"^\| (`[a-z].*?) \| [A-Z\[]", (ROOT / "docs/commands.md").read_text(), re.MULTILINE):
        for usage in re.findall(r"`(.*?)`", cell):
            path = "relay " + re.match(r"[a-z]+( [a-z]+\b)?", usage)[0]
            listed.setdefault(path, {"--json", "--as"}).update(re.findall(r"--[a-z-]+", usage))
    assert listed == {
        path: {"--json", "--as"}
        | {flag for each in command.params for flag in (*each.opts, *each.secondary_opts) if flag.startswith("--")}
        for path, command in below(RELAY)
        if path not in ("relay audit", "relay team")
    }


def test_no_flag_is_shown_as_taking_a_value_and_each_example_has_a_line(capsys):
    assert main(["audit", "verify", "--help"]) == 0
    shown = re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out)
    assert re.search(r"--json +Print JSON", shown)
    assert re.search(r"--help +-h +Show this", shown)
    assert re.search(r"relay audit verify *\n", shown)


def test_the_version(capsys):
    assert (main(["--version"]), capsys.readouterr().out) == (0, f"relay {version('relay-events')}\n")


@pytest.mark.usefixtures("clean_machine")
def test_bash_completes_commands_and_flags():
    script = """
        eval "$(relay --show-completion)"
        offer() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); $(complete -p relay | cut -d' ' -f5) relay; }
        offer relay lan; echo "${COMPREPLY[*]}"
        offer relay audit export --r; echo "${COMPREPLY[*]}"
    """
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["lanes lane", "--range"]
