"""What `relay doctor` reports."""

from typing import Literal, NamedTuple


class Diagnosis(NamedTuple):
    """The result of one trial.

    Unless it passed, the message says how to mend it. `output` is the end of what a command printed.
    """

    result: Literal["passed", "warning", "failed", "skipped"]
    message: str
    output: str | None = None
