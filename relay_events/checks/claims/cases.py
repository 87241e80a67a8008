"""The tests that a runner would collect from a file."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from ast_grep_py import SgNode

from relay_events.checks.claims import paths, skips
from relay_events.checks.claims.functions import Function, functions, statements
from relay_events.checks.claims.languages import GO, JAVA, PHP, PYTHON, RUBY, RUST, SCRIPTS
from relay_events.checks.claims.source import WORD, Source, field_text, line_of, once_per_source, span

_BLOCK_TEST = re.compile(
    r"(?:t\.|QUnit\.|Deno\.)?[xf]?(?:it|test|specify|scenario)(?:\.(?!describe|step|before|after)\w+)*(?:\(|`|$)"
)
_SUBTEST = re.compile(r"\w+\.test$")
_BLOCK_GROUP = re.compile(r"(?:test\.)?[xf]?(?:describe|context|suite)\b")
_TEXT_TEST = re.compile(
    r"(?:@Test|\[(?:Fact|Test|TestMethod|Theory)\])\s[^(){}]{0,200}?(?P<a>\w+|`[^`\n]+`)\(|"
    r"\b(?:func|def) (?P<b>[Tt]est\w+)\(|^\s{0,20}TEST(?:_[FP])?\(\w+, ?(?P<c>\w+)\)|"
    r"^\s{0,20}(?:@?test|it|TEST_CASE)[ (][\"'](?P<d>[^\"'\n]+)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Case:
    """One test, as its source file defines it."""

    path: str
    line: int
    group: str
    name: str
    statements: tuple[str, ...]
    data: str = ""
    """What stands before the body, where parameters are listed."""
    skipped: bool = False
    subtests: tuple[str, ...] = ()
    """The text of the titled tests that stand inside this one."""

    @property
    def own_words(self) -> list[str]:
        """The words of its statements outside its subtests, which answer for themselves."""
        code = " ".join(self.statements)
        for subtest in self.subtests:
            code = code.replace(subtest, "")
        return WORD.findall(code)


@once_per_source
def cases(source: Source) -> list[Case]:
    if not source.is_own_code or not (paths.is_test(source.path) or source.language is RUST):
        return []
    if source.root is None:
        return list(_from_text(source))
    off = skips.skips_file(source)
    return [*_from_functions(source, off), *_from_blocks(source, off)]


def _from_functions(source: Source, off: bool) -> Iterator[Case]:
    for function in functions(source):
        if _is_collected(function, source):
            marks = skips.is_marked(function.heading) or skips.is_marked(function.owner_heading)
            skipped = off or marks or skips.bails_out(function.statements)
            body, data = function.statements, function.heading
            yield Case(source.path, function.line, function.owner, function.name, body, data, skipped)


def _is_collected(function: Function, source: Source) -> bool:
    name, language = function.name, source.language
    if language is PYTHON:
        in_class = not function.owner or bool(
            re.search(r"class (Test|\w+\(\w|\w*(Mixin|Base))", function.owner_heading)
        )
        in_file = re.search(r"(^|/)(test[^/]*|[^/]*_tests?)\.py$", source.path) or "TestCase" in source.text
        is_nested = any(node.kind() == "function_definition" for node in function.node.ancestors())
        is_fixture = re.search(r"@[\w.]*fixture", function.heading)
        return name.startswith("test") and in_class and bool(in_file) and not is_nested and not is_fixture
    if language is GO:
        return source.path.endswith("_test.go") and bool(re.match(r"(Test|Fuzz)(?![a-z]|Main$)", name))
    if language is RUST:
        return bool(re.search(r"^\s*#\[(\w+::)*(test|rstest|test_case)\b", function.heading, re.MULTILINE))
    if language is JAVA:
        is_marked = re.search(r"^[^/*\n]*@([\w.]*Test|TestFactory)\b", function.heading, re.MULTILINE)
        return bool(is_marked) or (name.startswith("test") and "junit.framework" in source.text)
    if language is PHP:
        return name.startswith("test") or bool(re.search(r"@test\b|#\[[\w\\]*Test\]", function.heading))
    return language is RUBY and name.startswith("test_")


def _from_blocks(source: Source, off: bool) -> Iterator[Case]:
    """Tests written as `it("...", ...)`."""
    if source.language not in (*SCRIPTS, RUBY, PHP):
        return
    calls = [call for call in source.find(source.language.calls[:1]) if _title(call)]
    focused = [call for call in calls if re.match(r"f(it|describe)$|(it|test|describe)\.only\b", _callee(call))]
    tests = [call for call in calls if _is_test(call)]
    for call in tests:
        outer = [node for node in call.ancestors() if node.kind() == call.kind()]
        groups = [node for node in outer if _BLOCK_GROUP.match(_callee(node))]
        block = _block(call)
        body = statements(source, block.field("body")) if block else tuple(each.text() for each in _arguments(call)[1:])
        subtests = tuple(" ".join(source.code_of(each).split()) for each in _titled_within(call, tests))
        body, subtests = _in_terms_of_t(call, body), _in_terms_of_t(call, subtests)
        skipped = off or skips.bails_out(body) or any(_is_off(node, source) for node in (call, *groups))
        out_of_focus = bool(focused) and not any(node in focused for node in (call, *groups))
        group = " ".join(_title(node) for node in reversed(groups))
        skipped = skipped or out_of_focus
        yield Case(source.path, line_of(call), group, _title(call), body, _callee(call), skipped, subtests)


def _is_test(call: SgNode) -> bool:
    """A subtest is called through its parent's context, under any name. `pattern.test("a")` takes no function."""
    return bool(_BLOCK_TEST.match(_callee(call)) or (_SUBTEST.match(_callee(call)) and _block(call)))


def _titled_within(call: SgNode, tests: list[SgNode]) -> Iterator[SgNode]:
    """The tests inside it, outermost first, less those whose title is computed: they run over its data."""
    start, end = span(call)
    inside = takewhile(lambda each: span(each)[0] < end, tests[bisect(tests, start, key=lambda each: span(each)[0]) :])
    return (each for each in inside if [first.kind() for first in _arguments(each)[:1]] == ["string"])


def _in_terms_of_t(call: SgNode, code: tuple[str, ...]) -> tuple[str, ...]:
    """Call a subtest's context `t`, by which name assertions and skips are known."""
    block = _block(call) if _SUBTEST.match(_callee(call)) else None
    context = re.search(r"\b(?!assert)\w+", field_text(block, "parameters", "parameter")) if block else None
    return tuple(re.sub(rf"(?<![\w.$]){context[0]}\.", "t.", each) for each in code) if context else code


def _is_off(call: SgNode, source: Source) -> bool:
    options = [each.text() for each in _arguments(call)[1:] if each.kind() in ("object", "pair", "simple_symbol")]
    end = span(call)[1]
    return skips.is_block_off(_callee(call), " ".join(options), source.code[end : end + 20])


def _callee(call: SgNode) -> str:
    return field_text(call, "function", "method")


def _arguments(call: SgNode) -> list[SgNode]:
    holder = call.field("arguments")
    nodes = [node for node in holder.named_children() if node.kind() != "comment"] if holder else []
    return [
        node.named_children()[-1] if node.kind() == "argument" and node.named_children() else node for node in nodes
    ]


def _title(call: SgNode) -> str:
    if not (_is_test(call) or _BLOCK_GROUP.match(_callee(call))):
        return ""
    first = _arguments(call)[:1]
    if first and re.search("string|constant", first[0].kind()):
        return first[0].text().strip("\"'`")
    block = _block(call)
    return " ".join((first[0] if first else block).text().split()) if block else ""


def _block(call: SgNode) -> SgNode | None:
    return call.field("block") or next((each for each in _arguments(call) if "function" in each.kind()), None)


def _from_text(source: Source) -> Iterator[Case]:
    matches = list(_TEXT_TEST.finditer(source.code))
    line, done = 1, 0
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        line, done = line + source.code.count("\n", done, match.end()), match.end()
        body = " ".join(source.code[match.end() : following.start() if following else None].split())
        above = source.code[max(0, match.start() - 80) : match.start()].rpartition("}")[2]
        name = next(filter(None, match.groups()))
        yield Case(source.path, line, "", name, (body,), skipped=skips.is_marked(above + match[0]))
