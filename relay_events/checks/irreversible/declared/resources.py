"""Resources that hold data, whichever tool declares them, and what a change to their declaration destroys."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from relay_events.checks.irreversible import documents
from relay_events.checks.irreversible.effects import Effect, Kind
from relay_events.checks.irreversible.vocabulary import words

# The end of a type's name, less its punctuation: `aws_db_instance`, `AWS::RDS::DBInstance`, `rds.Instance`.
_HOLDS_DATA = re.compile(
    r"((db|rds|database|sql|spanner|bigtable|filestore|redis|memorystore|alloydb|rdb)(managed)?instance(fromsnapshot)?"
    r"|(db|rds|docdb|neptune|redshift|database|cache|msk|kafka|redis|serverless|mongodbatlas(advanced)?|global)cluster"
    r"|(flexible|sql|mssql|postgres(ql)?|mysql|mariadb)server|(storage|cosmosdb|database)account|(storage|sql)container"
    r"|(kms|crypto)key|database|(dynamodb|bigquery|bigtable|timestream\w*|keyspaces|cassandra|storage|snowflake|simple"
    r"|global)table|dataset|bucket|volume|volumeclaim|disk|filesystem|userpool|replicationgroup|serverlesscache"
    r"|(elasticsearch|opensearch(service)?)domain|(kinesis|sqs|servicebus)(stream|queue)|kafkatopic|eventhub|rediscache"
    r"|(backup|key|glacier|services)vault|secretsmanagersecret|ecrrepository|(storage|file)share|(db|ebs|disk)snapshot"
    r"|(postgresql|snowflake)schema|(kubernetes|kv|core(v1)?)namespace|statefulset|mongocollection|resourcegroup"
    r"|cacheredi|qldbledger|serverlessnamespace|vaultmount|^ecdeployment|(aiven|heroku|render)(pg|postgres|mysql"
    r"|kafka|redis))s?(v\d)?$"
)
_ONLY_REFERS = re.compile(r"^(random|null|local|time|tls)|glue|athena|grant|permission|policy|monitor|alarm")
_NAMED_AS_A_STORE = re.compile(
    r"\b(db|databases?|rds|aurora|postgres\w*|pg|mysql|maria ?db|mongo\w*|redis|valkey|elasticache|dynamo\w*|s3"
    r"|buckets?"
    r"|storage|efs|ebs|volumes?|disks?|kafka|msk|elastic ?search|opensearch|cloud ?sql|sql|bigquery|spanner"
    r"|cosmos\w*|minio"
    r"|cassandra|clickhouse|rabbitmq|influx\w*|cockroach\w*|etcd|redshift|gcs|longhorn|ceph|datastore|warehouse|kms)\b"
)
_BESIDE_A_STORE = re.compile(
    r"\b(alarms?|alerts?|monitor\w*|dashboards?|exporter|operator|proxy|iam|roles?|polic(y|ies)|security|sg|subnets?"
    r"|parameter|option|notifications?|endpoints?|dns|driver|csi|ui|client|bouncer|lambda|access|users?)$"
)
_STATELESS = re.compile(
    r"\b(vpc|net(work\w*)?|nat|vpn|iam|oidc|security|firewall|waf|dns|route|acm|cert\w*|cdn|cloudfront|[aen]?lb"
    r"|balancer"
    r"|gateway|ingress|lambda|functions?|ecs|fargate|autoscaling|asg|bastion|runners?|web|frontend|workers?|sns|notify"
    r"|labels?|tags|naming|alarms?|alerts?|monitor\w*|budgets?|github|redirects?)\b"
)
_ANY_STORE = re.compile(r"store|ledger|lake(house)?|neon|supabase|planetscale|turso|pinecone|qdrant|\w+db")
_OF_A_STORE = re.compile(r"storage(size)?(gb|mb|gib)|allocatedstorage|backupretention\w*|pointintimerecovery\w*")
_REPLACES = re.compile(
    r"name|nameprefix|bucket(name|prefix)?|(db|database|table|volume|filesystem|domain|queue|stream|topic"
    r"|repository)name"
    r"|(db)?(instance|cluster)?identifier(prefix)?|(dataset|table|cluster|replicationgroup)id|engine"
    r"|(storage)?encrypted"
    r"|kmskey(id)?|(availability)?zone|location|region|(hash|range|partition|sort)key|keyschema|(db)?snapshot(id"
    r"|identifier)"
    r"|(master)?username|creationtoken|performancemode|resourcegroupname|accounttier|administratorlogin"
    r"|usernameattributes"
    r"|storageclass(name)?|accessmodes|existingclaim|localsecondaryindex(es)?|charset|collation|(db)?subnetgroupname"
)
_SIZES = re.compile(
    r"(allocated)?storage(mb|gb)?|(disk|volume)?size(gb|gib)?|capacity(gb)?|(backup|message)?retention\w*"
)
_EXPIRES = re.compile(
    r"expiration(indays|days)?$|(ttl|timetolive\w*)enabled$|timetoliveattribute$|lifecycleruleconditionage$"
)
_THE_SAME = ({"", "false"}, {"aurora", "aurora-mysql"})
_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


@dataclass(frozen=True)
class Resource:
    """One declared resource, known to its tool by `name`.

    It is replaced if one of `fixed` changes, and loses data if one of `sizes` falls, one of `parts` goes, or one of
    `expiries` appears or falls. A `kept` one outlives its declaration. An `unknown` one may hold no data.
    """

    path: str
    name: str
    fixed: dict[str, str] = field(default_factory=dict)
    sizes: dict[str, str] = field(default_factory=dict)
    parts: frozenset[str] = frozenset()
    expiries: dict[str, str] = field(default_factory=dict)
    kept: bool = False
    unknown: bool = False


def holds_data(kind: str) -> bool:
    squeezed = _squeezed(kind)
    return bool(_HOLDS_DATA.search(squeezed) or _sounds_like_a_store(kind)) and not _ONLY_REFERS.search(squeezed)


def _sounds_like_a_store(kind: str) -> bool:
    """For any vendor's kinds: `acme_postgres`, `acme_mongodb_instance`, `acme_ledger_store`."""
    phrase = " ".join(words(kind))
    product = re.sub(r" (instance|cluster|server|service|project|branch|deployment)$", "", phrase)
    last = product.rpartition(" ")[2]
    keeps_no_records = re.search(r"\b(trust|secret|key ?value|parameter|identity|config\w*|cert\w*) store$", phrase)
    return bool(_NAMED_AS_A_STORE.fullmatch(last) or _ANY_STORE.fullmatch(last)) and not keeps_no_records


def is_guarded_as_a_store(properties: dict[str, Any]) -> bool:
    """Whatever its kind, only a store has backups or a size of storage."""
    return any(_OF_A_STORE.fullmatch(_squeezed(key)) for key in properties)


def is_named_as_a_store(name: str) -> bool:
    """For a module, a chart or a stack whose content is not in the repository."""
    phrase = " ".join(words(re.sub(r"(?i)\bs3|(?<=_)s3", " bucket ", name)))
    return bool(_NAMED_AS_A_STORE.search(phrase)) and not _BESIDE_A_STORE.search(phrase)


def is_named_as_stateless(name: str) -> bool:
    phrase = " ".join(words(name))
    return bool(_BESIDE_A_STORE.search(phrase) or _STATELESS.search(phrase))


def described(path: str, name: str, properties: Any, *, kept: bool = False) -> Resource:
    """A resource with those of its properties that decide whether its data survives."""
    given = {key: documents.flat(value) for key, value in documents.mapping(properties).items()}
    fixed = {key: value for key, value in given.items() if _REPLACES.fullmatch(_squeezed(key))}
    sizes = {key: value for key, value in given.items() if _SIZES.fullmatch(_squeezed(key))}
    return Resource(path, name, fixed, sizes, expiries=expiries(properties), kept=kept)


def expiries(properties: Any) -> dict[str, str]:
    """The rules by which a store deletes what has grown old."""
    found = {}
    for keys, value in documents.walk(properties):
        spelt = _squeezed("".join(keys))
        if isinstance(value, str | bool) and _EXPIRES.search(spelt) and value not in ("false", False):
            found[".".join(keys)] = documents.flat(value)
    moves_only = "lifecycle_rule.condition.age" in found and "Delete" not in documents.flat(properties)
    return {} if moves_only else found


def compare(before: list[Resource], after: list[Resource]) -> Iterator[tuple[str, Effect]]:
    """Each loss with its path. A resource that another file newly declares has only moved."""
    stayed = {(each.path, each.name) for each in before}
    now = {(each.path, each.name): each for each in after}
    arrived = [each for each in after if (each.path, each.name) not in stayed]
    for old in before:
        new = now.get((old.path, old.name))
        if new is None and (new := next((each for each in arrived if each.name == old.name), None)):
            arrived.remove(new)
        if new:
            yield from ((new.path, Effect(kind, 0, old.name, old.name, detail=why)) for kind, why in _changes(old, new))
        elif not old.kept:
            yield old.path, Effect(Kind.MODULE if old.unknown else Kind.RESOURCE, 0, old.name, old.name)


def _changes(old: Resource, new: Resource) -> Iterator[tuple[Kind, str]]:
    for key in sorted(old.fixed.keys() | new.fixed.keys()):
        was, now = old.fixed.get(key, ""), new.fixed.get(key, "")
        # A claim that no longer names its class keeps the one that it has.
        if was != now and {was, now} not in _THE_SAME and (now or not key.startswith("storageClass")):
            yield Kind.RECREATE_STORE, f"`{key}` changes from `{was[:80] or 'unset'}` to `{now[:80] or 'unset'}`"
    for key, now in (new.sizes | new.expiries).items():
        was = (old.sizes | old.expiries).get(key, "")
        if _amount(now) < _amount(was):
            yield Kind.SHRINK, f"`{key}` falls from `{was}` to `{now}`"
        elif key in new.expiries.keys() - old.expiries.keys():
            yield Kind.SHRINK, f"`{key}` makes what it holds expire"
    if gone := sorted(old.parts - new.parts):
        yield Kind.SHRINK, f"it no longer has {', '.join(f'`{part}`' for part in gone[:5])}"


def _amount(text: str) -> float:
    """NaN, which is neither more nor less than anything, for what is not a number."""
    found = re.fullmatch(r"(?:[\w.]+\()?(\d+(?:\.\d+)?)\s*([kmgt]?)i?b?\)?", text.lower())
    return float(found[1]) * _UNITS[found[2]] if found else float("nan")


def _squeezed(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())
