"""Names that the map gives by itself, of which no two are alike."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import count, product

_ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ"  # as in MGRS: I and O are taken for digits


def free_names(taken: Collection[str], parent: str = "") -> Iterator[str]:
    """A to Z, then AA; or for the pieces of A, A1 and A2. `taken` is in lower case."""
    if parent:
        joint = "." if parent[-1].isdigit() else "" if parent.isupper() else " "
        names = (f"{parent}{joint}{number}" for number in count(1))
    else:
        names = ("".join(each) for size in count(1) for each in product(_ALPHABET, repeat=size))
    return (name for name in names if name.casefold() not in taken)


def told_apart(letters: Mapping[str, str], typed: Collection[str]) -> dict[str, str]:
    """New names, by id, for those whose letter was also given to another or typed for one.

    None keeps the bare letter, or a row written for one would silently come to mean the other.
    The number comes from the id, so it is the same on every laptop and when a third turns up.
    """
    claims = defaultdict(list)
    for uid, letter in letters.items():
        claims[letter.casefold()].append(uid)
    names = {}
    for letter, uids in claims.items():
        if len(uids) > 1 or letter in typed:
            digits = {uid: _digits(uid) for uid in uids}
            short = Counter(each[:2] for each in digits.values())
            for uid, each in digits.items():
                names[uid] = f"{letters[uid]}-{each[:2] if short[each[:2]] == 1 else each}"
    return names


def _digits(uid: str) -> str:
    digest = hashlib.blake2b(uid.encode(errors="replace"), digest_size=8).digest()
    return str(int.from_bytes(digest) % 900_000 + 100_000)
