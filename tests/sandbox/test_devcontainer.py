"""What Relay takes from a devcontainer.json, and what it refuses."""

import pytest

from relay_events.errors import Refused
from relay_events.git.repo import Repo
from relay_events.sandbox.container.devcontainer import PLACES, dockerfile_in, read
from tests.support import repos

AS_SAVED = """\ufeff// See https://containers.dev\r
{\r
\t"name": "Shop", /* the editor's label */\r
\t"image": "registry.example:5000/shop/dev:${localEnv:VARIANT:3.13}", // "image": "old",\r
\t"containerEnv": {"URL": "http://a//b", "DEBUG": true, "WORKERS": 2, "KEY": "${localEnv:ANTHROPIC_API_KEY}",},\r
\t"runArgs": ["--privileged"], "mounts": ["source=/,target=/host,type=bind"], "privileged": true,\r
\t"initializeCommand": "touch ran", "features": {}, "customizations": {"vscode": {}},\r
}\r
"""


@pytest.fixture
def recipe(tmp_path, clean_machine):
    def of(text, place=PLACES[0], **files):
        repos.make_repo(tmp_path / "shop", {place: text, **files})
        return read(Repo.discover(tmp_path / "shop"), "HEAD")

    return of


@pytest.mark.parametrize("place", PLACES)
def test_a_file_as_people_save_it_gives_its_image_and_names_what_is_not_used(recipe, place):
    found = recipe(AS_SAVED, place)
    assert found.source == "registry.example:5000/shop/dev:3.13"
    assert found.env == {"URL": "http://a//b", "DEBUG": "true", "WORKERS": "2"}
    assert found.unused == ("runArgs", "mounts", "privileged", "initializeCommand", "containerEnv.KEY")


@pytest.mark.parametrize(
    "keys", ['build: {dockerfile: "../Dockerfile", context: ".."}', 'dockerFile: "../Dockerfile", context: "../"']
)
def test_paths_start_from_the_files_folder(recipe, keys):
    build = recipe(f"{{{keys}}}", Dockerfile="FROM a\nCOPY . .\n").source
    assert (build.dockerfile, build.context) == ("FROM a\nCOPY . .\n", build.repo.tree("HEAD"))
    assert dockerfile_in(build.repo, build.context) == "Dockerfile"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"image": "a"\n"name": "b"}', "cannot be read .line 3"),
        ("[]", "no JSON object"),
        ('{"image": ["a"]}', "`image` of the wrong type"),
        ('{"image": "--privileged"}', "no image's name"),
        ('{"image": "oci-archive:secret.tar"}', "no image's name"),
        ('{"dockerComposeFile": "compose.yml"}', "Docker Compose"),
        ('{"name": "Shop"}', "neither"),
        ('{"build": {"dockerfile": "Absent"}}', "not on the base"),
        ('{"build": {"dockerfile": "/etc/passwd"}}', "outside the repository"),
        ('{"build": {"dockerfile": "../Plain", "context": "../.."}}', "outside the repository"),
        ('{"build": {"dockerfile": "../Plain", "context": "../Plain"}}', "no folder"),
        ('{"build": {"dockerfile": "../Wide"}}', "would reach your machine"),
    ],
)
def test_a_file_that_gives_no_image_is_refused_with_the_cause(recipe, text, cause):
    with pytest.raises(Refused, match=cause):
        recipe(text, Plain="FROM a\n", Wide="FROM a\nRUN \\\n --network=host true\n")
