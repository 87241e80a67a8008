"""An event loop in a thread of its own, so that tests stay synchronous."""

import asyncio
import threading


class Background:
    """`with Background() as loop:` then `loop.start(connection.run())`. Leaving cancels whatever still runs."""

    def __enter__(self):
        ready = threading.Event()

        async def idle():
            self.loop, self._leave = asyncio.get_running_loop(), asyncio.Event()
            ready.set()
            await self._leave.wait()

        self._thread = threading.Thread(target=asyncio.run, args=(idle(),), daemon=True)
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *failure):
        self.loop.call_soon_threadsafe(self._leave.set)
        self._thread.join(20)
        assert not self._thread.is_alive(), "something would not stop"

    def start(self, coroutine):
        """A concurrent Future, which can be cancelled."""
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop)

    def run(self, coroutine, timeout=60):
        return self.start(coroutine).result(timeout)
