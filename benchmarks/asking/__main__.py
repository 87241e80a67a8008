"""Measures what your agent asks under Relay's Plan brief.

python -m benchmarks.asking list   --bench B --flipt F --navidrome N
python -m benchmarks.asking plan   --bench B --flipt F --navidrome N --out OUT --command "python agent.py" [TASK...]
python -m benchmarks.asking sheets --bench B --out OUT
python -m benchmarks.asking score  --bench B --out OUT

B is a checkout of hilbenchauthors/hil-bench, and F and N are full clones of flipt-io/flipt and navidrome/navidrome.
`plan` writes OUT/TASK/questions.json, and skips a task that has one. A TASK may be a pattern, such as 'clear_*'.
`sheets` writes OUT/TASK/sheet.md, which tells a grader what to do. It holds the gaps, so plan first.
"""

import argparse
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.asking import grading, tasks
from benchmarks.asking.planning import Planner, plan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=("list", "plan", "sheets", "score"))
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="all, if none is named")
    for name in ("bench", "out", *tasks.CLEAR):
        parser.add_argument(f"--{name}", type=lambda text: Path(text).resolve(), required=name == "bench")
    parser.add_argument("--use", default="command", help="as under [agents] in relay.toml")
    parser.add_argument("--command", help="the same, with whole paths; {task} stands for a neutral name of the task")
    parser.add_argument("--model", help="the same")
    parser.add_argument("--sandbox", default="auto", choices=("auto", "required", "off"))
    parser.add_argument("--minutes", type=float, default=60, help="the most that one Plan may take")
    parser.add_argument("--at-once", type=int, default=4, help="how many tasks are planned side by side")
    options = parser.parse_intermixed_args()
    if not (options.bench / "harbor_swe").is_dir():
        parser.error(f"{options.bench} is no checkout of hilbenchauthors/hil-bench: it has no harbor_swe")
    if options.step != "list" and not options.out:
        parser.error(f"{options.step} needs --out")
    if options.step == "plan" and options.use == "command" and not options.command:
        parser.error("plan needs an agent: give --command or --use")
    try:
        if options.step == "list":
            print(*(f"{task.name} {task.base} {task.source}" for task in _chosen(options)), sep="\n")
        elif options.step == "plan":
            _plan_all(options)
        else:
            step = grading.write_sheets if options.step == "sheets" else grading.score
            print(*step(options.bench, options.out), sep="\n")
    except ValueError as error:
        sys.exit(str(error))
    except subprocess.CalledProcessError as error:
        sys.exit(f"{' '.join(map(str, error.cmd))} failed. {error.stderr or ''}")


def _chosen(options: argparse.Namespace) -> list[tasks.Task]:
    sources = {name: path for name in tasks.CLEAR if (path := getattr(options, name))}
    if not sources:
        raise ValueError("Give --flipt, --navidrome or both.")
    found, patterns = [*tasks.with_gaps(options.bench, sources), *tasks.clear(sources)], options.tasks or ["*"]
    if unknown := [pattern for pattern in patterns if not any(fnmatch(task.name, pattern) for task in found)]:
        raise ValueError(f"There is no task {', '.join(unknown)}. `list` names those that there are.")
    return [task for task in found if any(fnmatch(task.name, pattern) for pattern in patterns)]


def _plan_all(options: argparse.Namespace) -> None:
    planner = Planner(options.use, options.command, options.model, options.sandbox, options.minutes)
    with ThreadPoolExecutor(options.at_once) as threads:
        names = {threads.submit(plan, task, planner, options.out): task.name for task in _chosen(options)}
        try:
            for done in as_completed(names):
                print(f"{names[done]}: {done.result()}", flush=True)
        finally:
            threads.shutdown(cancel_futures=True)
    if any(done.result().startswith("FAILED") for done in names):
        sys.exit(1)


if __name__ == "__main__":
    main()
