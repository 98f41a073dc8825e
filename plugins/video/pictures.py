"""Pictures on their way in (made upright, square-pixelled and 8-bit) and out (made RGB)."""

import math
import struct
from dataclasses import dataclass
from fractions import Fraction

import av
import av.filter
from av.sidedata.sidedata import Type as SideData
from av.video.reformatter import ColorRange, Colorspace, ColorTrc, VideoReformatter

from . import limits

Size = tuple[int, int]

UNLABELLED = 2
"""FFmpeg's number for a colour space that is not stated."""

_Filters = tuple[tuple[str, str | None], ...]

# High dynamic range is mapped down with one curve and one matrix, because swscale's own mapping
# takes seconds to set up and 100 ms a frame. These are BT.2100's two curves, from signal to nits.
_NITS = {
    ColorTrc.SMPTE2084: "st(0,pow(min(val/maxval,1),1/78.84375));"
    "10000*pow(max(ld(0)-0.8359375,0)/(18.8515625-18.6875*ld(0)),1/0.1593017578)",
    ColorTrc.ARIB_STD_B67: "st(0,val/maxval);1000*pow(if(lt(ld(0),0.5),ld(0)*ld(0)/3,"
    "(exp((ld(0)-0.55991073)/0.17883277)+0.28466892)/12),1.2)",
}
# Paper white is 203 nits. Up to half of that nothing changes; above it, highlights roll off.
_SHOULDER = "st(1,({})/203);maxval*pow(if(lt(ld(1),0.5),ld(1),1-0.25/ld(1)),1/2.4)"
_BT2020_TO_BT709 = "1.661:-0.588:-0.073:0:-0.125:1.133:-0.008:0:-0.018:-0.101:1.119"

# By the signs of the display matrix's four turning terms.
_TURNS: dict[tuple[int, ...], _Filters] = {
    (0, 1, -1, 0): (("transpose", "clock"),),
    (0, -1, 1, 0): (("transpose", "cclock"),),
    (0, 1, 1, 0): (("transpose", "cclock_flip"),),
    (0, -1, -1, 0): (("transpose", "clock_flip"),),
    (-1, 0, 0, -1): (("hflip", None), ("vflip", None)),
    (-1, 0, 0, 1): (("hflip", None),),
    (1, 0, 0, -1): (("vflip", None),),
}


class Upright:
    """Gives what VP8 carries: BT.601 in 8 bits, the right way up, with a bounded area."""

    def __init__(self, lines: int) -> None:
        self._pixels = lines * lines * 16 / 9
        self._reformatter = VideoReformatter()
        self._to_rgb = VideoReformatter()
        self._tone, self._turn = _Chain(), _Chain()

    def __call__(self, frame: av.VideoFrame, pixel_shape: float = 1.0) -> av.VideoFrame:
        turn = _turn_of(frame)
        wide = frame.width * pixel_shape
        scale = min(1.0, math.sqrt(self._pixels / (wide * frame.height)))
        scale = min(scale, limits.MAX_SIDE / max(wide, frame.height))
        width, height = max(1, round(wide * scale)), max(1, round(frame.height * scale))
        # Players take an unlabelled picture to be BT.709 if it is high definition.
        unlabelled_hd = (
            frame.colorspace == UNLABELLED and frame.height >= 720 and not frame.format.is_rgb
        )
        if frame.color_trc in _NITS and not frame.format.is_rgb:
            curve = _SHOULDER.format(_NITS[ColorTrc(frame.color_trc)])
            filters = (
                ("lutrgb", ":".join(f"{channel}='{curve}'" for channel in "rgb")),
                ("colorchannelmixer", _BT2020_TO_BT709),
            )
            rgb = self._to_rgb.reformat(frame, width, height, "bgra", threads=1)
            frame, unlabelled_hd = self._tone(rgb, filters), False
        plain = self._reformatter.reformat(
            frame,
            width,
            height,
            "yuv420p",
            src_colorspace=Colorspace.ITU709 if unlabelled_hd else None,
            dst_colorspace=Colorspace.ITU601,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        return self._turn(plain, turn) if turn else plain


class _Chain:
    """FFmpeg filters in a row, built again only when they or the picture's size change."""

    def __init__(self) -> None:
        self._graph = av.filter.Graph()
        self._built_for: tuple[int, int, _Filters] | None = None

    def __call__(self, frame: av.VideoFrame, filters: _Filters) -> av.VideoFrame:
        if self._built_for != (frame.width, frame.height, filters):
            graph = self._graph = av.filter.Graph()
            self._built_for = (frame.width, frame.height, filters)
            first = graph.add_buffer(
                width=frame.width,
                height=frame.height,
                format=frame.format,
                time_base=Fraction(1, 1000),
            )
            steps = [graph.add(name, argument) for name, argument in filters]
            graph.link_nodes(first, *steps, graph.add("buffersink")).configure()
        self._graph.vpush(frame)
        return self._graph.vpull()


def _turn_of(frame: av.VideoFrame) -> _Filters:
    if not frame.rotation and SideData.DISPLAYMATRIX not in frame.side_data:
        return ()
    a, b, _, c, d = struct.unpack_from("=5i", bytes(frame.side_data[SideData.DISPLAYMATRIX]))
    largest = max(abs(a), abs(b), abs(c), abs(d), 1)
    return _TURNS.get(tuple(round(term / largest) for term in (a, b, c, d)), ())


@dataclass(frozen=True)
class Picture:
    """A decoded frame, and a copy of it that is ready to paint."""

    time: float
    """Wall seconds at capture if live; otherwise seconds into the recording."""
    frame: av.VideoFrame
    rgb: av.VideoFrame

    def rgb32(self) -> bytes:
        """Blue, green, red and 255 for each pixel, with no padding between rows."""
        return self.rgb.to_ndarray().tobytes()


class Painter:
    """Converts for the screen, shrinking on the way so that the window's thread need not."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame, time: float, within: Size | None = None) -> Picture:
        scale = min(1, within[0] / frame.width, within[1] / frame.height) if within else 1
        width, height = max(1, round(frame.width * scale)), max(1, round(frame.height * scale))
        rgb = self._reformatter.reformat(frame, width, height, "bgra", threads=1)
        return Picture(time, frame, rgb)
