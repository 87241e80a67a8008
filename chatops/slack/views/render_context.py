"""What a drawing needs from outside: people's Slack ids, pictures and evidence."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from chatops.slack.blocks.markup import Markup, join, link, mention
from relay_events.pictures import picture_format

ERASED = "This evidence was erased."


@dataclass
class RenderContext:
    """It notes the names and pictures that a drawing asks for, so that they can be fetched for a second go."""

    read: Callable[[str], bytes | None]
    url: str | None = None
    is_viewer: Callable[[str], bool] = lambda _: False
    ids: dict[str, str | None] = field(default_factory=dict)
    files: dict[str, str] | None = None
    named: set[str] = field(default_factory=set)
    pictured: dict[str, str] = field(default_factory=dict)

    def ping(self, names: Iterable[str]) -> Markup:
        """Mention these people. Whoever is not in Slack is only named, and so is a viewer, who can do nothing."""
        self.named.update(names := list(dict.fromkeys(names)))
        ids = {name: self.ids.get(name) for name in names if not self.is_viewer(name)}
        return join((mention(found) if (found := ids.get(name)) else name for name in names), ", ")

    def absent(self, names: Iterable[str]) -> list[str]:
        self.named.update(names := list(names))
        return [name for name in names if self.ids.get(name, name) is None]

    def is_picture(self, evidence: str) -> bool:
        return picture_format(self.read(evidence) or b"") is not None

    def picture(self, evidence: str, title: str) -> str:
        """The id of its uploaded file, or nothing if it cannot be shown in a block."""
        self.pictured[evidence] = title
        return "F0" if self.files is None else self.files.get(evidence, "")

    def text(self, evidence: str) -> str:
        content = self.read(evidence)
        return ERASED if content is None else content.decode(errors="replace")

    def link(self, path: str) -> Markup | None:
        return link(f"{self.url.rstrip('/')}/{path}", "Open in the browser") if self.url else None
