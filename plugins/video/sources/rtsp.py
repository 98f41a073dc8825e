"""A network camera. If it goes away, it is tried again until it returns."""

from collections.abc import Mapping
from functools import partial
from urllib.parse import quote

import av
from av.container import InputContainer

from live_objects import Address, MusterError

from .. import limits
from ..broadcast import Capture, Publish, publisher
from ..media_file import frames_despite_damage, picture_stream, pixel_shape
from ..sink import EncoderSink
from .clock import DeviceClock

_TIMEOUT_S = 8.0
_RETRY_S = 1.0
_FORM = "rtsp://NAME:PASSWORD@HOST/PATH"
_OPTIONS = {
    "rtsp_flags": "prefer_tcp",
    "analyzeduration": "1000000",
    "protocol_whitelist": "rtsp,rtsps,rtp,srtp,tcp,udp,tls",
}


def open_rtsp(spec: str, options: Mapping[str, str]) -> Publish:
    address = Address.parse(spec, _FORM)
    container = _connect(address)
    has_sound = bool(container.streams.audio) and not options.get("mute")
    label = "Network camera with sound" if has_sound else "Network camera"
    publish = publisher(Capture(label, [partial(_relay, address, container)], has_sound), options)
    # In place of the address, where some cameras want their password in the path or the query.
    publish.label = f"the camera at {address.host}"  # type: ignore[attr-defined]
    return publish


def _connect(address: Address) -> InputContainer:
    host = address.host
    name, password = quote(address.name, safe=""), quote(address.password, safe="")
    login = f"{name}:{password}@" if name or password else ""
    url = f"{address.scheme}://{login}{address.place}{address.path}"
    try:
        container = av.open(
            url, container_options=_OPTIONS, timeout=_TIMEOUT_S, metadata_errors="replace"
        )
    except av.FFmpegError as error:
        # FFmpeg's own message would repeat the address, password and all.
        if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
            advice = f"refused the name or password. Write them as {_FORM}"
        elif isinstance(error, av.error.HTTPNotFoundError):
            advice = "has no stream at that path. Look up the path in the camera's manual"
        else:
            advice = "does not answer. Check the address, and that the camera is on this network"
        raise MusterError(f"The camera at {host} {advice}.") from None
    stream = picture_stream(container)
    if stream is None or stream.codec_context is None:
        container.close()
        raise MusterError(f"The camera at {host} sends no picture that can be read.")
    stream.codec_context.options = {"max_pixels": str(limits.MAX_FILE_PIXELS)}
    return container


def _relay(address: Address, container: InputContainer | None, sink: EncoderSink) -> None:
    while True:
        if container is not None:
            with container:
                _pass_on(container, sink)
            if not sink.stopped.is_set():
                sink.report("The camera has stopped answering. Trying again…")
        if sink.stopped.wait(_RETRY_S):
            return
        try:
            container = _connect(address)
            sink.report("The camera is back")
        except MusterError:
            container = None


def _pass_on(container: InputContainer, sink: EncoderSink) -> None:
    picture = picture_stream(container)
    assert picture is not None
    clock = DeviceClock()
    for frame in frames_despite_damage(container, picture, *container.streams.audio[:1]):
        if sink.stopped.is_set():
            return
        # Only pictures set the clock. A camera's sound often arrives well ahead of them, and by
        # its time every picture would look stale, and be skipped.
        if isinstance(frame, av.AudioFrame):
            sink.sound(frame, clock.beside(frame.time))
        elif not frame.is_corrupt:
            sink.picture(frame, clock.place(frame.time), pixel_shape(picture))
