"""Block Kit's rules. Where they are unknown the stricter reading holds: lengths are in UTF-16 units, once stored.

Controls that Relay does not use are left out, and so refused.
"""

import json
import re
from functools import lru_cache

from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block

from tests.support.slack import published_types
from tests.support.slack.reading import escape, nodes, stored


class Refusal(Exception):
    """The Web API's `{ok: false}`."""

    def __init__(self, error, **more):
        super().__init__(error, more)
        self.error, self.more = error, more


def need(holds, problem, at):
    if not holds:
        raise Refusal("invalid_blocks", errors=[f"{problem} [json-pointer:{at}]"])


def units(text):
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def string(most, least=1, keep=str):
    def check(value, at):
        need(isinstance(value, str) and not re.search("[\ud800-\udfff]", value), "must be a string", at)
        need(least <= units(keep(value)) <= most, f"must be {least} to {most} characters", at)

    return check


def one_of(*allowed):
    return lambda value, at: need(value in allowed, f"must be one of {allowed}", at)


def matching(pattern):
    return lambda value, at: need(isinstance(value, str) and re.fullmatch(pattern, value), f"must match {pattern}", at)


def number(least, most):
    return lambda value, at: need(isinstance(value, int) and least <= value <= most, "out of range", at)


def many(item, most=10_000, least=1):
    def check(value, at):
        need(isinstance(value, list) and least <= len(value) <= most, f"must have {least} to {most} items", at)
        for index, each in enumerate(value):
            item(each, f"{at}/{index}")

    return check


def shape(**keys):
    """An object with just these keys. Those that end in an underscore are optional."""
    checks = {key.rstrip("_"): check for key, check in keys.items()}

    def check(value, at):
        need(isinstance(value, dict), "must be an object", at)
        for key in keys:
            need(key.endswith("_") or key in value, f"missing required field: {key}", at)
        for key, each in value.items():
            need(key in checks, f"invalid additional property: {key}", at)
            checks[key](each, f"{at}/{key}")

    return check


def typed(**kinds):
    def check(value, at):
        need(isinstance(value, dict) and value.get("type") in kinds, "unsupported type", at)
        kinds[value["type"]]({key: each for key, each in value.items() if key != "type"}, at)

    return check


def plain(most):
    return typed(plain_text=shape(text=string(most, keep=escape), emoji_=FLAG))


def text(most, **others):
    return typed(
        plain_text=shape(text=string(most, keep=escape), emoji_=FLAG),
        mrkdwn=shape(text=string(most, keep=stored), verbatim_=FLAG),
        **others,
    )


def control(**keys):
    return shape(action_id_=ID, confirm_=CONFIRM, **keys)


def block(**keys):
    return shape(block_id_=ID, **keys)


FLAG, ID, URL = one_of(True, False), string(255), matching(r"(?=.{1,3000}$)[a-z]+:\S+")
CONFIRM = shape(title=plain(100), text=text(300), confirm=plain(30), deny=plain(30), style_=one_of("primary", "danger"))
OPTION = shape(text=text(75), value=string(75), description_=text(75))
PICTURE = {"alt_text": string(2000), "image_url_": URL, "slack_file_": shape(id_=ID, url_=URL)}
BUTTON = control(text=plain(75), value_=string(2000), url_=URL, style_=one_of("primary", "danger"))
CHOICES = {
    "static_select": control(options=many(OPTION, 100), initial_option_=OPTION, placeholder_=plain(150)),
    "radio_buttons": control(options=many(OPTION, 10), initial_option_=OPTION),
}
CONTROLS = {"button": BUTTON, **CHOICES}
TEXT_BOX = shape(
    action_id_=ID,
    placeholder_=plain(150),
    initial_value_=string(3000),
    multiline_=FLAG,
    min_length_=number(0, 3000),
    max_length_=number(1, 3000),
    focus_on_load_=FLAG,
)
STYLE = shape(bold_=FLAG, italic_=FLAG, strike_=FLAG, code_=FLAG)
SPANS = {
    "text": shape(text=string(40_000), style_=STYLE),
    "link": shape(url=URL, text_=string(3000), style_=STYLE),
    "user": shape(user_id=matching("[UW][A-Z0-9]+")),
    "usergroup": shape(usergroup_id=matching("S[A-Z0-9]+")),
    "channel": shape(channel_id=ID),
    "broadcast": shape(range=one_of("here", "channel", "everyone")),
    "emoji": shape(name=ID),
    "date": shape(timestamp=number(0, 2**40), format=ID, fallback_=ID),
}
LINE = shape(elements=many(typed(**SPANS)))
RICH = typed(
    rich_text_section=LINE,
    rich_text_quote=LINE,
    rich_text_preformatted=shape(elements=many(typed(text=SPANS["text"], link=SPANS["link"]))),
    rich_text_list=shape(style=one_of("bullet", "ordered"), elements=many(typed(rich_text_section=LINE))),
)
IMAGE = shape(**PICTURE)
CARD = block(
    title_=text(150),
    subtitle_=text(150),
    body_=text(200),
    hero_image_=typed(image=IMAGE),
    actions_=many(typed(button=BUTTON), 3),
)
ANYWHERE = {
    "header": block(text=plain(150)),
    "divider": block(),
    "section": block(text_=text(3000), fields_=many(text(2000), 10), accessory_=typed(image=IMAGE, **CONTROLS)),
    "context": block(elements=many(text(3000, image=IMAGE), 10)),
    "actions": block(elements=many(typed(**CONTROLS), 25)),
    "image": block(title_=plain(2000), **PICTURE),
    "rich_text": block(elements=many(RICH)),
    "card": CARD,
    "input": block(
        label=plain(2000),
        element=typed(plain_text_input=TEXT_BOX, **CHOICES),
        hint_=plain(2000),
        optional_=FLAG,
        dispatch_action_=FLAG,
    ),
}
CAROUSEL = block(elements=many(typed(card=CARD), 10))
TABLE = block(rows=many(many(typed(raw_text=shape(text=string(3000)), rich_text=ANYWHERE["rich_text"]), 20), 100))
IN_MESSAGE = many(typed(**ANYWHERE, carousel=CAROUSEL, table=TABLE, markdown=block(text=string(12_000))), 50, 0)
ANY_VIEW = {"callback_id_": string(255, 0), "private_metadata_": string(3000, 0), "external_id_": ID}
VIEW = typed(
    home=shape(blocks=many(typed(**ANYWHERE, carousel=CAROUSEL), 100, 0), **ANY_VIEW),
    modal=shape(
        blocks=many(typed(**ANYWHERE), 100, 0),
        title=plain(24),
        submit_=plain(24),
        close_=plain(24),
        notify_on_close_=FLAG,
        clear_on_close_=FLAG,
        **ANY_VIEW,
    ),
)


def check_blocks(blocks):
    """Raise the Refusal that Slack would give for a message's blocks."""
    IN_MESSAGE(blocks, "/blocks")
    _check_together(blocks)
    need(sum(each["type"] == "table" for each in blocks) <= 1, "only one table allowed", "/blocks")
    markdown = sum(units(each["text"]) for each in blocks if each["type"] == "markdown")
    if markdown > 12_000 or units(stored(json.dumps(blocks, ensure_ascii=False))) > 13_200:
        raise Refusal("msg_blocks_too_long")
    published_types.note_blocks(blocks)


def check_view(view):
    try:
        VIEW(view, "/view")
        _check_together(view["blocks"])
        asks = view["type"] == "modal" and any(each["type"] == "input" for each in view["blocks"])
        need("submit" in view or not asks, "must define submit to use an input block", "/view")
    except Refusal as refusal:
        raise Refusal("invalid_arguments", response_metadata={"messages": refusal.more["errors"]}) from None
    if len(json.dumps(view, ensure_ascii=False).encode()) > 250_000:
        raise Refusal("view_too_large")
    published_types.note_view(view)


def _distinct(values, what, at):
    need(len(values) == len(set(values)), f"{what} already exists", at)


def _check_together(blocks):
    _distinct([node["block_id"] for node in nodes(blocks) if "block_id" in node], "block_id", "/blocks")
    for index, each in enumerate(blocks):
        at = f"/blocks/{index}"
        for part in each["elements"] if each["type"] == "carousel" else [each]:
            _distinct([node["action_id"] for node in nodes(part) if "action_id" in node], "action_id", at)
        for node in nodes(each):
            if node.get("type") == "image":
                need(("image_url" in node) + len(node.get("slack_file", ())) == 1, "needs exactly one source", at)
            if "options" in node:
                _distinct([option["value"] for option in node["options"]], "option value", at)
                need(node.get("initial_option") in [None, *node["options"]], "initial option is not an option", at)
        objection = _sdk_objection(json.dumps(each | {"block_id": "any"}))
        need(objection is None, f"the SDK objects: {objection}", at)


@lru_cache(512)
def _sdk_objection(block):
    """A second opinion, which is slow."""
    try:
        Block.parse(json.loads(block)).to_dict()
    except SlackObjectFormationError as objection:
        return str(objection)
    return None
