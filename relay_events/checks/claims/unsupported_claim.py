"""FAIL_UNSUPPORTED_CLAIM: the builder names a function, class or test that is not in the code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from ast_grep_py import SgNode

from relay_events.aggregates.terms import Finding
from relay_events.checks.claims import paths
from relay_events.checks.claims.functions import class_name, heading
from relay_events.checks.claims.languages import BY_SUFFIX
from relay_events.checks.claims.parsed_diff import ParsedDiff
from relay_events.checks.claims.source import WORD, Source, field_text, line_of

MAX_FILES = 200
_FILE = re.compile(r"(?:\./)?([^\s:#]+\.\w{1,5})(?::\d+)?(?:::|:|#| > ) ?(.+)")
_KEYWORDS = re.compile(r"^((async|def|class|function|func|fn|pub|const|struct|type|interface|enum|export) )+")
_DOTTED = re.compile(r"[@$:]*[\w$]+((\.|::|#|->|\\|/)[$#]?[\w$]+)*[?!=]?")


@dataclass(frozen=True)
class Symbol:
    name: str
    owner: str | None = None
    file: str | None = None


def unsupported_claim(work: ParsedDiff) -> Iterator[Finding]:
    for claim in dict.fromkeys(work.claims.symbols):
        readings = list(_readings(claim))
        if readings and not _is_changed_file(claim, work) and not any(_exists(each, work) for each in readings):
            yield Finding(
                code="FAIL_UNSUPPORTED_CLAIM",
                path=readings[0].file,
                message=f"{claim} is claimed, but the code does not define it (a comment or a call is not enough). "
                "Write it, or claim it by the name that it has in the code.",
            )


def _readings(claim: str) -> Iterator[Symbol]:
    """What the claim may mean: a name with its owner, or a literal such as a key or a test's title."""
    text, file = claim.strip().strip("`"), None
    if (match := _FILE.fullmatch(text)) and ("/" in match[1] or paths.suffix(match[1]) in BY_SUFFIX):
        file, text = match[1], match[2]
    bare = re.sub(r"\(\w* ?\*?(\w+)\)[. ]", r"\1.", _KEYWORDS.sub("", text), count=1) if ")" in text else text
    bare = re.sub(r"<[\w, ]*>|\[.*| ?\(.*", "", _KEYWORDS.sub("", bare)).replace(".prototype.", ".").rstrip(".#")
    if _DOTTED.fullmatch(bare) and (parts := WORD.findall(bare)):
        yield Symbol(parts[-1], parts[-2] if len(parts) > 1 else None, file)
        if re.match(r"Test\w*/", bare):  # a Go subtest, whose title is often computed
            yield Symbol(parts[0], file=file)
    title = re.split(r" [>›] |::", text)[-1].strip("\"'")
    if WORD.search(title) and (title != bare or not WORD.fullmatch(title)) and "::" not in text:
        yield Symbol(title, file=file)
    if route := re.fullmatch(r"(?:GET|POST|PUT|PATCH|DELETE) (/.*\w.*)", text):
        yield Symbol(route[1])


def _is_changed_file(claim: str, work: ParsedDiff) -> bool:
    """A module is a symbol too."""
    names = {f"/{claim}", f"/{claim.replace('.', '/').replace('::', '/')}"}
    for edit in work.edits:
        path = f"/{edit.after.path}"
        module = path.removesuffix(paths.suffix(path)).removesuffix("/__init__")
        has_code = bool(edit.after.words or edit.before.words)
        is_qualified = not WORD.fullmatch(claim) or edit.change.before is None
        if has_code and is_qualified and (path.endswith(tuple(names)) or module.endswith(tuple(names))):
            return True
    return False


def _exists(symbol: Symbol, work: ParsedDiff) -> bool:
    """In the new tree, or in what the change removed."""
    removed = (edit.before for edit in work.edits if symbol.name in edit.before.text)
    sources = chain(work.holding(max(WORD.findall(symbol.name), key=len)), removed)
    prose_counts = work.contract is not None and work.contract.change == "docs"
    candidates = (
        source
        for source in sources
        if symbol.name in source.text
        and (prose_counts or not paths.is_prose(source.path))
        and (symbol.file is None or _same_file(symbol.file, source.path))
    )
    # A name that is in very many files is no invention.
    return any(count >= MAX_FILES or _defines(source, symbol, work) for count, source in enumerate(candidates))


def _same_file(claimed: str, path: str) -> bool:
    return f"/{path}".endswith(f"/{claimed}") or claimed.endswith(f"/{path}")


def _defines(source: Source, symbol: Symbol, work: ParsedDiff) -> bool:
    name, owner = symbol.name, symbol.owner
    if not WORD.fullmatch(name):
        return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", source.code))
    near_owner = owner is None or owner in source.words or owner in WORD.findall(source.path)
    if source.root is None:
        return name in source.words and near_owner
    leaves = source.root.find_all(regex=rf"^[:@$#]*{name}[?!=]?$")
    places = [leaf for leaf in leaves if leaf.is_leaf() and source.code_of(leaf).strip() and not _is_use(leaf, source)]
    if not places or owner is None:
        return bool(places)
    classes = source.language.classes
    if near_owner and owner not in {class_name(node) for node in source.find(classes)}:
        return True
    lines = source.code.split("\n")
    around = {class_name(node) for leaf in places for node in leaf.ancestors() if node.kind() in classes}
    beside = {word for leaf in places for word in WORD.findall(lines[line_of(leaf) - 1])}
    return owner in around | beside or bool(around & _parents(owner, work))


def _is_use(leaf: SgNode, source: Source) -> bool:
    """A call shows no definition, and neither does a test's import."""
    ancestors = leaf.ancestors()
    if paths.is_test(source.path) and any(re.search("import|use_decl", node.kind()) for node in ancestors):
        return True
    if ancestors and ancestors[0].kind() == "token_tree":  # the arguments of a Rust macro are not parsed
        return any(field_text(node, "macro").startswith("assert") for node in ancestors)
    for call in ancestors[:2]:
        if call.kind() in source.language.calls:
            callee = next(filter(None, map(call.field, ("function", "constructor", "method", "name", "macro"))), None)
            return callee is not None and callee.range().end.index == leaf.range().end.index
    return False


def _parents(owner: str, work: ParsedDiff) -> set[str]:
    return {
        word
        for source in islice(work.holding(owner), 20)
        for node in source.find(source.language.classes)
        if class_name(node) == owner
        for word in WORD.findall(heading(source, node))
    }
