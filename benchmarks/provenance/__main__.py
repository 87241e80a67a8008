"""Measures provenance: against known origins, and against `git blame` on real projects.

Exits 1 below 99%, or on any wrong credit. Git is no judge of a line that may have been moved or re-wrapped.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.provenance.histories import History, Score
from benchmarks.provenance.replay import replay
from benchmarks.provenance.vetoes import VETOES, without


def histories(folder: Path, seeds: range, episodes: int, vetoes: list[str]) -> Score:
    with ProcessPoolExecutor() as pool:
        score = sum(pool.map(partial(_play, folder, episodes, vetoes), seeds), Score())
    counts = score.counts
    for kind in ("distinctive", "common"):
        if total := counts[kind]:
            traced, blamed = (f"{n} ({n / total:.2%})" for n in (counts[f"{kind} traced"], counts[f"{kind} blamed"]))
            print(f"{kind}: {total}, traced {traced}, by git blame {blamed}")
    print(f"wrongly credited, of {counts['lines']} lines: {len(score.wrong)}, by git blame {counts['blame wrong']}")
    return score


def _play(folder: Path, episodes: int, vetoes: list[str], seed: int) -> Score:
    history, score = History(folder / str(seed), seed), Score()
    with without(vetoes):
        history.play(episodes)
        history.score(score)
    return score


def replays(folder: Path, repositories: list[Path], commits: int, vetoes: list[str]) -> Score:
    total = Score()
    for number, repository in enumerate(repositories):
        with without(vetoes):
            score = replay(repository, commits, folder / str(number))
        _summary(str(repository), score)
        total += score
    _summary("all", total)
    return total


def _summary(name: str, score: Score) -> None:
    counts = score.counts
    print(f"{name}: {counts['old']} lines from before the lanes, {counts['old wrong']} credited to one")
    for kind in ("distinctive", "new"):
        traced, wrong, older, doubt = (counts[f"{kind} {each}"] for each in ("traced", "wrong", "older", "in doubt"))
        same = f"same lane {traced} ({traced / max(counts[kind], 1):.2%})"
        print(f"  {kind}: {counts[kind]}, {same}, another lane {wrong}, before the lanes {older}, in doubt {doubt}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.provenance", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--show", action="store_true", help="list the distinctive lines that were not traced")
    shared.add_argument("--without", action="append", default=[], choices=VETOES, help="switch a veto off")
    generated = commands.add_parser("histories", parents=[shared], help="random histories")
    generated.add_argument("--first-seed", type=int, default=0)
    generated.add_argument("--seeds", type=int, default=50)
    generated.add_argument("--episodes", type=int, default=10)
    real = commands.add_parser("replay", parents=[shared], help="repositories' last commits, as lanes")
    real.add_argument("repositories", type=Path, nargs="+")
    real.add_argument("--commits", type=int, default=40)
    options = parser.parse_args()

    with TemporaryDirectory() as temporary:
        if options.command == "histories":
            seeds = range(options.first_seed, options.first_seed + options.seeds)
            score = histories(Path(temporary), seeds, options.episodes, options.without)
        else:
            score = replays(Path(temporary), options.repositories, options.commits, options.without)
    print(*score.wrong, *(score.missed if options.show else ()), sep="\n")
    counts, kind = score.counts, "distinctive" if options.command == "histories" else "new"
    wrong = len(score.wrong) if options.command == "histories" else counts["new wrong"] + counts["old wrong"]
    sys.exit(bool(wrong) or counts[f"{kind} traced"] < 0.99 * counts[kind])


if __name__ == "__main__":
    main()
