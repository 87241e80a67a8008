"""Decisions answered through a faulty Slack stand-in, while `relay serve` is killed at random.

Run from the repository's root: python -m benchmarks.slack_chaos [DECISIONS [KILLS [SEED]]]
"""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path


def main(decisions: int = 200, kills: int = 20, seed: int = 1) -> int:
    # The tests' helpers have no annotations, so they are kept out of the type checker's sight.
    project, repos, standin, team, chaos = (
        import_module(f"tests.support.{name}")
        for name in ("project", "repos", "slack.standin", "slack.team", "slack.chaos")
    )
    with tempfile.TemporaryDirectory() as folder, standin.Slack() as slack:
        os.environ.clear()
        os.environ.update(slack.env, **repos.NO_SETTINGS, PATH=os.defpath, HOME=folder, RELAY_HOME=f"{folder}/state")
        shop = project.Project(Path(folder))
        try:
            tally = chaos.play(team.Team(shop, slack), decisions, kills, seed, seconds=1800)
        finally:
            shop.close()
    print(f"Decisions with one card:    {tally.cards[1]} of {decisions}")
    print(f"Decisions with one answer:  {tally.answers[1]} of {decisions}")
    print(f"Answers or cards that are wrong: {tally.wrong}")
    print(f"Restarts after kill -9:     {tally.kills}")
    print(f"Doubled posts removed:      {tally.doubles_removed}")
    print(f"Calls, by what befell them: {dict(tally.faults)}")
    return 0 if (tally.cards[1], tally.answers[1], tally.wrong) == (decisions, decisions, 0) else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
