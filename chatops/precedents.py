"""What was decided, in words that every face shares. They are plain text, not yet escaped."""

from relay_events.projections.shapes import Decided

HEADING = "Decided before"
NONE_FOUND, NONE_YET = "No decision holds those words.", "Nothing has been decided yet."


def answer_text(row: Decided) -> str:
    return f"{row['answer']} (note: {row['note']})" if row["note"] else row["answer"]


def credit(row: Decided) -> str:
    """Who answered, and on which day."""
    who = f"{row['via']} {row['by']}" if row["via"] in ("rule", "switch") else row["by"]
    return f"{who}, {row['at'][:10]}"


def overturned(row: Decided) -> list[str]:
    """A sentence for each answer that no longer holds, the latest first."""
    return [f"Overturned: {each['answer']} ({each['by']}, {each['at'][:10]})" for each in reversed(row["earlier"])]
