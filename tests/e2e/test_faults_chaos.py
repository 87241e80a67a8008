"""A short storm. `python -m benchmarks.chaos` is the long one."""

from contextlib import closing

from tests.support.chaos import invariants
from tests.support.chaos.storm import Storm
from tests.support.nats import NatsServer

SORTS = (("asking", "irreversible", "taken"), ("asking",))


def test_every_invariant_holds_through_kills_of_the_server_agents_and_nats(clean_machine, tmp_path):
    with NatsServer(tmp_path / "nats") as nats, closing(Storm(tmp_path, nats, SORTS, seed=1, gap=30)) as storm:
        storm.play()
        assert {name: found for name, found in invariants.breaches(storm).items() if found} == {}
    assert storm.faults["NATS"] and storm.faults["server, before record_agent"], storm.faults
    assert storm.shops[0].people.acknowledged and storm.shops[0].people.by_hand
