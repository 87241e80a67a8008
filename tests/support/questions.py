"""An agent's report with several questions, for the tests of each face."""

from tests.support.project import ask

WINDOW = "How long is the refund window?"


def at_once(first, *more, **report):
    """A step of a script that asks the questions of all these steps."""
    return {**first, "more_questions": [step["question"] for step in more], **report}


def three(**where):
    """Two with a recommendation, and an open one between them."""
    return at_once(
        ask("Which colour?", "Red", {"label": "Blue", "detail": "The header's blue."}, recommended=2, **where),
        ask(WINDOW, **where),
        ask("Which shape?", "Round", "Square", recommended=1, **where),
    )


def read_as_answer(*words):
    return {each: {"reading": {"as": "answer", "text": each}} for each in words}
