"""Times one line's trace against a small index and a large one, beside `git blame` of that line."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from time import perf_counter

from benchmarks.provenance.codebase import Codebase
from relay_events.provenance.document import Credit, FilePrint, Footprint
from relay_events.provenance.fingerprints import Source
from relay_events.provenance.index import Index
from relay_events.provenance.tokens import PYTHON
from relay_events.provenance.trace import trace
from tests.support.landings import Project

_FEW, _ROUNDS = 30, 21


def speed(folder: Path, many: int) -> dict[str, str]:
    """The repository has 30 lanes. The large index also holds lanes that wrote other functions in the same file."""
    project, code = Project(folder), Codebase(Random(0))
    code.add_file(None)
    path, base = code.any_path(), project.commit(code.contents())
    large, took = Index(folder / "large.db"), []
    for lane in range(1, _FEW + 1):
        code.add_function(None)
        step = project.step(1, code.contents())
        commit, blob = project.gate(step.parent, [step])
        for index in (project.index, large):
            index.add(lane, lane, commit, blob)
    for lane in range(_FEW + 1, many + 1):
        other = Codebase(code.random, {path: []})
        other.add_function(None)
        lines = Source("", other.contents()[path].encode(), PYTHON).lines
        file = FilePrint.of(path, f"{lane:040x}", lines, dict.fromkeys(range(len(lines)), Credit(1, (), ())))
        made = replace(Footprint.decode(blob), commit=f"{lane:040x}", files=(file,))
        took.append(_seconds(partial(large.add, lane, lane, made.commit, made.encode())))
    landed, squashed = project.head, project.squash(base)
    line = next(line.line for line in project.trace(path, landed) if line.origin and line.text.startswith("def "))

    figures = {"Adding a footprint": f"{1000 * sum(took) / len(took):.2f} ms"}
    figures["Large index"] = f"{(folder / 'large.db').stat().st_size / 1e6:.0f} MB"
    for name, rev in (("By commit", landed), (f"By content, in a squash of {_FEW} lanes", squashed)):
        runs: list[Callable[[], object]] = [
            *(partial(trace, project.git, index, path, rev, range(line, line + 1)) for index in (project.index, large)),
            partial(project.git, "blame", f"-L{line},{line}", rev, "--", path),
        ]
        few, lots, blame = map(median, zip(*([_seconds(run) for run in runs] for _ in range(_ROUNDS)), strict=True))
        figures[name] = (
            f"{1000 * few:.0f} ms at {_FEW} lanes, {1000 * lots:.0f} ms at {many:,} ({lots / few:.2f} times);"
            f" git blame {1000 * blame:.0f} ms"
        )
    return figures


def _seconds(run: Callable[[], object]) -> float:
    start = perf_counter()
    run()
    return perf_counter() - start
