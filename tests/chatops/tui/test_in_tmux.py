import re
import signal
import time

import psutil
import pytest

from chatops.palette import KINDS
from chatops.tui.state import SETTLE_SECONDS
from tests.support.project import PEOPLE, ask, until
from tests.support.terminal import Pane

WORDING = [ask("How do we word it?", "Declined", "Try again", recommended=1), {"write": {"word.txt": "$ANSWER"}}]


def test_own_words_are_read_back_and_the_run_ends_with_its_summary(project):
    project.create(people=PEOPLE)
    reading = {"reading": {"as": "option", "option": 2, "conflicts": ["The spec names the bank"]}}
    project.script("Word", plan=[{"await": "go"}], build=WORDING, readback={"the kind one": reading})
    with Pane(project, "relay run 'Word the decline'") as pane:
        pane.sees("▶─○─○─○─○", "The agents are at work")
        project.release("go")
        pane.sees("D1 Decide", "How do we word it?")
        assert re.search(f"{KINDS['decide'].ansi}m[^ ]*▌D1 Decide", pane.text("-e"))
        pane.tmux("resize-window", "-x", 50, "-y", 20)
        until(lambda: pane.text().splitlines()[-2] == "─" * 50 and "? keys" in pane.text())
        pane.tmux("resize-window", "-x", 80, "-y", 24)
        pane.answer("/")
        pane.sees("Your words on D1")
        pane.type("the kind one")
        pane.sees("the kind one")
        pane.press("Enter")
        pane.sees("Read as option 2: Try again", "The spec names the bank", "Enter accept")
        assert not project.events("decision.answered")
        pane.answer("Enter")
        assert pane.exit_code() == 0
        assert "●─●─●─●─●  landed" in pane.text()
    assert project.landed("word.txt") == "Try again"


def test_without_colour_a_confirm_takes_its_word_and_pasted_text_answers_nothing(project):
    project.create(undo_seconds=600).script("Drop", build=[{"write": {"db/1.sql": "DROP TABLE carts;\n"}}])
    with Pane(project, "relay run Drop", env={"NO_COLOR": "1"}) as pane:
        pane.sees("D1 Confirm", "This cannot be undone")
        assert "\x1b" not in pane.text("-e")
        time.sleep(SETTLE_SECONDS)
        for text, marked in (("3", True), ("3\nq\n", False)):
            pane.paste(text, marked=marked)
            pane.sees("Pasted text is not taken as keys")
            pane.press("j")
            until(lambda: "Pasted" not in pane.text())
        pane.answer("1")
        pane.sees("Type carts to go ahead")
        pane.press("Enter")
        pane.sees("is not confirmed yet", "word carts")
        assert not project.events("decision.answered")
        pane.type("carts")
        pane.sees("ahead: carts")
        pane.press("Enter")
        first = re.search(r"z undo, \d+ s", pane.sees("D1 Go ahead"))[0]
        until(lambda: first not in pane.text())
        pane.press("z")
        pane.sees("D1 is open again")
        pane.press("q")
        assert pane.exit_code() == 3
    assert len(project.hand()) == 1


@pytest.mark.parametrize("ending", ["q", "C-c", "SIGTERM"])
def test_leaving_early_restores_the_terminal_and_keeps_log_lines_for_afterwards(project, ending):
    project.create({"CODEOWNERS": "/a no-owner\n"}).script("Slow", build=[{"hang": True}])
    with Pane(project, "relay run Slow") as pane:
        screen = pane.sees("●─▶─○─○─○", "A line of CODEOWNERS was skipped")
        assert screen.startswith("Relay  1 running")
        pane.press("C-z")
        pane.press("C-\\")
        pane.answer("?")
        pane.sees("Esc back")
        pane.press("Escape")
        pane.sees("q leave")
        if ending == "SIGTERM":
            psutil.Process(int(pane.ask("#{pane_pid}"))).children()[0].send_signal(signal.SIGTERM)
        else:
            pane.press(ending)
        assert pane.exit_code() == 130
        pane.sees("A line of CODEOWNERS was skipped", "Stopped with work under way")


def test_a_closed_terminal_ends_the_run_and_its_agents(project):
    project.create().script("Slow", build=[{"hang": True}])
    with Pane(project, "relay run Slow") as pane:
        until(lambda: project.requests("build"))
        started = psutil.Process(int(pane.ask("#{pane_pid}"))).children(recursive=True)

    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert len(started) > 1
    until(lambda: not any(map(running, started)))


@pytest.mark.parametrize(("command", "code"), [("relay run | cat", 0), ("relay run --as bystander", 3)])
def test_it_does_not_stay_when_piped_or_for_somebody_elses_card(project, command, code):
    project.create(people=PEOPLE).script("Word", build=WORDING)
    project.relay("add", "Word")
    with Pane(project, command) as pane:
        assert pane.exit_code() == code
        assert "relay answer D1 NUMBER" in pane.text()
