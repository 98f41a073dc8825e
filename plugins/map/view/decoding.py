"""Pictures from teammates, decoded within a limit. Safe to call on a worker thread."""

from PySide6.QtCore import QBuffer, QByteArray, Qt
from PySide6.QtGui import QImage, QImageReader

from plugins.map.pictures import picture_format


def decode(data: bytes, max_pixels: int, fit_px: int | None = None) -> QImage | None:
    """Upright, and shrunk to fit a square if one is given. None if unreadable or too large."""
    kind = picture_format(data)
    if kind is None:
        return None
    buffer = QBuffer()
    buffer.setData(data)
    reader = QImageReader(buffer, QByteArray(kind.encode()))
    reader.setAutoTransform(True)
    size = reader.size()
    if not size.isValid() or size.width() * size.height() > max_pixels:
        return None
    if fit_px and max(size.width(), size.height()) > fit_px:
        reader.setScaledSize(size.scaled(fit_px, fit_px, Qt.AspectRatioMode.KeepAspectRatio))
    image = reader.read()
    if image.isNull():
        return None
    formats = QImage.Format.Format_RGB32, QImage.Format.Format_ARGB32_Premultiplied
    return image.convertToFormat(formats[image.hasAlphaChannel()])
