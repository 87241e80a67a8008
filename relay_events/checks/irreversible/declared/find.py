"""What leaves the schemas and the infrastructure that a repository declares, or is replaced in them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from relay_events.checks.irreversible import documents, migrations, throwaway
from relay_events.checks.irreversible.declared import kubernetes, resources, schemas, stacks
from relay_events.checks.irreversible.declared.resources import Resource
from relay_events.checks.irreversible.effects import Effect
from relay_events.checks.irreversible.tree import DiffSide
from relay_events.diff import FileChange

_TERRAFORM = (".tf", ".tofu", ".tfvars", "terragrunt.hcl")
_CONSTRUCTS = ("pulumi", "Pulumi", "aws-cdk", "aws_cdk", "awscdk", "Amazon.CDK", "cdktf", "cdk8s", "sst.aws", "sst/")
_PLATFORMS = ("render.yaml", "app.json", "app.yaml", "heroku.yml")
_MAY_DECLARE = re.compile(r"(?i)\b(kind|resources|services|dependencies|releases|databases|addons|enabled|size)\"?:")


def losses(
    changes: Sequence[FileChange], before: DiffSide, after: DiffSide, migrated: str
) -> Iterator[tuple[str, Effect]]:
    """Each loss with its path. `migrated` is the text of the diff's new migrations."""
    changes = [change for change in changes if not throwaway.is_an_example(change.paths[-1])]
    yield from schemas.losses(changes, before, after, migrated)
    if configured := [change for change in changes if any(path.endswith(_TERRAFORM) for path in change.paths)]:
        from relay_events.checks.irreversible.declared import terraform

        yield from terraform.losses(configured, before, after)
    if old := [each for change in changes for each in _stores(change.paths[-1], before)]:
        yield from resources.compare(old, [each for change in changes for each in _stores(change.path, after)])


def _stores(path: str, files: DiffSide) -> Iterator[Resource]:
    name = PurePosixPath(path).name
    if language := migrations.language(path):
        if any(word in files.text(path) for word in _CONSTRUCTS):
            from relay_events.checks.irreversible.declared import constructs

            yield from constructs.stores(path, files.text(path), language)
    elif name.endswith(".tf.json"):
        yield from (each for document in documents.load(files.text(path)) for each in stacks.terraform(path, document))
    elif name.endswith(".bicep"):
        yield from stacks.bicep(path, files.text(path))
    elif re.fullmatch(r"(fly|wrangler)\b.*\.toml", name):
        yield from stacks.bindings(path, files.text(path))
    elif name.endswith(documents.SUFFIXES) and "lock" not in name and _MAY_DECLARE.search(files.text(path)):
        for document in documents.load(files.text(path)):
            if name.startswith("kustomization."):
                yield from kubernetes.kustomized(path, document, files)
            elif documents.at(document, "apiVersion") and documents.at(document, "kind"):
                yield from kubernetes.manifest(path, document)
            elif name in _PLATFORMS:
                yield from stacks.platform(path, document)
            elif "values" in path:
                yield from kubernetes.values(path, document)
            elif documents.at(document, "services") or "compose" in name:
                yield from stacks.compose(path, document)
            yield from stacks.cloudformation(path, document)
            yield from stacks.listed(path, document)
            if re.match(r"Chart\.|requirements\.|helmfile|kustomization\.", name):
                yield from kubernetes.charts(path, document)
