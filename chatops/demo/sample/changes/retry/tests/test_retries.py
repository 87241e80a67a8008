from unittest import TestCase

from shop import payments


class Retries(TestCase):
    def setUp(self) -> None:
        self.tries = 0

    def silent_bank(self, order: int, amount: int) -> bool:
        self.tries += 1
        raise TimeoutError

    def declining_bank(self, order: int, amount: int) -> bool:
        self.tries += 1
        return False

    def test_a_time_out_is_tried_again_up_to_the_limit(self) -> None:
        self.assertRaises(TimeoutError, payments.charge, self.silent_bank, 1, 4540)
        self.assertEqual(self.tries, payments.MAX_TRIES)

    def test_a_declined_card_is_tried_once(self) -> None:
        self.assertFalse(payments.charge(self.declining_bank, 1, 4540))
        self.assertEqual(self.tries, 1)
