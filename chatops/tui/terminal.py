"""Borrows the terminal, and gives it back as it was."""

import codecs
import os
import queue
import select
import sys
import tempfile
import termios
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from prompt_toolkit.input import create_input
from prompt_toolkit.output import Output, create_output
from rich.console import Console
from rich.text import Text

from chatops.cli import output
from chatops.tui import keys

_CTRL_C = b"\x03"


class Burst(NamedTuple):
    """Input that came together, and when. It is empty once the terminal has gone."""

    text: str
    at: float


class Terminal:
    def __init__(self, screen: Output, bursts: "queue.Queue[Burst]", logged: Callable[[], str]) -> None:
        self._screen, self._bursts, self.logged = screen, bursts, logged
        self._console = Console(force_terminal=True, color_system="standard" if output.coloured() else None)
        self._drawn: list[Text] = []

    def size(self) -> tuple[int, int]:
        rows, columns = self._screen.get_size()
        return columns, rows

    def read(self, seconds: float) -> Burst | None:
        try:
            return self._bursts.get(timeout=seconds)
        except queue.Empty:
            return None

    def draw(self, lines: Sequence[Text], *, afresh: bool) -> None:
        """Only the lines that differ are sent."""
        before, self._drawn = [] if afresh else self._drawn, list(lines)
        for row, line in enumerate(lines):
            if before[row : row + 1] != [line]:
                self._screen.cursor_goto(row + 1, 1)
                self._screen.erase_end_of_line()
                self._screen.write_raw(self._styled(line))
        _flush(self._screen)

    def _styled(self, line: Text) -> str:
        with self._console.capture() as captured:
            self._console.print(line, end="", soft_wrap=True)
        return captured.get()


@contextmanager
def borrowed(interrupt: Callable[[], None]) -> Iterator[Terminal]:
    """Ctrl-C calls `interrupt`. Keys that would stop the process with the screen still borrowed do nothing."""
    with ExitStack() as stack:
        logged = stack.enter_context(_log_held_back())
        keyboard = stack.enter_context(_raw_keyboard())
        screen = stack.enter_context(_whole_screen())
        bursts, over = queue.Queue[Burst](), threading.Event()
        reader = threading.Thread(
            target=_read, args=(keyboard, bursts, over, interrupt), name="relay-keys", daemon=True
        )
        reader.start()
        stack.callback(reader.join)
        stack.callback(over.set)
        yield Terminal(screen, bursts, logged)


@contextmanager
def _raw_keyboard() -> Iterator[int]:
    """Flushing keeps what was typed for the shell from us, and what was typed for us from the shell."""
    keyboard = create_input()
    with keyboard.raw_mode():
        termios.tcflush(keyboard.fileno(), termios.TCIFLUSH)
        try:
            yield keyboard.fileno()
        finally:
            with suppress(termios.error):
                termios.tcflush(keyboard.fileno(), termios.TCIFLUSH)


@contextmanager
def _whole_screen() -> Iterator[Output]:
    screen = create_output()
    screen.enter_alternate_screen()
    screen.hide_cursor()
    screen.disable_autowrap()
    screen.enable_bracketed_paste()
    try:
        _flush(screen)
        yield screen
    finally:
        screen.disable_bracketed_paste()
        screen.enable_autowrap()
        screen.show_cursor()
        screen.quit_alternate_screen()
        _flush(screen)


def _flush(screen: Output) -> None:
    """A terminal that has been closed is noticed by the reader."""
    with suppress(OSError):
        screen.flush()


@contextmanager
def _log_held_back() -> Iterator[Callable[[], str]]:
    """Standard error would tear the screen, so it is kept for afterwards. Yields a reader of what is new in it."""
    if not os.isatty(2):
        yield str
        return
    with tempfile.TemporaryFile() as held:
        real, seen = os.dup(2), 0

        def news() -> str:
            nonlocal seen
            data = os.pread(held.fileno(), 65536, seen)
            seen += len(data)
            return data.decode(errors="replace")

        sys.stderr.flush()
        os.dup2(held.fileno(), 2)
        try:
            yield news
        finally:
            sys.stderr.flush()
            os.dup2(real, 2)
            os.close(real)
            held.seek(0)
            with suppress(OSError):
                for line in held:
                    output.warn(line.decode(errors="replace").rstrip("\n"))


def _read(keyboard: int, bursts: "queue.Queue[Burst]", over: threading.Event, interrupt: Callable[[], None]) -> None:
    """Read in a thread of its own, so that keys keep their times however busy the screen is.

    prompt_toolkit's own loop would read a key only after a slow command, when the next card seems to have settled.
    """
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    text, began = "", 0.0
    while not over.is_set():
        if select.select([keyboard], [], [], keys.seconds_to_wait(text) if text else 0.2)[0]:
            try:
                data = os.read(keyboard, 65536)
            except OSError:
                data = b""
            if _CTRL_C in data:
                interrupt()
                return
            if not data:
                bursts.put(Burst("", time.monotonic()))
                return
            began = began if text else time.monotonic()
            text += decoder.decode(data)
        elif text:
            bursts.put(Burst(text, began))
            text = ""
