import random

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.video import limits
from plugins.video.chunks import SMALL, SOUND, EncodedChunk, pack, unpack
from plugins.video.codecs import BadFrame, PictureDecoder, PictureEncoder, SoundDecoder
from plugins.video.sequencer import Sequencer
from tests.plugins.video.clips import coded, number_of, numbered


@pytest.fixture(scope="module")
def chunks():
    return coded(90, keys={13, 46, 47})


@pytest.fixture(scope="module")
def truth(chunks):
    decoder = PictureDecoder()
    return {chunk.number: decoder.decode(chunk).to_ndarray() for chunk in chunks}


def test_every_frame_comes_out_at_once_as_itself(chunks):
    decoder = PictureDecoder()
    assert [number_of(decoder.decode(chunk)) for chunk in chunks] == list(range(90))
    assert [chunk.number - 1 for chunk in chunks if chunk.is_key] == [0, 13, 46, 47]


@pytest.mark.parametrize(("depth", "count"), [(0, 25), (1, 47)])
def test_lower_layers_alone_decode_to_the_very_same_pixels(chunks, truth, depth, count):
    decoder = PictureDecoder()
    taken = [chunk for chunk in chunks if chunk.depth <= depth]
    assert len(taken) == count
    for chunk in taken:
        assert np.array_equal(decoder.decode(chunk).to_ndarray(), truth[chunk.number])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(), st.sampled_from([0, 0.03, 0.3]), st.sampled_from([0, 0.1, 0.6]))
def test_no_loss_or_disorder_lets_a_wrong_pixel_through(chunks, truth, seed, loss, jitter_s):
    chance = random.Random(seed)
    arrivals = [(p.time + chance.random() * jitter_s, p) for p in chunks if chance.random() >= loss]
    sequencer, decoder, shown = Sequencer(), PictureDecoder(), []
    for now, chunk in [*sorted(arrivals, key=lambda arrival: arrival[0]), (99, None)]:
        if chunk:
            sequencer.add(chunk, now)
        for ready in sequencer.take(now):
            assert np.array_equal(decoder.decode(ready).to_ndarray(), truth[ready.number])
            shown.append(ready.number)
    assert shown == sorted(set(shown))
    if not loss and jitter_s <= 0.1:
        assert len(shown) == len(chunks)


def test_a_lost_upper_frame_costs_only_itself_and_a_lost_base_frame_waits_for_a_key(chunks):
    def shown(lost):
        sequencer, numbers, broke = Sequencer(), [], False
        for chunk in chunks[13:60]:
            if chunk.number != lost:
                sequencer.add(chunk, chunk.time)
            numbers += [ready.number for ready in sequencer.take(chunk.time)]
            broke |= sequencer.broken
        return sorted(set(range(14, 61)) - set(numbers)), broke

    assert shown(15) == ([15], False)
    assert shown(16) == ([16, 17], False)
    assert shown(18) == (list(range(18, 47)), True)


def test_a_new_size_starts_with_a_key_frame_and_keeps_the_numbering():
    encoder = PictureEncoder(30)
    sizes = [(160, 96), (160, 96), (96, 64), (96, 64)]
    frames = [encoder.encode(numbered(0, *s), n / 30, 200_000, False) for n, s in enumerate(sizes)]
    assert [(frame.counts[2], frame.needs) for frame in frames] == [(1, 0), (2, 1), (3, 0), (4, 3)]


def test_mangled_payloads_are_refused_or_survived(chunks):
    chance, outcomes = random.Random(7), set()
    decoder, sound = PictureDecoder(), SoundDecoder()
    for _ in range(600):
        chunk = chance.choice(chunks[:3])
        payload = bytearray(pack(chunk))
        for _ in range(3):
            payload[chance.randrange(min(60, len(payload)))] = chance.randrange(256)
        mangled = unpack(bytes(payload), chunk.depth)
        try:
            outcomes.add("refused" if mangled is None else bool(decoder.decode(mangled)))
        except BadFrame:
            outcomes.add("bad")
        sound.decode(bytes(payload[:200]))
    assert outcomes >= {"refused", "bad", True}
    assert number_of(decoder.decode(chunks[13])) == 13


def test_what_no_decoder_should_see_is_refused(chunks):
    key, plain = chunks[0], chunks[4]
    huge = key.data[:6] + b"\xff\x3f\xff\x3f" + key.data[10:]
    change = msgspec.structs.replace
    assert unpack(pack(key), 0) == unpack(pack(key), SMALL) == key
    for chunk, layer in [
        (change(key, data=huge), 0),
        (change(plain, data=huge), 0),
        (change(key, data=plain.data), 0),
        (change(key, data=key.data + bytes(limits.MAX_CHUNK_BYTES)), 0),
        (change(key, time=float("nan")), 0),
        (change(plain, needs=plain.number), 0),
        (key, 1),
        (key, SOUND),
        (EncodedChunk(1, 0, 0, bytes(5000), is_sound=True), SOUND),
    ]:
        assert unpack(pack(chunk), layer) is None
