"""Reads a ticket: an issue on the project's forge, which anybody may have written."""

import re
from datetime import timedelta
from functools import cache
from urllib.parse import urlsplit

from relay_events.aggregates.lane.ticket import TicketComment, TicketText
from relay_events.errors import Refused
from relay_events.forges.address import connect, locate
from relay_events.forges.forge import Forge
from relay_events.forges.terms import ForgeError, Issue, IssueEvent, Remark
from relay_events.git.repo import Repo
from relay_events.settings import Land

LONGEST_TEXT = 40_000
LONGEST_COMMENT = 8000
LONGEST_COMMENTS = 40_000
MOST_COMMENTS = 100
_SAME_MOMENT = timedelta(seconds=2)
_NUMBER = re.compile(r"#?(?P<number>[0-9]{1,9})|#(?P<before>[0-9]{1,9}):\s+(?P<words>.+)", re.DOTALL)
_ADDRESS = re.compile(
    r"https?://(?P<host>[^/\s]+)/(?:\S+/)?(?P<repository>[\w.-]+/[\w.-]+)/(?:issues|pulls?)/(?P<number>[0-9]{1,9})"
    r"(?:[/?#]\S*)?:?(?:\s+(?P<words>.+))?",
    re.DOTALL,
)
_CODE_OR_HIDDEN = re.compile(r"(?P<code>^```.*?^```|`[^`\n]+`)|<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")


def ticket_in(prompt: str, repo: Repo, land: Land) -> tuple[str, TicketText | None]:
    """Split a prompt into the person's own words and the ticket that it begins with, if it does."""
    if found := _NUMBER.fullmatch(prompt.strip()):
        number = int(found["number"] or found["before"])
    elif found := _ADDRESS.fullmatch(prompt.strip()):
        number = int(found["number"])
    else:
        return prompt, None
    land, words = with_remote(land), found["words"] or ""
    try:
        _check_is_ours(found, repo, land)
    except Refused:
        if words:
            return prompt, None
        raise
    try:
        forge = connect(repo, land)
        issue = _issue(forge, number)
        if issue.is_pull and words:
            return prompt, None
        _check_is_open(issue)
        return words, read_ticket(forge, issue)
    except ForgeError as error:
        raise Refused(error.code, f"Relay cannot read ticket #{number}. {error.message}") from None


def with_remote(land: Land) -> Land:
    """A project that lands in its own clone has its tickets where it was cloned from."""
    return land if land.remote else land.model_copy(update={"remote": "origin"})


def read_ticket(forge: Forge, issue: Issue) -> TicketText:
    """Take what a reader sees. Where not every comment fits, those of people with a say come first, then the newest."""
    has_say = cache(forge.has_say)
    written = [each for each in forge.remarks(issue.number) if each.mark is None]
    kept, room = dict[Remark, TicketComment](), LONGEST_COMMENTS
    for each in sorted(written[::-1][:MOST_COMMENTS], key=lambda remark: not has_say(remark.user)):
        if len(text := _as_seen(each.body, LONGEST_COMMENT)) <= room:
            kept[each], room = TicketComment(by=each.login, has_say=has_say(each.user), text=text), room - len(text)
    return TicketText(
        number=issue.number,
        url=issue.url,
        title=" ".join(_INVISIBLE.sub("", issue.title).split())[:256],
        by=issue.login,
        has_say=has_say(issue.user),
        text=_as_seen(issue.body, LONGEST_TEXT),
        comments=tuple(kept[each] for each in written if each in kept),
        comments_left_out=len(written) - len(kept),
    )


def labeller(forge: Forge, issue: Issue, label: str) -> tuple[str, bool] | None:
    """Name who last set the label, if they have a say, and say whether they can have seen the ticket as it is now."""
    events = forge.history(issue.number)
    setting: IssueEvent | None = next((each for each in reversed(events) if each.sets(label)), None)
    if setting is None or setting.by is None or not forge.has_say(setting.by):
        return None
    last_there = max(each.at for each in events if each.at and each.by == setting.by)
    # No forge lists an edit of the text, so any later change to an outsider's ticket may be one.
    return setting.by.login, issue.updated_at <= last_there + _SAME_MOMENT or forge.has_say(issue.user)


def _check_is_ours(found: re.Match[str], repo: Repo, land: Land) -> None:
    remote = repo.remote_url(land.remote or "") or land.remote or ""
    try:
        address = locate(remote, land)
    except ForgeError as error:
        raise Refused("no_forge", f"That names a ticket, which Relay reads on the forge. {error.message}") from None
    if found.re is _ADDRESS:
        host = found["host"].casefold().removeprefix("www.")
        same_site = urlsplit(address.api).netloc.casefold() in (host, f"api.{host}") or host in remote.casefold()
        if not (same_site and found["repository"].casefold() == address.repository.casefold()):
            cause = f"That is no ticket of {address.repository}, the only repository whose tickets Relay reads."
            raise Refused("foreign_ticket", f"{cause} Say in your own words what you want.")


def _issue(forge: Forge, number: int) -> Issue:
    if (issue := forge.issue(number)) is None:
        raise Refused("unknown_ticket", f"{forge.repository} has no ticket #{number}. Check the number.")
    return issue


def _check_is_open(issue: Issue) -> None:
    if issue.is_pull:
        raise Refused("not_a_ticket", f"{issue.url} is a pull request. Give an issue, or say what you want.")
    if issue.state == "closed":
        raise Refused("closed_ticket", f"{issue.url} is closed. Reopen it first.")


def _as_seen(text: str, most: int) -> str:
    """Leave out what the forge does not show, since the person who started the lane cannot have read that."""
    seen = _CODE_OR_HIDDEN.sub(lambda found: found["code"] or "", _INVISIBLE.sub("", text)).strip()
    if len(seen) <= most:
        return seen
    # Half a line could end in half a secret, which would not be masked.
    kept = seen[: max(seen.rfind("\n", 0, most), 0) or seen.rfind(" ", 0, most) + 1]
    return f"{kept}\n[Relay left out {len(seen) - len(kept)} more characters.]"
