"""Containers are the strictest sandbox: no edit, push or worker's own file takes them away."""

from types import SimpleNamespace

import pytest

from owners.codeowners import CodeOwners
from relay_events.errors import Refused
from relay_events.policy.base_settings import merge_settings
from relay_events.policy.routing import reviews_needed
from relay_events.runner.workers.settings import merge
from relay_events.settings_file import parse_settings


def settings(sandbox, table=""):
    rest = '[checks]\ntest = "true"\n[agents.default]\nuse = "claude"\n'
    return parse_settings(f'sandbox = "{sandbox}"\n{rest}[container]\n{table}\n'.encode())


def on_worker(servers, own):
    return merge(SimpleNamespace(settings=servers.for_the_log(), settings_digest=servers.digest, base="main"), own)


@pytest.mark.parametrize("weaker", ["off", "auto", "required"])
def test_neither_an_edit_nor_a_worker_weakens_containers(weaker):
    strict, weak = settings("container"), settings(weaker)
    joined = merge_settings(weak, strict, strict), on_worker(strict, weak), on_worker(weak, strict)
    assert [each.sandbox for each in joined] == ["container"] * 3


def test_a_worker_has_the_servers_image_and_its_own_limits():
    own = settings("container", 'image = "mine"\ncpus = 1')
    for servers, image in (('image = "ours"\ncpus = 8', "ours"), ("", None)):
        table = on_worker(settings("container", servers), own).container
        assert (table.image, table.cpus) == (image, 1)


@pytest.mark.parametrize(("sandbox", "reviews"), [("container", 1), ("auto", 0)])
def test_a_change_to_the_image_needs_a_person_only_where_runs_get_it(sandbox, reviews):
    nobodys = CodeOwners.load(lambda _: None, "auto")
    assert len(reviews_needed({".devcontainer/Dockerfile": "edit"}, ["author"], nobodys, settings(sandbox))) == reviews


@pytest.mark.parametrize("table", ['image = "--privileged"', 'image = "oci:/home"', "memory_gb = 0", 'engine = "lxc"'])
def test_a_bad_setting_is_refused_by_name(table):
    with pytest.raises(Refused, match=f"container.{table.split()[0]}"):
        settings("container", table)
