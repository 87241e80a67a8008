"""The stores that CloudFormation, Serverless, ARM, Bicep, Pulumi YAML, Compose and hosting platforms declare."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from relay_events.checks.irreversible import commands
from relay_events.checks.irreversible.declared import resources
from relay_events.checks.irreversible.declared.resources import Resource
from relay_events.checks.irreversible.documents import at, flat, mapping, sequence
from relay_events.checks.irreversible.throwaway import SCRATCH

_BICEP = re.compile(r"^( *)(resource|module)\s+(\w+)\s+'([^'@]+)[^']*'\s*=[^{]*\{(.*?)^\1\}", re.M | re.S)


def cloudformation(path: str, template: Any) -> Iterator[Resource]:
    defaults = {name: at(parameter, "Default") for name, parameter in mapping(at(template, "Parameters")).items()}
    for name, declared in mapping(at(template, "Resources") or at(template, "resources", "Resources")).items():
        kind, given = flat(at(declared, "Type")), mapping(at(declared, "Properties"))
        nested = kind.endswith(("::Stack", "::Application")) and resources.is_named_as_a_store(name)
        if nested or resources.holds_data(kind):
            given = {key: defaults.get(flat(value)) or value for key, value in given.items()}
            found = resources.described(path, name, given, kept="Retain" in flat(at(declared, "DeletionPolicy")))
            fixed = {} if flat(at(declared, "UpdateReplacePolicy")) == "Retain" else found.fixed | {"Type": kind}
            unconditional = not at(declared, "Condition") or found.kept
            yield replace(found, fixed=fixed, parts=frozenset(["a place in every stack"] if unconditional else []))


def listed(path: str, document: Any) -> Iterator[Resource]:
    """Pulumi YAML, ARM and Deployment Manager list `resources`, each with a `type`."""
    listing = at(document, "resources")
    for name, declared in [*mapping(listing).items(), *((flat(at(each, "name")), each) for each in sequence(listing))]:
        if resources.holds_data(re.sub(r"/\w+(?=:)", "", flat(at(declared, "type")))):
            kept = flat(at(declared, "options", "retainOnDelete")) == "true"
            yield resources.described(path, name, at(declared, "properties"), kept=kept)


def terraform(path: str, document: Any) -> Iterator[Resource]:
    """Terraform's JSON form, which a program writes, and so with its values spelt out."""
    for kind, declared in mapping(at(document, "resource")).items():
        for name, given in mapping(declared).items() if resources.holds_data(kind) else ():
            found = resources.described(path, f"{kind}.{name}", given)
            yield replace(found, sizes=found.sizes | {"count": flat(at(given, "count")) or "1"})


def bicep(path: str, text: str) -> Iterator[Resource]:
    for indent, keyword, symbol, kind, body in _BICEP.findall(text):
        if resources.holds_data(kind) if keyword == "resource" else resources.is_named_as_a_store(symbol):
            given = dict(re.findall(rf"(?m)^{indent} {{1,2}}(\w+):\s*'?(.*?)'?$", body))
            yield resources.described(path, given.get("name", symbol), given)


def compose(path: str, document: Any) -> Iterator[Resource]:
    """Named volumes, and each service's mounts of data, without which its data goes with the container."""
    volumes = mapping(at(document, "volumes"))
    for name, options in volumes.items():
        if not SCRATCH.search(name) and not re.search(r"modules|bundle|gems|static|assets|venv|sock", name):
            actual = flat(at(options, "name")) or name
            yield Resource(path, f"volume {actual}", kept=flat(at(options, "external")) not in ("", "false"))
    for name, service in mapping(at(document, "services")).items():
        mounts = [
            (flat(at(mount, "source")), flat(at(mount, "target")))
            if isinstance(mount, dict)
            else flat(mount).split(":")
            for mount in sequence(at(service, "volumes"))
        ]
        held = (mount[0] for mount in mounts if len(mount) > 1 and commands.is_data(mount[1]) and mount[-1] != "ro")
        yield Resource(path, f"service {name}", parts=frozenset(each.strip("./") for each in held), kept=True)


def platform(path: str, document: Any) -> Iterator[Resource]:
    """Render's and DigitalOcean's databases and disks, and Heroku's add-ons."""
    for database in sequence(at(document, "databases")):
        yield resources.described(path, f"database {flat(at(database, 'name'))}", database)
    for service in sequence(at(document, "services")):
        if disk := at(service, "disk"):
            yield resources.described(path, f"disk {flat(at(disk, 'name'))}", disk)
    for addon in sequence(at(document, "addons")):
        if resources.is_named_as_a_store(plan := flat(at(addon, "plan") or addon).partition(":")[0]):
            yield Resource(path, plan)


def bindings(path: str, text: str) -> Iterator[Resource]:
    """Fly's volumes, and Cloudflare's Durable Objects, which a migration in the settings deletes."""
    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return
    for mount in sequence(settings.get("mounts")) or filter(None, [settings.get("mounts")]):
        yield Resource(path, f"volume {flat(at(mount, 'source'))}")
    deleted = (name for step in sequence(settings.get("migrations")) for name in sequence(at(step, "deleted_classes")))
    yield Resource(path, "Durable Objects", expiries={f"deleted_classes: {name}": "" for name in deleted}, kept=True)
