"""ChaCha20-Poly1305 (IETF) under a key for each sender, and the window that refuses replays.

OpenSSL does the sealing, since it takes a quarter of the time that PyNaCl does for a datagram. A
test holds the two to the same bytes.
"""

import hashlib
import struct
from collections.abc import Sequence

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from transport import limits
from transport.protocol.wire import HEADER, TAG_BYTES

_nonce = struct.Struct("!IQ").pack
_HEADER_BYTES = HEADER.size
_MOST_BYTES = limits.DATAGRAM_BYTES


def sender_key(shared: bytes, peer: bytes) -> bytes:
    """A peer's id is new at each launch, so its counters may start afresh."""
    return hashlib.blake2b(peer, key=shared, digest_size=32, person=b"muster sender").digest()


class Sealer:
    def __init__(self) -> None:
        self._ciphers: dict[bytes, ChaCha20Poly1305] = {}
        """For the keys that have worked, so that strangers take up no room."""

    def seal(self, key: bytes, header: bytes, body: bytes, recipient: bytes = b"") -> bytes:
        """`recipient` is authenticated but not sent: nobody else can be handed the datagram."""
        if not _HEADER_BYTES <= len(header) <= _MOST_BYTES - TAG_BYTES - len(body):
            raise ValueError(f"{len(body)} bytes do not fit a datagram")
        cipher = self._ciphers.get(key) or self._keep(key, ChaCha20Poly1305(key))
        return header + cipher.encrypt(header[12:24], body, header + recipient)

    def open(self, key: bytes, datagram: bytes, start: int, recipient: bytes = b"") -> bytes | None:
        """The body that begins at `start`, or None if the datagram is not authentic."""
        if not _HEADER_BYTES <= start <= len(datagram) - TAG_BYTES <= _MOST_BYTES:
            return None
        known = self._ciphers.get(key)
        cipher = known or ChaCha20Poly1305(key)
        try:
            body = cipher.decrypt(datagram[12:24], datagram[start:], datagram[:start] + recipient)
        except InvalidTag:
            return None
        if not known:
            self._keep(key, cipher)
        return body

    def open_run(
        self, key: bytes, packets: Sequence[bytes], start: int, flow: int, number: int
    ) -> list[bytes]:
        """The bodies of as many packets as are a flow's next ones, in order and authentic.

        Each is opened with the nonce that it ought to have, which checks all three at once.
        """
        decrypt, bodies = (self._ciphers.get(key) or ChaCha20Poly1305(key)).decrypt, []
        try:
            for expected, packet in enumerate(packets, number):
                bodies.append(decrypt(_nonce(flow, expected), packet[start:], packet[:start]))
        except InvalidTag:
            pass
        return bodies

    def _keep(self, key: bytes, cipher: ChaCha20Poly1305) -> ChaCha20Poly1305:
        if len(self._ciphers) >= 2 * limits.PEERS:
            self._ciphers.clear()
        self._ciphers[key] = cipher
        return cipher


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
