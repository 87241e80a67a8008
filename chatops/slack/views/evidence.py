"""What lies a click behind a card: what an answer touches, and the raw evidence."""

from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.markup import Json
from chatops.slack.views import decisions, parts, reviews
from chatops.slack.views.parts import Blocks
from chatops.slack.views.render_context import RenderContext
from relay_events.projections.shapes import Card, ItemView, LaneRow, OptionView

DIFF_LINES = 1000


def modal(card: Card, lanes: list[LaneRow], render: RenderContext) -> Json:
    impact = card["impact"]
    touched = [f"Lane {row['lane']}: {parts.line(row['prompt'])}" for row in lanes]
    touched += [f"Files: {parts.some(impact['files'], 30)}"] if impact["files"] else []
    touched += [f"Owners: {parts.some(impact['owners'], 30)}"] if impact["owners"] else []
    blocks: Blocks = [
        layout.paragraph(parts.prose(card["title"]) + "\n" + card["why"]),
        layout.header("What an answer touches" if touched else ""),
        layout.bullets(touched),
        *_facts(card, render),
        *_check(card, render),
        *(block for exhibit in card["exhibits"] for block in parts.exhibit(exhibit, render, DIFF_LINES)),
        *(block for option in card["options"] for block in _option(card, option, render)),
        *(block for item in reviews.waiting(card) for block in _item(item, render)),
        layout.context("Looking chooses nothing.", render.link(f"cards/{card['id']}")),
    ]
    return surfaces.modal(f"Evidence for {card['id']}", blocks)


def _facts(card: Card, render: RenderContext) -> Blocks:
    outputs = dict.fromkeys(fact["evidence"] for fact in card["facts"] if fact["evidence"])
    raw = [layout.preformatted(render.text(output)[-6000:]) for output in outputs]
    return [layout.header("The facts"), decisions.facts(card), *raw] if card["facts"] else []


def _check(card: Card, render: RenderContext) -> Blocks:
    if not (check := card["check"]) or not check["summary"]:
        return []
    failures_first = sorted(check["commands"], key=lambda run: run["exit_code"] == 0)
    return [layout.header("The check"), layout.paragraph(check["summary"]), *parts.runs(failures_first[:3], render)]


def _option(card: Card, option: OptionView, render: RenderContext) -> Blocks:
    if not (fork := option["fork"]) and not option["pictures"]:
        return []
    blocks: Blocks = [layout.divider(), layout.paragraph(decisions.option_text(card, option))]
    blocks += [parts.picture(evidence, option["label"], render) for evidence in option["pictures"]]
    if fork:
        blocks += parts.diff(render.text(fork["diff"]), DIFF_LINES) if fork["diff"] else []
        blocks += [layout.context(fork["summary"]), *parts.runs(fork["commands"], render)]
    return blocks


def _item(item: ItemView, render: RenderContext) -> Blocks:
    return [
        layout.header(f"Lane {item['lane']}"),
        layout.paragraph(item["prompt"]),
        reviews.requests(item),
        *(
            [*parts.diff(render.text(item["since"]), DIFF_LINES), layout.context("The whole change:")]
            if item["since"]
            else []
        ),
        *(parts.diff(render.text(item["diff"]), DIFF_LINES) if item["diff"] else []),
        layout.context(item["tests"]),
        *parts.runs(item["commands"], render),
    ]
