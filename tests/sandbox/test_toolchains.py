"""Tools that are installed below a made-up home folder work in the sandbox, and their logins stay out of it."""

import os
import subprocess
import sys

import pytest

from relay_events.sandbox import tool_settings
from relay_events.sandbox.sandbox import Grants
from tests.support.confined import plant


def script(path, body):
    plant(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return path


@pytest.mark.parametrize(
    ("on_path", "needed"),
    [
        (".pyenv/shims", ".pyenv/versions/3.12.1/lib/os.py"),
        (".nvm/versions/node/v22.1.0/bin", ".nvm/versions/node/v22.1.0/lib/node_modules/npm/cli.js"),
        (".cargo/bin", ".rustup/toolchains/stable/lib/libstd.so"),
        (".local/bin", ".local/share/uv/python/cpython-3.13/lib/os.py"),
        ("go/bin", "sdk/go1.23/src/fmt/print.go"),
        (".sdkman/candidates/maven/current/bin", ".sdkman/candidates/java/21/lib/modules"),
        ("my tools/thing-1.0/bin", "my tools/thing-1.0/lib/thing.so"),
    ],
)
def test_a_toolchain_needs_no_setting(sandboxed, monkeypatch, on_path, needed):
    plant(sandboxed.home / needed, "works")
    tool = script(sandboxed.home / on_path / "tool", f'cat "$HOME/{needed}"')
    monkeypatch.setenv("PATH", f"{sandboxed.home / on_path}:{os.environ['PATH']}")
    assert sandboxed.shell(f'tool; echo changed 2>/dev/null >> "{tool}"').output == b"works"
    assert "changed" not in tool.read_text()


def test_pyenv_can_rewrite_its_shims_after_an_install(sandboxed):
    shims = script(sandboxed.home / ".pyenv/shims/pip", "touch ~/.pyenv/shims/pytest").parent
    assert sandboxed.shell("~/.pyenv/shims/pip").exit_code == 0
    assert list(shims.iterdir()) == [shims / "pip"]


def test_a_link_on_the_path_brings_its_virtual_environment(sandboxed, monkeypatch):
    venv, programs = sandboxed.home / "apps/linter", sandboxed.home / "bin"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    plant(next(venv.glob("lib/*/site-packages")) / "linter.py", "print('works')")
    plant(venv / "bin/lint", f"#!{venv}/bin/python\nimport linter\n").chmod(0o755)
    programs.mkdir()
    (programs / "lint").symlink_to(venv / "bin/lint")
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    assert sandboxed.shell("lint").output == b"works\n"


def test_a_folder_on_the_path_does_not_open_what_lies_around_it(sandboxed, monkeypatch):
    home, checkout = sandboxed.home, sandboxed.repository
    secrets = [plant(folder / ".env") for folder in (home, home / "other", checkout, checkout / "bin")]
    script(home / "other/bin/tool", "echo works")
    folders = (home, home / "other/bin", checkout, checkout / "bin")
    monkeypatch.setenv("PATH", ":".join((*map(str, folders), os.environ["PATH"])))
    output = sandboxed.shell(f"tool; cat {' '.join(map(str, secrets))}").output
    assert output.startswith(b"works")
    assert b"planted" not in output


TOOL_SETTINGS = [
    (".npmrc", "registry=https://mirror.example/\n//mirror.example/:_authToken=planted\n"),
    (".config/pip/pip.conf", "[global]\r\nindex-url = https://me:planted@mirror.example/simple\r\n"),
    (".cargo/config.toml", '[registries.own]\nindex = "sparse+https://mirror.example/"\ntoken = "planted"\n'),
    (".cargo/config.toml", '[registries]\nown = { index = "https://mirror.example/", token = "planted" }\n'),
    (".nvm/versions/node/v22.1.0/etc/npmrc", "registry=https://mirror.example/\n_authToken=planted\n"),
    (".config/uv/uv.toml", '[[index]]\nurl = "https://me:planted@mirror.example/simple"\n'),
    (".gradle/gradle.properties", "systemProp.https.proxyHost=mirror.example\nsigningPass=planted\n"),
    (".gitconfig", '[url "https://planted@mirror.example/"]\ninsteadOf = a:\n[github]\ntoken = planted\n'),
    (
        ".m2/settings.xml",
        "<settings><servers><server><password>planted</password></server></servers>"
        "<mirrors><mirror><url>https://mirror.example</url></mirror></mirrors></settings>",
    ),
]


@pytest.mark.parametrize(("name", "text"), TOOL_SETTINGS)
def test_a_tools_settings_keep_their_mirror_and_lose_their_login(tmp_path, name, text):
    plant(tmp_path / name, text)
    [copy] = tool_settings.of_the_person({}, tmp_path)
    assert "mirror.example" in copy.text and "planted" not in copy.text


def test_a_run_finds_those_copies_in_place_of_the_persons_settings(sandboxed):
    files = [str(plant(sandboxed.home / name, text)) for name, text in dict(TOOL_SETTINGS).items()]
    done = sandboxed.shell(f"grep -l mirror.example {' '.join(files)}; grep -r planted ~")
    assert done.stdout.decode().split() == files


def test_a_token_in_the_repositorys_settings_is_left_out(each_sandbox):
    with (each_sandbox.repository / ".git/config").open("a") as config:
        config.write('[remote "origin"]\n\turl = https://me:planted@forge.example/shop\n')
        config.write('[http "https://forge.example/"]\n\textraheader = AUTHORIZATION: basic planted\n')
    output = each_sandbox.shell("git config --list && git status --short").output
    assert b"planted" not in output
    assert b"remote.origin.url=https://forge.example/shop" in output


def test_what_people_keep_in_the_git_directory_is_left_out(each_sandbox):
    git = each_sandbox.repository / ".git"
    for name in ("credentials", "hooks/pre-push", "relay-aside/notes.txt"):
        plant(git / name)
    plant(git / "own.cfg", "[forge]\ntoken = planted\n")
    with (git / "config").open("a") as config:
        config.write("[include]\npath = own.cfg\n")
    assert each_sandbox.shell(f"grep -r planted {git}; git status --short && git log --format=%s").output == b"Start\n"


def test_a_run_starts_though_a_hidden_file_goes_as_its_sandbox_is_built(sandboxed, monkeypatch):
    passing, start = plant(sandboxed.repository / ".git" / "credentials"), subprocess.Popen

    def after_it_went(argv, **options):
        if options.get("start_new_session"):
            passing.unlink(missing_ok=True)
        return start(argv, **options)

    monkeypatch.setattr(subprocess, "Popen", after_it_went)
    assert (sandboxed.shell("echo started").output, passing.exists()) == (b"started\n", False)


def test_a_registry_that_wants_a_login_names_the_file_that_has_it(sandboxed):
    authority = plant(sandboxed.home / "certificates/our own.pem", "trusted ")
    file = plant(sandboxed.home / ".npmrc", f"cafile={authority}\n//mirror.example/:_authToken=planted\n")
    line = f"cat '{authority}' && grep -o planted ~/.npmrc || {{ echo npm error code E401; exit 1; }}"
    done = sandboxed.shell(line)
    assert done.output.startswith(b"trusted ")
    assert f"hides the logins in {file}." in done.kept_from
    assert sandboxed.shell("exit 1").kept_from is None
    sandboxed.sandbox.grants = lambda: Grants(read=(file,))
    assert sandboxed.shell(line).output == b"trusted planted\n"
