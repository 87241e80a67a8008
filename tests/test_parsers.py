"""Properties of the small parsers: what is written is read back, and anything else is refused in a sentence."""

import json
import tempfile
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from chatops.cli.moments import moment
from chatops.places import lines_in
from chatops.slack import text as slack
from chatops.tui import keys
from relay_events.application.boards.form import QuestionForm, parse_board
from relay_events.checks.irreversible import sql_text
from relay_events.checks.suite import junit
from relay_events.checks.suite.results import Result
from relay_events.checks.suite.tally import Tally, tally
from relay_events.errors import Refused
from relay_events.log.nats.address import Address
from tests.support.strategies import checked, json_of, made_of

NOW = datetime(2026, 12, 25, tzinfo=UTC)
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
WORDS = st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=12)
JSON = json_of("label", "title", "path")
OUTCOMES = {"system-out": "passed", "failure": "failed", "error": "failed", "skipped": "skipped"}


def report(content):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "all.xml").write_bytes(content)
        return junit.read_reports(Path(folder))


@checked
@given(st.dictionaries(WORDS, st.sampled_from(list(OUTCOMES)), max_size=5), ENCODINGS, st.integers(0, 2000))
def test_a_junit_report_is_read_whole_or_not_at_all(cases, encoding, cut):
    suite = ElementTree.Element("testsuite")
    for name, mark in cases.items():
        ElementTree.SubElement(ElementTree.SubElement(suite, "testcase", classname="a", name=name), mark)
    content = ElementTree.tostring(suite, encoding="unicode").encode(encoding)
    expected = tuple(Result(f"a::{name}", OUTCOMES[mark]) for name, mark in cases.items())
    assert report(content) == expected
    with suppress(junit.BadReport):
        assert report(content[:cut]) == expected


@checked
@given(st.integers(1, 10**6), st.integers(0, 10**6), made_of("passed", "Tests:", "\n", "\x1b[0m", " in ", "ok "))
def test_each_runners_tally_is_found_among_other_output(passed, skipped, noise):
    total, noise = passed + skipped, "".join(letter for letter in noise if not letter.isdigit())
    for closing in (
        f"=== {passed} passed, {skipped} skipped in 0.12s ===",
        f"Ran {total} tests in 0.1s\r\n\r\nOK (skipped={skipped})",
        f"Tests:       {skipped} skipped, \x1b[32m{passed} passed\x1b[0m, {total} total",
        f"  {passed} passing (9ms)\n  {skipped} pending",
        f"test result: ok. {passed} passed; 0 failed; {skipped} ignored; 0 measured",
        f"# tests {total}\n# pass {passed}\n# skipped {skipped}",
    ):
        assert tally(f"{noise}\n{closing}\n{noise}") == Tally(passed, 0, skipped)


@checked
@given(made_of("'", '"', "--", "/*", "*/", "$$", "#", "\\", "\n", ";", "exec ", "create trigger t ", "begin ", "end "))
def test_blanking_sql_moves_no_offset_or_line(sql):
    for dialect in sql_text.dialects(sql):
        code = sql_text.running(sql_text.without_comments(sql, dialect), dialect)
        assert [len(line) for line in code.split("\n")] == [len(line) for line in sql.split("\n")]


@checked
@given(made_of("'", "--", "/*", "*/", "$$", "\\", "\n", ";", "DROP TABLE b"))
def test_sql_data_and_comments_neither_run_nor_hide_what_follows(data):
    literal, remark = data.replace("'", "''"), " ".join(data.splitlines())
    sql = f"INSERT INTO a VALUES ('{literal}'); -- {remark}\nDROP TABLE a;"
    code = sql_text.running(sql_text.without_comments(sql, sql_text.STANDARD), sql_text.STANDARD)
    assert sql_text.statements(code)[1:] == ["DROP TABLE a"]
    assert code.count("DROP") == 1


@checked
@given(WORDS, ENCODINGS, st.sampled_from(list(QuestionForm.model_fields)), JSON)
def test_a_board_is_read_as_written_and_any_wrong_value_is_placed(title, encoding, key, value):
    question = {"kind": " Decide ", "title": title, "options": [{"label": "Three"}, {"label": "Five"}]}
    whole = {"title": "Retries", "questions": [question]}
    assert parse_board(json.dumps(whole, ensure_ascii=False).encode(encoding)).questions[0].title == title
    question[key] = value
    try:
        parse_board(json.dumps(whole).encode())
    except Refused as refusal:
        assert "question 1" in refusal.message


@checked
@given(made_of("<", ">", "&", "&amp;", "&lt;", "|", "<@U1>", "<!here>", "<https://example.com|a>"))
def test_words_escaped_for_slack_are_read_back_and_mention_nobody(words):
    heard = slack.read(slack.escape(words))
    assert heard.words == slack.clean(words).replace("\xa0", " ").strip()
    assert (heard.users, heard.groups) == ((), ())


@checked
@given(st.datetimes(datetime(1970, 1, 1), datetime(2200, 1, 1)), st.integers(-720, 840), st.integers(0, 10**6))
def test_a_time_in_any_zone_and_an_age_name_their_moment(local, offset, minutes):
    zoned = local.replace(tzinfo=timezone(timedelta(minutes=offset)))
    assert moment(f" {zoned.isoformat()} ", NOW) == zoned
    assert moment(f"{minutes}m", NOW) == NOW - timedelta(minutes=minutes)


@checked
@given(made_of("2026-12-25", "0001-01-01", "9999-12-31", "T23:59", "+14:00", "-12:00", "Z", "9" * 12, "w"))
def test_any_other_time_is_in_utc_or_refused(text):
    with suppress(Refused):
        assert moment(text, NOW, day_ends=True).tzinfo is UTC


@checked
@given(
    made_of(":", "-", "7", "/").filter(lambda name: name and "\0" not in name),
    st.integers(1, 10**9),
    st.integers(0, 99),
)
def test_any_file_name_comes_apart_from_its_lines(name, first, more):
    assert lines_in(f"{name}:{first}") == (name, first, None)
    assert lines_in(f"{name}:{first}-{first + more}") == (name, first, first + more)


@checked
@given(st.text(min_size=1), st.integers(1, 65535), made_of("nats://", "[", "]", ":", "@", ",", "/", "host", "99999"))
def test_a_nats_address_gives_up_its_password_or_is_refused(password, port, other):
    address = Address.parse(f"nats://relay:{quote(password, safe='')}@host:{port}", "shop")
    assert (str(address), address.login) == (f"nats://host:{port}", {"user": "relay", "password": password})
    with suppress(Refused):
        assert "@" not in str(Address.parse(f"nats://{other}", "shop"))


@checked
@given(made_of("\r", "\n", "\x1b", "\x1b[A", "1", keys.PASTE_START, keys.PASTE_END), st.booleans())
def test_pasted_text_presses_no_key(text, typing):
    [key] = keys.decode(f"{keys.PASTE_START}{text}{keys.PASTE_END}", typing=typing)
    assert key == ("paste", text.replace("\r\n", "\n").replace("\r", "\n"))
