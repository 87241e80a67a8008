"""`relay lsp`, as pygls's client drives it."""

import asyncio
import io
import json
import sys
from contextlib import asynccontextmanager, redirect_stdout

from lsprotocol import types
from markdown_it import MarkdownIt
from pygls.lsp.client import LanguageClient

from chatops.lsp.hover import Paragraph, as_markdown
from chatops.lsp.server import serve
from tests.support.project import RELAY


@asynccontextmanager
async def editor(folder):
    """Gives a function that hovers over a row of a file, with or without a buffer."""
    client = LanguageClient("editor", "1")
    await client.start_io(str(RELAY), "lsp", cwd=folder)
    markdown = types.HoverClientCapabilities(content_format=[types.MarkupKind.Markdown])
    hovers = types.TextDocumentClientCapabilities(hover=markdown)
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities(text_document=hovers)))
    client.initialized(types.InitializedParams())
    versions = {}

    async def hover(file, row, text=None):
        uri = file if isinstance(file, str) else file.as_uri()
        if text is not None:
            versions[uri] = versions.get(uri, 0) + 1
            if versions[uri] == 1:
                client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "", 1, text)))
            else:
                document = types.VersionedTextDocumentIdentifier(versions[uri], uri)
                changes = [types.TextDocumentContentChangeWholeDocument(text)]
                client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))
        asked = types.HoverParams(types.TextDocumentIdentifier(uri), types.Position(row, 0))
        found = await client.text_document_hover_async(asked)
        return found and found.contents.value

    try:
        yield hover
    finally:
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()


def test_a_hover_tells_the_story_through_unsaved_edits(shop, tmp_path):
    file = shop.root / "pay/decline.py"
    text = file.read_text()
    (outside := tmp_path / "outside.py").write_text("x = 1\n")

    async def session():
        async with editor(tmp_path) as hover:
            told = await hover(file, 2)
            assert told.startswith("**[Lane 1](<http://127.0.0.1:7")
            for words in ("/lanes/1>", "Tell customers", "pm answered: Try another card", "approved by payments"):
                assert words in told
            assert await hover(file, 2, text) == told
            typed = "import os  # é\f\n\n" + text.replace("\n", "\r\n")
            assert await hover(file, 4, typed) == told
            assert "not committed yet" in await hover(file, 0)
            assert [await hover(file, row) for row in (1, 5, 99)] == [None] * 3
            changed = await hover(file, 2, text.rstrip() + " + 1\n")
            assert ("not committed yet" in changed, "Earlier, lane 1" in changed) == (True, True)
            assert "not committed yet" in await hover(shop.root / "pay/never saved.py", 0, "x = 1\n")
            (legacy := tmp_path / "legacy.py").write_bytes("x = 'é'\n".encode("latin-1"))
            assert "not saved as UTF-8" in await hover(legacy.rename(shop.root / "legacy.py"), 0, "x = 'é'\n")
            (shop.root / "legacy.py").unlink()
            assert "Git has it from Author" in await hover(shop.root / "pay/limits.py", 0)
            assert [await hover(outside, 0), await hover("untitled:Untitled-1", 0, "x\n")] == [None, None]

    asyncio.run(session())
    assert file.read_text() == text


def test_an_editor_without_markdown_gets_plain_text_with_the_served_tracks_address(shop, monkeypatch):
    (shop.open().folder / "track-8123.address").write_text("http://127.0.0.1:8123")
    place = {"textDocument": {"uri": (shop.root / "basket.css").as_uri()}, "position": {"line": 0, "character": 0}}
    requests = {
        "initialize": {
            "processId": None,
            "capabilities": {"textDocument": {"hover": {"contentFormat": ["plaintext"]}}},
        },
        "textDocument/hover": place,
    }
    bodies = [json.dumps({"jsonrpc": "2.0", "id": name, "method": name, "params": requests[name]}) for name in requests]
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(sent.encode())))
    with (shop.stage / "replies").open("w") as replies, redirect_stdout(replies):
        serve()
    told = (shop.stage / "replies").read_text()
    assert ("(http://127.0.0.1:8123/lanes/3)" in told, "overturned since: Shrink" in told) == (True, True)
    assert "**" not in told


def test_peoples_words_stay_text():
    words = "![x](http://a/b.png) <img src=x> [run](command:x) *b* _i_ `c` snake_case &amp; \\"
    [inline] = (token for token in MarkdownIt().parse(as_markdown([Paragraph("T", words)])) if token.children)
    assert (inline.children[-1].type, inline.children[-1].content) == ("text", f" {words}")
