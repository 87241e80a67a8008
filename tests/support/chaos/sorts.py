"""The sorts of lane. Each writes done/N.txt, which holds the answer if it asks, so git can tell what has landed."""

from tests.support.project import PEOPLE, ask

# Those that come as a pair stand side by side, so that both start from the same base.
SORTS = (
    *("asking", "irreversible", "picking", "reviewed", "conflicting", "conflicting", "needing", "dropping"),
    *("sent back", "clean", "doomed", "irreversible", "asking", "failing"),
)


def sort_of(number):
    return SORTS[(number - 1) % len(SORTS)]


def set_up(project, lanes, store):
    """Create the repository and the scripts, and return the prompts."""
    rounds = range(lanes // len(SORTS) + 1)
    files = {"CODEOWNERS": "/pay/ @acme/payments\n", **{f"stock/{n}.txt": f"stock {n}\n" for n in rounds}}
    project.create(files, store=store, people=PEOPLE, undo_seconds=1, parallel=4)
    prompts = [f"Lane {number} is {sort_of(number)}" for number in range(1, lanes + 1)]
    for number, prompt in enumerate(prompts, 1):
        project.script(prompt, **_script(number))
    return prompts


def _script(number):
    pair, done = (number - 1) // len(SORTS), f"done/{number}.txt"
    stock, check, shared = f"stock/{pair}.txt", f"checks/{number}.sh", f"shared/{pair}.txt"
    plain, again = {"write": {done: "done\n"}}, {done: "done again\n"}

    def twice(path, first, second):
        return {"build": [{"write": {done: "done\n", path: first}}, {"write": {**again, path: second}}]}

    match sort_of(number):
        case "asking":
            reading = {"reading": {"as": "option", "option": 2, "text": "Blue"}}
            builds = [ask("Which colour?", "Red", "Blue"), {"write": {done: "$ANSWER\n"}}]
            return {"build": builds, "readback": {"the second one": reading}}
        case "picking":
            forks = {label.lower(): {"write": {done: f"{label}\n"}} for label in ("Wrap", "Cut")}
            return {"build": [{**plain, **ask("Which fix?", "Wrap", "Cut", kind="pick")}, {}], "forks": forks}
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
