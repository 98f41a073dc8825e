"""A path as a source. What the file holds decides how it is read, as it does when one is added."""

from collections.abc import Mapping
from pathlib import Path

from live_objects import MusterError, name_format
from plugins.feed import instruments, recordings
from plugins.feed.sources.demultiplexer import Demultiplexer
from plugins.feed.sources.file import open_text
from plugins.feed.sources.pipe import Pipe
from plugins.feed.sources.relay import READ_BYTES, Publish, Relay


def open_file(spec: str, options: Mapping[str, str]) -> Publish:
    path = Path(spec).expanduser()
    if not path.exists():
        raise MusterError(
            f"There is no file {spec}. A feed's source is a file, - for standard input, "
            "serial:PORT, udp:PORT, tcp:HOST:PORT, mqtt://HOST/TOPIC, mavlink:udp:PORT, "
            "modbus://HOST, lsl:NAME or laptop."
        )
    if path.is_fifo() or path.is_char_device():
        return Relay(spec, lambda: Pipe(path), Demultiplexer(options))
    try:
        with path.open("rb") as file:
            head = file.read(READ_BYTES)
    except OSError as error:
        raise MusterError(f"Cannot read {path}: {error.strerror or error}.") from None
    kind, recorded = instruments.format_of(path.name, head), recordings.kind_of(head)
    if not (kind or recorded or path.suffix.lower() in (".tlog", *recordings.SUFFIXES)):
        if named := name_format(path.name, head):
            raise MusterError(named)
        return open_text(path, options)
    if options.get("tail"):
        raise MusterError(f"Only lines of text can be followed (--tail), and not {path.name}.")
    if kind and not recorded:
        return instruments.open_file(kind, path, options)
    if path.suffix.lower() == ".tlog" and not recorded:
        from plugins.feed.sources.mavlink_log import open_log

        return open_log(path, options)
    from plugins.feed.recordings import reader

    return reader.open_file(path, options)
