"""Decisions answered through a faulty Slack stand-in, as `relay serve` runs several projects and is killed at random.

Run from the repository's root: python -m benchmarks.slack_chaos [DECISIONS [KILLS [SEED [PROJECTS]]]]
"""

import os
import sys
import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path


def main(decisions: int = 200, kills: int = 20, seed: int = 1, projects: int = 4) -> int:
    # The tests' helpers have no annotations, so they are kept out of the type checker's sight.
    project, repos, standin, team, several, chaos = (
        import_module(f"tests.support.{name}")
        for name in ("project", "repos", "slack.standin", "slack.team", "slack.organisation", "slack.chaos")
    )
    with tempfile.TemporaryDirectory() as folder, standin.Slack() as slack:
        os.environ.clear()
        os.environ.update(slack.env, **repos.NO_SETTINGS, PATH=os.defpath, HOME=folder, RELAY_HOME=f"{folder}/state")
        with closing(several.Organisation(team.Team(project.Project(Path(folder)), slack), Path(folder))) as made:
            teams = [made.project(f"shop-{number}", undo_seconds=0.2) for number in range(projects)]
            tally = chaos.play(teams, decisions, kills, seed, seconds=1800)
    print(f"Decisions with one card:    {tally.cards[1]} of {decisions}")
    print(f"Decisions with one answer:  {tally.answers[1]} of {decisions}")
    print(f"Answers or cards that are wrong: {tally.wrong}")
    print(f"Restarts after kill -9:     {tally.kills}")
    print(f"Doubled posts removed:      {tally.doubles_removed}")
    print(f"Calls, by what befell them: {dict(tally.faults)}")
    return 0 if (tally.cards[1], tally.answers[1], tally.wrong) == (decisions, decisions, 0) else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
