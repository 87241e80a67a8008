from unittest import TestCase

from shop import locales


class Locales(TestCase):
    def test_every_language_has_every_word(self) -> None:
        for language in locales.languages():
            self.assertEqual(set(locales.words("en")) - {"banner"} - set(locales.words(language)), set(), language)
