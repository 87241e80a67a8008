"""Properties of the parsers for what git, agents and builders write."""

import difflib
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from chatops.web import diffs
from relay_events.agents.adapter import AgentSpec
from relay_events.agents.claude import Claude
from relay_events.agents.codex import Codex
from relay_events.agents.command import Command
from relay_events.agents.protocol import AgentRequest, InvalidReport, Report
from relay_events.agents.validation import validate
from relay_events.aggregates.terms import Claims, Contract
from relay_events.checks.claims.check import check_claims
from relay_events.checks.irreversible.scan import scan
from relay_events.diff import FileChange
from relay_events.errors import RelayError
from relay_events.forges.address import locate
from relay_events.git import compare, history
from relay_events.git.repo import Repo
from relay_events.provenance.document import Footprint
from relay_events.secrets import values as secrets
from relay_events.settings import Land
from tests.support import repos
from tests.support.migrations import FILES
from tests.support.strategies import checked, json_of, made_of

CODE = made_of(
    *"()[]{}'\"`\n;:,.#@", "    ", "def test_a", "function ", "it(", "class ", "drop", "delete", "TODO", "pass", "end"
)
NAME = st.text("abcXYZ019_-", min_size=1, max_size=8)
FILE_NAME = made_of(" ", "\n", "\t", '"', "\\", ":", "é", "b", "diff --git ").map(
    lambda name: "f" + name.replace("/", "").replace("\0", "").encode("ascii", "ignore").decode() + "文"
)


@settings(deadline=None, max_examples=5, phases=[Phase.generate])  # Shrinking would start git a thousand times.
@given(st.sets(FILE_NAME, min_size=4, max_size=8))
def test_any_file_name_comes_back_from_gits_diffs_and_blame(names):
    names = {f"{number}{name}" for number, name in enumerate(names)}
    with tempfile.TemporaryDirectory() as folder:
        old = repos.git(repos.make_repo(folder), "rev-parse", "HEAD")
        new = repos.commit(folder, {name: f"{name!r}\n" for name in names})
        repo = Repo.discover(Path(folder))
        assert {change.path: change.after for change in repo.changes(old, new)} == {
            name: os.fsencode(f"{name!r}\n") for name in names
        }
        assert set(compare.edit_digests(repo.git, old, new)) == names
        assert {changed.path for changed in history.diffs(repo.git, [(old, new)])[0]} == names
        assert {file.path for file in diffs.parse(repo.patch(old, new)).files} == names
        assert history.blame(repo.git, new, min(names), [range(1)]) == {0: (new, min(names), 0)}


@checked
@given(*[st.lists(st.sampled_from(["", "a", "-- a", "++ b", "@@ -1 +1 @@", "diff --git a b"]), max_size=8)] * 2)
def test_each_line_of_a_diff_has_its_own_number(old, new):
    patch = "\n".join(difflib.unified_diff(old, new, "a/x", "b/x", lineterm="", n=1))
    lines = [line for file in diffs.parse(patch).files for line in file.lines if line.kind != "gap"]
    assert bool(lines) == (old != new)
    assert all(side[n - 1] == line.text for line in lines for side, n in ((old, line.old), (new, line.new)) if n)


@checked
@given(
    NAME, NAME, st.sampled_from(["https://me:secret@{}/", "ssh://git@{}:22/", "git@{}:"]), made_of(":", "/", "@", "[")
)
def test_a_remote_gives_its_repository_without_its_login_or_is_refused(owner, name, form, other):
    address = locate(f"{form.format('example.com')}{owner}/{name}.git", Land())
    assert (address.api, address.repository) == ("https://example.com/api/v1", f"{owner}/{name}")
    with suppress(RelayError):
        assert "@" not in locate(f"https://{other}/a/b", Land()).api.split("/")[2]


@checked
@given(
    st.text("aB3+/=!%", min_size=8, max_size=20).map("x{}".format),
    st.sampled_from(["API_TOKEN={}", "export DB_PASSWORD='{}'", '{{"apiKey": "{}"}}', "secret: {} # old"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_secret_is_found_in_each_kind_of_copied_file(secret, form, encoding):
    found = secrets.in_file(f"NAME=shop\r\n{form.format(secret)}\r\n".encode(encoding))
    assert secret in [each.value for each in found]


@checked
@given(
    st.sampled_from(list(Report.model_fields)), json_of("kind", "title", "options", "label", "path", "as", "message")
)
def test_a_report_with_any_value_is_sound_or_sent_back(key, value):
    given = json.dumps({"verdict": "pass", "summary": "Done.", key: value})
    try:
        report = validate(given, AgentRequest(stage="build", lane={"number": 1, "prompt": "Add"}))
    except InvalidReport as error:
        assert key in str(error)
    else:
        assert Report.model_validate_json(report.model_dump_json(by_alias=True)) == report


@checked
@given(
    st.sampled_from(["result", "assistant", "system", "rate_limit_event", "turn.completed", "turn.failed"]),
    st.sampled_from(["usage", "message", "error", "is_error", "total_cost_usd", "retry_after", "rate_limit_info"]),
    json_of("id", "usage", "tokens", "usd", "input_tokens", "cached_input_tokens", "message"),
)
def test_no_line_of_an_agents_output_spoils_its_usage(kind, key, value):
    for adapter in (Claude, Codex, Command):
        heard = adapter(AgentSpec("command"), {"HOME": os.devnull})
        heard.read_line(json.dumps({"type": kind, key: value}).encode())
        assert 0 <= heard.usage.tokens < 1e16 and 0 <= heard.usage.usd < 1e16


@checked
@given(st.sampled_from(["format", "parent", "started", "files"]), json_of("path", "lines"))
def test_a_footprint_with_any_field_spoilt_is_read_or_named_as_damaged(key, value):
    whole = Footprint("a", "b", 1, ())
    assert Footprint.decode(whole.encode()) == whole
    with suppress(RelayError):
        assert Footprint.decode(json.dumps({**json.loads(whole.encode()), key: value}).encode()).commit == "b"


@checked
@given(st.sampled_from([name for name in FILES if name not in ("xml", "yaml")]), CODE)
def test_no_text_after_a_migrations_drop_hides_it(framework, noise):
    path, template = FILES[framework]
    step = 'migrations.DeleteModel("A")' if framework == "django" else 'b.dropTable("a");'
    assert scan([FileChange(path, None, f"{template.replace('STEP', step)}\n{noise}".encode())]).losses


@checked
@given(st.sampled_from(["sql", "tf", "prisma", "kt", "xml"]), made_of("model A {", "\n", "}", '"', "#", "/*", "drop a"))
def test_a_file_that_only_moves_loses_nothing(suffix, text):
    content = text.replace("\0", "").encode()
    old, new = (f"{top}/migrations/1.{suffix}" for top in ("a", "a" if suffix == "tf" else "b"))
    assert scan([FileChange(new, content, content, renamed_from=old)]).losses == ()


@checked
@given(st.sampled_from(["py", "js", "tsx", "go", "rs", "java", "rb", "php", "kt"]), CODE, CODE, CODE)
def test_any_source_and_claim_give_findings_on_lines_that_exist(suffix, old, new, claim):
    changes = [FileChange(f"{name}.{suffix}", old.encode(), new.encode()) for name in ("a", "tests/test_a")]
    claims, contract = Claims(files=(claim,), symbols=(claim,)), Contract(changes_tests=(claim,))
    for finding in check_claims(changes, claims, contract, lambda word: []):
        assert 1 <= (finding.line or 1) <= max(old.count("\n"), new.count("\n")) + 1
