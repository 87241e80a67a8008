"""Builds the environment of a program that Relay does not trust."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from relay_events.agents.registry import PROGRAMS
from relay_events.pydantic_plugins import original_environment

_RELAYS_OWN = re.compile(
    r"""(SLACK|NATS)_.*
    | RELAY_(HOME|STORE)
    | (RELAY|GH|GITHUB|GITLAB|GLAB|GITEA|FORGEJO|BITBUCKET|CI_JOB|ACTIONS)_(.*_)?(TOKEN|SECRET|PASSWORD|CREDS|KEY|PAT)
    | SSH_(AUTH_SOCK|AGENT_PID|ASKPASS) | GPG_AGENT_INFO | DBUS_SESSION_BUS_ADDRESS | TMUX | VSCODE_GIT_.*
    | GIT_(ASKPASS|DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)""",
    re.VERBOSE,
)
_AGENTS = "|".join(program.key_prefix for program in PROGRAMS.values())
_MODEL_KEYS = re.compile(
    rf"""({_AGENTS}|ANTHROPIC|OPENAI|AZURE_OPENAI|OPENROUTER|MISTRAL|DEEPSEEK|GROQ|XAI)_(.*_)?(KEY|TOKEN)
    | ({_AGENTS})_(AUTH|CONFIG)_CONTENT | ANTHROPIC_CUSTOM_HEADERS | GOOGLE_(GENERATIVE_AI_)?API_KEY
    | AWS_BEARER_TOKEN_BEDROCK""",
    re.VERBOSE,
)


def inherited(*, model_keys: bool) -> dict[str, str]:
    """The person's environment, less whatever would let a lane speak for Relay or for them."""
    return {
        name: value
        for name, value in original_environment().items()
        if not _RELAYS_OWN.fullmatch(name) and (model_keys or not _MODEL_KEYS.fullmatch(name))
    }


def model_keys_in(env: Mapping[str, str]) -> list[str]:
    return [name for name in env if _MODEL_KEYS.fullmatch(name)]


def without(secret: str | None, env: Mapping[str, str]) -> dict[str, str]:
    """Drop the variables that hold a login's secret. The account's name stays, though a password may be the same."""
    return {
        name: value
        for name, value in env.items()
        if not (secret and name not in ("USER", "LOGNAME") and (value == secret or has_login(value, secret)))
    }


def has_login(text: str, secret: str) -> bool:
    """Whether an address in the text logs in with this password or token."""
    return any(f"{before}{secret}@" in unquote(text) for before in (":", "//"))
