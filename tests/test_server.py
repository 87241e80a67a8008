"""Looking projects up by name, and hearing of changes."""

import pytest

from relay_events.bootstrap import Relay
from relay_events.errors import Refused
from relay_events.server import Projects
from tests.support.project import toml
from tests.support.repos import make_repo


@pytest.fixture
def opened(tmp_path, clean_machine):
    def open_one(folder, project=None):
        settings = {"checks": {"test": "true"}, "agents": {"default": {"use": "command", "command": ["true"]}}}
        make_repo(tmp_path / folder, {"relay.toml": toml(settings | ({"project": project} if project else {}))}, "main")
        return Relay(tmp_path / folder)

    return open_one


def test_a_short_name_is_taken_only_while_it_means_one_project(opened):
    projects = Projects([api := opened("ours/api"), shop := opened("web", "shop")])
    assert [projects.short_name(each) for each in projects] == ["api", "shop"]
    assert [projects.find(name) for name in ("API", api.project, "web", "shop")] == [api, api, shop, shop]
    assert projects.named("api") is None

    projects.add(other := opened("theirs/api"))
    assert projects.short_name(api) == api.project
    with pytest.raises(Refused, match=f"Say {api.project} or {other.project}"):
        projects.find("api")


def test_two_folders_cannot_be_one_project(opened):
    with pytest.raises(Refused, match=r"one and .*two are both the project shop"):
        Projects([opened("one", "shop"), opened("two", "shop")])


def test_a_watcher_hears_of_each_change(opened):
    projects, api, seen = Projects(), opened("api"), []
    with projects.watched(lambda: seen.append((len(projects), projects.leads(api), projects.problem(api)))):
        projects.add(api)
        with projects.leading(api):
            projects.set_halt(api, Refused("no_base", "No base."))
        projects.remove(api)
    projects.add(api)
    assert seen == [(1, False, None), (1, True, None), (1, True, "No base."), (1, False, "No base."), (0, False, None)]
