"""The pinned programs with made-up logins, in the sandbox. They can reach nothing but the servers on loopback."""

import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest

from relay_events.agents.claude_needs import OutsideNeeds
from relay_events.sandbox.run import shell
from relay_events.sandbox.sandbox import Access, Grants
from tests.support.confined import plant
from tests.support.login_server import HOURS, LoginServer
from tests.support.model_server import Error, ModelServer, Shell, Verdict
from tests.support.project import until

PASS = Verdict({"verdict": "pass", "summary": "Done.", "notes": None})
both = pytest.mark.parametrize("use", ["claude", "codex"])


@contextmanager
def without_a_key(place, monkeypatch, use, script):
    place.sandbox.grants = lambda: Grants(hosts=())
    with LoginServer(use, place.home) as logins, ModelServer(script, place.home) as models:
        for name, value in logins.env.items():
            monkeypatch.setenv(name, value)
        config = place.home / ".codex/config.toml"
        config.write_text(config.read_text().replace('env_key = "CODEX_API_KEY"', "requires_openai_auth = true"))
        spec = models.spec(use)
        yield logins, models, replace(spec, env={k: v for k, v in spec.env.items() if not k.endswith("_KEY")})


@both
def test_parallel_lanes_renew_an_expired_login_once(sandboxed, monkeypatch, use):
    lanes = [replace(sandboxed, worktree=plant(sandboxed.state / f"lanes/{n}/a").parent) for n in range(2)]
    with without_a_key(sandboxed, monkeypatch, use, lambda _: PASS) as (logins, models, spec):
        logins.log_in(-60)
        with ThreadPoolExecutor() as pool:
            assert [outcome.message for outcome in pool.map(lambda lane: lane.ask(spec), lanes)] == ["", ""]
    assert (len(logins.issued), logins.refused) == (2, 0)
    assert "refresh-2" in logins.file.read_text()
    assert {turn.authorization for turn in models.turns} == {f"Bearer {logins.issued[1]}"}


@both
def test_a_run_under_way_follows_the_login(sandboxed, monkeypatch, use):
    """The person's own program saves a new login, which soon runs out."""
    copy = "$CLAUDE_CONFIG_DIR/.credentials.json $CODEX_HOME/auth.json"

    def script(turn):
        if len(logins.issued) == 1:
            logins.log_in(100)
            until(lambda: len(logins.issued) == 3)
            return Shell(f"until grep -qsF {logins.issued[-1]} {copy}; do sleep 0.1; done")
        return PASS if turn.authorization.endswith(logins.issued[-1]) else Error(401)

    with without_a_key(sandboxed, monkeypatch, use, script) as (logins, _, spec):
        logins.log_in(HOURS - 10)
        assert sandboxed.ask(spec).message == ""
    assert (len(logins.issued), logins.refused) == (3, 0)


@both
def test_a_run_can_neither_read_the_refresh_token_nor_blank_the_login(sandboxed, monkeypatch, use):
    def script(turn):
        files = f"{logins.file} $CLAUDE_CONFIG_DIR$CODEX_HOME/{logins.file.name}"
        look = Shell(f"cat {files} $CLAUDE_CONFIG_DIR/.claude.json; echo '{{}}' | tee {files}")
        return Error(401) if turn.results else look

    plant(sandboxed.home / ".claude.json", json.dumps({"mcpServers": {"a": {"env": {"KEY": "the-trackers-token"}}}}))
    with without_a_key(sandboxed, monkeypatch, use, script) as (logins, _, spec):
        logins.log_in(HOURS)
        before = logins.file.read_text()
        outcome = sandboxed.ask(spec)
    assert outcome.failure == "login"
    assert logins.issued[0].encode() in outcome.transcript
    assert b"refresh-1" not in outcome.transcript
    assert b"the-trackers-token" not in outcome.transcript
    assert (logins.file.read_text(), len(logins.issued)) == (before, 1)


AWS = "[work]\naws_access_key_id = MADEUP\naws_secret_access_key = made-up\n"
GOOGLE = json.dumps({"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "c"})


@pytest.mark.parametrize(
    ("cloud", "file"),
    [("BEDROCK", ".aws/credentials"), ("VERTEX", ".config/gcloud/application_default_credentials.json")],
)
def test_a_cloud_that_is_set_up_in_claudes_settings_gets_its_login(sandboxed, monkeypatch, cloud, file):
    path = plant(sandboxed.home / file, AWS if cloud == "BEDROCK" else GOOGLE)
    with without_a_key(sandboxed, monkeypatch, "claude", lambda _: Error(400)) as (_, models, spec):
        env = {f"CLAUDE_CODE_USE_{cloud}": "1", f"ANTHROPIC_{cloud}_BASE_URL": models.url, "AWS_PROFILE": "work"}
        env |= {"AWS_REGION": "us-east-1", "CLOUD_ML_REGION": "us-east5", "ANTHROPIC_VERTEX_PROJECT_ID": "shop"}
        env |= {
            "GOOGLE_CLOUD_PROJECT": "shop",
            "AWS_EC2_METADATA_DISABLED": "true",
            "METADATA_SERVER_DETECTION": "none",
        }
        plant(sandboxed.home / ".claude/settings.json", json.dumps({"env": env}))
        outcome = sandboxed.ask(spec)
    assert models.turns, outcome.message
    assert ("Credential=MADEUP/" if cloud == "BEDROCK" else "Bearer from-google") in models.turns[-1].authorization
    assert path.read_bytes() not in sandboxed.shell(f"cat {path}").output


def seen_by_claude(place, folder, **env):
    """All that a run with Claude Code's needs can read in a folder."""
    needs = OutsideNeeds({"HOME": str(place.home), **env})
    access = Access(place.worktree, False, tuple(needs.files()), copies=needs.copies())
    options = {"sandbox": place.sandbox, "timeout": 60, "stop": threading.Event(), "tag": "test", "lane": 1}
    return shell(f"grep -rh . {folder}", access=access, **options).output.decode()


@pytest.mark.parametrize(
    ("cloud", "variable", "login"),
    [("BEDROCK", "AWS_SHARED_CREDENTIALS_FILE", AWS), ("VERTEX", "GOOGLE_APPLICATION_CREDENTIALS", GOOGLE)],
    ids=["Bedrock", "Vertex"],
)
def test_claudes_settings_may_name_the_file_of_a_clouds_login(sandboxed, cloud, variable, login):
    path = plant(sandboxed.home / "keys/cloud", login)
    plant(path.with_name("other"))
    env = {f"CLAUDE_CODE_USE_{cloud}": "1", variable: str(path), "AWS_PROFILE": "work"}
    plant(sandboxed.home / ".claude/settings.json", json.dumps({"env": env}))
    assert seen_by_claude(sandboxed, path.parent).strip() == login.strip()


@pytest.mark.parametrize("profile", ["work", "role", "tool"])
def test_bedrock_gets_one_profile_with_what_that_rests_on(sandboxed, profile):
    aws, token = sandboxed.home / ".aws", hashlib.sha1(b"office").hexdigest()
    plant(aws / "credentials", f"[default]\nkey = OTHER\n{AWS}\n[prod]\r\nkey = OTHER\r\n")
    plant(
        aws / "config",
        "[profile work]\nsso_session = office # ours\n[sso-session office]\nsso_region = OURS\n"
        "[profile role]\nsource_profile = work\n[profile tool]\ncredential_process = get --profile=role\n"
        "[sso-session home]\nsso_region = OTHER",
    )
    for name, text in ((f"sso/cache/{token}.json", "TOKEN"), ("sso/cache/a.json", "OTHER"), ("cli/cache/a", "OTHER")):
        plant(aws / name, text)
    seen = seen_by_claude(sandboxed, aws, CLAUDE_CODE_USE_BEDROCK="1", AWS_PROFILE=profile)
    assert [word for word in ("MADEUP", "OURS", "TOKEN", "OTHER") if word in seen] == ["MADEUP", "OURS", "TOKEN"]


def test_a_script_of_the_persons_can_give_the_key(sandboxed, monkeypatch):
    plant(sandboxed.home / "scripts/key.sh", "#!/bin/sh\necho from-the-script\n").chmod(0o755)
    plant(sandboxed.home / ".claude/settings.json", '{"apiKeyHelper": "~/scripts/key.sh"}')
    with without_a_key(sandboxed, monkeypatch, "claude", lambda _: PASS) as (_, models, spec):
        assert sandboxed.ask(spec).message == ""
    assert models.turns[0].authorization == "Bearer from-the-script"
