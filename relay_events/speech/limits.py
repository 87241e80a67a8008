"""How much speech Relay takes at once."""

from relay_events.errors import Refused

LONGEST_SECONDS = 300
"""As long as a clip in Slack can be."""
LARGEST_BYTES = 64_000_000
"""Holds that much of an uncompressed recording in stereo."""
MOST_WAITING = 8


def check_size(size: int) -> None:
    if size > LARGEST_BYTES:
        raise Refused("too_long", f"The recording is over {LARGEST_BYTES // 10**6} MB. Save it as m4a, mp3 or ogg.")


def check_length(seconds: float) -> None:
    """A recorder that stops itself at the limit runs a moment over."""
    if seconds > LONGEST_SECONDS + 2:
        raise Refused("too_long", f"The recording is over {LONGEST_SECONDS // 60} minutes long. Say it more briefly.")
