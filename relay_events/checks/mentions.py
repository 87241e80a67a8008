"""Whether some text refers to a file: by its name, as an import, or through a glob or its folder."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from relay_events.git.generated import is_source

_WORD = re.compile(r"\w+")
_PATH = re.compile(r"[\w.*/-]+")
_IMPORT = re.compile(r"\b(import\w*|from|require\w*|include|use|mod|source|load\w*|extends)\b|\s-m\s")
_STANDS_FOR_FOLDER = ("__init__", "__main__", "index", "mod")
_WRITES = (
    r"(\s-o|--out\w*|--log\w*|--junit\w*|\stee|\s[12&]?>>?|\srm( -\w+)*)[ =]*['\"]?[\w./$()-]*{name}",
    r"^[\w./$()-]*{name}\s*:(?!=)",
    r"{name}['\"`]\)?\s*,\s*(mode\s*=\s*)?['\"][wax]",
    r"{name}['\"`]\)?\.write",
    r"(?i:(handler|basicConfig|log_?file|log_?path|writeFile|appendFile|WriteStream|\bCreate\(|outfile)).*{name}",
)
_LONGEST_LINE = 2000


@dataclass(frozen=True)
class _Line:
    text: str
    source: str
    only_for: Collection[str] | None


class Mentions:
    def __init__(self) -> None:
        self._lines: defaultdict[str, list[_Line]] = defaultdict(list)

    def read(self, text: str, source: str, only_for: Collection[str] | None = None) -> None:
        """Take in a file's text. To list a file as ignored is not to use it."""
        if source.endswith(("ignore", ".gitattributes")):
            return
        for whole in text.splitlines():
            for start in range(0, len(whole), _LONGEST_LINE // 2):
                line = _Line(whole[start : start + _LONGEST_LINE], source, only_for)
                for word in set(_WORD.findall(line.text)):
                    self._lines[word].append(line)

    def reads(self, name: str, *, with_folder: bool = False) -> bool:
        """`with_folder` is for a name that may well have a twin, as `dist/index.js` has in `src/`."""
        folder, base = posixpath.split(name)
        inner, (stem, suffix) = posixpath.basename(folder), posixpath.splitext(base)
        module = inner if stem in _STANDS_FOR_FOLDER and inner else stem
        for line in self._near(name, stem, inner, suffix):
            words = set(_WORD.findall(line.text))
            placed = bool(inner) and words >= set(_WORD.findall(inner))
            paths = [path.strip("./") for path in _PATH.findall(line.text)]
            named = any(f"/{path}".endswith(f"/{base.strip('.')}") for path in paths)
            imported = is_source(name) and words >= set(_WORD.findall(module)) and (placed or _IMPORT.search(line.text))
            globbed = any("*." in path and fnmatchcase(base, posixpath.basename(path)) for path in paths)
            beside = folder == posixpath.dirname(line.source) and bool(line.source)
            if ((named or imported) and (placed or not with_folder)) or (globbed and (placed or beside)):
                return True
        return False

    def writes(self, name: str) -> bool:
        """Whether a line makes the file, as a compiler's output, a target or a log."""
        base = posixpath.basename(name)
        patterns = [re.compile(pattern.replace("{name}", re.escape(base))) for pattern in _WRITES]
        return any(pattern.search(line.text) for line in self._near(name, base) for pattern in patterns)

    def _near(self, name: str, *parts: str) -> Iterator[_Line]:
        for word in {max(_WORD.findall(part), key=len, default="") for part in parts}:
            for line in self._lines.get(word, ()):
                if line.source != name and (line.only_for is None or name in line.only_for):
                    yield line
