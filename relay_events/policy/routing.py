"""Who is asked: a decision's recipients, and the reviews that a diff needs."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from owners.codeowners import LOCATIONS, CodeOwners
from owners.directory import Directory
from owners.patterns import matches
from relay_events.aggregates.decision.events import Route
from relay_events.aggregates.records import Need
from relay_events.aggregates.terms import Kind
from relay_events.policy.viewers import able
from relay_events.settings import Settings

PROTECTED = (
    "/relay.toml",
    "/relay-people.toml",
    *(f"/{location}" for location in LOCATIONS),
    "/.github/workflows/**",
    "/.github/actions/**",
    "/.gitea/workflows/**",
    "/.forgejo/workflows/**",
    "/.gitlab-ci.yml",
    "/.gitlab/ci/**",
    "/.ci/**",
    "/.circleci/**",
    "/.buildkite/**",
    "/.woodpecker/**",
    "/.woodpecker.yml",
    "/.drone.yml",
    "/.travis.yml",
    "/azure-pipelines.yml",
    "/bitbucket-pipelines.yml",
    "Jenkinsfile",
)


_IMAGE_FILES = ("/.devcontainer/**", "/.devcontainer.json")


def protected_edits(edits: Mapping[str, str], dockerfiles: Collection[str], *, containers: bool) -> dict[str, str]:
    """Pick the edits that a person always reviews. Where runs get `containers`, those include their image's files."""
    patterns = (*PROTECTED, *_IMAGE_FILES) if containers else PROTECTED
    return {path: edit for path, edit in edits.items() if path in dockerfiles or matches(patterns, path)}


def handles_of(paths: Iterable[str], codeowners: CodeOwners) -> tuple[str, ...]:
    return tuple(sorted({handle for path in paths for owner in codeowners.of(path) for handle in owner.handles}))


def route(
    kind: Kind, paths: Sequence[str], authors: Sequence[str], codeowners: CodeOwners, settings: Settings
) -> Route:
    specific = any(owner.handles and not owner.catch_all for path in paths for owner in codeowners.of(path))
    handles = handles_of(paths, codeowners)
    empty = Route(to=(), authors=tuple(authors), paths=tuple(paths), owners=handles, specific=specific)
    return addressed(kind, empty, settings)


def addressed(kind: Kind, route: Route, settings: Settings) -> Route:
    """Choose whom to ask, by the people as they are now.

    The owners of the paths; for a Decide that only the catch-all covers, the product role; else the authors.
    A route that does not say how it was chosen, such as a split's, keeps its people.
    """
    directory = settings.directory
    authors = directory.present_names(route.authors)
    if route.specific is None:
        to = directory.present_names(route.to)
    else:
        product = directory.with_role("product") if kind == "decide" and not route.specific else ()
        to = product or _people(route.owners, authors, directory) or authors
    if kind == "confirm" and settings.strict:
        to = tuple(name for name in to if name not in authors) or directory.with_role("admin") or to
    now = {"to": to, "authors": authors, "unreachable": _unreachable(route.owners, authors, directory)}
    return _without_viewers(kind, route.model_copy(update=now), settings)


def _without_viewers(kind: Kind, route: Route, settings: Settings) -> Route:
    """Leave the viewers out of a route. If nobody else was asked, it goes to the authors, or to whoever can answer."""
    directory = settings.directory
    if (to := directory.without_viewers(route.to)) == route.to:
        return route
    to = to or directory.owners(route.owners)
    if kind == "confirm" and settings.strict:
        to = tuple(name for name in to if name not in route.authors) or directory.with_role("admin")
    return route.model_copy(update={"to": to or able(route.authors, directory)})


def sharing_a_message(asked: Mapping[str, Sequence[str]]) -> list[tuple[str, ...]]:
    """Group decisions, given with whom each is for, so that nobody is in two groups. One alone is no group."""
    groups: list[list[str]] = []
    for key, people in asked.items():
        near = [group for group in groups if any(name in asked[other] for other in group for name in people)]
        groups = [*(group for group in groups if group not in near), [*(k for group in near for k in group), key]]
    return [tuple(key for key in asked if key in group) for group in groups if group[1:]]


def reviews_needed(
    edits: Mapping[str, str],
    authors: Sequence[str],
    codeowners: CodeOwners,
    settings: Settings,
    dockerfiles: Collection[str] = (),
) -> list[Need]:
    """List a diff's reviews, one per set of owners. Any one of a set suffices, unless its section asks for more."""
    directory, mode = settings.directory, settings.owners.review
    authors = directory.present_names(authors)
    groups: dict[tuple[tuple[str, ...], int], dict[str, str]] = {}
    always = protected_edits(edits, dockerfiles, containers=settings.sandbox == "container")
    for path, edit in edits.items():
        protected = path in always
        owners = [owner for owner in codeowners.of(path) if owner.handles and not owner.optional]
        if protected and not owners:
            groups.setdefault(((), 1), {})[path] = edit
        for owner in owners:
            own = owner.approvals == 1 and set(authors) <= set(_people(owner.handles, authors, directory))
            if protected or mode == "always" or (mode == "others" and not own):
                groups.setdefault((owner.handles, owner.approvals), {})[path] = edit
    if mode == "always" and not groups:
        groups[(), 1] = dict(edits)
    needs = _fewest([_need(*group, paths, authors, settings) for group, paths in groups.items()])
    return [need.model_copy(update={"why": _why(need, always)}) for need in needs]


def unreachable_in(needs: Iterable[Need], authors: Sequence[str], directory: Directory) -> tuple[str, ...]:
    return _unreachable(sorted({handle for need in needs for handle in need.handles}), authors, directory)


def _need(
    handles: tuple[str, ...], approvals: int, edits: dict[str, str], authors: Sequence[str], settings: Settings
) -> Need:
    people = _people(handles, authors, settings.directory) if handles else able(authors[:1], settings.directory)
    if settings.strict:
        people = tuple(name for name in people if name not in authors)
    return Need(handles=handles, people=people, edits=edits, approvals=approvals, why="")


def _why(need: Need, protected: Collection[str]) -> str:
    if any(matches(PROTECTED, path) for path in need.edits):
        return "It changes Relay's settings, CODEOWNERS or CI, which a person always reviews."
    if any(path in protected for path in need.edits):
        return "It changes the image that agents and tests run in, which a person always reviews."
    return "It changes code that you own." if need.handles else "Every lane is reviewed, and nobody owns these files."


def _fewest(needs: list[Need]) -> list[Need]:
    """Fold a need into one whose people can all meet it too, so that nobody is asked twice."""
    kept: list[Need] = []
    for need in sorted(needs, key=lambda need: (len(need.people), -need.approvals)):
        for place, other in enumerate(kept):
            if other.people and set(other.people) <= set(need.people) and other.approvals >= need.approvals:
                kept[place] = other.model_copy(update={"edits": {**other.edits, **need.edits}})
                break
        else:
            kept.append(need)
    return kept


def _people(handles: Sequence[str], authors: Sequence[str], directory: Directory) -> tuple[str, ...]:
    """An author whose e-mail is itself the handle counts, even without an entry in the directory."""
    holders = {*directory.holders(handles), *(name for name in authors if directory.holds(name, handles))}
    return directory.without_viewers(sorted(holders))


def _unreachable(handles: Sequence[str], authors: Sequence[str], directory: Directory) -> tuple[str, ...]:
    return tuple(handle for handle in handles if not _people([handle], authors, directory))
