"""The three ways in which a call to Slack fails. They differ in whether it is safe to call again."""

from relay_events.errors import RelayError

_NEW_TOKEN = "Copy SLACK_BOT_TOKEN (xoxb-) and SLACK_APP_TOKEN (xapp-) afresh from the app's settings."
_REPORT = "This is a fault in Relay: please report it."
_POLICY = "Ask a workspace admin to let Relay post there, or choose another channel."
_ARCHIVED = "The channel is archived: restore it, or set another under [slack] in relay.toml."
_PERSON = "Check that person's Slack id or e-mail under [people], and that their account is active."
_MENDS = {
    "invalid_auth": _NEW_TOKEN,
    "not_authed": _NEW_TOKEN,
    "not_allowed_token_type": _NEW_TOKEN,
    "token_revoked": f"Install the app again. {_NEW_TOKEN}",
    "account_inactive": f"The app was removed from the workspace, so install it again. {_NEW_TOKEN}",
    "missing_scope": "Add the scope in the app's settings and install the app again.",
    "not_in_channel": "Type /invite @Relay in the channel.",
    "channel_not_found": "Check the channel under [slack] in relay.toml, and type /invite @Relay there.",
    "is_archived": _ARCHIVED,
    "is_inactive": _ARCHIVED,
    "restricted_action": _POLICY,
    "restricted_action_read_only_channel": _POLICY,
    "restricted_action_thread_locked": _POLICY,
    "edit_window_closed": "The workspace limits editing: ask an admin to allow it for longer.",
    "message_not_found": "The message was deleted, so it has to be posted again.",
    "user_not_in_channel": "Invite that person to the channel.",
    "user_not_found": _PERSON,
    "users_not_found": _PERSON,
    "user_disabled": _PERSON,
    "user_not_visible": _PERSON,
    "no_such_subteam": "Check the user group's id under [people].",
    "plan_upgrade_required": "User groups need a paid Slack plan: list the people one by one under [people].",
    "expired_trigger_id": "The dialog took more than three seconds to open: click again.",
    "exchanged_trigger_id": "That click has already opened a dialog: click again.",
    "not_enabled": "Switch on the Home tab under App Home in the app's settings.",
    "messages_tab_disabled": "Switch on the Messages tab under App Home in the app's settings.",
    "invalid_blocks": _REPORT,
    "msg_too_long": _REPORT,
    "msg_blocks_too_long": _REPORT,
    "view_too_large": _REPORT,
}


class SlackError(RelayError):
    """A call to Slack did not succeed."""


class SlackRefused(SlackError):
    """Slack said no, and the same call would be refused again. `error` is Slack's own word for why."""

    def __init__(self, method: str, error: str, detail: str = "") -> None:
        mend = _MENDS.get(error, f"Look that error up in Slack's reference for {method}.")
        super().__init__("slack_refused", f"Slack refused {method}: {error}{f' ({detail})' if detail else ''}. {mend}")
        self.error = error
        self.is_about_the_token = error in {"invalid_auth", "not_authed", "token_revoked", "account_inactive"}


class SlackUnclear(SlackError):
    """The call may have taken effect. Repeat an update freely, but look for a post before posting it again."""

    def __init__(self, method: str, cause: str) -> None:
        super().__init__(
            "slack_unclear",
            f"Slack gave no clear answer to {method} ({cause}), so it may have taken effect. "
            "If this keeps happening, check the network and Slack's status page.",
        )


class SlackUnreachable(SlackError):
    """The call had no effect. Make it again later: for a rate limit, after `retry_after` seconds."""

    def __init__(self, method: str, cause: str, retry_after: float = 0) -> None:
        mend = (
            f"Try again in {retry_after:.0f} s." if retry_after else "Check the network, any proxy and SLACK_API_URL."
        )
        super().__init__("slack_unreachable", f"Slack did not take {method} ({cause}). {mend}")
        self.retry_after = retry_after
