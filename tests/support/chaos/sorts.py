"""The sorts of lane. Each writes done/N.txt, which holds the answers if it asks, so git can tell what has landed."""

import json
from itertools import cycle, islice

from tests.support.project import ask

# Those that come as a pair stand side by side, so that both start from the same base.
SORTS = (
    *("asking", "irreversible", "asking thrice", "taken", "picking", "reviewed", "conflicting", "conflicting"),
    *("needing", "dropping", "told", "sent back", "clean", "doomed", "irreversible", "asking", "failing"),
)
QUESTIONS = {"Which colour?": ("Red", "Blue"), "Which size?": ("Small", "Large"), "Which shape?": ("Round", "Square")}
WORDS = "the second one"


def for_project(index, lanes):
    """Three projects start at different places, so that a short run has every sort. No pair is split."""
    start = 6 * (index % 3)
    return tuple(islice(cycle(SORTS), start, start + lanes))


def files(lanes):
    """What the repository starts with."""
    stock = {f"stock/{n}.txt": f"stock {n}\n" for n in range(lanes // len(SORTS) + 1)}
    return {"CODEOWNERS": "/pay/ @acme/payments\n", **stock}


def session(name, number, stage):
    return f"{name}/{number}/{stage}"


def script(project, number, sort):
    """Every option names the project, and every agent its conversation, so neither can turn up elsewhere unseen."""
    name = project.settings["project"]
    stages = {"plan": [{}], "test": [{}], "review": [{}], **_steps(project, number, sort)}
    for stage in ("plan", "build", "test", "review"):
        said = json.dumps({"session": session(name, number, stage)})
        stages[stage] = [{**step, "print": said} for step in stages[stage]]
    return stages


def _steps(project, number, sort):
    pair, done, name = (number - 1) // len(SORTS), f"done/{number}.txt", project.settings["project"]
    stock, check, shared = f"stock/{pair}.txt", f"checks/{number}.sh", f"shared/{pair}.txt"
    plain, again = {"write": {done: "done\n"}}, {done: "done again\n"}

    def twice(path, first, second):
        return {"build": [{"write": {done: "done\n", path: first}}, {"write": {**again, path: second}}]}

    match sort:
        case "asking" | "asking thrice":
            first, *more = (
                ask(title, *(f"{label} for {name}" for label in labels), recommended=2)["question"]
                for title, labels in QUESTIONS.items()
            )
            asking = {"question": first, "more_questions": more if sort == "asking thrice" else []}
            reading = {"reading": {"as": "option", "option": 2}}
            return {"build": [asking, {"write": {done: "$EVERY_ANSWER\n"}}], "readback": {WORDS: reading}}
        case "picking":
            options = [{"label": f"{key} for {name}", "key": key} for key in ("wrap", "cut")]
            forks = {each["key"]: {"write": {done: f"{each['label']}\n"}} for each in options}
            return {"build": [{**plain, **ask("Which fix?", *options, kind="pick")}, {}], "forks": forks}
        case "taken" | "told":
            # The builder goes on until a person has stepped in.
            waiting = f"cd {project.stage}; touch building-{number}; until [ -e {number} ]; do sleep 0.3; done"
            return {"build": [{**plain, "shell": waiting}, {"write": again}]}
        case "irreversible":
            return twice(f"db/{number}.sql", f"DROP TABLE t{number};\n", f"CREATE TABLE n{number} (id int);\n")
        case "reviewed":
            return {"build": [{"write": {done: "done\n", f"pay/{number}.txt": "paid\n"}}]}
        case "conflicting":
            return twice(shared, f"lane {number}\n", f"both, by lane {number}\n")
        case "needing":
            return twice(check, f"test -e {stock}\n", "test -e README.md\n")
        case "dropping":
            return twice(stock, None, f"stock {pair}\n")
        case "failing":
            return twice(check, "test -e nothing\n", "test -e README.md\n")
        case "sent back":
            revise = {"verdict": "revise", "findings": [{"message": "Say it again."}]}
            return {"build": [plain, {"write": again}], "test": [revise, {}]}
    return {"build": [plain]}
