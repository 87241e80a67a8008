"""`relay`, but it kills itself at a chosen moment: python -m tests.support.chaos.dying WHEN NAME COUNT ARGUMENT...

WHEN is `before` or `after`. NAME is a command that the runner records, or a git command. Dying before a record is
dying between an effect and its record.
"""

import itertools
import os
import signal
import sys

from chatops.cli.main import main
from relay_events.git.program import Git
from relay_events.runner.services import ResultWriter


def trap(method, when, name, count):
    calls = itertools.count(1)

    def trapped(self, first, /, *more, **options):
        fatal = getattr(first, "__name__", first) == name and next(calls) == count
        if fatal and when == "before":
            die(when, name)
        result = method(self, first, *more, **options)
        if fatal:
            die(when, name)
        return result

    return trapped


def die(when, name):
    os.write(2, f"\nDying {when} {name}\n".encode())
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    when, name, count, *arguments = sys.argv[1:]
    ResultWriter.record = trap(ResultWriter.record, when, name, int(count))
    Git.attempt = trap(Git.attempt, when, name, int(count))
    sys.exit(main(arguments))
