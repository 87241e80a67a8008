"""The replies that need no model. Anything else is read back by an agent; nothing is guessed."""

import re
import unicodedata
from collections.abc import Sequence

from owners.directory import Directory
from relay_events.aggregates.decision import GO_AHEAD
from relay_events.aggregates.terms import Command, Reading

_NUMBER = re.compile(r"(?:option ?)?#? ?(\d{1,4})[.)。]?")
_APPROVAL = re.compile(
    r"((lgtm|sgtm|looks? (good|fine|great)( to me)?|ship it|approved?|i approve|ok(ay)?|yes|fine( by me)?|go ahead"
    r"|good to go|thanks|\+1|:(\+1|thumbsup|shipit|white_check_mark)(::skin-tone-\d)?:|👍|✅)[ ,.!]*)+"
)
_HOLD = re.compile(
    r"((please )?(on )?hold( on| it| this)?|wait)(\W*|:.*)|(let me|i need to) (check|ask|talk|confirm)\b.*"
)
_COMMANDS: dict[Command, str] = {
    "status": r"status|progress|requirements|contract|any (updates?|news|progress)|updates?|how is it going",
    "undo": r"undo|take (it|that) back|never ?mind",
    "start": r"start|resume|continue|go on",
    "retry": r"retry|try again",
    "pause": r"pause|stop|wait|hold( on)?",
    "cancel": r"cancel|abort",
}


def plain_reading(
    words: str, labels: Sequence[str], directory: Directory, confirm_word: str | None = None
) -> Reading | None:
    """Read an option's number or label, or `@name`. A Confirm's word chooses to go ahead.

    Where there are no options, a number is a value like any other words.
    """
    said = _folded(words)
    if confirm_word and _bare(said) in ("confirm", word := confirm_word.casefold(), f"confirm {word}"):
        return Reading(as_="option", option=GO_AHEAD)
    named = [number for number, label in enumerate(labels, 1) if _folded(label).rstrip(".") == said.rstrip(".")]
    if labels and (numbered := _NUMBER.fullmatch(said)):
        number = int(numbered[1])
        # With options labelled "3" and "5", a bare "3" may be a label or a position.
        if named and named != [number] and 1 <= number <= len(labels):
            return None
        named = named or ([number] if number else [])
    if len(named) == 1:
        return Reading(as_="option", option=named[0])
    if re.fullmatch(r"@\S+", said) and (person := directory.find(said)):
        return Reading(as_="handover", person=person.name)
    return None


def sounds_like_approval(words: str) -> bool:
    """Whether the words seem to approve. That is only ever a reason to offer the approval."""
    return _APPROVAL.fullmatch(said := _folded(words)) is not None and _bare(said) != "thanks"


def sounds_like_hold(words: str) -> bool:
    return _HOLD.fullmatch(_folded(words)) is not None


def lane_command(words: str) -> Command | None:
    """What these words ask of a lane, if they are a command and nothing more."""
    said = _bare(_folded(words))
    polite = r"(please |pls |can you |/?relay )*(?:{})( it| this| that)?( (the )?lane)?(,? please)?"
    return next((name for name, verbs in _COMMANDS.items() if re.fullmatch(polite.format(verbs), said)), None)


def _bare(said: str) -> str:
    """Without quotes, emphasis or the mark that ends a sentence."""
    return re.sub(r"[`*\"'“”‘’]", "", said).strip(" .!?")


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
