import json
from pathlib import Path

from relay_events.aggregates.terms import Link
from relay_events.git.program import Git
from relay_events.provenance.footprint import footprint

BASE = "".join(f"setting_{n} = read_setting('number {n}')\n" for n in range(8))
ONE = "first_total = add_up(first_items)\n"
TWO = "second_total = add_up(second_items)\n"


def credits(project, path):
    origins = ((line.line, line.origin) for line in project.trace(path))
    return {line: (found.step, found.requirements, found.decisions) for line, found in origins if found}


def test_links_follow_their_lines_and_hold_only_for_the_step(project):
    base = project.commit({"a.py": BASE})
    wide = Link(path="./a.py", start=1, end=10**12, requirement=1, decision="D1")
    steps = [
        project.step(1, {"a.py": BASE + ONE}, [wide, Link(path="other.py", start=9, end=9, decision="D8")]),
        project.step(
            2,
            {"a.py": None, "b.py": TWO + BASE + ONE},
            [Link(path="b.py", start=1, end=1, requirement=2), Link(path="b.py", start=10, end=10, decision="D9")],
        ),
    ]
    project.land_steps(base, steps)
    assert credits(project, "b.py") == {1: (2, (2,), ()), 10: (1, (1,), ("D1",))}


def test_a_step_that_only_formats_takes_nothing(project):
    project.land({"a.py": ONE}, {"a.py": "first_total = add_up(\n    first_items,\n)\n" + TWO})
    assert {line: step for line, (step, *_) in credits(project, "a.py").items()} == {1: 1, 2: 1, 3: 1, 4: 2}


def test_a_resolved_conflict_and_a_rename_on_the_base(project):
    start = project.commit({"a.py": BASE})
    theirs, ours = "check(\n    base_value,\n", "check(\n    lane_value,\n"
    rest = ")\ndef later():\n    " + ONE
    project.git("switch", "--create", "lane")
    first = project.step(1, {"a.py": BASE + ours + rest})
    project.git("switch", "--create", "newer", start)
    project.commit({"a.py": BASE + theirs + ")\n"})
    project.git("switch", "lane")
    assert project.git.attempt("merge", "newer").returncode
    project.commit({}, "Catch up")
    second = project.step(2, {"a.py": BASE + theirs + "    lane_value,\n" + rest + TWO})
    project.git("switch", "newer")
    parent = project.commit({"a.py": None, "b.py": "import os\n" + BASE + theirs + ")\n"})
    project.run("merge", "lane")
    project.land_steps(parent, [first, second])
    steps = {line: step for line, (step, *_) in credits(project, "b.py").items()}
    assert steps == {12: 1, 14: 1, 15: 1, 16: 2}


def test_it_holds_no_text_and_only_what_is_near(project):
    base = project.commit({"a.py": BASE, "gone.py": "x = 1\n"})
    step = project.step(1, {"a.py": BASE + "token = 'hunter2'\n", "gone.py": None, "logo.png": b"\0\1"})
    _, blob = project.gate(base, [step])
    (file,) = json.loads(blob)["files"]
    assert b"hunter2" not in blob
    assert (file["written"], [excerpt["start"] for excerpt in file["excerpts"]]) == (
        [{"start": 9, "end": 9, "step": 1}],
        [6],
    )


def test_git_runs_three_times_however_many_steps_and_files(project):
    steps = [project.step(n, {f"{n}-{k}.py": ONE.replace("first", f"n{n}{k}") for k in range(3)}) for n in (1, 2, 3)]
    runs = []

    class Counting(Git):
        def attempt(self, *args, **options):
            runs.append(args[0])
            return super().attempt(*args, **options)

    blob = footprint(Counting(project.folder), parent=project.root, commit=project.head, steps=steps)
    assert (len(json.loads(blob)["files"]), len(runs)) == (9, 3)


def test_a_stored_footprint_of_format_1_is_still_written_and_recognised(project):
    """If this fails, the tokens or hashes changed, and old footprints would stop matching: add a format instead."""
    files = {
        "a.py": "@cached\ndef fee(a, b=1.):\n    '''Says.\n    '''\n    if (a):  # why\n        return f('x', b,)\n",
        "a.ts": "const fee = (a) => a.split(/, /); // why\n",
        "a.go": "func fee() {\n\treturn `x`\n}\n",
        "a.rb": "def fee # why\n  'x'\nend\n",
        "a.yml": "fee:\n  rate: 'high'\n",
        "a.sh": "echo 'the fee'\n",
        "a.md": "The fee\nis due.\n",
        "Makefile": "fee:\n\techo due\n",
    }
    stored = Path(__file__).with_name("footprint-1.json").read_bytes()
    _, blob = project.gate(project.root, [project.step(1, files)])
    assert json.loads(blob)["files"] == json.loads(stored)["files"]
    project.add(1, 10, "0" * 40, stored)
    project.squash(project.root)
    assert {line.origin.matched_by for path in files for line in project.trace(path)} == {"content"}
