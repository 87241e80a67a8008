"""Starts lanes from labelled tickets, and reports to each lane's ticket."""

import time
from dataclasses import dataclass
from typing import cast

import structlog

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.ticket import News, TicketTold
from relay_events.application.lanes import labels, tickets
from relay_events.application.talk import key_of
from relay_events.application.task_failures import record_trouble
from relay_events.errors import Refused
from relay_events.forges.address import connect
from relay_events.forges.forge import Forge
from relay_events.forges.terms import ForgeError, Issue, marked
from relay_events.forges.tickets import labeller, read_ticket, with_remote
from relay_events.git.repo import Repo
from relay_events.policy import ticket_news
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.job import Job, Postponed
from relay_events.runner.pull_requests.follow import next_look
from relay_events.runner.services import CurrentSettings, DueTasks, ResultWriter

TROUBLE = "Relay cannot report to the ticket."

log = structlog.get_logger()


@dataclass
class Tickets:
    """Does the tasks `find_tickets` and `tell_ticket`."""

    repo: Repo
    snapshots: Snapshots
    settings: CurrentSettings
    writer: ResultWriter
    due: DueTasks
    _warned: str | None = None

    def find(self, job: Job) -> Postponed:
        """Start a lane for each labelled ticket that has never had one."""
        label, began, pause = job.task.detail, time.monotonic(), self.settings().land.poll_seconds
        try:
            forge = connect(self.repo, with_remote(self.settings().land))
            for issue in forge.labelled(label):
                job.check_stop()
                found = None if self.snapshots.of_ticket(issue.number) else labeller(forge, issue, label)
                if found and not self.settings().directory.is_viewer(f"@{found[0]}"):
                    self.writer.record(labels.start, read_ticket(forge, issue), found[0], seen=found[1])
            self._warned = None
        except (ForgeError, Refused) as error:
            pause = max(pause, error.retry_after if isinstance(error, ForgeError) else 0)
            if self._warned != error.message:
                self._warned = error.message
                log.warning("Relay cannot take up labelled tickets, and keeps trying", cause=error.message)
        return next_look(self.due, began, pause)

    def tell(self, job: Job) -> Postponed | None:
        lane, land = self.snapshots.get(Lane, job.task.key), self.settings().land
        assert lane.ticket is not None
        told = TicketTold(news=cast(News, job.task.detail))
        try:
            forge = connect(self.repo, with_remote(land))
            if issue := forge.issue(lane.ticket.number):
                self.writer.check_leading()
                told = self._tell(forge, issue, lane, told.news)
            else:
                self.writer.record(record_trouble, lane.number, f"{TROUBLE} {lane.ticket.url} is gone.")
        except ForgeError as error:
            self.writer.record(record_trouble, lane.number, f"{TROUBLE} {error.message}")
            return Postponed(max(land.poll_seconds, error.retry_after))
        return self.writer.record(tickets.record_told, lane.number, told)

    def _tell(self, forge: Forge, issue: Issue, lane: Lane, news: News) -> TicketTold:
        """Keep one comment up to date while the lane runs. Each end gets a comment of its own, which notifies."""
        pushed, name = self.settings().land.remote is not None, f"{lane.added_at.isoformat()} {lane.number}"
        words, ours = ticket_news.words(lane, news, pushed=pushed), key_of(name)
        # Whoever copies a mark does so after Relay has posted it.
        posted = {remark.mark: remark for remark in reversed(forge.remarks(issue.number))}
        progress = marked(words if lane.live else f"Relay's lane {lane.number} took this up.", ours)
        if ours in posted and posted[ours].body != progress:
            forge.edit(posted[ours], progress)
        elif ours not in posted and lane.live:
            forge.post(issue.number, progress)
        if lane.live:
            return TicketTold(news=news)
        if (end := key_of(f"{name} {len(lane.ticket_told)} {news}")) not in posted:
            forge.post(issue.number, marked(words, end))
        state = ticket_news.state_after(news, self._family(lane), pushed=pushed)
        if state is None or state == issue.state:
            return TicketTold(news=news)
        forge.set_state(issue.number, state)
        return TicketTold(news=news, state=state)

    def _family(self, lane: Lane) -> list[Lane]:
        """List the lane that the ticket started, and all that it was split into."""
        assert lane.ticket is not None
        return [each for each in self.snapshots.of_ticket(lane.ticket.number) if each.ticket == lane.ticket]
