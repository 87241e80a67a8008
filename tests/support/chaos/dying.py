"""Has a `relay` process kill itself at a chosen moment. Dying before a record is dying between an effect and it."""

import itertools
import os
import signal

from relay_events.application.unit_of_work import Application
from relay_events.git.program import Git
from relay_events.log.nats.public_stream import PublicStream
from relay_events.runner.services import ResultWriter


def set_trap(when, name, count):
    """`when` is `before` or `after`. `name` is a command that the runner records, a git command, or `extend`."""
    calls = itertools.count(1)

    def trap(method, name_of):
        def trapped(self, /, *arguments, **options):
            fatal = name_of(*arguments) == name and next(calls) == count
            if fatal and when == "before":
                _die(when, name)
            result = method(self, *arguments, **options)
            if fatal:
                _die(when, name)
            return result

        return trapped

    ResultWriter.record = trap(ResultWriter.record, lambda command, *_: getattr(command, "__name__", None))
    Application.do = trap(Application.do, lambda _, command, *__: getattr(command, "__name__", None))
    Git.attempt = trap(Git.attempt, lambda command, *_: command)
    PublicStream.extend = trap(PublicStream.extend, lambda *_: "extend")


def _die(when, name):
    os.write(2, f"\nDying {when} {name}\n".encode())
    os.kill(os.getpid(), signal.SIGKILL)
