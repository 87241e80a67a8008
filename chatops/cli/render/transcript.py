"""A lane's runs as lines."""

from collections import Counter
from collections.abc import Iterator

from chatops.cli.output import one_line, paint, safe, wrapped
from chatops.transcripts import AgentRun, in_short
from relay_events.agents.steps import Step

_MARGINS = {"did": "  ▸ ", "output": "    │ ", "error": "    ! ", "told": "  ← ", "relay": "  ← "}
_LONGEST_LINE = 300


class TranscriptLines:
    """Gives each step once, however often a run is looked at."""

    def __init__(self, full: bool) -> None:
        self._full = full
        self._shown: dict[str, Counter[tuple[str, str]]] = {}
        self._heading: str | None = None

    def news(self, run: AgentRun, steps: list[Step], *, over: bool, ending: str | None) -> Iterator[str]:
        at_once, new = over and run.run not in self._shown, list(self._unshown(run.run, steps))
        # Forks run side by side, and a line must stand under its own run's heading.
        if self._heading != run.run and (new or over):
            self._heading = run.run
            yield paint(f"{run.run}  {run.title}", "bold") + (f"  {one_line(run.facts)}" if at_once else "")
        for step in new if self._full else in_short(new):
            yield from self._lines(step)
        if over:
            yield from [wrapped(ending, 4, "  = ")] if ending else []
            yield from ("",) if at_once else (paint(f"    {one_line(run.facts)}", "dim"), "")

    def _unshown(self, run: str, steps: list[Step]) -> Iterator[Step]:
        """Go by content: the stored transcript has lines that the live steps lacked, such as standard error."""
        shown, seen = self._shown.setdefault(run, Counter()), Counter[tuple[str, str]]()
        for step in steps:
            seen[key := (step.kind, step.text[:_LONGEST_LINE])] += 1
            if seen[key] > shown[key]:
                shown[key] += 1
                yield step

    def _lines(self, step: Step) -> Iterator[str]:
        """Every line has a margin, so that nothing in it can pass for Relay's own."""
        if step.kind == "said":
            yield wrapped(step.text, 4)
            return
        for number, whole in enumerate(safe(step.text).splitlines()):
            line = whole if self._full or len(whole) <= _LONGEST_LINE else f"{whole[:_LONGEST_LINE]}…"
            if step.kind == "did":
                yield ("      " if number else _MARGINS["did"]) + line
            else:
                yield paint(_MARGINS[step.kind] + line, "dim")
