"""Turns queued messages into packet bodies: small ones share a packet, large ones are split."""

from collections.abc import Iterable, Iterator, Sequence

from transport.protocol import wire

_BATCH_BYTES = 17
"""MessagePack's cost for a batch on one channel."""
_PAYLOAD_BYTES = 3
_CHANNEL_BYTES = 9


def pack(channels: Sequence[int], payloads: list[bytes], room: int) -> list[bytes]:
    """Bodies of at most `room` bytes that carry the payloads in order."""
    room -= _BATCH_BYTES
    mixed = channels.count(channels[0]) != len(channels)
    overhead = _PAYLOAD_BYTES + _CHANNEL_BYTES * mixed
    only = [channels[0]]
    encode, batch = wire.encode, wire.MessageBatch
    bodies: list[bytes] = []
    sizes = list(map(len, payloads))
    each = room // (max(sizes) + overhead)
    if each and room // (min(sizes) + overhead) == each:  # alike enough to be cut without counting
        starts = range(0, len(payloads), each)
        if mixed:
            names = list(channels)
            return [encode(batch(names[at : at + each], payloads[at : at + each])) for at in starts]
        return [encode(batch(only, payloads[at : at + each])) for at in starts]
    start = used = 0
    for index, size in enumerate(sizes):
        used += size + overhead
        if used <= room:
            continue
        if index > start:
            named = list(channels[start:index]) if mixed else only
            bodies.append(encode(batch(named, payloads[start:index])))
        start, used = index, size + overhead
        if used > room:
            bodies += _split(channels[index], payloads[index], room)
            start, used = index + 1, 0
    if used:
        bodies.append(encode(batch(list(channels[start:]) if mixed else only, payloads[start:])))
    return bodies


def reopen(body: bytes, payload: bytes, room: int) -> tuple[list[int], list[bytes]] | None:
    """The channels and payloads in a body, if it is a batch with room for one more."""
    spare = room - len(body) - len(payload) - _BATCH_BYTES - _PAYLOAD_BYTES
    batch = wire.decode_content(body) if spare >= 0 else None
    if not isinstance(batch, wire.MessageBatch):
        return None
    return batch.channels * (len(batch.payloads) // len(batch.channels)), batch.payloads


def count_messages(bodies: Iterable[bytes]) -> int:
    """How many end in these bodies."""
    count = 0
    for content in map(wire.decode_content, bodies):
        if isinstance(content, wire.MessageBatch):
            count += len(content.payloads)
        elif isinstance(content, wire.Fragment):
            count += content.last
    return count


def _split(channel: int, payload: bytes, room: int) -> Iterator[bytes]:
    for at in range(0, len(payload), room):
        last = at + room >= len(payload)
        yield wire.encode(wire.Fragment(channel, at == 0, last, payload[at : at + room]))
