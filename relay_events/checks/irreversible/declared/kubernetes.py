"""The stores that Kubernetes manifests, Kustomize and Helm declare."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from relay_events.checks.irreversible import documents
from relay_events.checks.irreversible.declared import resources
from relay_events.checks.irreversible.declared.resources import Resource
from relay_events.checks.irreversible.documents import at, flat, mapping, sequence
from relay_events.checks.irreversible.throwaway import SCRATCH
from relay_events.checks.irreversible.tree import DiffSide

_DEEPEST = 4
_OPERATED = re.compile(
    r"(?i)Namespace|CustomResourceDefinition|postgres(ql)?|Kafka|Elasticsearch|Redis|Maria ?DB|MongoDB\w*|Tenant|Etcd"
    r"|(Postgres|Rabbitmq|InnoDB|Cassandra|Ceph|Percona\w+|OpenSearch|Mysql)(Cluster|Datacenter)|ObjectBucketClaim"
)
_PERSISTENCE = re.compile(r"(?i)\w*(persistence|persistentVolume(Claim)?|pvc|dataStorage)")


def manifest(path: str, document: Any) -> Iterator[Resource]:
    kind, spec, about = flat(at(document, "kind")), at(document, "spec"), at(document, "metadata")
    if kind == "List":
        yield from (each for item in sequence(at(document, "items")) for each in manifest(path, item))
    namespace = flat(at(about, "namespace"))
    name = f"{kind} {namespace + '/' if namespace not in ('', 'default') else ''}{flat(at(about, 'name'))}"
    marks = " ".join(f"{key}={flat(value)}" for key, value in mapping(at(about, "annotations")).items())
    policy = flat([at(spec, "persistentVolumeReclaimPolicy"), at(spec, "deletionPolicy")])
    kept = bool(re.search(r"resource-policy=keep|Prune=false|prune=disabled|Retain|Orphan|abandon", marks + policy))
    group = flat(at(document, "apiVersion")).partition(".")[0]
    if kind in ("PersistentVolumeClaim", "PersistentVolume"):
        yield replace(_claim(path, name, spec), kept=kept)
    elif kind in ("HelmRelease", "Application", "HelmChart"):
        chart = flat([at(spec, "chart", "spec", "chart") or at(spec, "chart"), at(spec, "source", "chart")])
        if resources.is_named_as_a_store(chart):
            yield Resource(path, name, kept=kept)
        yield from values(path, at(spec, "values") or at(spec, "source", "helm", "valuesObject"), f"{name}: ")
    elif claims := sequence(at(spec, "volumeClaimTemplates")):
        yield Resource(path, name, kept=True)
        for claim in claims:
            yield _claim(path, f"{name}: {flat(at(claim, 'metadata', 'name'))}", at(claim, "spec"))
    elif kind == "StatefulSet":
        yield Resource(path, name, kept=kept)
    elif volumes := sequence(at(spec, "template", "spec", "volumes")):
        # The claim stays, but what is written from now on goes with the pod.
        lasting = {f"{flat(at(each, 'name'))} is persistent": int("emptyDir" not in mapping(each)) for each in volumes}
        claimed = {f"{flat(at(each, 'name'))} is persistent" for each in volumes if at(each, "persistentVolumeClaim")}
        yield Resource(path, name, sizes={k: str(v) for k, v in lasting.items() if k in claimed or not v}, kept=True)
    elif (
        _OPERATED.fullmatch(kind)
        or resources.holds_data(group + kind)
        or (kind == "Cluster" and resources.is_named_as_a_store(group))
    ):
        found = resources.described(path, name, at(spec, "forProvider") or at(spec, "storage") or at(spec, "config"))
        yield replace(found, kept=kept)


def _claim(path: str, name: str, spec: Any) -> Resource:
    size = at(spec, "resources", "requests") or at(spec, "capacity")
    return resources.described(path, name, mapping(spec) | mapping(size))


def values(path: str, document: Any, prefix: str = "") -> Iterator[Resource]:
    """What a chart's values switch on: persistence, and databases that come with it."""
    for keys, node in documents.walk(document):
        if keys and isinstance(node, dict) and _is_on(document, keys) and not SCRATCH.search(keys[-1]):
            claim = _PERSISTENCE.fullmatch(keys[-1]) or (keys[-2:-1] == ("persistence",) and "size" in node)
            switched = flat(node.get("enabled")) == "true"
            if claim and (switched or "size" in node):
                yield resources.described(
                    path, prefix + ".".join(keys), node, kept="existingClaim" in node and bool(node["existingClaim"])
                )
            elif switched and len(keys) == 1 and resources.is_named_as_a_store(keys[0]):
                yield Resource(path, prefix + keys[0])


def _is_on(document: Any, keys: tuple[str, ...]) -> bool:
    return all(flat(at(document, *keys[:depth], "enabled")) != "false" for depth in range(1, len(keys) + 1))


def charts(path: str, document: Any) -> Iterator[Resource]:
    """A chart's dependencies, and a helmfile's or a kustomization's releases."""
    for chart in (each for key in ("dependencies", "releases", "helmCharts") for each in sequence(at(document, key))):
        product = flat(at(chart, "chart") or at(chart, "name")).rpartition("/")[2]
        if resources.is_named_as_a_store(product) and flat(at(chart, "installed")) != "false":
            yield Resource(path, f"chart {flat(at(chart, 'alias') or at(chart, 'name'))}")


def kustomized(path: str, document: Any, files: DiffSide, depth: int = _DEEPEST) -> Iterator[Resource]:
    """The stores in the files and folders that a kustomization lists."""
    namespace = flat(at(document, "namespace"))
    moves = {key: flat(at(document, key)) for key in ("namePrefix", "nameSuffix")} | {"namespace": namespace}
    for entry in (flat(each) for key in ("resources", "bases", "components") for each in sequence(at(document, key))):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), entry))
        texts = files.texts([target, f"{target}/kustomization.yaml", f"{target}/kustomization.yml"])
        for inner_path, inner in ((where, each) for where, text in texts.items() for each in documents.load(text)):
            nested = depth and "kustomization." in inner_path
            for found in kustomized(inner_path, inner, files, depth - 1) if nested else manifest(inner_path, inner):
                fixed = {} if found.kept else {key: value for key, value in moves.items() if value}
                yield Resource(path, found.name, fixed, kept=found.kept)
