"""Errors that a person is meant to read: a sentence with the cause and the next step."""


class RelayError(Exception):
    """Something failed. `code` is stable, for programs; the message is for people."""

    exit_code = 1

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Refused(RelayError):
    """Nothing was done: wrong usage, bad settings, not allowed or too late."""

    exit_code = 2
