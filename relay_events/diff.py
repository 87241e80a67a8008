"""A change to one file, as git hands it to the checks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FileChange:
    """Both whole versions of a file. `before` is None for a new file, `after` for a deleted one."""

    path: str
    before: bytes | None
    after: bytes | None
    renamed_from: str | None = None
    mode_changed: bool = False

    @property
    def paths(self) -> tuple[str, ...]:
        """Every path that the change touches: a rename touches two."""
        return (self.path, self.renamed_from) if self.renamed_from else (self.path,)
