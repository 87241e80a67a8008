"""However the person's machine leads to their checkout, a command in a worktree gets the worktree's code."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support import repos
from tests.support.tools import require

CODE = "libs/pay/src/acme/pay/__init__.py"
FILES = {".gitignore": ".venv\nnode_modules\n*.egg-info\nbuild\n", CODE: "WHOSE = 'checkout'\n"}
LANE = {CODE: "WHOSE = 'lane'\n"}
SHOW = "-c 'import acme.pay; print(acme.pay.WHOSE)'"
FINDER = """import sys
from importlib.util import spec_from_file_location
class Finder:
    def find_spec(name, path, target=None):
        return spec_from_file_location(name, {code!r}) if name == "acme.pay" else None
sys.meta_path.append(Finder)
"""


def installed_from(root):
    return {
        "pay-1.dist-info/direct_url.json": f'{{"url": "{(root / "libs/pay").as_uri()}"}}',
        "pay-1.dist-info/RECORD": "acme/pay/__init__.py,,\n",
    }


INSTALLS = {
    "path file": lambda root: {"_pay.pth": f"{root}/libs/pay/src\n"},
    "relative path file": lambda root: {"pay.pth": "../../../../libs/pay/src\n"},
    "code in a path file": lambda root: {"pay.pth": f"import sys; sys.path.append('{root}/libs/pay/src')\n"},
    "finder": lambda root: {
        "acme/other.py": "",
        "__editable__.pay.pth": "import __editable___pay_finder\n",
        "__editable___pay_finder.py": FINDER.format(code=f"{root}/{CODE}"),
    },
    "unknown finder": lambda root: {
        "acme/other.py": "",
        "hook.pth": "import hook\n",
        "hook.py": FINDER.format(code=f"{root}/{CODE}"),
    },
    "plain copy": lambda root: {"acme/pay/__init__.py": "WHOSE = 'copy'\n", **installed_from(root)},
}


def make_venv(folder, files):
    venv.create(folder, symlinks=True)
    repos.write(site := next(folder.glob("lib/*/site-packages")), files)
    return site


@pytest.mark.parametrize("install", INSTALLS)
def test_each_kind_of_install_leads_to_the_worktree(either_bench, install):
    root = either_bench.root
    either_bench.project.create(FILES, checks={"test": f"PYTHONPATH=. {root}/.venv/bin/python {SHOW}"})
    make_venv(root / ".venv", INSTALLS[install](root))
    assert either_bench.output(either_bench.commit(LANE)) == "lane"


@pytest.mark.parametrize("way", ["activated", "outside", "copied", "linked", "isolated"])
def test_each_way_to_an_environment_leads_to_the_worktree(sandboxed_bench, way, monkeypatch, tmp_path):
    root = sandboxed_bench.root
    folder = tmp_path / "envs/shop" if way == "outside" else root / ".venv"
    checks = {
        "copied": {"copy": [".venv"], "test": ".venv/bin/show"},
        "linked": {"setup": f"ln -s {folder} .venv", "test": ".venv/bin/show"},
        "isolated": {"test": f"env -i {folder}/bin/python -I {SHOW}"},
    }
    sandboxed_bench.project.create(FILES, checks=checks.get(way, {"test": "env -u PYTHONPATH show"}))
    make_venv(folder, INSTALLS["path file"](root))
    (folder / "bin/show").write_text(f"#!{folder}/bin/python\nimport acme.pay; print(acme.pay.WHOSE)\n")
    (folder / "bin/show").chmod(0o755)
    if way not in checks:
        monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
    assert sandboxed_bench.output(sandboxed_bench.commit(LANE)) == "lane"


def test_an_install_for_the_user_leads_to_the_worktree(either_bench):
    bench, python = either_bench, Path(sys.base_prefix, "bin/python3")
    bench.project.create(FILES, checks={"test": f"PYTHONPATH=. {python} {SHOW}"})
    site = sysconfig.get_path("purelib", "posix_user", {"userbase": f"{Path.home()}/.local"})
    repos.write(site, INSTALLS["path file"](bench.root))
    assert bench.output(bench.commit(LANE)) == "lane"


def test_an_egg_link_keeps_its_version(either_bench):
    bench = either_bench
    source = bench.root / "libs/pay/src"
    show = "import acme.pay, importlib.metadata as m; print(acme.pay.WHOSE, m.version('pay'))"
    bench.project.create(FILES, checks={"test": f'{bench.root}/.venv/bin/python -c "{show}"'})
    make_venv(bench.root / ".venv", {"easy-install.pth": f"{source}\n", "pay.egg-link": f"{source}\n../"})
    repos.write(source, {"pay.egg-info/PKG-INFO": "Name: pay\nVersion: 7\n"})
    assert bench.output(bench.commit(LANE)) == "lane 7"


@pytest.mark.parametrize("install", ["path file", "unknown finder", "plain copy"])
def test_a_module_that_the_lane_deleted_is_not_found_elsewhere(bench, install):
    bench.project.create(FILES, checks={"test": f"{bench.root}/.venv/bin/python {SHOW}"})
    make_venv(bench.root / ".venv", INSTALLS[install](bench.root))
    assert "Error" in bench.output(bench.commit({CODE: None})).splitlines()[-1]


def test_a_set_up_installs_beside_the_persons_environment(bench, monkeypatch):
    install = "import site; open(site.getsitepackages()[0] + '/new.py', 'w')"
    bench.project.create(checks={"setup": f'python -c "{install}"', "test": "python -c 'import new, old; print(1)'"})
    site = make_venv(bench.root / ".venv", {"old.py": ""})
    monkeypatch.setenv("PATH", f"{bench.root}/.venv/bin:{os.environ['PATH']}")
    assert bench.output(bench.commit({})) == "1"
    assert not (site / "new.py").exists()


@pytest.mark.parametrize("name", ["PYTHONPATH", "NODE_PATH", "PERL5LIB", "CLASSPATH", "SHOP_SOURCES"])
def test_a_search_path_moves(bench, name, monkeypatch):
    bench.project.create(FILES, checks={"test": f'cat "${{{name}##*:}}/acme/pay/__init__.py"'})
    monkeypatch.setenv(name, f"/usr/share:{bench.root}/libs/pay/src")
    assert bench.output(bench.commit(LANE)) == "WHOSE = 'lane'"


def test_paths_in_a_command_move_but_for_ignored_files(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("RELAY_HOME", str(tmp_path / "my state"))
    (tmp_path / "home/shop").symlink_to(root := bench.root)
    line = f"""cat {root}/{CODE} "{root}/{CODE}" ~/shop/{CODE} "$HOME/shop/{CODE}" {root}/build/data"""
    bench.project.create(FILES, checks={"test": line})
    repos.write(root, {"build/data": "data"})
    assert bench.output(bench.commit(LANE)).splitlines() == [*["WHOSE = 'lane'"] * 4, "data"]


@pytest.mark.parametrize("way", ["copied", "copied with absolute links", "linked", "search path"])
def test_a_workspace_link_leads_to_the_worktree(sandboxed_bench, way, monkeypatch):
    root, modules = sandboxed_bench.root, sandboxed_bench.root / "node_modules"
    checks = {"linked": {"setup": f"ln -s {modules} ."}, "search path": {}}.get(way, {"copy": ["node_modules"]})
    test = f"""{require("node")} -p 'require("@acme/pay") + require("left")'"""
    files = {**FILES, "packages/pay/index.js": "module.exports = 'checkout'"}
    sandboxed_bench.project.create(files, checks={**checks, "test": test})
    repos.write(modules, {".pnpm/left/index.js": "module.exports = '!'", "@acme/.keep": ""})
    (modules / "left").symlink_to(".pnpm/left")
    (modules / "@acme/pay").symlink_to(root / "packages/pay" if "absolute" in way else "../../packages/pay")
    if way == "search path":
        monkeypatch.setenv("NODE_PATH", str(modules))
    commit = sandboxed_bench.commit({"packages/pay/index.js": "module.exports = 'lane'"})
    assert sandboxed_bench.output(commit) == "lane!"


def test_a_builder_runs_its_own_code(project):
    python = project.root / ".venv/bin/python"
    project.create(FILES)
    make_venv(project.root / ".venv", INSTALLS["path file"](project.root))
    assert subprocess.getoutput(f"{python} -B {SHOW}") == "checkout"
    project.script("Pay", build=[{"write": LANE, "shell": f"{python} {SHOW} > seen.txt"}])
    project.run("Pay")
    assert project.landed("seen.txt") == "lane"
