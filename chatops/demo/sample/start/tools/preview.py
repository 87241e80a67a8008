"""Draws the checkout in each translation, or in English while there is none, and measures its message."""

import sys
from pathlib import Path

from shop import locales, page
from shop.basket import Basket


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for language in [language for language in locales.languages() if language != "en"] or ["en"]:
        words = locales.words(language)
        picture = page.draw(Basket({"kettle": 3400, "tea": 650}), words)
        (folder / f"checkout-{language}.png").write_bytes(picture.png())
        print(
            f"{language}: the message is {page.message_width(words)} px wide, and its banner holds {page.BANNER_ROOM}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
