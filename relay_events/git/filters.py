"""Git's filters in a lane's folder: they run as for the person, and what they encrypt is never stored in the clear."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from relay_events.git import disk
from relay_events.git.program import Git, records
from relay_events.git.repo import Repo
from relay_events.secrets.values import in_encrypted

_COMMAND = re.compile(r"filter\.(.+)\.(clean|smudge|process)")
_CONVERTING = re.compile(r"filter\..*|core\.(autocrlf|eol|symlinks|attributesfile)")
_ENCRYPTING = re.compile(r"crypt|secret|sops|vault|gpg|(?<![a-z])(git)?(age|agenix)(?![a-z])|strongbox|openssl|cipher")
_TELLING = re.compile(r".{32}|(?=\w*\d)(?=\w*[A-Za-z])\w{8}")
_SHORTEST_LINE = 8
_LARGEST_FILE = 1 << 20


def settings(repo: Repo) -> Iterator[str]:
    """Run each filter from the person's checkout: in the lane's folder, `./clean.sh` would be the agent's to write."""
    go_there = f"cd {shlex.quote(str(repo.root))} || exit; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; "
    for key, command in repo.config().items():
        # LFS looks at the file itself, and runs nothing from the folder.
        if (found := _COMMAND.fullmatch(key)) and command and not command.startswith("git-lfs "):
            yield f"{key}={go_there if found[2] == 'process' else go_there.replace('%', '%%')}{command}"


def when_confined(repo: Repo, env: Mapping[str, str]) -> dict[str, str]:
    """Variables to add to `env`. LFS stores each file that `git diff` shows it, and the git directory is read-only."""
    if "filter.lfs.clean" not in repo.config():
        return {}
    return as_variables({"filter.lfs.process": 'git -c lfs.storage="$TMPDIR/lfs" lfs filter-process'}, env)


def as_variables(settings: Mapping[str, str], env: Mapping[str, str]) -> dict[str, str]:
    """The variables that give git these settings, after those that `env` gives it."""
    added: dict[str, str] = {}
    for number, (key, value) in enumerate(settings.items(), int(env.get("GIT_CONFIG_COUNT") or 0)):
        added |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        added["GIT_CONFIG_COUNT"] = str(number + 1)
    return added


def required(repo: Repo) -> Iterator[str]:
    """Settings for storing files. Without them git takes a file as it is when its filter fails."""
    return (f"filter.{driver}.required=true" for driver in _cleaners(repo))


def recipe(repo: Repo) -> list[str]:
    """All outside a commit that decides how its files look when checked out."""
    converting = [f"{key}={value}" for key, value in repo.config().items() if _CONVERTING.fullmatch(key)]
    return [*converting, disk.start_of(repo.common_dir / "info/attributes", _LARGEST_FILE).decode(errors="replace")]


def exposed(repo: Repo, git: Git, after: Git, commit: str, names: Sequence[str]) -> dict[str, str]:
    """Those of the folder's changed files that would put something encrypted into git in the clear, each with why.

    The index of `git` holds `commit`, and `after` sees the folder's attributes as they are now.
    """
    now, before = _encrypted(repo, after, names), _encrypted(repo, git, names, "--cached")
    locked = "is to be encrypted, but its filter `{}` is not set up in the checkout (with git-crypt: it is locked)"
    found = {name: locked.format(driver) for name, driver in now.items() if driver not in _cleaners(repo)}
    found |= {name: "would no longer be encrypted" for name in before if name not in now}
    if rules := [name for name in names if is_attributes(name)]:
        stored = _encrypted(repo, git, repo.files(commit), "--cached")
        kept = [name for name in stored if os.path.lexists(git.folder / name)]
        if bared := sorted(set(kept) - set(_encrypted(repo, after, kept))):
            found |= dict.fromkeys(rules, f"would end the encryption of {bared[0]}")
    old, lines = secret_lines(repo, git, commit), secret_lines(repo, git, commit, list(now))
    values = _private_values(repo, commit, lines)
    for name in (name for name in names if name not in now and name not in found) if lines else ():
        text = disk.start_of(git.folder / name, 20 * _LARGEST_FILE)
        quoted = {source for line, source in old.items() if line in text and is_telling(os.fsdecode(line))}
        quoted |= {source for value, source in values.items() if value in text}
        copied = set(lines.values()) - {source for line, source in lines.items() if line not in text}
        if sources := sorted(quoted | copied):
            found[name] = f"holds text from the encrypted file {sources[0]}"
            # Once it was gone, nothing would show what the copy is.
            moved = (source for source in sources if not os.path.lexists(git.folder / source))
            found |= dict.fromkeys(moved, f"was moved to {name}, which is not encrypted")
    return found


def stored_in_clear(repo: Repo, tree: str, names: Sequence[str]) -> list[str]:
    """Those that the tree's attributes encrypt, but that were committed without: before the rule came, say."""
    if not (names and can_decrypt(repo)):
        return []
    with disk.scratch(repo.common_dir / "relay") as folder, disk.scratch(folder) as index:
        folder.mkdir()
        git = Git(folder, repo.common_dir, index, (*settings(repo), *required(repo)))
        git("read-tree", tree)
        git("checkout-index", "-z", "--stdin", stdin=records(filter(is_attributes, repo.files(tree))))
        found = []
        for name in _encrypted(repo, git, names):
            if stored := repo.read(tree, name):
                blob, opened = git("rev-parse", f"{tree}:{name}"), git.attempt("checkout-index", "-f", "--", name)
                was_clear = opened.returncode or disk.is_blob(folder / name, blob)
                if was_clear and git("hash-object", "--stdin", f"--path={name}", stdin=stored) != blob:
                    found.append(name)
        return found


def secret_lines(repo: Repo, git: Git, commit: str, written: Sequence[str] = ()) -> dict[bytes, str]:
    """The lines that only encrypted files have, each with its file: those of `commit`, and of the `written` files."""
    if not can_decrypt(repo):
        return {}
    fresh = {name: disk.start_of(git.folder / name, _LARGEST_FILE) for name in _encrypted(repo, git, written)}
    return _committed_lines(repo, git, commit) | _private_lines(repo, commit, fresh)


def can_decrypt(repo: Repo) -> bool:
    return any(_encrypts(repo, driver) for driver in _cleaners(repo))


def is_telling(text: str) -> bool:
    """Whether nobody would write it again by chance, as they might `DEBUG=false`."""
    return bool(_TELLING.search(text))


def is_attributes(name: str) -> bool:
    return name.rpartition("/")[2] == ".gitattributes"


@lru_cache(maxsize=16)
def _committed_lines(repo: Repo, git: Git, commit: str) -> dict[bytes, str]:
    stored = _encrypted(repo, git, repo.files(commit), "--cached")
    names = [name for name, driver in stored.items() if driver in _cleaners(repo)]
    with disk.scratch(repo.common_dir / "relay" / "clear") as folder:
        git("checkout-index", f"--prefix={folder}/", "-z", "--stdin", stdin=records(names))
        return _private_lines(repo, commit, {name: disk.start_of(folder / name, _LARGEST_FILE) for name in names})


def _private_lines(repo: Repo, commit: str, files: dict[str, bytes]) -> dict[bytes, str]:
    """A line that the commit also has in the clear, such as `import os`, is no secret."""
    texts = ((name, text) for name, text in files.items() if b"\0" not in text)
    lines = {line: name for name, text in texts for line in map(bytes.strip, text.splitlines())}
    lines = {line: name for line, name in lines.items() if len(line) >= _SHORTEST_LINE and re.search(rb"\w\w", line)}
    if not lines:
        return {}
    public = repo.git.attempt("grep", "-IhF", "--no-color", "-f", "-", commit, stdin=b"\n".join(lines)).stdout
    return {line: name for line, name in lines.items() if line not in public}


def _private_values(repo: Repo, commit: str, lines: dict[bytes, str]) -> dict[bytes, str]:
    """A key is as much bared under another name, or in another syntax."""
    found: dict[str, list[bytes]] = {}
    for line, name in lines.items():
        found.setdefault(name, []).append(line)
    texts = ((name, b"\n".join(each).decode(errors="replace")) for name, each in found.items())
    return _private_lines(repo, commit, {name: "\n".join(in_encrypted(text)).encode() for name, text in texts})


def _encrypted(repo: Repo, git: Git, names: Sequence[str], *options: str) -> dict[str, str]:
    """Those that the attributes put under an encrypting filter, each with its name."""
    if not names:
        return {}
    fields = os.fsdecode(git.raw("check-attr", *options, "-z", "--stdin", "filter", stdin=records(names))).split("\0")
    drivers = zip(fields[:-1:3], fields[2::3], strict=True)
    return {name: driver for name, driver in drivers if driver != "unspecified" and _encrypts(repo, driver)}


def _encrypts(repo: Repo, driver: str) -> bool:
    """Git does not know, so its name and its command have to tell."""
    commands = (repo.config().get(f"filter.{driver}.{kind}", "") for kind in ("clean", "process"))
    words = (word.rpartition("/")[2] for command in commands for word in command.split())
    return any(_ENCRYPTING.search(word.lower()) for word in (driver, *words))


def _cleaners(repo: Repo) -> set[str]:
    commands = (_COMMAND.fullmatch(key) for key, command in repo.config().items() if command)
    return {found[1] for found in commands if found and found[2] != "smudge"}
