"""Lists the files of a context that a Dockerfile takes. Its build is given no others, so no other changes the image."""

import posixpath
import re
from collections.abc import Iterator

from owners.patterns import matches
from relay_events.git.repo import Repo
from relay_events.text import decode

_IGNORE_FILES = (".containerignore", ".dockerignore")
_INSTRUCTION = re.compile(r"^\s*(?:ONBUILD\s+)?(COPY|ADD|RUN)\s+((?:--\S+\s+)*)(.*)", re.I | re.M)


def instructions(dockerfile: str) -> str:
    """Put each instruction on one line, and leave out the comments."""
    return re.sub(r"(?m)^\s*#.*\n|\\[ \t]*\r?\n", "", dockerfile)


def files_taken(repo: Repo, tree: str, dockerfile: str) -> tuple[str, ...]:
    """List the files that it copies or mounts, those that their links lead to, and those that steer the copying."""
    if not (sources := set(_sources(dockerfile))):
        return ()
    outline, on_the_way = repo.outline(tree), set[str]()
    while link := next((each for each in outline.links - on_the_way if _leads_through(sources, each)), None):
        on_the_way.add(link)
        sources.add(_anchored(posixpath.join(posixpath.dirname(link), decode(repo.read(tree, link) or b"", "replace"))))
    ignored = _ignored(repo, tree)
    return tuple(
        path
        for path in outline.files
        if path in (*_IGNORE_FILES, *on_the_way)
        or posixpath.basename(path) == ".gitattributes"
        or (matches(sources, path) and not matches(ignored, path))
    )


def _sources(dockerfile: str) -> Iterator[str]:
    """Yield a pattern for each source. From its first variable on, one stands for anything."""
    for verb, flags, rest in _INSTRUCTION.findall(instructions(dockerfile)):
        if verb.upper() == "RUN":
            mounts = [dict(re.findall(r"(\w+)=[\"']?([^,\"']*)", each)) for each in re.findall(r"--mount=(\S+)", flags)]
            binds = [keys for keys in mounts if keys.get("type", "bind") == "bind" and "from" not in keys]
            named = [keys.get("source") or keys.get("src") or "." for keys in binds]
        else:
            words = re.findall(r'"([^"]*)"', rest) if rest.startswith("[") else re.sub("[\"']", "", rest).split()
            named = [] if "--from=" in flags else words[:-1]
        yield from (_anchored(re.sub(r"\$.*", "*", name)) for name in named)


def _leads_through(sources: set[str], link: str) -> bool:
    return matches(sources, link) or any(source.startswith(f"/{link}/") for source in sources)


def _ignored(repo: Repo, tree: str) -> list[str]:
    content = next(filter(None, (repo.read(tree, name) for name in _IGNORE_FILES)), b"")
    lines = re.findall(r"^\s*(!?)[ \t]*([^#\s].*?)\s*$", decode(content, "replace"), re.M)
    return [sign + _anchored(name) for sign, name in lines if name != "."]


def _anchored(name: str) -> str:
    """Unlike git's patterns, a build's all start at the root of its context."""
    return posixpath.normpath(f"/{name.lstrip('/')}")
