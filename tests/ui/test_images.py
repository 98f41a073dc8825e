"""The decoder of teammates' pictures."""

import io
import random
import struct
import zlib
from contextlib import suppress

import pytest
from PIL import Image

from live_objects import MusterError
from ui.kit.images import decode_image


def picture(kind, size=(64, 48), **options):
    file = io.BytesIO()
    Image.new("RGB", size, "red").save(file, kind, **options)
    return file.getvalue()


def test_a_small_file_that_claims_a_vast_picture_is_refused(qapp):
    data = picture("png")
    header = b"IHDR" + struct.pack(">II", 30_000, 30_000) + data[24:29]
    with pytest.raises(MusterError, match="million pixels"):
        decode_image(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:], 100)


def test_a_phones_photo_is_upright(qapp):
    exif = Image.Exif()
    exif[0x112] = 6
    assert decode_image(picture("jpeg", exif=exif), 100).size().toTuple() == (48, 64)


def test_a_long_strip_is_shrunk_but_not_to_nothing(qapp):
    assert decode_image(picture("png", (5000, 2)), 100).size().toTuple() == (100, 1)


def test_a_drawing_is_never_opened(qapp):
    with pytest.raises(MusterError, match="not a PNG"):
        decode_image(b"<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>", 100)


@pytest.mark.no_qt_log  # the decoders describe the damage
@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp", "bmp", "tiff"])
def test_a_damaged_file_gives_a_bounded_picture_or_an_error(qapp, kind):
    chance, whole = random.Random(1), picture(kind)
    assert decode_image(whole, 32).size().toTuple() == (32, 24)
    for _ in range(40):
        data = bytearray(whole[: chance.randint(len(whole) // 2, 2 * len(whole))])
        data[chance.randrange(min(len(data), 160))] = chance.randrange(256)
        with suppress(MusterError):
            assert max(decode_image(bytes(data), 32, 10**6).size().toTuple()) <= 32
