"""What a search finds, and which decisions are precedents."""

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from relay_events.aggregates.base import RELAY, Actor
from relay_events.aggregates.decision import Decision
from relay_events.application.decisions import commands
from relay_events.audit.maintenance import erase
from relay_events.overview import Overview, Seen
from relay_events.projections.memory import MOST_MATCHES
from relay_events.secrets.masking import Masker
from tests.support.decided import application, ask, decide
from tests.support.states import cases, event, person

SECRET = "tr0ub4dor-zebrafish-9f8e7d6c"
SHOP = [
    ("How long is the refund window?", "30 days", "A fortnight"),
    ("Which payment provider do we use?", "Stripe", "Adyen"),
    ("What should the 🧾checkout ⚠️button say?", "Pay now", "Buy"),
    ("Soll die Größe im Café-Menü stehen?", "Ja", "Nein"),
    ("退款期限是多少天？", "三十天", "十四天"),
    ("Какой срок ВОЗВРАТА?", "Месяц", "Неделя"),
    ("रिफंड की अवधि क्या है?", "तीस दिन", "चौदह दिन"),
    ("May maxRetryCount be NEAR zero?", "Yes", "No"),
]


@pytest.fixture
def app(tmp_path):
    with application(tmp_path, Masker.from_environment({"API_PASSWORD": SECRET})) as app:
        for each in SHOP:
            decide(app, *each)
        yield app


def found(app, search, most=50):
    app.follower.catch_up()
    return [row["id"] for _, row in Overview([Seen(app, "p", [])], []).decisions(search, most)]


def cited(app, text, **more):
    app.follower.catch_up()
    return [row["id"] for row in app.views.memory.bearing_on(text, 5, **more)]


def test_a_search_finds_words_in_any_form_and_script_and_knows_no_operators(app):
    searches = {
        "refunds": ["D1"], "WINDOWS refunded": ["D1"], "fortnight": ["D1"], "stripe": ["D2"], "d3": ["D3"],
        "checkout button": ["D3"],
        "what did we settle on for the refund window?": ["D1"], "refund zebra giraffe lion tiger ibis": [],
        "grösse cafe": ["D4"], "退款": ["D5"], "款退": [], "возврата": ["D6"], "अवधि": ["D7"], "ｒｅｆｕｎｄ": ["D1"],
        "retry": ["D8"], "maxretrycount": ["D8"], "NEAR": ["D8"], "NEAR(zero)": ["D8"],
        '"refund': ["D1"], "refund*": ["D1"], "-refund": ["D1"], "NOT refund": ["D1"], "^refund\0": ["D1"],
        "'; DROP TABLE decided; --": [], '"': [], "*": [], "🎉": [], "\ud800": [],
        " ".join(f"word{number}" for number in range(5000)): [],
    }  # fmt: skip
    assert {search: found(app, search) for search in searches} == searches


@settings(max_examples=30, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters() | st.sampled_from("\"'*^:(){}+- \u0301\ud800")))
@example("\ud800")
def test_any_text_is_a_search_and_finds_the_decision_that_holds_it(app, text):
    # A search may hold half a surrogate pair, which the log never does.
    name = decide(app, f"Keep {text} there?".encode(errors="replace").decode())
    found(app, text)
    assert name in found(app, f"Keep {text} there?", None)


def test_those_that_are_about_a_word_come_before_those_that_mention_it(app):
    mention = decide(app, "Which font?", why="It is on the refund form.")
    assert found(app, "refund") == ["D1", mention]
    assert found(app, "refund", 1) == ["D1"]


def test_only_a_released_answer_is_decided_and_an_overturn_keeps_the_old_one(app):
    name = app.do(RELAY, ask, "Which courier?", "Pigeon", "Van", "Bicycle").key
    app.do(person("owner"), commands.answer, name, 1)
    assert found(app, "courier") == []
    app.do(person("owner"), commands.undo, name)
    app.do(person("owner"), commands.answer, name, 2, note="Electric only")
    app.do(RELAY, lambda unit: unit.emit(unit.get(Decision, name), [event("decision.released")[0]]))
    app.do(person("admin"), commands.overturn, name, None, words="Canal barge")
    assert found(app, "barges") == found(app, "electric") == [name]
    [row] = app.views.memory.bearing_on("Book a courier", 5)
    assert (row["answer"], row["by"], row["overturned"]) == ("Canal barge", "admin", True)
    assert [(each["answer"], each["note"], each["by"]) for each in row["earlier"]] == [
        ("Van", "Electric only", "owner")
    ]


def test_masked_text_is_not_found(app):
    name = decide(app, f"Rotate {SECRET} nightly?", f"Keep {SECRET}", "Rotate", why=SECRET)
    assert found(app, "nightly") == [name]
    assert [found(app, each) for each in (SECRET, "zebrafish", "masked")] == [[], [], []]


def test_an_erased_card_is_neither_found_nor_cited_also_after_a_rebuild(app):
    name = decide(app, "Refund Mallory twice?", topic="double-refund")
    assert found(app, "mallory") == cited(app, "Mallory", topic="double-refund") == [name]
    erase(app, person("admin"), app.views.card(name)["answer"]["shown"])
    for _ in range(2):
        assert found(app, "mallory") == cited(app, "Mallory", topic="double-refund") == []
        assert found(app, "refund") == ["D1"]
        app.follower.rebuild("search")


def test_a_task_gets_the_precedents_that_bear_on_it_and_no_others(app):
    tasks = {
        "Handle refunds for gift cards": ["D1"],
        "Show the refund window on the receipt": ["D1"],
        "Add Stripe webhooks": ["D2"],
        "在收据上显示退款期限": ["D5"],
        "Add a button that should use dark mode": [],
        "What should we do?": [],
        "Soll die Suche im Kopf sein?": [],
        "Make the browser's window resizable by dragging its corner, and remember its size between sessions": [],
    }
    assert {task: cited(app, task) for task in tasks} == tasks


@cases(
    "how",
    {
        "a rule's": {"by": Actor(kind="rule", name="L1", via="rule")},
        "a Confirm": {"kind": "confirm"},
        "a dispute": {"cause": "dispute"},
    },
)
def test_some_answers_are_found_but_are_no_precedent(app, how):
    name = decide(app, "Drop the vouchers?", topic="vouchers", **how)
    assert (found(app, "voucher"), cited(app, "Drop the vouchers?", topic="vouchers")) == ([name], [])


def test_a_repeated_answer_is_cited_once_and_the_same_topic_always(app):
    again, other = decide(app, *SHOP[0]), decide(app, "Clip or wrap?", topic="text-overflow")
    assert cited(app, "Shorten the refund window") == [again]
    assert cited(app, "The German label is too long", topic="text-overflow") == [other]


def test_a_query_does_no_more_work_when_its_words_are_in_more_decisions(tmp_path, monkeypatch):
    monkeypatch.setattr("relay_events.projections.memory.MOST_MATCHES", MOST_MATCHES // 20)

    def steps(app):
        counted = []
        app.follower.catch_up()
        app.views.database.write(lambda db: db.set_progress_handler(lambda: counted.append(1), 1))
        assert len(found(app, "rounded products", 5)) == 5
        cited(app, "Round the price of a product")
        return len(counted)

    with application(tmp_path) as app:
        work = []
        for count in (15, 135):
            for number in range(count):
                decide(app, f"How is product {number} rounded?")
            work.append(steps(app))
    assert work[1] < 1.5 * work[0]
