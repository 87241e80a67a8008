"""The checkout on a phone, just after a card was declined."""

from shop import checkout, delivery
from shop.basket import Basket
from shop.drawing import font
from shop.drawing.canvas import Canvas

WIDTH, MARGIN = 360, 20
BANNER_ROOM = 262
TYPE_SIZE, LINE_HEIGHT = 14, 20
PAPER, WHITE, INK, GREY, RULE = "faf7f2", "ffffff", "26221e", "7a7268", "e6dfd4"
BRAND, ALERT, ALERT_PAPER = "1f4d43", "a8321f", "fbe3dc"
SWATCHES = {"kettle": "c8794a", "tea": "8aa37b"}


def banner(words: dict[str, str]) -> tuple[list[str], float]:
    """The message's lines and type size. A locale's `banner` is "wrap" or "shrink"; by default it is one line."""
    message = words["card_declined"]
    match words.get("banner"):
        case "wrap":
            return font.wrap(message, TYPE_SIZE, BANNER_ROOM), TYPE_SIZE
        case "shrink":
            return [message], min(TYPE_SIZE, int(10 * BANNER_ROOM / font.width(message, 1)) / 10)
    return [message], TYPE_SIZE


def message_width(words: dict[str, str]) -> int:
    lines, size = banner(words)
    return round(max(font.width(line, size) for line in lines))


def draw(basket: Basket, words: dict[str, str]) -> Canvas:
    lines, size = banner(words)
    banner_height, order_height = 24 + LINE_HEIGHT * len(lines), 92 + 44 * len(basket.lines)
    page = Canvas(WIDTH, 170 + max(banner_height, 64) + order_height, PAPER)
    page.box(0, 0, WIDTH, 52, BRAND)
    page.text(MARGIN, 32, "Kettle & Crumb", 17, WHITE, bold=True)
    page.text(WIDTH - MARGIN, 32, words["title"], 13, "c4dad3", right=True)
    _order(page, 70, order_height, basket, words)

    top = 84 + order_height
    page.box(MARGIN, top, WIDTH - 2 * MARGIN, banner_height, ALERT_PAPER, radius=10)
    page.box(MARGIN + 14, top + 12, 20, 20, ALERT, radius=10)
    page.text(MARGIN + 23.5, top + 26.5, "!", 13, WHITE, bold=True)
    for number, line in enumerate(lines):
        page.text(MARGIN + 44, top + 22 + size * 0.35 + LINE_HEIGHT * number, line, size, ALERT)

    top += banner_height + 14
    page.box(MARGIN, top, WIDTH - 2 * MARGIN, 48, BRAND, radius=24)
    page.text((WIDTH - font.width(words["pay"], 16)) / 2, top + 29.5, words["pay"], 16, WHITE, bold=True)
    return page


def _order(page: Canvas, top: int, height: int, basket: Basket, words: dict[str, str]) -> None:
    left, right = MARGIN + 14, WIDTH - MARGIN - 14
    page.box(MARGIN, top, WIDTH - 2 * MARGIN, height, RULE, radius=10)
    page.box(MARGIN + 1, top + 1, WIDTH - 2 * MARGIN - 2, height - 2, WHITE, radius=9)
    for name, price in basket.lines.items():
        page.box(left, top + 14, 32, 32, SWATCHES[name], radius=8)
        page.text(left + 44, top + 35, words[name], 14, INK)
        page.text(right, top + 35, _euros(price), 14, INK, right=True)
        top += 44
    page.text(left, top + 29, words["delivery"], 13, GREY)
    page.text(right, top + 29, _euros(delivery.fee(basket)), 13, GREY, right=True)
    page.box(left, top + 44, right - left, 1, RULE)
    page.text(left, top + 73, words["total"], 16, INK, bold=True)
    page.text(right, top + 73, _euros(checkout.total(basket)), 16, INK, bold=True, right=True)


def _euros(cents: int) -> str:
    return f"€{cents / 100:.2f}"
