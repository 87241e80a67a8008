"""The git side of a pull request: makes the gated commit, pushes it, and finds it again on the base."""

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.pull_request import Offer, PullRequest
from relay_events.application.lanes import landings, pull_requests
from relay_events.checks.migration_order import series_of
from relay_events.errors import RelayError
from relay_events.forges.terms import Pull
from relay_events.git.program import GitError
from relay_events.policy import gate
from relay_events.policy.pull_request_text import inert
from relay_events.runner.changes.collisions import case_clashes, migration_clashes
from relay_events.runner.changes.leaks import check_push
from relay_events.runner.landing.commits import anchor, landing_commit
from relay_events.runner.landing.train import Train
from relay_events.runner.workplace import Workplace
from relay_events.settings_file import FILE_NAME


def offer(place: Workplace, train: Train, lane: Lane) -> bool:
    """Each lane is gated alone on the base, since the forge decides the order in which they land. False: it waits."""
    for car in train.couple([lane]):
        if rival := _rival(place, lane, car.commit):
            place.record(landings.wait_for_turn, [(lane, rival)])
            return False
        if (check := train.test(car.commit, lane)).result != "passed":
            train.split([car])
            return True
        place.record(landings.record_passes, [lane], check)
        made = landing_commit(place, lane, train.base, car.tree, anchor(place), inert)
        place.repo.set_ref(f"refs/relay/offers/{lane.number}/{made.commit}", made.commit)
        gated = Offer(
            step=made.step,
            base=place.base.branch,
            parent=train.base,
            commit=made.commit,
            tree=car.tree,
            edits=place.repo.edit_digests(train.base, made.commit),
            footprint=made.footprint,
        )
        place.record(pull_requests.offer, lane.number, gated)
    return not place.snapshots.get(Lane, lane.number).awaits_turn


def _rival(place: Workplace, lane: Lane, commit: str) -> Lane | None:
    """A lane on offer whose migrations clash with this one's. The forge would merge both without a word."""
    repo = place.repo
    for other in place.snapshots.live(Lane) if any(map(series_of, lane.paths)) else ():
        request = gate.on_offer(other)
        theirs = repo.resolve(request.offer.commit) if request and any(map(series_of, other.paths)) else None
        if theirs and migration_clashes(repo, lane, theirs, repo.merge(theirs, commit).tree):
            return other
    return None


def push(place: Workplace, lane: Lane, request: PullRequest) -> None:
    """By lease, and only over a commit of Relay's own."""
    commit, there = request.offer.commit, fetch(place, lane, f"refs/heads/{lane.branch}")
    if there == commit:
        return
    if there and not request.offer_of(there) and there not in (step.work.commit for step in lane.build.steps):
        cause = f"The remote's branch {lane.branch} has commits that are not Relay's, so Relay leaves it alone."
        mend = "Give the branch another name there."
        if request.pushed:
            mend = f"Put it back to {request.pushed[:12]}, or merge it by hand, which counts as outside the gate."
        raise RelayError("branch_taken", f"{cause} {mend}")
    check_push(place, commit, there, request.offer.parent)
    place.repo.remotes.push(_remote(place), f"{commit}:refs/heads/{lane.branch}", force_with_lease=there or "")


def fetch(place: Workplace, lane: Lane, ref: str) -> str | None:
    """The commit of a ref on the remote, if it has that ref."""
    here = f"refs/relay/offers/{lane.number}/remote"
    try:
        place.repo.remotes.fetch(_remote(place), f"+{ref}:{here}")
    except GitError as error:
        if error.code != "no_remote_ref":
            raise
        return None
    return place.repo.resolve(here)


def outdated(place: Workplace, lane: Lane, offered: Offer, *, behind: bool) -> str | None:
    """Why the offer will not do on the base as it is now. `behind` says that the forge wants it up to date."""
    repo, tip = place.repo, place.base_named(offered.base).tip(fetch=True)
    if tip == offered.parent:
        return None
    merged = repo.merge(tip, offered.commit)
    if merged.conflicts:
        return "The base has moved, and conflicts with it."
    if repo.edit_digests(tip, merged.tree) != offered.edits:
        return "The base has moved, and the diff that would land is no longer the gated one."
    if found := [*migration_clashes(repo, lane, tip, merged.tree), *case_clashes(repo, lane.paths, tip, merged.tree)]:
        return f"The base has moved. {found[0].message}"
    if repo.read(tip, FILE_NAME) != repo.read(offered.parent, FILE_NAME):
        return f"The base's {FILE_NAME} has changed."
    return "The base has moved, and the forge merges only what is up to date." if behind else None


def arrival(place: Workplace, request: PullRequest, pull: Pull) -> str | None:
    """The commit by which a merged pull request reached the base. Where the forge names none, its content does."""
    repo, base = place.repo, place.base_named(request.offer.base)
    tip = base.tip(fetch=True)
    if pull.merge_commit_sha and base.contains(pull.merge_commit_sha):
        return pull.merge_commit_sha
    if repo.resolve(pull.head) is None:
        return None
    for commit in repo.first_parent_commits(source(place, request, pull.head).parent, tip):
        parent = repo.resolve(f"{commit}^")
        if parent and repo.merge(parent, pull.head).tree == repo.tree(commit) != repo.tree(parent):
            return commit
    return None


def source(place: Workplace, request: PullRequest, head: str) -> Offer:
    """The offer that a head is, or that somebody added to; failing that, the last one pushed."""
    repo = place.repo
    here = (each for each in reversed(request.offers) if repo.resolve(each.commit) and repo.resolve(head))
    grown_from = (each for each in here if repo.is_ancestor(each.commit, head))
    return request.offer_of(head) or next(grown_from, None) or request.offer_of(request.pushed) or request.offer


def _remote(place: Workplace) -> str:
    return place.settings.land.remote or ""
