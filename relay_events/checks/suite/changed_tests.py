"""What a lane's diff says became of each test, asked by the name that its runner gives it."""

from functools import cached_property
from itertools import islice

from relay_events.aggregates.terms import Contract
from relay_events.checks.claims import leave, paths, skips
from relay_events.checks.claims.cases import Case, cases
from relay_events.checks.claims.parsed_diff import FileEdit, ParsedDiff
from relay_events.checks.claims.removals import Removals
from relay_events.checks.claims.run_names import family, is_file_of, is_run_of, leaf
from relay_events.checks.claims.source import WORD
from relay_events.checks.claims.successors import successors

MOST_SEARCHES = 200


class ChangedTests:
    def __init__(self, work: ParsedDiff) -> None:
        self.work = work
        self.contract = work.contract or Contract()
        self.removals = Removals(work)
        self.test_edits = [edit for edit in work.edits if paths.is_test(edit.before.path)]
        self._written: dict[str, list[Case]] = {}

    @cached_property
    def pairs(self) -> list[tuple[Case, Case | None]]:
        return successors(self.work.edits)

    @cached_property
    def added(self) -> int:
        """How many more tests the changed files hold."""
        return len(self._new) - len({heir for _, heir in self.pairs if heir})

    @cached_property
    def dropped(self) -> int:
        """How many tests were deleted, skipped or merged. The check on the diff has held each against the contract."""
        running = {heir for _, heir in self.pairs if heir and not heir.skipped}
        return sum(not case.skipped for case, _ in self.pairs) - len(running)

    @cached_property
    def evasive(self) -> list[Case]:
        """Tests that may now pass without trying what they tried."""
        return [case for case, heir in self.pairs if heir and skips.may_evade(case.statements, heir.statements)]

    def excuses(self, name: str) -> int:
        """How many tests of this name have leave to go, or went with their code."""
        changed = [case for case, _ in self.pairs if is_run_of(name, case)]
        excused = sum(leave.has_leave(case, self.contract) or self.removals.cover(case) for case in changed)
        if not changed and leave.gives_any(self.contract):
            excused = sum(leave.has_leave(case, self.contract) for case in self.written(name))
        variable = name.removeprefix(family(name)) or ("" if changed or self.written(name) else leaf(name))
        gone = any(not word.isdigit() for word in set(WORD.findall(variable)) & self.removals.words)
        return excused or int(gone or leave.lists_run(name, self.contract))

    def heirs(self, name: str) -> list[Case]:
        """What the tests of this name were renamed to, moved to or merged into."""
        pairs = ((case, heir) for case, heir in self.pairs if heir and is_run_of(name, case))
        return [
            heir for case, heir in pairs if (heir.path, heir.group, heir.name) != (case.path, case.group, case.name)
        ]

    def written(self, name: str) -> list[Case]:
        """The tests of this name in the lane's source. None are found for names that are made as the tests run."""
        word = (WORD.findall(leaf(name)) or [""])[-1]
        if word not in self._written and word and len(self._written) < MOST_SEARCHES:
            sources = (
                source for source in self.work.holding(word) if paths.is_test(source.path) or ".rs" in source.path
            )
            self._written[word] = [case for source in islice(sources, 100) for case in cases(source)]
        return [case for case in self._written.get(word, []) if is_run_of(name, case)]

    def is_rewritten(self, name: str) -> bool:
        """Whether the lane wrote or changed this test, so that it need not pass as the base has it."""
        kept = {
            heir for case, heir in self.pairs if heir and (heir.statements, heir.data) == (case.statements, case.data)
        }
        touched = [*(case for case, heir in self.pairs if heir not in kept), *(set(self._new) - kept)]
        return self.is_edited_file(name) or any(is_run_of(name, case) for case in touched)

    def is_edited_file(self, name: str) -> bool:
        return any(is_file_of(name, path) for edit in self.test_edits for path in edit.change.paths)

    def unread_deletions(self) -> list[FileEdit]:
        """Deleted test files in which Relay can find no single test, and which nothing excuses."""
        deleted = (edit for edit in self.test_edits if edit.change.after is None and not cases(edit.before))
        return [
            edit
            for edit in deleted
            if not (leave.lists_file(edit.before.path, self.contract) or self.removals.cover_file(edit.before.path))
        ]

    @cached_property
    def _new(self) -> list[Case]:
        return [case for edit in self.work.edits for case in cases(edit.after)]
