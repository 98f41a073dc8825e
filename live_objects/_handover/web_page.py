"""An object's paper form as part of a web page in which nothing runs, or is fetched."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from live_objects._plugin import paper
from live_objects._plugin.page import Page

from .seal import dated

_PICTURE = "picture:"
_SOURCE = re.compile(rf"({paper.SCHEME}|{_PICTURE})\d+")
_LINK = re.compile(r"(https?://|mailto:)", re.IGNORECASE)
_STYLES = """color font-size font-style font-weight font-family margin margin-top margin-bottom
    margin-left text-align text-decoration white-space background-color"""
_STYLED = ("p", "span", "b", "i", "small", "div", "pre", "ul", "ol", "h1", "h2", "h3", "h4")


class StillPage(Page):
    def _as_of(self) -> str:
        return f"as of {dated(self.time)}"

    def picture(self, image: Any) -> str:
        """No finer than a board's picture will be, as a drawing is slow to take in pixels."""
        from PySide6.QtCore import Qt

        width, height = 2 * self.width, 2 * self.height
        if image.width() > width or image.height() > height:
            smooth = Qt.TransformationMode.SmoothTransformation
            image = image.scaled(width, height, Qt.AspectRatioMode.KeepAspectRatio, smooth)
        return super().picture(image)


class WebPage(StillPage):
    """Photos become files: inside a drawing, each would be megabytes of text."""

    def __init__(self, team: Any) -> None:
        super().__init__(team)
        self.pictures: list[Any] = []

    def picture(self, image: Any) -> str:
        self.pictures.append(image)
        return f'<p><img alt="" src="{_PICTURE}{len(self.pictures) - 1}"></p>'

    def finish(self, html: str, pictures: Sequence[str]) -> str:
        """Slow. `pictures` are the paths that were given to its own."""
        import nh3

        clean = nh3.clean(  # a plugin may have forgotten to escape what a teammate wrote
            html,
            tags=nh3.ALLOWED_TAGS - {"map", "area", "nav", "header", "footer"},
            attributes={
                **{tag: {"style"} for tag in _STYLED},
                **{tag: {"colspan", "rowspan", "align"} for tag in ("td", "th")},
                "a": {"href"},
                "img": {"src", "width", "height"},
                "ol": {"style", "start"},
            },
            attribute_filter=self._allowed,
            url_schemes={"http", "https", "mailto", paper.SCHEME[:-1], _PICTURE[:-1]},
            filter_style_properties=set(_STYLES.split()),
        )
        clean = re.sub(
            rf'<img src="{_PICTURE}(\d+)"',
            lambda found: f'<img alt="" class="photo" src="../{quote(pictures[int(found[1])])}"',
            clean,
        )
        clean = clean.replace("<table>", '<div class="wide"><table>')
        return paper.with_svg(clean.replace("</table>", "</table></div>"), self._drawings)

    def _allowed(self, tag: str, attribute: str, value: str) -> str | None:
        if "<" in value:  # `finish` looks for tags as plain text
            return None
        if attribute == "src":
            held = self.pictures if value.startswith(_PICTURE) else self._drawings
            known = _SOURCE.fullmatch(value) and int(value.partition(":")[2][:9]) < len(held)
            return value if known else None
        return None if attribute == "href" and not _LINK.match(value) else value


def encoded(image: Any) -> tuple[bytes, str]:
    """A QImage as a file's content and suffix."""
    from PySide6.QtCore import QBuffer

    kind, buffer = "png" if image.hasAlphaChannel() else "jpg", QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    image.save(buffer, kind, 88 if kind == "jpg" else -1)
    return bytes(buffer.data().data()), f".{kind}"
