"""What Slack makes of a message or view: the text that it stores, what a reader sees, and who is pinged."""

import re

TOKEN = re.compile(r"<((?:[@#!]|[a-zA-Z][\w+.-]*:)[^<>|]*)(?:\|([^<>]*))?>")
BARE_URL = re.compile(r"https?://[^\s<>]+")
BARE_NAME = re.compile(r"(?<!\w)@([\w-]+)")
TYPED_LINK = re.compile(r"(?<![\w@/.])(https?://[^\s<>]+|[\w-]+(?:\.[\w-]+)*\.(?:com|org|io|py|md|sh)\b)")


def escape(text):
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text):
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def around_tokens(text, change):
    pieces, end = [], 0
    for token in TOKEN.finditer(text):
        pieces += [change(text[end : token.start()]), token[0]]
        end = token.end()
    return "".join(pieces) + change(text[end:])


def stored(text):
    """An app's text as Slack keeps it: tokens and entities stay, and any other &, < or > is escaped."""
    return around_tokens(text, lambda part: escape(unescape(part)))


def typed(text):
    """A person's text as it arrives. Tokens stand for mentions that they picked; addresses become links."""

    def linked(match):
        return f"<{match[0]}>" if "://" in match[0] else f"<http://{match[0]}|{match[0]}>"

    return around_tokens(text, lambda part: TYPED_LINK.sub(linked, escape(part)))


def nodes(tree):
    """Every object in a tree of blocks, in reading order."""
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes(child)


class Reading:
    """`pings` holds ids and "here", "channel" or "everyone"; `links` holds (address, label) pairs."""

    def __init__(self, blocks, text="", *, link_names=False, link_urls=False):
        self.pings, self.links = set(), []
        self.notification = self._mrkdwn(text, link_names, link_urls)
        if blocks:
            self.links.clear()  # the fallback text is not shown, though it does ping
        self.visible = "\n".join(filter(None, map(self._show, blocks))) if blocks else self.notification

    def _show(self, node):
        if isinstance(node, list):
            return "\n".join(filter(None, map(self._show, node)))
        if not isinstance(node, dict):
            return ""
        match kind := node.get("type"):
            case "mrkdwn":
                return self._mrkdwn(node["text"], not node.get("verbatim"), not node.get("verbatim"))
            case "markdown":
                self.links += [(url, label) for label, url in re.findall(r"\[([^]]*)\]\(([^)]*)\)", node["text"])]
                return self._mrkdwn(node["text"], False, True)
            case "plain_text" | "text":
                return node["text"]
            case "rich_text_section" | "rich_text_quote" | "rich_text_preformatted":
                return "".join(map(self._show, node["elements"]))
            case "user" | "usergroup" | "broadcast":
                self.pings.add(target := node.get(f"{kind}_id") or node["range"])
                return f"@{target}"
            case "link":
                self.links.append((node["url"], node.get("text", node["url"])))
                return self.links[-1][1]
            case "channel":
                return f"#{node['channel_id']}"
            case "date":
                return node.get("fallback", "")
            case "button" if "url" in node:
                self.links.append((node["url"], node["text"]["text"]))
        return self._show([child for key, child in node.items() if key not in {"confirm", "options"}])

    def _mrkdwn(self, text, link_names, link_urls):
        bare = TOKEN.sub(" ", text)
        if link_names:
            self.pings.update(BARE_NAME.findall(bare))
        if link_urls:
            self.links += [(unescape(url), unescape(url)) for url in BARE_URL.findall(bare)]
        return unescape(TOKEN.sub(self._token, text))

    def _token(self, token):
        target, label = token.groups()
        if target.startswith("#"):
            return target
        if target.startswith(("@", "!subteam^")) or target in {"!here", "!channel", "!everyone"}:
            self.pings.add(pinged := target[1:].removeprefix("subteam^"))
            return f"@{pinged}"
        if not target.startswith("!"):
            self.links.append((unescape(target), unescape(label or target)))
        return label or target
