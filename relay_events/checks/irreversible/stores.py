"""Calls that delete from a store other than SQL: Redis, MongoDB, search indexes, queues, buckets and files."""

import re

from relay_events.checks.irreversible.syntax import Call
from relay_events.checks.irreversible.throwaway import SCRATCH

WIPES = re.compile(
    r"flush ?(all|db)( async)?|drop (all( tables)?|database|db|all schemas)|ensure deleted( async)?|db drop and create"
    r"|fallback to destructive migration|delete (database|all data|realm)|clear (database|all tables)"
    r"|recreate collection"
)
"""The words of calls that empty a whole store, whatever they are called on."""
_DELETES = re.compile(
    r"delete (objects?|blobs?|bucket|container|by query|topics?|queue|stream|item|directory|all documents)( command)?"
    r"|(purge|delete) queue|queue (purge|delete)|recursive delete|find (one|by id) and (delete|remove)|[hx]del|[lx]trim"
    r"|[zsl]rem\w*|empty bucket|clean directory|obliterate|replace one|find one and replace"
)
_FILES = re.compile(
    r"rmtree|(rm|unlink|rmdir)( (rf|r|f|sync))?|remove (all|dir all|entry|dir)|rimraf( sync)?|empty dir"
)
_FILE_SYSTEM = re.compile(r"\W*(os|fs|fse|File|Files|FileUtils|Directory|Storage)(\.promises|::disk\(.*\))?")
ON_FILES = re.compile(
    r"(?i)\b(rmtree|rm_rf?|rm(dir)?(Sync)?|unlink\w*|remove_?(all|dir)\w*|rimraf|emptyDir|(os|fse?|Files?"
    r"|FileUtils)\W+\w+)\b[( ](?!-)"
)
_STORE = re.compile(r"redis|indices|bucket|\bs3|mongo|collection|^r$|^db\.\w+$", re.I)


def deletes(call: Call) -> bool:
    phrase, text = " ".join(call.words), call.node.text()
    if WIPES.fullmatch(phrase):
        return "cache" not in call.receiver.lower()
    on_a_store = phrase in ("unlink", "remove", "clear", "expire") and _STORE.search(call.receiver)
    sent = phrase == "send" and re.search(r"new (Delete(Objects?|Bucket|Table|Item|Queue)|PurgeQueue)Command", text)
    if _DELETES.fullmatch(phrase) or deletes_files(call) or on_a_store or sent:
        return not SCRATCH.search(text)
    if phrase.startswith(("update", "bulk write")) and "$unset" in text:
        return True
    return phrase in ("create index", "ensure index") and "expireAfterSeconds" in text


def deletes_files(call: Call) -> bool:
    phrase = " ".join(call.words)
    on_files = re.fullmatch(r"delete|(remove|truncate)( sync)?", phrase) and _FILE_SYSTEM.fullmatch(call.receiver)
    return bool(_FILES.fullmatch(phrase) or (on_files and call.positional and re.search("['\"]", call.node.text())))
