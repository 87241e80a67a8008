"""Gives the same prompts to this Relay and to the released one, and exits 1 if a ratio misses its target.

python -m benchmarks.cost --keep /tmp/relay-released
python -m benchmarks.cost typo feature

It needs the Claude Code that ./scripts/test installs. No hosted model is called.

The prompts are a typo, six small fixes, two send-backs, a question, a `relay tell` during Build, and a feature with
three questions. The scripted model acts only on what its conversation holds. The shop has 701 tests, and colour codes
are 28% of what the released Relay sends.
"""

import argparse
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.cost.lanes import cost_of
from benchmarks.cost.prompts import NO_SAVING, ORDINARY, Prompt
from benchmarks.release import RELEASED, released

MEASURES = {
    "runs": ("Model runs", 0.75),
    "cold": ("Cold starts", 0.5),
    "characters": ("Characters that Relay sends", 0.4),
    "plain": ("Not counting colour codes", None),
    "with_schema": ("With the report's schema", None),
    "to_model": ("Characters in all requests to the model", None),
}
Pair = tuple[Counter[str], Counter[str]]


def measure(prompts: list[Prompt], programs: tuple[Path, Path]) -> Pair:
    totals: Pair = (Counter(), Counter())
    for prompt in prompts:
        with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(2) as threads:
            folders = (Path(name, side).resolve() for side in ("now", "then"))
            now, then = threads.map(partial(cost_of, prompt), programs, folders)
        figures = (f"{key} {now[key]:,} / {then[key]:,}" for key in ("runs", "cold", "characters"))
        print(f"  {prompt.name:<28} {', '.join(figures)}", flush=True)
        totals = (totals[0] + now, totals[1] + then)
    return totals


def report(title: str, prompts: list[Prompt], totals: Pair) -> bool:
    """Print the totals, and say whether they meet every target."""
    (now, then), planted = totals, sum(bool(prompt.fault) for prompt in prompts)
    print(f"{title}: {now['right']} / {then['right']} of {len(prompts)} landed as they should")
    print(f"  {now['caught']} / {then['caught']} of {planted} planted faults caught")
    for key, (label, target) in MEASURES.items():
        aim = f" (at most {target})" if target else ""
        print(f"  {label:<42} {now[key]:>10,} / {then[key]:>10,} = {now[key] / then[key]:.3f}{aim}", flush=True)
    sound = now["caught"] == planted and now["right"] == then["right"] == len(prompts)
    return sound and all(now[key] <= aim * then[key] for key, (_, aim) in MEASURES.items() if aim)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="PROMPT", help="only these prompts, held to no target")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="install the released Relay here once")
    options = parser.parse_args()
    known = {prompt.name: prompt for prompt in (*ORDINARY, *NO_SAVING)}
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no prompt {', '.join(sorted(unknown))}. Choose from: {', '.join(known)}")
    with tempfile.TemporaryDirectory() as name:
        programs = Path(sys.executable).with_name("relay"), released(Path(options.keep or name).resolve())
        print(f"This Relay / {RELEASED}", flush=True)
        if chosen := [known[each] for each in options.names]:
            report("These prompts", chosen, measure(chosen, programs))
            return 0
        ordinary = measure(ORDINARY, programs)
        held = report("The ordinary prompts", ORDINARY, ordinary)
        others = measure(NO_SAVING, programs)
        report("With those two", [*known.values()], (ordinary[0] + others[0], ordinary[1] + others[1]))
    return 0 if held else 1


if __name__ == "__main__":
    sys.exit(main())
