from tests.support.diffs import codes

QUEUE = {"queue.py": "class Queue:\n    def push(self, job): ...\n    def pop(self): ...\n"}
FIRST = "def test_empty():\n    assert not Queue()\n\n\n"
POPPING = "def test_popping_refuses():\n    with raises(Closed):\n        Queue().pop()\n\n\n"
PUSHING = "def test_pushing_refuses():\n    with raises(Closed):\n        Queue().push('late')\n\n\n"


def test_a_test_with_a_new_title_and_body_in_the_same_spot_is_the_same_test():
    before = QUEUE | {"test_queue.py": FIRST + POPPING.replace("Queue().pop()", "full_queue.drain().pop()")}
    retitled = PUSHING.replace("Queue()", "full_queue")
    assert codes(before, {"test_queue.py": FIRST + retitled}) == []
    assert codes(before, {"test_queue.py": retitled + FIRST}) == ["FAIL_TESTS_WEAKENED"]
