"""Measures provenance: against known origins, and against `git blame` on a real project."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.provenance.histories import History, Score
from benchmarks.provenance.replay import replay


def histories(folder: Path, seeds: range, episodes: int, *, show: bool) -> bool:
    score = Score()
    with ProcessPoolExecutor() as pool:
        for each in pool.map(partial(_play, folder, episodes), seeds):
            score = Score(score.counts + each.counts, score.wrong + each.wrong, score.missed + each.missed)
    counts = score.counts
    for kind in ("distinctive", "common"):
        if total := counts[kind]:
            traced, blamed = (f"{n} ({n / total:.2%})" for n in (counts[f"{kind} traced"], counts[f"{kind} blamed"]))
            print(f"{kind}: {total}, traced {traced}, by git blame {blamed}")
    print(f"wrongly credited, of {counts['lines']} lines: {len(score.wrong)}, by git blame {counts['blame wrong']}")
    print(*score.wrong, *(score.missed if show else ()), sep="\n")
    return not score.wrong and counts["distinctive traced"] >= 0.99 * counts["distinctive"]


def _play(folder: Path, episodes: int, seed: int) -> Score:
    history, score = History(folder / str(seed), seed), Score()
    history.play(episodes)
    history.score(score)
    return score


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.provenance", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    generated = commands.add_parser("histories", help="random histories; fails below 99%% or on any wrong credit")
    generated.add_argument("--first-seed", type=int, default=0)
    generated.add_argument("--seeds", type=int, default=50)
    generated.add_argument("--episodes", type=int, default=10)
    generated.add_argument("--show", action="store_true", help="list the distinctive lines that were not traced")
    real = commands.add_parser("replay", help="a repository's last commits, as lanes")
    real.add_argument("repository", type=Path)
    real.add_argument("--commits", type=int, default=50)
    real.add_argument("--show", action="store_true", help="list the lines that differ")
    options = parser.parse_args()

    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if options.command == "histories":
            seeds = range(options.first_seed, options.first_seed + options.seeds)
            sys.exit(not histories(folder, seeds, options.episodes, show=options.show))
        else:
            verdicts, differences = replay(options.repository, options.commits, folder)
            for verdict, count in verdicts.most_common():
                print(f"{verdict}: {count} ({count / verdicts.total():.2%})")
            if options.show:
                print(*differences, sep="\n")


if __name__ == "__main__":
    main()
