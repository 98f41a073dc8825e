"""The one decoder for pictures that teammates share. It may be called on a worker thread."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QBuffer, QByteArray, QSize, Qt
from PySide6.QtGui import QImage, QImageReader

from live_objects import MusterError

# A small file can claim a vast picture. This many pixels take 256 MB while they are decoded.
MAX_PIXELS = 64_000_000
# Pixels only: a drawing format such as SVG can name files on the disk of whoever shows it.
_FORMATS = (b"png", b"jpeg", b"webp", b"gif", b"bmp", b"tiff")


def decode_image(data: bytes, fit_px: int, max_pixels: int = MAX_PIXELS, page: int = 0) -> QImage:
    """The picture, upright and shrunk to fit a square, or a MusterError that says why not."""
    with _opened(data) as reader:
        if page and not reader.jumpToImage(page):
            raise MusterError("Its file is damaged.")
        return _read(reader, fit_px, max_pixels)


def count_pages(data: bytes) -> int:
    """Only a TIFF has several. The frames of an animation are not pages."""
    with _opened(data) as reader:
        return max(1, reader.imageCount()) if reader.format() == QByteArray(b"tiff") else 1


@contextmanager
def _opened(data: bytes) -> Iterator[QImageReader]:
    buffer, reader = QBuffer(), QImageReader()
    buffer.setData(data)
    buffer.open(QBuffer.OpenModeFlag.ReadOnly)
    reader.setAutoDetectImageFormat(False)
    reader.setAutoTransform(True)
    try:
        for kind in _FORMATS:
            buffer.seek(0)
            reader.setDevice(buffer)
            reader.setFormat(QByteArray(kind))
            if reader.canRead():
                yield reader
                return
    finally:
        # A decoder touches its buffer as it closes, and Python may free the buffer first.
        reader.setFileName("")
    raise MusterError("It is not a PNG, JPEG, GIF, WebP, BMP or TIFF picture.")


def _read(reader: QImageReader, fit_px: int, max_pixels: int) -> QImage:
    size = reader.size()
    if size.width() * size.height() > max_pixels:
        raise MusterError(f"It has over {max_pixels // 10**6} million pixels.")
    if max(size.width(), size.height()) > fit_px:
        fitted = size.scaled(fit_px, fit_px, Qt.AspectRatioMode.KeepAspectRatio)
        reader.setScaledSize(fitted.expandedTo(QSize(1, 1)))
    if size.isEmpty() or (picture := reader.read()).isNull():
        raise MusterError("Its file is damaged.")
    # These two are drawn without a conversion at every paint.
    formats = QImage.Format.Format_RGB32, QImage.Format.Format_ARGB32_Premultiplied
    return picture.convertToFormat(formats[picture.hasAlphaChannel()])
