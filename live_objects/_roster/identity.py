"""An Ed25519 key: signing, and sealing bytes to one other key's holder."""

from __future__ import annotations

from hashlib import blake2b

from nacl import bindings as sodium
from nacl.exceptions import CryptoError

from live_objects._errors import Malformed

SIGNATURE_BYTES = 64
NONCE_BYTES = 24


def member_id(key: bytes) -> bytes:
    return blake2b(key, digest_size=8, person=b"muster member").digest()


def _digest(purpose: bytes, team: bytes, data: bytes | memoryview) -> bytes:
    """What is really signed: a signature made for one purpose or team fits no other."""
    return blake2b(data, digest_size=32, person=purpose, salt=team).digest()


def verify(
    key: bytes, purpose: bytes, team: bytes, data: bytes | memoryview, signature: bytes
) -> bool:
    try:
        sodium.crypto_sign_open(signature + _digest(purpose, team, data), key)
    except CryptoError:
        return False
    return len(signature) == SIGNATURE_BYTES


def is_usable(key: bytes) -> bool:
    """Whether anything can be sealed to this key. Not every 32 bytes are a point on the curve."""
    try:
        sodium.crypto_sign_ed25519_pk_to_curve25519(key)
    except CryptoError:
        return False
    return True


class Identity:
    def __init__(self, seed: bytes) -> None:
        self.key, self._secret = sodium.crypto_sign_seed_keypair(seed)
        self.id = member_id(self.key)
        self._box_secret = sodium.crypto_sign_ed25519_sk_to_curve25519(self._secret)

    def sign(self, purpose: bytes, team: bytes, data: bytes) -> bytes:
        return sodium.crypto_sign(_digest(purpose, team, data), self._secret)[:SIGNATURE_BYTES]

    def seal(self, to: bytes, data: bytes, nonce: bytes) -> bytes:
        public = sodium.crypto_sign_ed25519_pk_to_curve25519(to)
        return nonce + sodium.crypto_box(data, nonce, public, self._box_secret)

    def unseal(self, sender: bytes, sealed: bytes) -> bytes:
        nonce, box = sealed[:NONCE_BYTES], sealed[NONCE_BYTES:]
        try:
            public = sodium.crypto_sign_ed25519_pk_to_curve25519(sender)
            return sodium.crypto_box_open(box, nonce, public, self._box_secret)
        except (CryptoError, ValueError) as error:
            raise Malformed("not sealed to this key") from error
