"""`.live` files: a reference to an object, and a checkpoint of it. They hold no key.

A whole board's file has the next version's first line, and is in `board_format`. This one is a
line of text that names the format, then MessagePack. A checkpoint holds all that was ever deleted,
which merging needs, so it is sealed: only a holder of the team's key can read it.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from pathlib import Path

from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from live_objects import _limits as limits
from live_objects._encoding import Count, Id8, Id12, Id16, Name, Packed, Signature, decode, encode
from live_objects._errors import LimitExceeded, Malformed, MusterError, NotFound
from live_objects._host import Host
from live_objects._roster.membership import Membership
from live_objects._storage.atomic import write_whole
from live_objects._storage.entries import make_log_id
from live_objects._sync.catalog import Catalog, Create
from live_objects._sync.checkpoints import Checkpoint, Checkpoints
from live_objects._user_text import one_line

VERSION = 1
_MAGIC = b"Muster live object, version "
_NEWEST = 2
BOARD_HEADER = b"%s%d\n" % (_MAGIC, _NEWEST)


class _Reference(Packed, frozen=True):
    team: Id16
    team_name: Name
    object: Id12
    type: Name
    name: Name
    version: Count
    checkpoint: bytes
    """In the clear, in files from before checkpoints were sealed."""
    sealed: bytes = b""


class _File(Packed, frozen=True):
    member: Id8
    signature: Signature
    reference: bytes


def is_live_file(head: bytes) -> bool:
    return head.startswith(_MAGIC)


@dataclass(frozen=True)
class LiveFiles:
    membership: Membership
    catalog: Catalog
    checkpoints: Checkpoints
    host: Host

    async def save(self, object_id: bytes, path: Path) -> None:
        listing, membership = self.catalog.get(object_id), self.membership
        assert listing is not None
        checkpoint = encode(await self.checkpoints.current(make_log_id(object_id)) or Checkpoint())
        if len(checkpoint) > limits.LIVE_FILE_BYTES // 2:
            checkpoint = encode(Checkpoint())
        nonce, key = self.host.random_bytes(SecretBox.NONCE_SIZE), membership.key
        sealed = bytes(_box(key).encrypt(checkpoint, nonce)) if key else b""
        about = object_id, listing.type, listing.name, listing.version
        reference = encode(_Reference(membership.team, membership.roster.name, *about, b"", sealed))
        signature = membership.me.sign(b"live file", membership.team, reference)
        file = _File(membership.me.id, signature, reference)
        data = b"%s%d\n%s" % (_MAGIC, VERSION, encode(file))
        try:
            await self.host.offload(partial(write_whole, path, data))
        except OSError as error:
            raise MusterError(f"{path} cannot be written: {error.strerror}.") from error

    async def reconnect(self, path: Path) -> bytes:
        """The id of the file's object, which is in the catalog on return."""
        file, reference = await self.host.offload(partial(_read, path))
        membership, name = self.membership, one_line(reference.name)
        if reference.team != membership.team:
            team = one_line(reference.team_name)
            raise NotFound(f"{name} belongs to the team {team}. Join or open that team to use it.")
        if self.catalog.get(reference.object) is None:
            # It was made while this laptop was away. The file can stand in, if an editor wrote it.
            signed = membership.signed_by(file.member, b"live file", file.reference, file.signature)
            checkpoint = reference.checkpoint or _unseal(membership, reference.sealed)
            if not (
                signed and checkpoint and membership.may_write(file.member) and membership.writable
            ):
                raise NotFound(f"{name} has not reached this laptop. Try again near a teammate.")
            await self.checkpoints.adopt(make_log_id(reference.object), checkpoint)
            self.catalog.submit(Create(reference.object, reference.type, name, reference.version))
        return reference.object


def _box(team_key: bytes) -> SecretBox:
    return SecretBox(blake2b(key=team_key, digest_size=32, person=b"muster live file").digest())


def _unseal(membership: Membership, sealed: bytes) -> bytes:
    """Nothing, if this member never held the key. The team's key changes at each removal."""
    for key in membership.past_keys():
        with suppress(CryptoError):
            return _box(key).decrypt(sealed)
    return b""


def _read(path: Path) -> tuple[_File, _Reference]:
    if path.stat().st_size > limits.LIVE_FILE_BYTES:
        raise LimitExceeded(f"{path} is over {limits.LIVE_FILE_BYTES >> 20} MB, so it is damaged.")
    header, _, body = path.read_bytes().partition(b"\n")
    version = header.removeprefix(_MAGIC)[:9]
    if version.isdigit() and int(version) > _NEWEST:
        raise MusterError(
            f"{path} is a .live file of version {int(version)}, and this Muster reads up to "
            f"version {_NEWEST}. Install a newer Muster to open it."
        )
    try:
        file = decode(body, _File)
        return file, decode(file.reference, _Reference)
    except Malformed:
        raise MusterError(f"{path} is damaged. Ask for it to be saved again.") from None
