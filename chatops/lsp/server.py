"""Answers an editor's hovers, for files as they are in its buffers."""

import re
from contextlib import ExitStack, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from chatops.lsp.hover import Paragraph, as_markdown, as_plain_text, story
from chatops.web import address
from relay_events.bootstrap import Relay
from relay_events.errors import Refused, RelayError
from relay_events.git.repo import Repo

_NOTHING_TO_SAY = ("not_a_repository", "no_such_file", "no_such_line", "binary_file")


def serve() -> None:
    """Speaks on standard input and output until the editor leaves."""
    # Whole texts, since pygls would also count a form feed as a line's end when it applies an edit.
    server = LanguageServer("relay", version("relay-events"), text_document_sync_kind=types.TextDocumentSyncKind.Full)
    projects = ExitStack()

    @cache
    def project(root: Path) -> Relay:
        relay = Relay(root)
        relay.reads_history = True
        projects.callback(relay.close)
        return relay

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        uri = params.text_document.uri
        document, name = server.workspace.text_documents.get(unquote(uri)), to_fs_path(uri)
        if not name or not (file := Path(name).resolve()).parent.is_dir():
            return None
        try:
            relay = project(Repo.discover(file.parent).root)
            told = _told(relay, file, _content(file, document.source if document else None), params.position.line)
        except RelayError as error:
            told = [] if error.code in _NOTHING_TO_SAY else [Paragraph("Relay", error.message)]
        if not told:
            return None
        client = server.client_capabilities.text_document
        formats = client and client.hover and client.hover.content_format
        if formats and types.MarkupKind.Markdown not in formats:
            return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, as_plain_text(told)))
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, as_markdown(told)))

    with projects:
        server.start_io()


def _content(file: Path, buffer: str | None) -> bytes:
    """The buffer as it would be saved. An editor does not say in which encoding, so only UTF-8 will do."""
    saved = b""
    with suppress(OSError):
        saved = file.read_bytes()
    if buffer is None:
        return saved
    try:
        saved.decode()
    except UnicodeDecodeError:
        raise Refused("not_utf8", f"{file.name} is not saved as UTF-8. `relay why` traces it as it is saved.") from None
    return buffer.encode(errors="replace")


def _told(relay: Relay, file: Path, content: bytes, row: int) -> list[Paragraph]:
    """An editor counts rows from 0, and ends one at a lone carriage return too, which git does not."""
    ends = re.findall(rb"\r\n|\n|\r", content)
    if row > len(ends) or not file.is_relative_to(root := relay.repo.root.resolve()):
        return []
    number = 1 + sum(end != b"\r" for end in ends[:row])
    relay.follower.catch_up_or_mirror()
    [line] = relay.explainer.why(file.relative_to(root).as_posix(), range(number, number + 1), None, unsaved=content)
    return list(story(line, address.likely(relay))) if line["text"].strip() else []
