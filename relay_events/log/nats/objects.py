"""Evidence in JetStream's object store, and this machine's cache of it."""

import contextlib
import json
import os
from base64 import urlsafe_b64encode
from functools import partial

from nats.aio.client import Client
from nats.js import api
from nats.js.errors import BucketNotFoundError, NotFoundError
from nats.js.object_store import ObjectStore

from relay_events.errors import RelayError
from relay_events.log.commit import digest
from relay_events.log.evidence import Files
from relay_events.log.nats.connection import PATIENCE_SECONDS, Connection
from relay_events.log.nats.streams import replicated

CHUNK_BYTES = 1 << 17
SLOWEST_BYTES_PER_SECOND = 100_000


class Objects:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._bucket = connection.address.bucket

    def write(self, name: str, data: bytes) -> None:
        if self.read(name) != data:
            self._connection.call(partial(self._put, name, data), _allowance(len(data)))

    def read(self, name: str) -> bytes | None:
        info = self.info(name)
        if info is None or info.deleted:
            return None
        return self._connection.call(partial(self._get, info), _allowance(info.size or 0))

    def holds(self, name: str) -> bool:
        info = self.info(name)
        return info is not None and not info.deleted

    def remove(self, name: str) -> None:
        async def delete(client: Client) -> None:
            if bucket := await self._open(client):
                with contextlib.suppress(NotFoundError):
                    await bucket.delete(name)
                await client.jetstream().purge_stream(f"OBJ_{self._bucket}", subject=f"$O.{self._bucket}.C.{name}.*")

        self._connection.call(delete, PATIENCE_SECONDS)

    def info(self, name: str) -> api.ObjectInfo | None:
        """An erased object leaves one that says `deleted`."""

        async def ask(client: Client) -> api.ObjectInfo | None:
            bucket = await self._open(client)
            with contextlib.suppress(NotFoundError):
                return await bucket.get_info(name, show_deleted=True) if bucket else None
            return None

        return self._connection.call(ask)

    async def _put(self, name: str, data: bytes, client: Client) -> None:
        """As nats-py's, but the chunks' subject starts with the name: erasing must find an unfinished upload too."""
        jetstream, upload = client.jetstream(), f"{name}.{os.urandom(8).hex()}"
        if await self._open(client) is None:
            create = partial(jetstream.create_object_store, self._bucket, storage=api.StorageType.FILE)
            await replicated(lambda replicas: create(replicas=replicas))
        starts = range(0, len(data), CHUNK_BYTES)
        for start in starts:
            await jetstream.publish(f"$O.{self._bucket}.C.{upload}", data[start : start + CHUNK_BYTES])
        info = {
            "name": name,
            "bucket": self._bucket,
            "nuid": upload,
            "size": len(data),
            "chunks": len(starts),
            "digest": f"SHA-256={urlsafe_b64encode(bytes.fromhex(name)).decode()}",
        }
        subject = f"$O.{self._bucket}.M.{urlsafe_b64encode(name.encode()).decode()}"
        await jetstream.publish(subject, json.dumps(info).encode(), headers={api.Header.ROLLUP.value: "sub"})

    async def _get(self, info: api.ObjectInfo, client: Client) -> bytes | None:
        """Chunk by chunk, as nats-py's needs a consumer, which a read-only login may not make."""
        subject, chunks, seq = f"$O.{self._bucket}.C.{info.nuid}", list[bytes](), 0
        with contextlib.suppress(NotFoundError):
            while len(chunks) < (info.chunks or 0):
                found = await client.jetstream().get_msg(f"OBJ_{self._bucket}", seq + 1, subject, next=True)
                chunks.append(found.data or b"")
                seq = found.seq or 0
        # The caller checks the hash, and needs the bytes to tell altered from missing.
        return b"".join(chunks) if chunks or not info.size else None

    async def _open(self, client: Client) -> ObjectStore | None:
        try:
            return await client.jetstream().object_store(self._bucket)
        except BucketNotFoundError:
            return None


class CachedObjects:
    """Saves downloading twice, and serves while NATS is down. What another machine erased is dropped on sight."""

    def __init__(self, objects: Objects, cache: Files) -> None:
        self._objects = objects
        self._cache = cache

    def write(self, name: str, data: bytes) -> None:
        self._objects.write(name, data)
        self._cache.write(name, data)

    def read(self, name: str) -> bytes | None:
        data = self._cache.read(name) if self._still_cached(name) else None
        if data is None or digest(data) != name:
            data = self._objects.read(name)
            if data is not None and digest(data) == name:
                self._cache.write(name, data)
        return data

    def holds(self, name: str) -> bool:
        return self._still_cached(name) or self._objects.holds(name)

    def remove(self, name: str) -> None:
        self._objects.remove(name)
        self._cache.remove(name)

    def _still_cached(self, name: str) -> bool:
        if self._cache.holds(name):
            try:
                info = self._objects.info(name)
            except RelayError:
                return True
            if info is not None and info.deleted:
                self._cache.remove(name)
        return self._cache.holds(name)


def _allowance(size: int) -> float:
    return PATIENCE_SECONDS + size / SLOWEST_BYTES_PER_SECOND
