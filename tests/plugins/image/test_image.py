import pytest
from PIL import Image as Pillow
from PySide6.QtGui import QColor, QImage

from live_objects import MusterError
from live_objects.testing import LoneTile, until
from plugins.image.model import read
from plugins.image.view import ImageView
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


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.png", "RGBA", {}),
        ("a.jpg", "RGB", {}),
        ("cmyk.jpeg", "CMYK", {}),
        ("a.gif", "P", {}),
        ("a.webp", "RGB", {}),
        ("a.bmp", "RGB", {}),
        ("plain.tif", "RGB", {}),
        ("lzw.tiff", "RGB", {"compression": "tiff_lzw"}),
    ],
)
async def test_every_promised_format_is_shown(crew, show, tmp_path, name, mode, options):
    Pillow.new("RGB", (64, 48), "red").convert(mode).save(tmp_path / name, **options)
    view = show(await added(crew, tmp_path / name, (tmp_path / name).read_bytes()))
    await until(lambda: middle(view).red() > 240 and middle(view).green() < 20)


async def test_a_picture_with_several_pages_says_so_and_turns_them(crew, show, tmp_path):
    first, *rest = (Pillow.new("RGB", (64, 48), colour) for colour in ("red", "blue", "lime"))
    first.save(path := tmp_path / "scan.tiff", save_all=True, append_images=rest)
    assert read(path, {}).notes == ["Read as a TIFF image of 3 pages."]
    view = show(image := await added(crew, path, path.read_bytes()))
    await until(lambda: middle(view) == QColor("red"))
    assert (view.pager.words.text(), view.pager.back.isEnabled()) == ("Page 1 of 3", False)
    for colour in ("blue", "lime"):
        view.pager.on.click()
        await until(lambda colour=colour: middle(view) == QColor(colour))
    assert (view.pager.words.text(), view.pager.on.isEnabled()) == ("Page 3 of 3", False)
    picture(tmp_path / "b.png", "red")
    await (await crew[0].get(image.id)).load(tmp_path / "b.png")
    await until(lambda: middle(view) == QColor("red"))
    assert view.pager.isHidden()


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


async def test_a_half_typed_caption_waits_and_one_written_meanwhile_is_shown(crew, show, tmp_path):
    image = await added(crew, tmp_path / "a.png", picture(tmp_path / "a.png", "red"))
    view = show(image)
    type_text(view.caption, "Boot")
    with LoneTile(image.team, view.lone_tile.private) as tile:
        view.lone_tile.close()
        view = ImageView(image, tile)
        crew.partition([0], [1])
        (await crew[0].get(image.id)).caption = "Glove"
        type_text(view.caption, " print\n")
        crew.heal()
        await until(view.rivals.text)
        shown = {view.caption.text(), view.rivals.text().removeprefix("Also captioned: ")}
        assert (shown, dict(tile.private)) == ({"Boot print", "Glove"}, {})


async def test_a_large_image_is_copied_at_its_full_size(crew, show, tmp_path, qapp):
    Pillow.new("RGB", (4000, 40), "red").save(tmp_path / "a.png")
    view = show(await added(crew, tmp_path / "a.png", (tmp_path / "a.png").read_bytes()))
    await until(lambda: view.picture)
    next(action for action in view.actions() if action.text() == "Copy the image").trigger()
    await until(lambda: qapp.clipboard().image().width() == 4000)
    qapp.clipboard().clear()
