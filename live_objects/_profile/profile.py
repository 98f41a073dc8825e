"""One user's folder: an identity key, settings, and a folder for each team."""

from __future__ import annotations

import getpass
import os
import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator, MutableMapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from live_objects._admission.pre_auth import Newcomer
from live_objects._errors import MusterError, NotFound
from live_objects._host import Host, chosen_interfaces
from live_objects._network.addresses import parse_address
from live_objects._network.offline import open_no_network
from live_objects._peer import LocalPeer
from live_objects._plugin.declarations import Plugin
from live_objects._plugin.registry import Plugins
from live_objects._roster import invite_code
from live_objects._roster.identity import Identity
from live_objects._roster.membership import found_team
from live_objects._roster.roster import Roster
from live_objects._storage.atomic import write_whole
from live_objects._storage.folder import TeamFolder
from live_objects._team.status import Finding
from live_objects._team.team import FilePath, Team
from live_objects._user_text import checked_name
from transport.interface import Address, NetworkSettings

from .opening import Opening
from .settings import SettingsFile


@dataclass(frozen=True)
class TeamInfo:
    id: str
    name: str


def _default_home() -> Path:
    from platformdirs import user_data_path

    return user_data_path("muster", appauthor=False)


class Profile:
    def __init__(self, home: FilePath | None = None) -> None:
        """By default the folder in `MUSTER_HOME`, or this system's usual one for an app's data."""
        self.home = Path(home or os.environ.get("MUSTER_HOME") or _default_home()).expanduser()
        self.settings: MutableMapping[str, Any] = SettingsFile(self.home / "settings.json")
        self.plugins = Plugins(self.settings)
        self._host = Host()

    @property
    def name(self) -> str:
        """The name under which this user creates and joins teams. At first, the login name."""
        if isinstance(name := self.settings.get("name"), str) and name:
            return name
        with suppress(ImportError, KeyError, OSError):
            return getpass.getuser()
        return "Member"

    @name.setter
    def name(self, name: str) -> None:
        self.settings["name"] = checked_name(name, "a member")

    def teams(self) -> list[TeamInfo]:
        found = []
        for path in sorted(self.home.glob("teams/*/")):
            if (name := self._folder(path.name).team_name()) is not None:
                found.append(TeamInfo(path.name, name))
        return sorted(found, key=lambda team: team.name)

    async def create_team(self, name: str, *, board: Path | None = None) -> TeamInfo:
        """Found a team, with this user as its owner and one board: empty, or a file's."""
        name = checked_name(name, "a team")
        if any(team.name == name for team in self.teams()):
            raise MusterError(
                f"This profile already has a team called {name}. Choose another name, or get "
                "an invite to that one with `muster invite`."
            )
        me = checked_name(self.name, "a member")
        info = self._keep(found_team(self._identity(), name, me, self._host.random_bytes))
        async with self._open(info.id, offline=True) as team:
            team.create("board", "Board")
            if board:
                await team.add(board)
        return info

    async def join_team(
        self, invite: str, peers: Iterable[str | Address] = (), timeout: float = 15
    ) -> TeamInfo:
        """Return once a member nearby, or at one of the addresses, has admitted this user."""
        host, addresses = self._host, [parse_address(peer) for peer in peers]
        keys = await host.offload(partial(invite_code.stretch, invite, cheaply=host.simulated))
        newcomer = Newcomer(self._identity(), checked_name(self.name, "a member"), keys)
        interfaces = chosen_interfaces(self.settings.get("interfaces"))
        wanted = NetworkSettings(None, peers=addresses, interfaces=interfaces)
        info = self._keep(await newcomer.enter(host, wanted, timeout))
        if addresses:
            async with self._open(info.id, peers=addresses, offline=True):
                pass  # opening with addresses remembers them
        return info

    async def check_network(
        self, team: Team | str | None = None, peers: Iterable[str | Address] = ()
    ) -> list[Finding]:
        """Test the network and any addresses given, which takes about five seconds.

        `team` is an open one, or chooses one as in `open_team`. The profile need not have any.
        It remembers the addresses at which Muster answers.
        """
        from live_objects._diagnostics.doctor import examine

        typed = [parse_address(peer) for peer in peers]
        interfaces = chosen_interfaces(self.settings.get("interfaces"))
        passing = not isinstance(team, Team)
        async with AsyncExitStack() as opened:
            if not isinstance(team, Team):
                chosen = team
                try:
                    team = await opened.enter_async_context(self._open(chosen))
                except MusterError as error:
                    if chosen is not None and isinstance(error, NotFound):
                        raise
                    team = str(error) if self.teams() else "You are not in a team yet."
            return await examine(team, interfaces, typed, passing)

    async def forget_address(self, address: str, team: Team | str | None = None) -> None:
        """Stop looking for teammates at "HOST:PORT". `team` is as in `check_network`."""
        parsed = parse_address(address)
        async with AsyncExitStack() as opened:
            if not isinstance(team, Team):
                team = await opened.enter_async_context(self._open(team, offline=True))
            await team.addresses.forget(parsed)

    def _roster(self, team_id: str) -> Roster | None:
        """Who is in one of its teams, without opening it."""
        known = any(team.id == team_id for team in self.teams())
        return self._folder(team_id).spare_roster() if known else None

    def _keep(self, roster: Roster) -> TeamInfo:
        with self._writing():
            self._folder(roster.team.hex()).create(roster)
        return TeamInfo(roster.team.hex(), roster.name)

    def _folder(self, team_id: str) -> TeamFolder:
        return TeamFolder(self.home / "teams" / team_id, durable=not self._host.simulated)

    def _identity(self) -> Identity:
        path = self.home / "identity.key"
        with self._writing():
            if not path.exists() and not any(self.home.glob("teams/*/")):
                self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
                seed = self._host.random_bytes(32)
                write_whole(path, seed, durable=not self._host.simulated, replace=False)
            if not path.exists() or len(seed := path.read_bytes()) != 32:
                raise MusterError(
                    f"{path} is missing or damaged. Restore it from a backup, or start a new "
                    "profile with --home and join your teams again."
                )
            if os.name == "posix" and path.stat().st_mode & 0o077:
                # A copy or a backup may have opened it to others. A memory stick has no modes.
                with suppress(OSError):
                    path.chmod(0o600)
        return Identity(seed)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise MusterError(
                f"The profile {self.home} cannot be used: {error.strerror}. Choose a folder "
                "that you can write to, with --home."
            ) from error

    def _choose(self, wanted: str | None) -> TeamInfo:
        teams = self.teams()
        if not teams:
            raise NotFound(
                f"The profile {self.home} has no team yet. Create one with `muster new TEAM`, "
                "or join one with `muster join INVITE`."
            )
        found = [team for team in teams if wanted in (None, team.id, team.name)]
        if len(found) != 1:
            twins = len({team.name for team in teams}) < len(teams)
            names = ", ".join(f"{t.name} ({t.id})" if twins else t.name for t in teams)
            problem = "has several teams" if found else f"has no team called {wanted!r}"
            raise NotFound(f"This profile {problem}. Choose one with --team: {names}.")
        return found[0]

    def _open(
        self,
        team: str | None,
        port: int = 0,
        peers: Iterable[str | Address] = (),
        *,
        offline: bool = False,
    ) -> Opening:
        async def start() -> Team:
            folder, host = self._folder(self._choose(team).id), self._host
            addresses = [parse_address(each) for each in peers]
            if offline:
                host = replace(host, open_network=partial(open_no_network, host.random_bytes(8)))
            me, settings = self._identity(), self.settings
            peer = await LocalPeer.start(folder, me, host, settings, port, addresses)
            return Team(peer, self.home, self.plugins, settings)

        return Opening(start, hand_over=not offline)


@asynccontextmanager
async def open_scratch_team(home: FilePath | None = None) -> AsyncIterator[Team]:
    """A team of one that opens no socket and leaves nothing behind, with a profile's plugins."""
    with tempfile.TemporaryDirectory(
        prefix="muster-scratch-", ignore_cleanup_errors=True
    ) as folder:
        scratch = Profile(folder)
        scratch.plugins = Profile(home).plugins
        await scratch.create_team("Scratch")
        async with scratch._open(None, offline=True) as team:
            yield team


def open_team(
    home: FilePath | None = None,
    team: str | None = None,
    *,
    port: int = 0,
    peers: Iterable[str | Address] = (),
    plugins: Sequence[Plugin] = (),
) -> Opening:
    """Run a peer of one of a profile's teams, chosen by name or id if there are several.

    Leaving the block saves, and hands over to the peers within reach. `peers` are "HOST:PORT"
    addresses to try beside discovery, and `plugins` are used beside the installed ones.
    Where a block does not suit, as in a notebook, await it and later `team.close()`.
    """
    profile = Profile(home)
    profile.plugins = Plugins(profile.settings, plugins)
    return profile._open(team, port, peers)
