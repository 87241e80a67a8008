"""Ways in which Slack and the network fail. Faults of the socket itself are methods of `Slack`."""

import random
import time
from collections import defaultdict, deque
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    """`kind` is lose, double, delay, limit, status or refuse."""

    kind: str
    value: object = None


class Faults:
    """Reached as `slack.faults`. Each method spoils the next `times` calls of a Web API method.

    Settings:
    - `files_not_ready`: how many times each uploaded file is refused in a block before it works.
    - `history`: "open", "refused" (outside DMs) or "limited" (15 messages a call, one call a `minute`).
    - `minute`: set it to enforce Slack's rate tiers, with a minute that lasts this many seconds.
    - `paid_plan`: False refuses user groups.
    - `ack_seconds`, `trigger_seconds`, `response_seconds`: Slack's deadlines.
    - `retry_seconds`: the pause before each retry of an event, much shorter than Slack's. () sends none.
    """

    def __init__(self, lock):
        self.files_not_ready, self.history, self.minute, self.paid_plan = 0, "open", None, True
        self.ack_seconds, self.trigger_seconds, self.response_seconds = 3, 3, 1800
        self.retry_seconds = (0, 0.5, 2)
        self._lock = lock
        self._planned, self._recent, self._held_until = defaultdict(deque), defaultdict(deque), {}
        self.chaos(seed=0, share=0)

    def lose_reply(self, method, times=1):
        """The call takes effect, and the connection drops before the reply."""
        self._plan(method, Fault("lose"), times)

    def double(self, method, times=1):
        """The call takes effect twice."""
        self._plan(method, Fault("double"), times)

    def delay(self, method, seconds, times=1):
        """The call takes effect at once, and the reply is late."""
        self._plan(method, Fault("delay", seconds), times)

    def rate_limit(self, method, retry_after=1, times=1):
        """HTTP 429, also for every call that comes before `retry_after` is over."""
        self._plan(method, Fault("limit", retry_after), times)

    @contextmanager
    def holding(self, method):
        """Rate-limit the method for as long as the block lasts."""
        self.rate_limit(method, retry_after=0.2, times=10_000)
        yield
        with self._lock:
            self._planned[method].clear()

    def server_error(self, method, status=500, times=1):
        """An HTTP error, with no effect."""
        self._plan(method, Fault("status", status), times)

    def refuse(self, method, error, times=1):
        """`{ok: false, error}`, with no effect. For `token_revoked`, `restricted_action` and the like."""
        self._plan(method, Fault("refuse", error), times)

    def chaos(self, seed, share=0.2, longest_delay=0.3, double_calls=False):
        """Drop, double or delay this share of envelopes and of API replies. `share=0` ends it.

        A reply cannot arrive twice. With `double_calls` the call takes effect twice instead, which only reading shows.
        """
        with self._lock:
            self._share, self._longest_delay = share, longest_delay
            kinds = ["lose", "delay", "double"]
            self._kinds = {"envelopes": kinds, "calls": kinds if double_calls else kinds[:2]}
            self._dice = {stream: random.Random(f"{seed}:{stream}") for stream in ("calls", "envelopes")}

    def drop_envelopes(self, times=1):
        self._plan("envelopes", Fault("lose"), times)

    def double_envelopes(self, times=1):
        self._plan("envelopes", Fault("double"), times)

    def delay_envelopes(self, seconds, times=1):
        self._plan("envelopes", Fault("delay", seconds), times)

    def mend(self):
        """Forget the faults that are still planned."""
        with self._lock:
            self._planned.clear()

    def for_envelope(self):
        with self._lock:
            return self._next("envelopes", "envelopes")

    def for_call(self, method, per_minute, bucket):
        now = time.monotonic()
        if (wait := self._held_until.get(method, 0) - now) > 0:
            return Fault("limit", wait)
        fault = self._over_tier(method, per_minute, bucket, now) or self._next(method, "calls")
        if fault.kind == "limit":
            self._held_until[method] = now + fault.value
        return fault

    def _over_tier(self, method, per_minute, bucket, now):
        if self.minute is None:
            return None
        if self.history == "limited" and method in {"conversations.history", "conversations.replies"}:
            per_minute = 1
        recent = self._recent[method, bucket]
        while recent and recent[0] <= now - self.minute:
            recent.popleft()
        if len(recent) >= per_minute:
            return Fault("limit", recent[0] + self.minute - now)
        recent.append(now)
        return None

    def _plan(self, name, fault, times):
        with self._lock:
            self._planned[name].extend([fault] * times)

    def _next(self, name, stream):
        if self._planned[name]:
            return self._planned[name].popleft()
        dice = self._dice[stream]
        if dice.random() < self._share:
            return Fault(dice.choice(self._kinds[stream]), dice.uniform(0, self._longest_delay))
        return Fault("none")
