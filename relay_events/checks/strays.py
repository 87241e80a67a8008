"""Sorts the files that a builder made into those that it meant and those that it only left lying about.

A file is left out only for how it looks, and only if nothing speaks for it: no claim, no word of the task, no line of
code that reads it. One that git ignores is never taken or dropped on a guess; the builder has to say.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from relay_events.checks.claims.file_unchanged import names_path
from relay_events.checks.mentions import Mentions
from relay_events.git.generated import OUTPUT_FOLDERS, GeneratedFiles, fits, is_source
from relay_events.git.outline import Outline

_SCRATCH = re.compile(r"(test_)?(scratch(pad)?|tmp|untitled)([\W_\d].*)?|.*[\W_](scratch|tmp)|temp\d*|.* copy( \d+)?")
_JOTTING = re.compile(
    r"(debug|dbg|repro(duce)?|temp|try|trial|probe|experiment|playground|notes?|todo|plan|out(put)?|results?|dump|trace"
    r"|stdout|stderr|log|before|after|foo|x)([\W_\d].*)?|.*[\W_](out(put)?|results?|dump|debug|notes|old|backup|log)"
)
_CAPTURED = ("*.out", "*.err", "*.dump", "*.dmp", "*.trace", "*.sqlite", "*.sqlite3", "*.db", "*.db-*", "core")
_PACKED = ("*.patch", "*.diff", "*.zip", "*.tar", "*.tar.gz", "*.tgz", "screenshot*.png")
_TEST_DATA = re.compile(r"(^|/)[^/]*(fixture|test_?data|golden|snapshot|example|sample|corpus)[^/]*/", re.IGNORECASE)
_TESTS = re.compile(r"(^|/)(_*tests?_*|specs?)/|(^|/)test_[^/]*$|[._](test|spec)\.[^/]*$")
_PRIVATE = (
    *(".env", ".env.*", "*.env", ".envrc", "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "id_*sa"),
    *("secret*", "credential*", "*.local", "*.local.*", "local_settings.*", "local.*", ".npmrc", ".pypirc", ".netrc"),
    *("id_ed*", "*.tfstate*", "*.tfvars"),
)
_SAMPLE = re.compile(r"\.(example|sample|template|dist)\b")
_SETTINGS = ("config.*", "conf.*", "settings.*", "env.*")

_UNDECIDED = "is ignored by git, so it would not land. Name it in claims.files if the change needs it, or delete it"
_LOCAL = "is ignored by git and looks private, so it cannot land. Delete it, and make the change work without it"


@dataclass(frozen=True)
class LeftFiles:
    """What one Build left. `changed` are tracked files, and `named` the paths that its report or contract give.

    With `listed`, a file that is not `named` is taken as forgotten even if only its name is doubtful, not its type.
    """

    new: Sequence[str]
    ignored: Sequence[str]
    changed: Sequence[str]
    tracked: Outline
    named: Sequence[str]
    listed: bool
    task: str


@dataclass
class SortedFiles:
    """The files to commit and to leave out.

    `undecided` are ignored files that can be neither taken nor dropped, each with what the builder must do.
    """

    meant: list[str] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    undecided: dict[str, str] = field(default_factory=dict)


class FileSorter:
    """Sorts what one Build left.

    `added` gives the lines that the lane wrote in a file, and `search` the tracked lines with any of some words.
    """

    def __init__(
        self, made: LeftFiles, generated: GeneratedFiles, added: Callable[[str], str], search: Callable[[set[str]], str]
    ) -> None:
        self._made, self._generated, self._added, self._search = made, generated, added, search
        self._ignored = set(made.ignored)
        compiled = (
            name for name in (*made.new, *made.ignored) if generated.output_folder(name) and generated.is_compiled(name)
        )
        self._built = set(map(generated.output_folder, compiled))

    @cached_property
    def _kinds(self) -> set[tuple[str, str]]:
        return set(map(_kind, self._made.tracked.files))

    def sort(self) -> SortedFiles:
        made = self._made
        left = {name for name in (*made.new, *made.ignored) if not self._is_meant(name)}
        meant = [name for name in (*made.new, *made.ignored) if name not in left]
        mentions, reading = Mentions(), [*made.changed, *meant]
        if loose := {posixpath.basename(name) for name in left - self._ignored}:
            mentions.read(self._search(loose), "", only_for=left - self._ignored)
        while left:
            for name in reading:
                mentions.read(self._added(name), name)
            reading = [name for name in sorted(left) if self._is_needed(name, mentions) and self._may_follow(name)]
            if not reading:
                break
            meant, left = meant + reading, left - set(reading)
        result = SortedFiles(meant)
        for name in sorted(left):
            needed = self._is_needed(name, mentions) or self._is_named(name)
            if name in self._ignored and self._generated.seems_cache(name) and not needed:
                continue
            if name in self._ignored and (needed or not self._looks_stray(name)):
                result.undecided[name] = _LOCAL if _is_private(name) else _UNDECIDED
            else:
                result.strays.append(name)
        return result

    def in_short(self, names: Sequence[str]) -> list[str]:
        """A folder of build output stands for all that is in it."""
        tops = {name: self._output_folder(name) for name in names}
        counts = Counter(tops.values())
        inside = {top: [name for name in names if tops[name] == top] for top in counts if top and counts[top] > 3}
        return list(
            dict.fromkeys(f"{posixpath.commonpath(inside[top])}/" if top in inside else n for n, top in tops.items())
        )

    def _is_meant(self, name: str) -> bool:
        if name in self._ignored:
            return self._is_named(name) and not _is_private(name)
        return self._is_named(name) or not self._looks_stray(name) or self._is_asked_for(name)

    def _is_named(self, name: str) -> bool:
        """By its own path, or by a new folder. `src/` or `*` says nothing about what happens to lie there."""
        for spelling in (spelling for spelling in self._made.named if names_path(spelling, name)):
            whole = posixpath.basename(name) in spelling
            folder = posixpath.normpath(spelling.partition("*")[0] or ".")
            above = self._output_folder(name)
            is_tracked = folder == "." or folder in self._made.tracked.folders
            new_folder = not is_tracked and not (above or "").startswith(f"{folder}/")
            if whole or (new_folder and not self._is_junk(name) and not self._generated.seems_cache(name)):
                return True
        return False

    def _is_asked_for(self, name: str) -> bool:
        """The task names it, and not as something that the program is to write."""
        mentions = Mentions()
        mentions.read(self._made.task, "")
        return mentions.reads(name) and not self._is_junk(name)

    def _is_needed(self, name: str, mentions: Mentions) -> bool:
        """What the project itself writes is not needed, unless tests may read it as it is."""
        inside = self._output_folder(name) is not None
        if not mentions.reads(name, with_folder=inside):
            return False
        return not (self._looks_stray(name) and mentions.writes(name)) or bool(_TESTS.search(name))

    def _may_follow(self, name: str) -> bool:
        """Whether being needed is enough. An ignore rule may catch code by accident, but settings by design."""
        by_design = _is_private(name) or fits(name, _SETTINGS) or self._looks_stray(name)
        return name not in self._ignored or (is_source(name) and not by_design)

    def _looks_stray(self, name: str) -> bool:
        if _TEST_DATA.search(name) and name not in self._ignored:
            return False
        if self._is_junk(name):
            return _kind(name) not in self._kinds or name in self._ignored
        listed, stem = self._made.listed, posixpath.basename(name).lstrip("._").partition(".")[0].lower()
        if folder := self._output_folder(name):
            copied = name.startswith((f"{folder}/lib", f"{folder}/bdist", f"{folder}/static/"))
            return listed or copied or fits(folder, OUTPUT_FOLDERS) or folder in self._built or not is_source(name)
        if _SCRATCH.fullmatch(stem):
            return "/" not in name or (listed and not is_source(name))
        if fits(name, _CAPTURED):
            return _kind(name) not in self._kinds and not _TESTS.search(name)
        jotted = fits(name, _PACKED) or (listed and bool(_JOTTING.fullmatch(stem)))
        return jotted and "/" not in name and not (_TESTS.search(name) and is_source(name))

    def _is_junk(self, name: str) -> bool:
        return self._generated.is_report(name) or self._generated.is_compiled(name)

    def _output_folder(self, name: str) -> str | None:
        """A folder in which the project commits files is none, except for what git ignores there."""
        folder = self._generated.output_folder(name)
        if folder and folder in self._made.tracked.folders and (name not in self._ignored or is_source(name)):
            return None
        return folder


def listing(names: Iterable[str], most: int = 10) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _kind(name: str) -> tuple[str, str]:
    return posixpath.dirname(name), posixpath.splitext(name)[1]


def _is_private(name: str) -> bool:
    return fits(name, _PRIVATE) and not _SAMPLE.search(name)
