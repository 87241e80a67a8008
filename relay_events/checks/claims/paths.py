"""What a file's path says about it."""

import re
from pathlib import PurePosixPath

_TEST = re.compile(
    r"(^|/)(tests?|specs?|__tests__|__mocks__|testing|testutils?|e2e|Tests?)/|(^|/)(test[_-][^/]*|conftest\.py)$|"
    r"(^|[/_.-])(tests?|spec)\.\w+$|(Tests?|IT|TestCase)\.\w+$|(^|/)(checks?|t)/.*\.(sh|t)$"
)
_BORROWED = re.compile(
    r"(^|/)(_?vendor|third[_-]party|node_modules|dist|_*fixtures?_*|testdata|__snapshots__|generated)/|"
    r"\.min\.js$|_pb2(_grpc)?\.py$|\.pb\.go$",
    re.IGNORECASE,
)
_PROSE = re.compile(r"\.(md|mdx|markdown|rst|txt|adoc|rdoc)$|(^|/)(README|CHANGELOG|CHANGES|NEWS|TODO)$", re.IGNORECASE)


def suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def is_test(path: str) -> bool:
    """A test, or something that only tests use."""
    return bool(_TEST.search(path))


def is_borrowed(path: str) -> bool:
    """Vendored code, build output or a fixture: nobody promised that it is finished."""
    return bool(_BORROWED.search(path))


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path)) and not re.search(r"(requirements[^/]*|CMakeLists)\.txt$", path)
