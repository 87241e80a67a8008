import json

import pytest

from relay_events.errors import RelayError
from relay_events.provenance.document import Footprint
from relay_events.provenance.fingerprints import keys


@pytest.fixture
def blob(project):
    return project.gate(project.root, [project.step(1, {"a.py": "total = add_up(items)\n"})])[1]


def test_a_line_that_many_lanes_wrote_nominates_only_the_lane_of_its_file(project, blob):
    for lane in range(1, 21):
        project.add(lane, lane, str(lane), blob.replace(b"a.py", b"%d.py" % lane))
    line = keys(Footprint.decode(blob).files[0].own_lines)
    assert [found.lane for found in project.index.holding(line, "7.py")] == [7]
    assert project.index.holding(line, "other.py") == []


def test_damage_is_reported(project, blob):
    newer = json.dumps({**json.loads(blob), "format": 2}).encode()
    for bad, code in ((blob[:-9], "bad_footprint"), (b"[]", "bad_footprint"), (newer, "newer_footprint")):
        with pytest.raises(RelayError) as error:
            project.add(1, 1, "1", bad)
        assert (error.value.code, project.index.of_lane(1)) == (code, [])
