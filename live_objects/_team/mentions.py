"""Finding the boards that have news for this member, without the cost of opening each."""

from live_objects._objects.board import Board

from .team import Team


async def has_unread_mention(team: Team, board_id: str) -> bool:
    """Once the peers in reach have brought its comments."""
    key = bytes.fromhex(board_id)
    await team._peer.barrier.caught_up(key)
    board = team._objects.logs_of(key)
    assert isinstance(board, Board)
    said = (each.value for each in board._remarks)
    mine = {key for each in said if team.me.id in each.mentions for key in each.comments}
    return bool(mine and mine - {each.value for each in board._receipts if each.member == team.me})
