"""Whether Slack is set up. Asking costs no import of Bolt."""

from collections.abc import Mapping

from relay_events.settings import Settings

PARTS = ("[slack] channel in relay.toml", "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN")


def missing(settings: Settings, environ: Mapping[str, str]) -> list[str]:
    values = (settings.slack.channel, *(environ.get(name, "").strip() for name in PARTS[1:]))
    return [part for part, value in zip(PARTS, values, strict=True) if not value]


def has_tokens(environ: Mapping[str, str]) -> bool:
    return all(environ.get(name, "").strip() for name in PARTS[1:])


def how_to_finish(absent: list[str]) -> str:
    verb = "is" if len(absent) == 1 else "are"
    return f"{' and '.join(absent)} {verb} not set. docs/slack.md shows where to get each of the three settings."
