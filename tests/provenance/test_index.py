import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from relay_events.errors import RelayError
from relay_events.provenance.document import Footprint
from relay_events.provenance.fingerprints import keys
from relay_events.provenance.index import Index

ADD = """
import sys, pathlib
from relay_events.provenance.index import Index
index, blob = Index(pathlib.Path(sys.argv[1])), sys.argv[2].encode()
for lane in range(1, 21):
    index.add(lane, lane, str(lane), blob)
"""


@pytest.fixture
def blob(project):
    return project.gate(project.root, [project.step(1, {"a.py": "total = add_up(items)\n"})])[1]


def test_threads_and_processes_add_each_landing_once(tmp_path, blob):
    path = tmp_path / "new" / "lines.db"
    others = [subprocess.Popen([sys.executable, "-c", ADD, str(path), blob.decode()]) for _ in range(3)]
    index = Index(path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda lane: index.add(lane, lane, str(lane), blob), range(20, 0, -1)))
    assert [other.wait() for other in others] == [0, 0, 0]
    assert index.position == 20
    assert [len(index.of_commit(str(lane))) for lane in range(1, 21)] == [1] * 20


def test_a_line_that_many_lanes_wrote_nominates_only_the_lane_of_its_file(project, blob):
    assert project.index.position == 0
    for lane in range(1, 21):
        project.index.add(lane, lane, str(lane), blob.replace(b"a.py", b"%d.py" % lane))
    line = keys(Footprint.decode(blob).files[0].own_lines)
    assert [found.lane for found in project.index.holding(line, "7.py")] == [7]
    assert project.index.holding(line, "other.py") == []


def test_damage_is_reported(project, blob, tmp_path):
    newer = json.dumps({**json.loads(blob), "format": 2}).encode()
    for bad, code in ((blob[:-9], "bad_footprint"), (b"[]", "bad_footprint"), (newer, "newer_footprint")):
        with pytest.raises(RelayError) as error:
            project.index.add(1, 1, "1", bad)
        assert (error.value.code, project.index.position) == (code, 0)
    (tmp_path / "bad.db").write_text("not a database" * 20)
    with pytest.raises(RelayError, match="Delete"):
        Index(tmp_path / "bad.db")
