"""What Relay takes from a devcontainer.json, and what it refuses."""

import pytest

from relay_events.errors import Refused
from relay_events.git.repo import Repo
from relay_events.sandbox.container.devcontainer import PLACES, image_files, read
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
    assert image_files(build.repo, build.context) == {"Dockerfile", PLACES[0]}


@pytest.mark.parametrize(
    ("steps", "taken"),
    [
        ("COPY --chown=1 setup.sh \\\n# why\n  ./needs/ /x/", "setup.sh needs/a.txt needs/b.txt"),
        ('add ["setup.*", "/x y"]\nCOPY --from=other src /', "setup.sh"),
        ("COPY needs/${WHICH}.txt /", "needs/a.txt needs/b.txt"),
        ("RUN --mount=type=cache,target=/c --mount=type=bind,source=needs/a.txt,target=/a true", "needs/a.txt"),
        ("COPY link/a.txt /", "link needs/a.txt needs/b.txt"),
        ("COPY . .", "link needs/a.txt needs/b.txt setup.sh src/setup.sh"),
        ("RUN --mount=target=/all true", "link needs/a.txt needs/b.txt setup.sh src/setup.sh"),
    ],
)
def test_what_a_dockerfile_takes_is_the_images_and_all_that_its_build_gets(tmp_path, clean_machine, steps, taken):
    names = ("setup.sh", "needs/a.txt", "needs/b.txt", "src/setup.sh", "src/app.py", "notes.md")
    files = {f"app/{name}": "" for name in names} | {"app/.dockerignore": "# not these\r\n*.md\r\nsrc\r\n!src/*.sh\r\n"}
    keys = '{build: {dockerfile: "../Dockerfile", context: "../app"}}'
    repos.make_repo(tmp_path / "shop", {PLACES[0]: keys, "Dockerfile": f"FROM a\n{steps}\n", **files})
    (tmp_path / "shop/app/link").symlink_to("needs")
    repos.commit(tmp_path / "shop", {})
    repo, taken = Repo.discover(tmp_path / "shop"), {".dockerignore", *taken.split()}
    assert set(read(repo, "HEAD").source.files) == taken
    assert image_files(repo, "HEAD") == {"Dockerfile", *(f"app/{name}" for name in taken)}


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
