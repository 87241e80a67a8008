"""Lists where a person's credentials usually lie, and the sockets through which a program could act as them."""

import os
from collections.abc import Mapping
from pathlib import Path

from relay_events.agents.registry import PROGRAMS

_IN_HOME = (
    *(".ssh", ".gnupg", ".git-credentials", ".git-credential-cache", ".cache/git/credential", ".netrc", ".pgpass"),
    *(".aws", ".azure", ".kube", ".docker", ".vault-token", ".terraform.d/credentials.tfrc.json", ".password-store"),
    *(".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".slack", ".nkeys"),
    *(".local/share/keyrings", ".local/share/nats", ".mozilla", ".bash_history", ".zsh_history"),
)
_IN_CONFIG = (
    *("gh", "hub", "glab-cli", "tea", "git/credentials", "gcloud", "nats", "op"),
    *("Slack", "google-chrome", "chromium"),
)


def stores(home: Path) -> list[Path]:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    named = (os.environ.get(name) for name in ("NATS_CREDS", "GH_CONFIG_DIR", "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR"))
    sockets = (f"/run/user/{os.getuid()}", f"/tmp/tmux-{os.getuid()}", "/tmp/.X11-unix", "/run/screen", "/run/dbus")
    services = ("/run/docker.sock", "/run/podman", "/run/containerd", "/run/systemd/private", "/run/credentials")
    return [
        *(home / name for name in _IN_HOME),
        *(config / name for name in _IN_CONFIG),
        *(Path(path) for path in (*named, *sockets, *services) if path),
    ]


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


def agent_logins(env: Mapping[str, str]) -> list[Path]:
    """List every known agent's login files, whichever agent runs."""
    private = (home(env) / name for program in PROGRAMS.values() for name in program.private_files)
    return [*(program.login(env) for program in PROGRAMS.values()), *private]
