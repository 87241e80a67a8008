"""The stand-in as a test sees it.

    with Slack() as slack:
        pm = slack.person("pm")
        ...  # start Relay with slack.env, in a subprocess or on a Background loop
        card = slack.wait_for(lambda: slack.find("Decide"))
        pm.click(card, "Plain")
        slack.wait_for(lambda: "answered" in card.visible)
        assert card.pings == {pm.id} and not slack.refusals

Its methods block, so call them from the test's thread and never from the loop that the app runs on.
"""

from tests.support.project import until
from tests.support.slack.background import Background
from tests.support.slack.people import Person
from tests.support.slack.server import Server
from tests.support.slack.sockets import Sockets
from tests.support.slack.workspace import APP_TOKEN, BOT_TOKEN, BOT_USER, SISTER_TEAM, TEAM, Workspace


class Slack:
    """A workspace with the app of deploy/slack-manifest.yaml, which is a member of `channel`, #relay.

    `scopes` and `manifest` can be changed to play a wrongly installed app. `calls` records each Web API call,
    `deliveries` each payload sent to the app with its ack, and `files` holds uploads by id. `orphans` are
    the replies that went to a channel's top level, since their parent was deleted.
    """

    def __enter__(self):
        self._space = space = Workspace()
        self._background = Background().__enter__()
        space.sockets = Sockets(space, self._background.loop)
        self._server = Server(space)
        self.come_back()
        self.faults, self.scopes, self.manifest = space.faults, space.scopes, space.manifest
        self.calls, self.files, self.deliveries = space.calls, space.files, space.sockets.deliveries
        self.orphans = space.orphans
        self.env = {"SLACK_API_URL": f"{space.url}/api/", "SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}
        self.channel = self.add_channel("relay")
        self.bot = self.person("relay", id=BOT_USER, bot=True)
        return self

    def __exit__(self, *failure):
        self.go_down()
        self._background.__exit__()
        if self._server.crashes:
            raise self._server.crashes[0]

    def person(self, name, *, id=None, email=None, outsider=False, in_channel=True, **traits):
        """Traits: `deactivated` and `bot`. An outsider is of another workspace, and makes #relay shared."""
        with self._space.lock:
            team = "T0OTHER" if outsider else TEAM
            person = Person(
                self._space, id or self._space.new_id("U"), name, email or f"{name}@example.com", team, **traits
            )
            self._space.people[person.id] = person
            if in_channel:
                self.channel.members.add(person.id)
                self.channel.shared |= outsider
            return person

    def join_grid(self, *colleagues):
        """Put the workspace on Enterprise Grid. Slack gives these members under another of their workspaces."""
        self._space.on_grid = True
        for person in colleagues:
            person.team = SISTER_TEAM

    @property
    def people(self):
        return list(self._space.people.values())

    def group(self, handle, *people):
        """A user group's id. People mention it as f"<!subteam^{id}|@handle>"."""
        with self._space.lock:
            group = self._space.new_id("S")
            self._space.groups[group] = {
                "id": group,
                "handle": handle,
                "name": handle,
                "users": [each.id for each in people],
            }
            return group

    def add_channel(self, name, *people, private=False, invited=True):
        with self._space.lock:
            members = {each.id for each in people} | ({BOT_USER} if invited else set())
            return self._space.add_channel(name, "group" if private else "channel", members)

    def messages(self, channel=None):
        """What a channel shows outside threads, oldest first; by default #relay."""
        with self._space.lock:
            return [each for each in self._space.listed((channel or self.channel).id) if not each.thread_ts]

    def thread(self, parent):
        """The replies to a message."""
        with self._space.lock:
            return self._space.replies(parent)

    def posts(self, words=""):
        """The bot's standing messages that show these words: in any channel, thread or DM, but no ephemeral ones."""
        with self._space.lock:
            standing = [each for each in self._space.messages if not (each.deleted or each.only_for)]
            return [each for each in standing if each.user == BOT_USER and words in each.visible]

    def find(self, words):
        """The newest of `posts(words)`, or None."""
        return next(reversed(self.posts(words)), None)

    def called(self, method):
        return [call for call in self.calls if call.method == method]

    @property
    def refusals(self):
        """The calls that Slack refused of its own accord, not by an injected fault."""
        return [call for call in self.calls if call.error and call.fault not in {"limit", "status", "refuse"}]

    @property
    def connections(self):
        """How many sockets are open now."""
        return len(self._space.sockets.open)

    @property
    def sockets(self):
        return set(self._space.sockets.open)

    def send_all_to(self, socket):
        """Payloads otherwise go to each open socket in turn."""
        self._space.sockets.favoured = socket

    @property
    def connections_made(self):
        return self._space.sockets.opened

    def wait_for(self, condition, timeout=60):
        """The first true value of `condition()`."""

        def explain():
            shown = [each.visible[:200] for each in self._space.messages[-8:]]
            return f"Waited in vain. Last messages: {shown}. Last refusals: {self.refusals[-5:]}"

        return until(condition, timeout, explain)

    def settle(self):
        """Wait until every payload so far is acknowledged or given up."""
        self.wait_for(lambda: all(delivery.settled.is_set() for delivery in self.deliveries))

    def redeliver(self, delivery):
        """Send a payload again, though it may have been acknowledged."""
        return self._space.sockets.send(delivery.type, delivery.payload)

    def disconnect(self, reason="refresh_requested"):
        """Send a disconnect frame on each socket."""
        self._background.run(self._space.sockets.dismiss(reason))

    def abort_sockets(self):
        self._background.run(self._space.sockets.abort())

    def silence_sockets(self):
        """The open sockets stay open but carry nothing, not even pongs."""
        self._space.sockets.silenced.update(list(self._space.sockets.open))

    def keep_dead_sockets(self, count):
        """Slack counts this many more connections, and each swallows its share of the payloads."""
        self._space.sockets.dead = count

    def go_down(self):
        """Refuse all connections. People can still act, and their events arrive later as retries."""
        self._background.run(self._server.stop())

    def come_back(self):
        self._background.run(self._server.start())
