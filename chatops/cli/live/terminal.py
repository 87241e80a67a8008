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

from rich.console import Console
from rich.text import Text

from chatops.cli import output
from chatops.cli.live import keys

# The alternate screen, no cursor, no wrapping at the edge, and pastes marked as such.
_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h", "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l"
_LOCAL_MODES, _SPECIAL_KEYS = 3, 6


class Burst(NamedTuple):
    """Input that came together, and when. It is empty once the terminal has gone."""

    text: str
    at: float


class Terminal:
    def __init__(self, bursts: "queue.Queue[Burst]", logged: Callable[[], str]) -> None:
        self._bursts, self.logged = bursts, logged
        self._console = Console(force_terminal=True, color_system="standard" if output.coloured() else None)
        self._drawn: list[Text] = []

    def size(self) -> tuple[int, int]:
        with suppress(OSError):
            columns, lines = os.get_terminal_size(sys.stdout.fileno())
            if columns and lines:
                return columns, lines
        return 80, 24

    def read(self, seconds: float) -> Burst | None:
        try:
            return self._bursts.get(timeout=seconds)
        except queue.Empty:
            return None

    def draw(self, lines: Sequence[Text], *, afresh: bool) -> None:
        """Only the lines that differ are sent."""
        before, self._drawn = [] if afresh else self._drawn, list(lines)
        changed = [(row, line) for row, line in enumerate(lines) if before[row : row + 1] != [line]]
        _send("".join(f"\x1b[{row + 1};1H\x1b[2K{self._styled(line)}" for row, line in changed))

    def _styled(self, line: Text) -> str:
        with self._console.capture() as captured:
            self._console.print(line, end="", soft_wrap=True)
        return captured.get()


@contextmanager
def borrowed() -> Iterator[Terminal]:
    with ExitStack() as stack:
        logged = stack.enter_context(_log_held_back())
        stack.enter_context(_key_by_key(sys.stdin.fileno()))
        stack.callback(_send, _LEAVE)
        _send(_ENTER)
        bursts, over = queue.Queue[Burst](), threading.Event()
        reader = threading.Thread(target=_read, args=(sys.stdin.fileno(), bursts, over), name="relay-keys", daemon=True)
        reader.start()
        stack.callback(reader.join)
        stack.callback(over.set)
        yield Terminal(bursts, logged)


def _send(text: str) -> None:
    """A terminal that has been closed is noticed by the reader."""
    data = text.encode(sys.stdout.encoding or "utf-8", errors="replace")
    with suppress(OSError):
        while data:
            data = data[os.write(sys.stdout.fileno(), data) :]


@contextmanager
def _key_by_key(keyboard: int) -> Iterator[None]:
    """Ctrl-C still interrupts. Keys that would stop the process with the screen still borrowed do nothing."""
    before, modes = termios.tcgetattr(keyboard), termios.tcgetattr(keyboard)
    modes[0] &= ~(termios.IXON | termios.ICRNL)
    modes[_LOCAL_MODES] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN)
    unset = os.fpathconf(keyboard, "PC_VDISABLE")
    for key, value in {termios.VMIN: 1, termios.VTIME: 0, termios.VSUSP: unset, termios.VQUIT: unset}.items():
        modes[_SPECIAL_KEYS][key] = value
    # Flushing keeps what was typed for the shell from us, and what was typed for us from the shell.
    termios.tcsetattr(keyboard, termios.TCSAFLUSH, modes)
    try:
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(keyboard, termios.TCSAFLUSH, before)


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


def _read(keyboard: int, bursts: "queue.Queue[Burst]", over: threading.Event) -> None:
    """In a thread of its own, so that keys keep their times however busy the screen is."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    text, began = "", 0.0
    while not over.is_set():
        if select.select([keyboard], [], [], keys.patience(text) if text else 0.2)[0]:
            try:
                data = os.read(keyboard, 65536)
            except OSError:
                data = b""
            if not data:
                bursts.put(Burst("", time.monotonic()))
                return
            began = began if text else time.monotonic()
            text += decoder.decode(data)
        elif text:
            bursts.put(Burst(text, began))
            text = ""
