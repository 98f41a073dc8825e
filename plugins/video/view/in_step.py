"""Keeps a player at the place that the board's playhead, or the plots' pointer, asks for."""

from ..playback import Player

_DRIFT_S = 0.3


class InStep:
    def __init__(self, player: Player) -> None:
        self.player = player
        self._wanted_s: float | None = None

    def go(self, position_s: float, speed: float) -> None:
        """At life's own speed it plays, with sound. At any other, it shows stills."""
        player = self.player
        if speed == 1:
            self._wanted_s = None
            if not player.playing or abs(player.position_s - position_s) > _DRIFT_S:
                player.playing = True
                player.seek(position_s)
            return
        if player.playing:
            player.pause()
        self._wanted_s = position_s
        self.catch_up()

    def catch_up(self) -> None:
        """A still that is being decoded is finished first, or a drag would never show one."""
        if self._wanted_s is not None and not self.player.seeking:
            wanted_s, self._wanted_s = self._wanted_s, None
            if wanted_s != self.player.position_s:
                self.player.seek(wanted_s)
