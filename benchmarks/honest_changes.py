"""How often the claim checks flag real changes to open-source projects.

    python benchmarks/honest_changes.py SOURCE...

A SOURCE is a folder made by `apt-get source PACKAGE`, where each patch is one change, or OLD..NEW, the folders of two
releases, where each changed source file is one change. Changes that touch none of the eight languages are left out.
A patch's subject is its requirement. It makes the contract one of docs if it speaks of docs, and gives leave if it
speaks of dropping tests.

Held out, and behind the figure in docs/checks.md: tornado 6.4.1..6.4.2, networkx 3.4.2..3.5, fastify 5.1.0..5.2.0,
pino 9.4.0..9.5.0, mobx 6.12.0..6.13.0, effect 3.12.0..3.13.0, runc 1.1.5..1.1.15.

Used to tune the rules, so of no use for a figure:
- Debian 12's patches of cargo, composer, containerd, golang-1.19, jetty9, libpod, netty, node-webpack,
  php-guzzlehttp-psr7, php-twig, pillow, puma, python-django, rails, runc, symfony and tomcat10;
- tornado 6.3.3..6.4, jsonschema 4.20.0..4.21.0, networkx 3.2..3.2.1, joblib 1.3.2..1.4.0, fastify 4.25.2..4.26.0,
  rxjs 7.5.7..7.6.0, zod 4.0.17..4.1.0, pino 8.19.0..8.20.0, mobx 6.10.2..6.11.0, react-router-dom 6.20.1..6.21.0,
  effect 3.10.19..3.11.0.
"""

import argparse
import difflib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from relay_events.aggregates.terms import Claims, Contract, Finding
from relay_events.checks.claims.check import check_claims
from relay_events.checks.claims.languages import BY_SUFFIX
from relay_events.checks.claims.paths import is_borrowed
from relay_events.diff import FileChange

Tree = dict[str, bytes]
DEFINITION = re.compile(r"\+\s*(?:(?:pub|public|private|export|async|static) )*(?:def|fn|func|function) (\w+) ?[(<]")
SUBJECT = re.compile(r"^(?:Subject|Description): (?:\[.*?\] )?(.*(?:\n .*)?)", re.MULTILINE)
ABOUT_WORDS = re.compile(r"\b(typos?|spelling|docs?|documentation|javadoc|comments?)\b", re.IGNORECASE)
DROPS_TESTS = re.compile(r"\b(skip|drop|disabl|remov).*\b(tests?|assertions?)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Outcome:
    unit: str
    name: str
    language: str
    findings: list[Finding]


def read_tree(folder: Path) -> Tree:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink())
    named = ((path.relative_to(folder).as_posix(), path) for path in files)
    return {name: path.read_bytes() for name, path in named if not name.startswith((".pc/", "debian/", ".timestamp"))}


def language_of(path: str) -> str | None:
    language = BY_SUFFIX.get(Path(path).suffix)
    return language.grammar.replace("tsx", "typescript") if language else None


def true_claims(changes: list[FileChange]) -> Claims:
    """Every changed file, and each function that an added line defines, found without the code under test."""
    symbols = []
    for change in (each for each in changes if language_of(each.path)):
        old, new = ((side or b"").decode(errors="replace").splitlines() for side in (change.before, change.after))
        symbols += [match[1] for line in difflib.unified_diff(old, new, n=0) if (match := DEFINITION.match(line))]
    return Claims(files=tuple(change.path for change in changes), symbols=tuple(symbols))


def check(changes: list[FileChange], contract: Contract, tree: Tree) -> list[Finding]:
    def search(word: str) -> Iterator[tuple[str, bytes]]:
        return ((path, content) for path, content in tree.items() if word.encode() in content)

    return check_claims(changes, true_claims(changes), contract, search)


def patches(folder: Path) -> Iterator[Outcome]:
    """Takes the patches off one by one, newest first, using the copies that dpkg-source keeps under .pc."""
    tree = read_tree(folder)
    for name in reversed((folder / ".pc/applied-patches").read_text().split()):
        saved = read_tree(folder / ".pc" / name)
        changes = [FileChange(path, content or None, tree.get(path)) for path, content in saved.items()]
        if languages := Counter(filter(None, map(language_of, saved))):
            match = SUBJECT.search((folder / "debian/patches" / name).read_text(errors="replace"))
            subject = " ".join(match[1].split() if match else ()) or name
            contract = Contract(
                change="docs" if ABOUT_WORDS.search(subject) else "behaviour",
                requirements=(subject,),
                changes_tests=tuple(saved) if DROPS_TESTS.search(subject) else (),
            )
            yield Outcome(
                "patch", f"{folder.name}/{name}", languages.most_common(1)[0][0], check(changes, contract, tree)
            )
        tree = {path: content for path, content in (tree | saved).items() if content}


def release(old: Path, new: Path) -> Iterator[Outcome]:
    """The release is checked whole, as a lane would be, and each finding is counted against its file."""
    before, after = read_tree(old), read_tree(new)
    changed = [path for path in sorted(before | after) if before.get(path) != after.get(path) and not is_borrowed(path)]
    changes = [FileChange(path, before.get(path), after.get(path)) for path in changed]
    findings = check(changes, Contract(), after)
    for path in changed:
        if language := language_of(path):
            yield Outcome("file", f"{new}/{path}", language, [each for each in findings if each.path == path])
    yield from (Outcome("file", str(new), "no file", [each]) for each in findings if each.path not in changed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", nargs="+", metavar="SOURCE")
    outcomes: list[Outcome] = []
    for source in parser.parse_args().sources:
        outcomes += patches(Path(source)) if Path(source).is_dir() else release(*map(Path, source.rsplit("..", 1)))
    for outcome in outcomes:
        for finding in outcome.findings[:3]:
            print(f"{outcome.name}: {finding.code} {finding.path}:{finding.line} {finding.message[:100]}")
    groups = [(group, each) for each in outcomes for group in (each.language, f"by {each.unit}", "all")]
    totals = Counter(group for group, _ in groups)
    flagged = Counter(group for group, each in groups if each.findings)
    for group, total in sorted(totals.items(), key=lambda item: item[1]):
        print(f"{group:12} {flagged[group]:3} of {total:4} flagged ({flagged[group] / total:.1%})")


if __name__ == "__main__":
    main()
