"""Finds the project's skills and subagents in a copy of the base, and readies them for a program."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from relay_events.agents.registry import SKILL_FOLDERS

_FRONT_MATTER = re.compile(r"\A\ufeff?---[ \t]*\r?\n.*?^---", re.DOTALL | re.MULTILINE)
# These start programs in the worktree, which would be the lane's. A key's value goes on over the indented lines.
_RUNS_CODE = re.compile(r"""^["']?(hooks|mcp_?servers)["']?[ \t]*:.*\n(?:(?:[ \t#].*|- .*|\r?)\n)*""", re.I | re.M)


@dataclass(frozen=True)
class ProjectFiles:
    """A copy of what the base holds for agents. A lane has no way to change it."""

    root: Path

    def skills(self) -> dict[str, Path]:
        """Each skill's folder by its name. Skills have one format, so every program gets those written for any."""
        found = (file.parent for folder in SKILL_FOLDERS for file in sorted(self.root.glob(f"{folder}/*/SKILL.md")))
        return {folder.name: folder for folder in reversed(list(found))}

    def install(self, target: Path, *folders: str) -> None:
        """Copy the skills and a program's own `folders` into `target`, without the hooks and servers in them."""
        copies = {target / "skills" / name: folder for name, folder in self.skills().items()}
        copies |= {target / path.name: path for folder in folders if (path := self.root / folder).is_dir()}
        for copy, folder in copies.items():
            shutil.copytree(folder, copy, ignore=shutil.ignore_patterns(".*-plugin"), dirs_exist_ok=True)
            for file in filter(Path.is_file, copy.rglob("*.md")):
                text = file.read_bytes().decode(errors="surrogateescape")
                inert = _FRONT_MATTER.sub(lambda found: _RUNS_CODE.sub("", found[0]), text)
                file.write_bytes(inert.encode(errors="surrogateescape"))

    def listing(self) -> str:
        """Offer the skills in words, to a program that cannot be given a folder of them."""
        if not (entries := list(self._entries())):
            return ""
        advice = "Where one fits the work, read its file and follow it. Use these copies, not any in the worktree."
        return "\n".join(("\n## The project's skills\n", advice, "", *entries, ""))

    def _entries(self) -> Iterator[str]:
        for name, folder in sorted(self.skills().items()):
            head = _FRONT_MATTER.match((file := folder / "SKILL.md").read_text(encoding="utf-8", errors="replace"))
            about = re.search(r"^description:[ \t>|-]*(.*(?:\n[ \t].*)*)", head[0] if head else "", re.MULTILINE)
            yield f"- {name} ({file}): {' '.join(about[1].split())[:1024] if about else ''}"
