"""ChaCha20-Poly1305 (IETF) under a key for each sender, and the window that refuses replays.

PyNaCl's public functions spend twice as long checking arguments as libsodium does sealing a
datagram, so this calls the library that they wrap. A test holds the two to the same bytes.
"""

import hashlib
import struct
from collections.abc import Sequence

import nacl.bindings
from nacl._sodium import ffi, lib  # type: ignore[import-not-found]

from transport import limits
from transport.protocol.wire import HEADER, TAG_BYTES

nacl.bindings.sodium_init()
_encrypt = lib.crypto_aead_chacha20poly1305_ietf_encrypt
_decrypt = lib.crypto_aead_chacha20poly1305_ietf_decrypt
_NULL = ffi.NULL
_nonce = struct.Struct("!IQ").pack
_HEADER_BYTES = HEADER.size
_MOST_BYTES = limits.DATAGRAM_BYTES


def sender_key(shared: bytes, peer: bytes) -> bytes:
    """A peer's id is new at each launch, so its counters may start afresh."""
    return hashlib.blake2b(peer, key=shared, digest_size=32, person=b"muster sender").digest()


class Sealer:
    """Holds a scratch buffer, so one thread uses it at a time."""

    def __init__(self) -> None:
        self._scratch = ffi.new("unsigned char[]", _MOST_BYTES)
        self._view = ffi.buffer(self._scratch)

    def seal(self, key: bytes, header: bytes, body: bytes, recipient: bytes = b"") -> bytes:
        """`recipient` is authenticated but not sent: nobody else can be handed the datagram."""
        size, bound = len(body), header + recipient
        if not _HEADER_BYTES <= len(header) <= _MOST_BYTES - TAG_BYTES - size:
            raise ValueError(f"{size} bytes do not fit a datagram")
        _encrypt(self._scratch, _NULL, body, size, bound, len(bound), _NULL, header[12:24], key)
        sealed: bytes = self._view[: size + TAG_BYTES]
        return header + sealed

    def open(self, key: bytes, datagram: bytes, start: int, recipient: bytes = b"") -> bytes | None:
        """The body that begins at `start`, or None if the datagram is not authentic."""
        sealed, bound = datagram[start:], datagram[:start] + recipient
        size, nonce = len(sealed), datagram[12:24]
        if not TAG_BYTES <= size <= _MOST_BYTES or start < _HEADER_BYTES:
            return None
        if _decrypt(self._scratch, _NULL, _NULL, sealed, size, bound, len(bound), nonce, key):
            return None
        body: bytes = self._view[: size - TAG_BYTES]
        return body

    def open_run(
        self, key: bytes, packets: Sequence[bytes], start: int, lane: int, number: int
    ) -> list[bytes]:
        """The bodies of as many packets as are a lane's next ones, in order and authentic.

        Each is opened with the nonce that it ought to have, which checks all three at once.
        """
        scratch, view, bodies = self._scratch, self._view, []
        for packet in packets:
            size = len(packet) - start
            if not TAG_BYTES <= size <= _MOST_BYTES:
                break
            nonce = _nonce(lane, number)
            if _decrypt(scratch, _NULL, _NULL, packet[start:], size, packet, start, nonce, key):
                break
            bodies.append(view[: size - TAG_BYTES])
            number += 1
        return bodies


class ReplayWindow:
    """Admits each counter once, and none that is far behind the highest."""

    __slots__ = ("_seen", "highest")
    WIDTH = 4096
    _ALL = (1 << WIDTH) - 1

    def __init__(self, spent: int = 0) -> None:
        """Counters up to `spent` are refused."""
        self.highest = spent
        self._seen = self._ALL

    def admit(self, counter: int) -> bool:
        ahead = counter - self.highest
        if ahead > 0:
            self._seen = (self._seen << ahead | 1) & self._ALL if ahead < self.WIDTH else 1
            self.highest = counter
            return True
        if -ahead >= self.WIDTH or self._seen >> -ahead & 1:
            return False
        self._seen |= 1 << -ahead
        return True
