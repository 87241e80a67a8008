from dataclasses import dataclass, replace

from relay_events.aggregates.base import Aggregate
from tests.log.sample import event_log, note


@dataclass(frozen=True, kw_only=True)
class Notebook(Aggregate):
    noun = "book"
    texts: tuple[str, ...] = ()

    @classmethod
    def begin(cls, first):
        return cls()

    def evolve(self, envelope):
        return replace(self, texts=(*self.texts, envelope.data.text))


def write(journal, index, text):
    event_log(journal).append([note("book:1", index, text)], journal.sync())


def test_an_aggregate_that_was_loaded_before_takes_in_what_others_have_added(journal, other):
    log = event_log(journal)
    assert log.load(Notebook, "book:1") is None
    for index, text in enumerate("abc", 1):
        write(other, index, text)
        journal.sync()
        assert log.load(Notebook, "book:1").texts == tuple("abc"[:index])


def test_nothing_is_remembered_of_a_log_that_another_has_replaced(opened):
    journal = opened("local")
    log = event_log(journal)
    write(journal, 1, "old")
    assert log.load(Notebook, "book:1").texts == ("old",)
    journal.query(lambda file: file.database.start_afresh(keep=False))
    write(journal, 1, "new")
    assert log.load(Notebook, "book:1").texts == ("new",)
