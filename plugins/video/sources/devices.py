"""Cameras, screens, windows and microphones, through FFmpeg's devices for each system."""

import errno
import os
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.device import enumerate_input_devices
from av.video.reformatter import Colorspace

from live_objects import MusterError

from ..broadcast import Capture, Publish, publisher
from ..options import Quality
from ..pictures import UNLABELLED
from ..sink import EncoderSink
from . import x11
from .clock import DeviceClock

_SYSTEM: str = sys.platform
_CAMERA_DRIVER = {"darwin": "avfoundation", "win32": "dshow"}.get(_SYSTEM, "v4l2")
_SILENT_S = 5.0
_REDRAW_S = 0.3
"""For a window to paint the parts of it that were covered."""


def open_camera(spec: str, options: Mapping[str, str]) -> Publish:
    quality = Quality.chosen(options)
    name = spec if spec.startswith("/") else _find("camera", "video", spec.partition(":")[2])
    address = {"darwin": f"{name}:none", "win32": f"video={name}"}.get(_SYSTEM, name)
    rate = {"framerate": f"{quality.fps:g}"}
    size = {"video_size": f"{round(quality.lines * 16 / 9)}x{quality.lines}"}
    # Over USB 2, most cameras reach full rate only as JPEG. Each try asks for less than the last.
    jpeg = [rate | size | {"input_format": "mjpeg"}] if _CAMERA_DRIVER == "v4l2" else []
    camera = _open("camera", _CAMERA_DRIVER, address, *jpeg, rate | size, {"framerate": "30"}, {})
    return _share("Camera", camera, options)


def open_screen(spec: str, options: Mapping[str, str]) -> Publish:
    which = spec.partition(":")[2] or "1"
    if not which.isdecimal() or not int(which):
        raise MusterError("Write screen, or screen:2 for the second one.")
    rate = {"framerate": f"{Quality.chosen(options).fps:g}"}
    if _SYSTEM == "darwin":
        address = f"Capture screen {int(which) - 1}:none"
        screen = _open("screen", "avfoundation", address, rate | {"capture_cursor": "1"})
    elif _SYSTEM == "win32":
        if int(which) > 1:
            raise MusterError("On Windows, screen shares all screens. Or share window:TITLE.")
        screen = _open("screen", "gdigrab", "desktop", rate)
    else:
        display = _x_display()
        monitors = x11.monitors(display)
        if int(which) > len(monitors):
            raise MusterError(f"There is no screen {which}: this computer has {len(monitors)}.")
        x, y, width, height = monitors[int(which) - 1]
        area = {"x": str(x), "y": str(y), "video_size": f"{width}x{height}"}
        screen = _open("screen", "x11grab", display, rate | area)
    return _share("Screen", screen, options)


def open_window(spec: str, options: Mapping[str, str]) -> Publish:
    title = spec.partition(":")[2]
    rate = {"framerate": f"{Quality.chosen(options).fps:g}"}
    if _SYSTEM == "darwin":
        raise MusterError("On macOS a single window cannot be shared. Share the screen.")
    if _SYSTEM == "win32":
        return _share("Window", _open("window", "gdigrab", f"title={title}", rate), options)
    display = _x_display()
    windows = x11.windows(display)
    found = [key for key, name in windows.items() if name == title] or [
        key for key, name in windows.items() if title and title.casefold() in name.casefold()
    ]
    if len(found) != 1:
        # Guessing could show the team the wrong window.
        titles = ", ".join(f"“{windows[key]}”" for key in found or windows) or "none"
        problem = "Several windows have" if found else "No window has"
        raise MusterError(f"{problem} “{title}” in the title. Choose from: {titles}.")
    reopen = partial(_open, "window", "x11grab", display, rate | {"window_id": str(found[0])})
    window = reopen()

    def size() -> tuple[int, int] | None:
        return x11.window_size(display, found[0])

    def share_apart(sink: EncoderSink) -> None:
        window.close()  # it only proved that a grab works, and holds a picture from before
        with x11.drawn_apart(display, found[0]):
            wait_s = _REDRAW_S
            while not sink.stopped.wait(wait_s):
                if size() is None:
                    raise MusterError("The shared window was closed or hidden.")
                grab, wait_s = reopen(), 0.2
                with suppress(MusterError):  # Shrinking a window breaks the grab too.
                    _capture(grab, "window", sink, shape=size)

    return _share("Window", window, options, share_apart)


def _share(
    label: str,
    device: InputContainer,
    options: Mapping[str, str],
    track: Callable[[EncoderSink], None] | None = None,
) -> Publish:
    tracks = [track or partial(_capture, device, label.lower())]
    if wanted := options.get("microphone", "").strip():
        try:
            tracks.append(partial(_capture, _open_microphone(wanted), "microphone"))
        except MusterError:
            device.close()
            raise
        label += " and microphone"
    return publisher(Capture(label, tracks, has_sound=bool(wanted)), options)


def _open_microphone(wanted: str) -> InputContainer:
    if _SYSTEM == "darwin":
        return _open("microphone", "avfoundation", f"none:{wanted}", {})
    if _SYSTEM == "win32":
        name = _find("microphone", "audio", "" if wanted == "default" else wanted)
        return _open("microphone", "dshow", f"audio={name}", {"audio_buffer_size": "20"})
    # The wheel's ALSA library looks for its settings where it was built.
    if Path("/usr/share/alsa/alsa.conf").exists():
        os.environ.setdefault("ALSA_CONFIG_DIR", "/usr/share/alsa")
    return _open("microphone", "alsa", wanted, {}, {"channels": "1"})


def _find(what: str, media: str, wanted: str) -> str:
    """The system's name for a device given by number, by part of its name, or not at all."""
    try:
        listed = enumerate_input_devices(_CAMERA_DRIVER)
    except (av.FFmpegError, OSError, ValueError):
        listed = []
    devices = [device for device in listed if media in (device.media_types or [media])]
    if _CAMERA_DRIVER == "v4l2":
        devices.sort(key=lambda device: (len(device.name), device.name))
    if not devices:
        if _SYSTEM == "darwin":
            return str(int(wanted) - 1) if wanted.isdecimal() else wanted or "default"
        raise MusterError(f"No {what} was found. Plug one in, and check that you may use it.")
    for number, device in enumerate(devices, 1):
        named = not wanted.isdecimal() and wanted.casefold() in device.description.casefold()
        if named or wanted == str(number):
            return device.name
    choices = ", ".join(f"{n}: {device.description}" for n, device in enumerate(devices, 1))
    raise MusterError(f"There is no {what} “{wanted}”. Choose from {choices}.")


def _x_display() -> str:
    if os.environ.get("XDG_SESSION_TYPE") == "wayland":
        raise MusterError("The screen cannot be shared under Wayland. Log in to an X11 session.")
    if not os.environ.get("DISPLAY"):
        raise MusterError("There is no screen to share: DISPLAY is not set.")
    return os.environ["DISPLAY"]


def _open(what: str, driver: str, address: str, *tries: dict[str, str]) -> InputContainer:
    if driver not in av.formats_available and driver != "v4l2":
        raise MusterError(f"This build of FFmpeg cannot capture a {what}: it lacks {driver}.")
    code = None
    for settings in tries:
        try:
            # A small probe, or the first second is read ahead and arrives late.
            return av.open(address, format=driver, container_options=settings | {"probesize": "32"})
        except av.FFmpegError as error:
            code = error.errno
    raise MusterError(
        {
            errno.EBUSY: f"The {what} is busy. Close the other program that is using it.",
            errno.ENOENT: f"There is no {what} at {address}. Check that it is plugged in.",
            errno.EACCES: f"You may not use the {what}. Allow it in the system's settings "
            "(on Linux, join the video or audio group).",
        }.get(
            code or 0,
            f"The {what} cannot be opened. Check that it is there, that no other program "
            "is using it, and that the system lets Muster use it.",
        )
    )


def _capture(
    device: InputContainer, what: str, sink: EncoderSink, shape: Callable[[], object] = lambda: None
) -> None:
    """Feeds the sink until it stops, or until `shape`, which is asked once a second, changes."""
    with device:
        clock, first_shape = DeviceClock(), shape()
        heard_at = asked_at = time.monotonic()
        while time.monotonic() - heard_at < _SILENT_S:
            try:
                for packet in device.demux():
                    heard_at = time.monotonic()
                    if sink.stopped.is_set():
                        return
                    _pass_on(packet, clock, sink)
                    if heard_at - asked_at > 1:
                        asked_at = heard_at
                        if shape() != first_shape:
                            return
                break
            except av.error.BlockingIOError:  # AVFoundation's way to say "not yet"
                if sink.stopped.wait(0.005):
                    return
            except av.FFmpegError:
                break
    raise MusterError(f"The {what} stopped. Check that it is still there, and share it again.")


def _pass_on(packet: Any, clock: DeviceClock, sink: EncoderSink) -> None:
    at = clock.place(None if packet.pts is None else float(packet.pts * packet.time_base))
    if not (sink.wants_pictures or sink.wants_sound):
        return
    try:
        frames = packet.decode()
    except av.FFmpegError:
        return  # Cameras often begin with a broken JPEG.
    for frame in frames:
        if isinstance(frame, av.AudioFrame):
            sink.sound(frame, at)
        else:
            if frame.colorspace == UNLABELLED and not frame.format.is_rgb:
                frame.colorspace = Colorspace.ITU601  # Webcams use it at every size.
            sink.picture(frame, at)
