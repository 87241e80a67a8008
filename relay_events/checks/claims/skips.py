"""The ways to switch a test off for good. A skip under a real condition is left to the reviewers."""

import re
from collections.abc import Sequence

from relay_events.checks.claims.functions import has_condition, statements
from relay_events.checks.claims.languages import GO, PYTHON
from relay_events.checks.claims.source import Source

_MARK = (
    r"(skip|expectedFailure|Disabled|Ignore)\b(?!\.)|xfail\b(?!\(\s*(?!reason|strict|raises|run|True|\))\S)|"
    r"skip[iI]f\(\s*(condition=)?(True|1)\s*[,)]|skipUnless\(\s*(False|0)\s*,"
)
_MARKED = re.compile(
    rf"^[^#/*\n]{{0,100}}@[\w.]*\b({_MARK})|^\s*#\[ignore\b|\[Ignore\b|enabled ?= ?false", re.MULTILINE
)
_MODULE_MARK = re.compile(rf"pytestmark\b.*\bmark\.({_MARK})|__test__ = False|pytest\.skip\(|raise [\w.]*SkipTest")
_SKIP = re.compile(
    r"(pytest\.(skip|xfail)|self\.skipTest|\w+\.Skip(f|Now)?|(this|t|ctx|context)\.(skip|todo)|"
    r"(\$this->|self::|static::)markTest(Skipped|Incomplete))\(|raise [\w.]*SkipTest|(skip|pending|omit)($|[ (](?!=))|"
    r"[\w.]*assumeTrue\(false|test\.(skip|fixme)\(\)|if \(?[Tt]rue\b.{0,20}([Ss]kip|return)"
)
_GUARD = re.compile(r"if\b.*\breturn(?: None| nil)?[; }]*|return (?:if|unless) .*")
_WRAPPER = re.compile(r"(?:try|begin)\b.*\b(?:except|catch|rescue)\b|(?:if|unless)\b|with [\w.]*suppress\(")


def is_marked(heading: str) -> bool:
    return bool(_MARKED.search(heading))


def skips_file(source: Source) -> bool:
    if source.language is GO:
        return bool(re.search(r"^//go:build (ignore|never)\b", source.text, re.MULTILINE))
    if source.language is not PYTHON or source.root is None:
        return False
    return any(_MODULE_MARK.match(line) for node in source.root.named_children() for line in statements(source, node))


def bails_out(body: Sequence[str]) -> bool:
    """A skip that always runs, or a return with statements still to come."""
    skips = any(_SKIP.match(statement) and not has_condition(statement) for statement in body)
    return skips or any(re.fullmatch(r"return( None)?;?", statement) for statement in body[:-1])


def may_evade(old: Sequence[str], new: Sequence[str]) -> bool:
    """The test's statements now stand behind an early return, under a condition, or where a failure is caught."""
    added, gone = [each for each in new if each not in old], [each for each in old if each not in new]
    wrapped = any(_WRAPPER.match(outer) and inner in outer for outer in added for inner in gone)
    return wrapped or (not gone and any(map(_GUARD.fullmatch, added)))


def is_block_off(callee: str, options: str, following: str) -> bool:
    by_name = re.match(r"x|[\w.]*\.(skip|todo|failing|fails|fixme)\b|[\w.]*\.skipIf\(true\)", callee)
    by_option = re.search(r"\b(skip|todo|pending): *(true|[\"'`])|:(skip|pending)\b", options)
    return bool(by_name or by_option or re.match(r"\s*->(skip|todo)\((\)|[\"'])", following))
