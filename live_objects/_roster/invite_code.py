"""Invites that can be read over a radio: 14 random symbols (70 bits) and 2 that check them.

The check is a Reed-Solomon code over GF(32), so any one or two wrong or swapped symbols are
caught as a typo. The alphabet is Crockford's: O reads as 0, and I and L as 1.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from live_objects._errors import MusterError

from .identity import Identity

ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
RANDOM_SYMBOLS = 14
_LENGTH = RANDOM_SYMBOLS + 2
_LOOKALIKES = str.maketrans("OIL", "011")


class InviteKeys(NamedTuple):
    pre_auth_key: bytes
    """Seals the talk between the holder and whoever admits it. All members know it."""
    identity: Identity
    """Proves that the holder has the invite itself, which members do not store."""


def _checks(symbols: Sequence[int]) -> list[int]:
    total = weighted = 0
    for symbol in symbols:
        total ^= symbol
        weighted = (weighted ^ symbol) << 1  # times x, modulo x^5 + x^2 + 1
        if weighted & 32:
            weighted ^= 0b100101
    return [total, weighted]


def new_code(random: bytes) -> str:
    symbols = [byte % 32 for byte in random[:RANDOM_SYMBOLS]]
    text = "".join(ALPHABET[symbol] for symbol in symbols + _checks(symbols))
    return "-".join(text[at : at + 4] for at in range(0, _LENGTH, 4))


def read_code(code: str) -> bytes:
    """The secret in an invite, however it was spaced or capitalised."""
    typed = unicodedata.normalize("NFKC", code[:200]).upper().translate(_LOOKALIKES)
    letters = [letter for letter in typed if letter.isalnum()]
    if len(letters) != _LENGTH:
        raise MusterError(
            f"That invite has a typo: it has {len(letters)} letters and digits, not {_LENGTH}. "
            "Ask for it to be read again."
        )
    symbols = [ALPHABET.find(letter) for letter in letters]
    if -1 in symbols or symbols[RANDOM_SYMBOLS:] != _checks(symbols[:RANDOM_SYMBOLS]):
        raise MusterError("That invite has a typo. Ask for it to be read again.")
    return bytes(symbols[:RANDOM_SYMBOLS])


def stretch(code: str, *, cheaply: bool = False) -> InviteKeys:
    """Slow on purpose. The salt is fixed because a joiner knows nothing but the invite."""
    from nacl.pwhash import argon2id

    passes, memory = (1, 8192) if cheaply else (2, 64 << 20)
    keys = argon2id.kdf(64, read_code(code), b"muster invite v1", passes, memory)
    return InviteKeys(keys[:32], Identity(keys[32:]))
