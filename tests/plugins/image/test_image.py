import struct
import zlib

import pytest
from PySide6.QtGui import QColor, QImage

from live_objects import MusterError
from live_objects.testing import until
from plugins.image.view import decode
from tests.plugins.editing import added, type_text, written


def picture(path, colour):
    image = QImage(64, 48, QImage.Format.Format_RGB32)
    image.fill(colour)
    assert image.save(str(path))
    return path.read_bytes()


def middle(view):
    return view.grab().toImage().pixelColor(view.rect().center())


async def test_an_image_arrives_unchanged_is_shown_and_is_replaced(crew, show, tmp_path):
    data = picture(tmp_path / "a.png", "red")
    image = await added(crew, tmp_path / "no suffix", data)
    view = show(image)
    await until(lambda: middle(view) == QColor("red"))
    assert await written(image) == data
    assert image.file_name == "no suffix.png"
    mine = await crew[0].get(image.id)
    picture(tmp_path / "b.bmp", "blue")
    await mine.load(tmp_path / "b.bmp")
    await until(lambda: middle(view) == QColor("blue"))
    type_text(view.caption, "Boot print\n")
    await crew.settle()
    assert mine.caption == "Boot print"


async def test_a_damaged_image_says_so_and_keeps_its_bytes(crew, show, tmp_path):
    data = picture(tmp_path / "a.png", "red")[:12]
    image = await added(crew, tmp_path / "a.png", data)
    view = show(image)
    await until(lambda: "damaged" in view.message())
    await image.save(tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == data


async def test_a_drawing_is_not_an_image(crew, tmp_path):
    (tmp_path / "a.png").write_text("<svg xmlns='http://www.w3.org/2000/svg'/>")
    with pytest.raises(MusterError, match="not a PNG"):
        await crew[0].add(tmp_path / "a.png", type="image")


def test_a_small_file_that_claims_a_vast_picture_is_refused(qapp, tmp_path):
    data = picture(tmp_path / "a.png", "red")
    header = b"IHDR" + struct.pack(">II", 30_000, 30_000) + data[24:29]
    with pytest.raises(MusterError, match="million pixels"):
        decode(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


def test_a_phones_photo_is_shown_upright(qapp, tmp_path):
    data = picture(tmp_path / "a.jpg", "red")
    turned = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
    shown = decode(data[:2] + b"\xff\xe1" + struct.pack(">H", len(turned) + 2) + turned + data[2:])
    assert (shown.width(), shown.height()) == (48, 64)
