"""The MCP server. No tool answers or approves anything, and none outlasts a client's patience."""

import asyncio
import threading
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from chatops import outside
from chatops.mcp import queries
from chatops.tickets import with_ticket
from relay_events.aggregates.base import Actor
from relay_events.application.boards.form import BoardForm, QuestionForm
from relay_events.application.lanes import commands as lane_commands
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError
from relay_events.exhibits.form import Line
from relay_events.overview import NamesIn
from relay_events.projections.shapes import Json

LONGEST_WAIT, LONGEST_CALL = 45, 50
"""Seconds. Some clients give up on a call after a minute, and their model then carries on without the answer."""

INSTRUCTIONS = (
    "Relay puts your questions to the people who own the code. Use `ask` only for what needs a person's judgement: "
    "an open product question, code that contradicts a spec, or a step that cannot be undone. "
    "Search `decisions` first: an earlier answer informs you, but approves nothing new. "
    "While a board's status is open nothing is decided: call `wait` again, or work on something else. "
    "Silence, a time-out and an unfinished draft are never approval."
)
STILL_OPEN = "Not every question is answered. Call wait with this id; do not go ahead on what is still waiting."
Seconds = Annotated[float, Field(ge=0, description=f"How long to wait now; at most {LONGEST_WAIT} is used.")]
READS = ToolAnnotations(read_only_hint=True)
ASKS = ToolAnnotations(destructive_hint=False, idempotent_hint=True)


def make_server(
    relay: Callable[[], Relay], whoami: Callable[[], tuple[str, str | None]], names_in: NamesIn
) -> MCPServer:
    """Relay is opened by the first call, so that a fault in its set-up reaches the agent as a tool's error."""
    server = MCPServer("relay", instructions=INSTRUCTIONS, version=version("relay-events"), log_level="WARNING")
    opening = threading.Lock()

    async def call(work: Callable[[Relay, threading.Event], Json]) -> Json:
        def opened() -> Json:
            with opening:
                (project := relay()).app.follower.catch_up()
            return work(project, stop)

        stop = threading.Event()
        try:
            return await asyncio.wait_for(asyncio.to_thread(opened), LONGEST_CALL)
        except RelayError as error:
            raise ToolError(f"{error.message} ({error.code})") from None
        except TimeoutError:
            advice = "It is safe to ask or wait again; look at lanes before you add one again."
            raise ToolError(f"Relay took more than {LONGEST_CALL} seconds. {advice} (timeout)") from None
        except OSError as error:
            raise ToolError(f"{error}. Check the path and its permissions. (os_error)") from None
        finally:
            stop.set()

    def acting(project: Relay) -> tuple[Actor, str]:
        author, typed_by = whoami()
        return outside.agent(project, author, "mcp", typed_by), author

    @server.tool(annotations=ASKS)
    async def ask(title: Line, questions: list[QuestionForm], seconds: Seconds = 0) -> Json:
        """Put related questions to the owners of their paths, as one board. The same board again returns the first."""

        def put(project: Relay, stop: threading.Event) -> Json:
            raw = BoardForm.model_construct(title=title, questions=questions).model_dump_json().encode()
            return _collect(project, outside.ask(project, *acting(project), raw), seconds, stop)

        return await call(put)

    @server.tool(annotations=ASKS)
    async def wait(board: str, seconds: Seconds = LONGEST_WAIT) -> Json:
        """Collect the answers to a board such as B1, with their notes and comments. Call again while it is open."""
        return await call(lambda project, stop: _collect(project, board, seconds, stop))

    @server.tool(annotations=READS)
    async def why(path: str, line: Annotated[int, Field(ge=1)], rev: str | None = None) -> Json:
        """The prompt, people's decisions, checks and approvals behind a line. The path is from the root."""
        return await call(lambda project, _: queries.why(project, path, line, rev))

    @server.tool(annotations=READS)
    async def owners(paths: Annotated[list[str], Field(max_length=1000)]) -> Json:
        """Who owns these paths, by the base branch's CODEOWNERS. Paths are from the root."""
        return await call(lambda project, _: queries.owners(project, paths))

    @server.tool(annotations=ToolAnnotations(destructive_hint=False))
    async def add_lane(prompt: str, after: tuple[int | str, ...] = (), backlog: bool = False) -> Json:
        """Have Relay's own agents plan, build, test, review and land a change, once the lanes in `after` land.

        A prompt may be the number or the address of one of the project's tickets. "api#3" is another project's lane.
        """

        def add(project: Relay, _: threading.Event) -> Json:
            actor, author = acting(project)
            words, ticket = with_ticket(project, prompt)
            lane = project.app.do(
                actor, lane_commands.add, words, after=after, backlog=backlog, author=author, ticket=ticket
            )
            return {"lane": lane}

        return await call(add)

    @server.tool(annotations=READS)
    async def lanes(search: str | None = None) -> Json:
        """The lanes with their states, newest first. `search` keeps those that hold each of its words."""
        return await call(lambda project, _: queries.lanes(project, search))

    @server.tool(annotations=READS)
    async def decisions(search: str | None = None) -> Json:
        """What people have decided, best match or newest first. Search before you ask. `earlier` was overturned.

        One with a `project` was decided in that other project.
        """
        return await call(lambda project, _: queries.decisions(project, names_in, search))

    return server


def _collect(relay: Relay, board: str, seconds: float, stop: threading.Event) -> Json:
    result = outside.wait(relay, board, min(seconds, LONGEST_WAIT), stop)
    return {**result, "next": STILL_OPEN} if result["status"] == "open" else result
