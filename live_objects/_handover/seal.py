"""A record's signed list of hashes: writing it, and checking a folder against it."""

from __future__ import annotations

import hashlib
import os
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Protocol

import msgspec

from live_objects import _limits as limits
from live_objects import wording
from live_objects._errors import MusterError
from live_objects._progress import report_progress
from live_objects._roster.identity import member_id, verify
from live_objects._roster.membership import Membership
from live_objects._roster.roster import Roster

SEAL, SUMS = "signature.json", "SHA256SUMS"
_PURPOSE = b"record"


class Statement(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: int
    team: str
    team_id: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{32}\Z")]
    signer: str
    key: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
    moment_ms: int
    made_ms: int
    files: dict[str, str]


class _Seal(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    statement: Statement
    signature: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{128}\Z")]


class _Keeper(Protocol):
    """A team or a profile."""

    def _roster(self, team_id: str) -> Roster | None: ...


def sums(hashes: dict[str, str]) -> bytes:
    """As `sha256sum -c` reads them."""
    return "".join(f"{digest}  {path}\n" for path, digest in sorted(hashes.items())).encode()


def seal(me: Membership, moment: float, made: float, hashes: dict[str, str]) -> tuple[bytes, str]:
    """The file's content, and its fingerprint."""
    who = me.roster.name, me.team.hex(), me.member(me.me.id).name, me.me.key.hex()
    times = int(moment * 1000), int(made * 1000)
    statement = Statement(1, *who, *times, dict(sorted(hashes.items())))
    signature = me.sign(_PURPOSE, msgspec.json.encode(statement)).hex()
    text = msgspec.json.format(msgspec.json.encode(_Seal(statement, signature))) + b"\n"
    return text, _fingerprint(statement)


def _fingerprint(statement: Statement) -> str:
    return hashlib.sha256(msgspec.json.encode(statement)).digest()[:12].hex(" ", 2)


def dated(time: float) -> str:
    return f"{wording.local_time(time):%Y-%m-%d %H:%M:%S %Z}"


@dataclass(frozen=True)
class Verdict:
    statement: Statement
    signer: str | None
    """As the team's roster has it. None if this laptop has no roster with that key."""
    in_team: bool
    differences: list[tuple[str, str]]
    """Each is "changed", "added" or "removed", and a path."""

    @property
    def headline(self) -> str:
        if self.differences:
            return "This record has been altered"
        return "This record is as it was signed" if self.signer else "The signer is not confirmed"

    def lines(self) -> list[str]:
        said = self.statement
        team, claimed = (wording.shortened(each, 200) for each in (said.team, said.signer))
        who = f"Signed by {self.signer}, of {team}."
        if self.signer is None:
            why = "knows no member with that key" if self.in_team else "is not in that team"
            who = (
                f"It claims to be signed by “{claimed}”, of “{team}”, but this laptop {why}. "
                "Anybody could have made it: compare the fingerprint with its maker's."
            )
        files = wording.count(len(said.files), "file")
        lines = [
            who,
            f"It shows {dated(said.moment_ms / 1000)}, and was made {dated(said.made_ms / 1000)}.",
            f"Fingerprint: {_fingerprint(said)}",
            *(f"{how}: {path}" for how, path in self.differences),
        ]
        if not self.differences:
            lines.append(f"All {files} match the signature.")
        return [wording.printable(line) for line in lines]


def check_record(folder: Path, *keepers: _Keeper) -> Verdict:
    """Slow. It opens only what it finds in the folder, whatever the list names.

    The signer is looked up in the first of the `keepers` that has the record's team.
    """
    try:
        said = _read(folder)
        found = dict(_walk(folder))
        found.pop(SEAL, None)
        differences = [("added", path) for path in found.keys() - said.files.keys()]
        for done, (path, digest) in enumerate(said.files.items()):
            report_progress(done, len(said.files))
            if path not in found:
                differences.append(("removed", path))
            elif _hash(found[path]) != digest:
                differences.append(("changed", path))
    except OSError as error:
        raise MusterError(f"Cannot read {error.filename or folder}: {error.strerror}.") from error
    roster = next(filter(None, (each._roster(said.team_id) for each in keepers)), None)
    key = bytes.fromhex(said.key)
    state, signer = roster and roster.state.members.get(member_id(key)), None
    if state and state.key == key:
        signer = f"{state.name} ({'since removed' if state.removed else state.role})"
    if roster and said.team != roster.name:
        raise _altered(folder)
    return Verdict(said, signer, roster is not None, sorted(differences, key=lambda d: d[1]))


def _altered(folder: Path) -> MusterError:
    return MusterError(f"{folder / SEAL} has been altered, so nothing in this record is proved.")


def _read(folder: Path) -> Statement:
    if not folder.is_dir():
        raise MusterError(f"There is no folder {folder}. Name the one that holds index.html.")
    if not (path := folder / SEAL).is_file():
        raise MusterError(f"{folder} has no {SEAL}: it is no record, or that file was removed.")
    try:
        with path.open("rb") as file:
            sealed = msgspec.json.decode(file.read(limits.RECORD_SEAL_BYTES), type=_Seal)
    except (msgspec.DecodeError, ValueError):
        raise _altered(folder) from None
    said = sealed.statement
    key, team, signature = map(bytes.fromhex, (said.key, said.team_id, sealed.signature))
    timely = all(abs(each) < 1 << 53 for each in (said.moment_ms, said.made_ms))
    if not (timely and verify(key, _PURPOSE, team, msgspec.json.encode(said), signature)):
        raise _altered(folder)
    return said


def _walk(folder: Path) -> Iterator[tuple[str, Path]]:
    """All but real folders. A Mac may have taken the accents in a name apart."""
    waiting, seen = [folder], set()
    while waiting:
        with os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(Path(entry.path))
                    continue
                given = Path(entry.path).relative_to(folder).as_posix()
                name = unicodedata.normalize("NFC", given)
                yield f"{name} (a second of that name)" if name in seen else name, Path(entry.path)
                seen.add(name)


def _hash(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return "no ordinary file"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
