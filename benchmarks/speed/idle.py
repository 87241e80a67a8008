"""What a server on each store, a standby and a worker cost while a lane waits for a person."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack

import psutil

from benchmarks.speed.figures import Figure
from benchmarks.speed.rig import RELAY, Rig, Site

SECONDS_PER_ROUND = 5


def idling(rig: Rig) -> Iterator[Figure]:
    seconds = SECONDS_PER_ROUND * rig.rounds
    with ExitStack() as stack:
        url, started = stack.enter_context(rig.nats()), rig.folder()
        common = (f'agents.plan.env.STARTED = "{started}"',)
        local, team = rig.new_site(rig.folder(), *common), rig.new_site(rig.folder(), *common, f'store = "{url}"')
        for site in (local, team):
            site.run(RELAY, "run", "Ask", code=3)
        started.unlink()
        team.configure(*common, f'store = "{url}"', 'land.remote = "."', "workers.enabled = true")
        services = {
            "server on the local store": local.serving(),
            "server on NATS": team.serving(),
            "standby": team.running("follows it", "serve", "--port", "0", RELAY_HOME=str(rig.folder())),
            "worker": team.running("Ready for runs", "worker", RELAY_HOME=str(rig.folder())),
        }
        processes = {name: psutil.Process(stack.enter_context(service)[0]) for name, service in services.items()}
        time.sleep(3)
        logs, before = [_log(local), _log(team)], {name: used(process) for name, process in processes.items()}
        time.sleep(seconds)
        spent_by = {name: used(process) - before[name] for name, process in processes.items()}
        if [_log(local), _log(team)] != logs or started.exists():
            sys.exit("An idle server wrote an event or started an agent.")
    for name, spent in spent_by.items():
        yield Figure(f"Idle {name}, with no event and no agent, against a core", spent, seconds, "s", at_most=0.01)


def used(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:4]))


def _log(site: Site) -> str:
    return site.run(RELAY, "log", "--json").stdout
