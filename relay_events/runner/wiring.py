"""Builds the runner's objects, each from only the services that it uses, and says which does which task."""

from functools import partial
from typing import TYPE_CHECKING

from relay_events.application.decisions import open_cards
from relay_events.application.lanes import by_hand
from relay_events.application.unit_of_work import Application
from relay_events.git.repo import Repo
from relay_events.pushed import Pushed
from relay_events.runner.base_watcher import BaseWatcher
from relay_events.runner.changes.branches import LaneBranches
from relay_events.runner.changes.commit_sync import CommitSync
from relay_events.runner.changes.leaks import LeakGuard
from relay_events.runner.changes.receiving import Receiver
from relay_events.runner.changes.taken_branch import TakenBranch
from relay_events.runner.landing.assessment import Assessor
from relay_events.runner.landing.commits import LandingCommits
from relay_events.runner.landing.drops import DropDetector
from relay_events.runner.landing.land import Lander, gate
from relay_events.runner.landing.move import BaseMover
from relay_events.runner.landing.offers import OfferMaker
from relay_events.runner.landing.other_projects import OtherProjects
from relay_events.runner.landing.train import Train
from relay_events.runner.leader import Leader
from relay_events.runner.pull_requests.comments import Comments
from relay_events.runner.pull_requests.feedback import ForgeReader
from relay_events.runner.pull_requests.follow import PullRequestVisit, follow
from relay_events.runner.pull_requests.remote_branch import RemoteBranch
from relay_events.runner.pull_requests.tickets import Tickets
from relay_events.runner.scheduler import Scheduler
from relay_events.runner.services import Bases, DueTasks, EvidenceKeeper, Machine, ResultWriter
from relay_events.runner.stages.agent_run import AgentRunner
from relay_events.runner.stages.build import BuildRun
from relay_events.runner.stages.forks import ForkBuilder
from relay_events.runner.stages.hand_out import HandOut
from relay_events.runner.stages.request import RequestBuilder
from relay_events.runner.stages.stage import StageRunner
from relay_events.runner.stages.talk import TalkRunner
from relay_events.runner.tasks import Action, Tasks
from relay_events.runner.testing.app import AppRunner
from relay_events.runner.testing.benches import Benches
from relay_events.runner.testing.check import LaneChecker
from relay_events.runner.testing.investigate import investigate
from relay_events.runner.testing.unblock import unblock
from relay_events.runner.undo_windows import UndoWindows
from relay_events.runner.workers.dispatcher import Dispatcher
from relay_events.runner.worktrees.cleanup import Cleanup
from relay_events.runner.worktrees.pool import WorktreePool
from relay_events.runner.worktrees.shell import Shell
from relay_events.runner.worktrees.unfinished import UnfinishedWork
from relay_events.runner.worktrees.workspace import Workspace

if TYPE_CHECKING:
    from relay_events.log.nats.presence import Presence


_REMINDERS = {"lane": by_hand.remind}


class Wiring:
    """Holds the runner's entry points. No task ever gets this object."""

    def __init__(
        self, app: Application, repo: Repo, machine: Machine, writer: ResultWriter, bases: Bases, pushed: Pushed
    ) -> None:
        snapshots, views, journal, masker = app.snapshots, app.views, app.journal, app.masker
        settings, clock, evidence, due = app.settings, app.clock, EvidenceKeeper(app, writer), DueTasks(app)
        leaks = LeakGuard(repo, masker, bases)
        commit_sync = CommitSync(repo, snapshots, journal, settings, machine, writer, bases, leaks)
        branches = LaneBranches(repo, snapshots, writer, evidence, bases, commit_sync)
        shell = Shell(repo, masker, settings, machine, evidence)
        new_workspace = partial(Workspace, repo, masker, settings, machine, shell)
        unfinished_in = partial(UnfinishedWork, repo, snapshots, machine, writer, bases)
        pool = WorktreePool(snapshots, machine, writer, new_workspace, unfinished_in)
        cleanup = Cleanup(repo, snapshots, machine, writer, commit_sync, branches, pool)
        benches = Benches(repo, journal, settings, machine, evidence, bases, new_workspace, shell)
        checker = LaneChecker(repo, snapshots, settings, machine, writer, bases, benches, leaks, commit_sync)
        requests = RequestBuilder(repo, views, settings, evidence, bases)
        agents = AgentRunner(repo, snapshots, masker, settings, machine, evidence)
        new_build = partial(BuildRun, repo, masker, settings, machine, evidence, unfinished_in, leaks, requests, agents)
        stages = StageRunner(
            repo,
            snapshots,
            settings,
            machine,
            writer,
            bases,
            unfinished_in,
            new_build,
            commit_sync,
            branches,
            pool,
            requests,
            agents,
            AppRunner(settings, pool, shell),
            evidence,
        )
        talk = TalkRunner(repo, snapshots, views, writer, bases, benches, pool, requests, agents)
        forks = ForkBuilder(
            repo, snapshots, settings, machine, writer, benches, unfinished_in, new_build, commit_sync, pool
        )
        assessor = Assessor(repo, masker, settings, evidence, bases, benches)
        commits = LandingCommits(repo, journal, masker, settings, evidence)
        drops = DropDetector(repo, snapshots, views, journal, writer, bases)
        comments, tickets = Comments(repo, snapshots, settings, writer), Tickets(repo, snapshots, settings, writer, due)
        forge_reader = ForgeReader(snapshots, masker, settings, writer, evidence, comments)
        remote_branch = RemoteBranch(repo, settings, bases, leaks)
        new_visit = partial(PullRequestVisit, repo, snapshots, clock, settings, writer, forge_reader, remote_branch)

        def notice_merge(lane: int) -> None:
            new_visit(lane).notice_merge()

        new_train = partial(
            Train, repo, snapshots, views, settings, writer, bases, benches, leaks, commit_sync, assessor, notice_merge
        )
        outdated = partial(remote_branch.outdated, behind=False)
        offers = OfferMaker(repo, snapshots, settings, writer, bases, commits, outdated, new_train)
        mover = BaseMover(snapshots, machine, writer, bases, pool, commits, drops)
        lander = Lander(snapshots, settings, writer, due, benches, new_train, mover, offers)

        taken_branch = TakenBranch(repo, settings, leaks)
        hand_out = HandOut(snapshots, writer, bases, commit_sync, branches, taken_branch, pool, new_build).hand_out
        receiver = Receiver(repo, snapshots, writer, evidence, bases, commit_sync, branches, taken_branch)

        stage = Action(stages.run_stage, "agents", is_run=True)
        actions = {
            **dict.fromkeys(("plan", "vet", "build", "test", "review", "second"), stage),
            "fork": Action(forks.build_fork, "agents", is_run=True),
            "check": Action(checker.check_lane, "tests", is_run=True),
            "investigate": Action(partial(investigate, snapshots, writer, bases, benches), "tests", is_run=True),
            "readback": Action(talk.read_back, "talk"),
            "hear": Action(talk.hear, "talk"),
            "reply": Action(talk.reply, "talk"),
            "gate": Action(partial(gate, snapshots, bases, new_train), "tests"),
            "land": Action(lander.land, "train"),
            "follow": Action(partial(follow, settings, writer, due, new_visit), "forge"),
            "respond": Action(comments.respond, "forge"),
            "find_tickets": Action(tickets.find, "forge"),
            "tell_ticket": Action(tickets.tell, "forge"),
            "release": Action(lambda job: writer.record(open_cards.release, job.task.key), "chores"),
            "remind": Action(
                lambda job: writer.record(_REMINDERS.get(job.task.noun, open_cards.remind), job.task.key), "chores"
            ),
            "hand_out": Action(hand_out, "chores"),
            "receive": Action(receiver.receive, "tests", is_run=True),
            "close_forks": Action(forks.close_forks, "chores"),
            "unblock": Action(partial(unblock, snapshots, writer, bases), "chores"),
            "tidy": Action(cleanup.tidy, "chores"),
        }
        tasks, others = Tasks(snapshots, writer, actions), OtherProjects(app, writer)

        def new_scheduler(presence: "Presence | None") -> Scheduler:
            dispatcher = Dispatcher(
                repo, snapshots, journal, settings, writer, due, commit_sync, branches, tasks, presence
            )
            windows = UndoWindows(snapshots, views, writer)
            return Scheduler(
                app, writer, benches, pool, cleanup, tasks, windows, others, pushed.version, dispatcher.dispatch
            )

        base_watcher = BaseWatcher(repo, app, writer, bases, drops)
        self.leader = Leader(app, machine, writer, bases, pushed, base_watcher, others, tasks, new_scheduler)
        self.other_projects = others
        self.tasks, self.talk, self.shell, self.new_workspace = tasks, talk, shell, new_workspace
        self.benches, self.pool, self.cleanup = benches, pool, cleanup
        self.branches, self.commit_sync = branches, commit_sync
        self.taken_branch, self.hand_out = taken_branch, hand_out
