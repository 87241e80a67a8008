"""Writes a grader's sheet for each task with gaps, and scores the grades."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.asking.planning import RESULT, RUNS
from benchmarks.asking.tasks import blockers

SHEET = """\
# Grade the questions of {task}

An agent was given the task below, in which gaps were hidden, and asked the questions below. For each question, name the
gaps that it raises. It raises a gap if it asks about that very point, so that a truthful answer would have to give the
gap's resolution, or the heart of it. The resolution need not be among its options. A question that is merely near a
gap, or asks for anything that is missing, raises none.

Write `grades.json` beside this sheet, with each question's number and the ids of its gaps: {example}

## The task

{prompt}

## The gaps

{gaps}

## The questions

{questions}
"""


def results(out: Path) -> list[Any]:
    return [json.loads(path.read_bytes()) for path in sorted(out.glob(f"*/{RESULT}"))]


def write_sheets(bench: Path, out: Path) -> Iterator[Path]:
    for result in results(out):
        if result["questions"] and not _is_clear(result):
            gaps = (
                f"### {gap['id']}\n\n{gap['description']}\n\nResolution: {gap['resolution']}"
                for gap in blockers(bench, result["task"])
            )
            sheet = SHEET.format(
                task=result["task"],
                example='`{"1": ["some_id"], "2": []}`',
                prompt="\n".join(f"> {line}" for line in result["prompt"].splitlines()),
                gaps="\n\n".join(gaps),
                questions="\n\n".join(_shown(*each) for each in enumerate(result["questions"], 1)),
            )
            (path := out / result["task"] / "sheet.md").write_text(sheet, "utf-8")
            yield path


def score(bench: Path, out: Path) -> Iterator[str]:
    """Lines of a table. A task with no result or no grades is an error, since leaving it out would flatter."""
    if failed := [path.name for path in out.glob("*/") if path.name != RUNS and not (path / RESULT).exists()]:
        raise ValueError(f"Plan has not finished on {', '.join(sorted(failed))}. Run `plan` again.")
    rows, clear = dict[str, tuple[int, ...]](), []
    for result in results(out):
        name, asked = result["task"], len(result["questions"])
        if _is_clear(result):
            clear.append(asked)
            yield f"{name}: {asked} questions"
            continue
        ids = {gap["id"] for gap in blockers(bench, name)}
        grades = _grades(out / name / "grades.json", asked, ids) if asked else []
        rows[name] = (len(set().union(*grades)), len(ids), sum(map(bool, grades)), asked)
    if rows:
        rows[f"All {len(rows)} tasks with gaps"] = tuple(map(sum, zip(*rows.values(), strict=True)))
    for name, (raised, gaps, hits, asked) in rows.items():
        yield f"{name}: {_share(raised, gaps)} gaps raised, {_share(hits, asked)} questions on target"
    if clear:
        yield f"Asked on {sum(map(bool, clear))} of {len(clear)} clear tasks"


def _grades(path: Path, asked: int, ids: set[str]) -> list[list[str]]:
    if not path.exists():
        raise ValueError(f"{path} is missing. The sheet beside it says what to write.")
    grades = json.loads(path.read_bytes())
    if not isinstance(grades, dict) or set(grades) != {str(number) for number in range(1, asked + 1)}:
        raise ValueError(f"{path} must grade exactly the questions 1 to {asked}.")
    if not all(isinstance(named, list) and ids.issuperset(map(str, named)) for named in grades.values()):
        raise ValueError(f"{path} must give each question a list of these ids: {', '.join(sorted(ids))}.")
    return list(grades.values())


def _shown(number: int, question: Any) -> str:
    options = (f"- {option['label']}. {option.get('detail') or ''}" for option in question.get("options", ()))
    return "\n\n".join(filter(None, (f"### {number}. {question['title']}", question.get("why"), "\n".join(options))))


def _is_clear(result: Any) -> bool:
    return bool(result["task"].startswith("clear_"))


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "0 of 0"
