"""Rules of the source's layout that import-linter's contracts cannot state."""

import re
from graphlib import TopologicalSorter
from pathlib import Path
from pkgutil import resolve_name

import grimp
import pytest

from relay_events.agents.adapter import Adapter
from relay_events.agents.registry import ADAPTERS, PROGRAMS
from relay_events.forges.forge import Forge
from relay_events.forges.registry import FORGES

ROOT = Path(__file__).parent.parent
PACKAGES = ("chatops", "relay_events", "owners")


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count. The error names the circle."""
    graph = grimp.build_graph(*PACKAGES, exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "relay_events.bootstrap" in list(TopologicalSorter(imports).static_order())


@pytest.mark.parametrize(("registry", "protocol"), [(ADAPTERS, Adapter), (FORGES, Forge)])
def test_a_registry_names_whole_classes(registry, protocol):
    for variant in map(resolve_name, registry.values()):
        assert protocol in variant.__mro__ and not variant.__abstractmethods__


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_agents_name_stands_only_in_its_own_file_and_the_registry(name):
    sources = (path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    # An example of an MCP client is about no agent of Relay's.
    naming = {path for path in sources if re.search(f"{name}(?! mcp add)", path.read_text(), re.IGNORECASE)}
    assert naming == {path for each in (f"{name}*", "registry") for path in ROOT.glob(f"relay_events/agents/{each}.py")}
