"""Sensor feeds: rows of readings over time, from files, devices and scripts."""

from live_objects import Plugin, Reader, Source, View, Writer
from plugins.feed import instruments, options, recordings
from plugins.feed.model import Feed
from plugins.feed.reading.formats import fits

plugin = Plugin(
    types=[Feed],
    views=[
        View.of_port(
            "series",
            "Plot",
            "plugins.feed.views.plot:PlotView",
            paper="plugins.feed.views.paper:plot",
        ),
        View.of_port(
            "series",
            "Readout",
            "plugins.feed.views.readout:ReadoutView",
            paper="plugins.feed.views.paper:latest",
        ),
        View.of_port(
            "series",
            "Gauge",
            "plugins.feed.views.gauge:GaugeView",
            paper="plugins.feed.views.paper:latest",
        ),
        View.of_port(
            "series",
            "Table",
            "plugins.feed.views.table:RowsView",
            paper="plugins.feed.views.paper:rows",
        ),
        *(
            View.of_port("series", label, view, paper=f"{view}.paper")
            for label, view in (
                ("XY", "plugins.feed.views.xy:XYView"),
                ("Spectrum", "plugins.feed.views.spectrum:SpectrumView"),
                ("States", "plugins.feed.views.states:StatesView"),
            )
        ),
    ],
    readers=[
        # First, as it takes a file that no reader recognises.
        Reader(
            "feed",
            "Sensor log",
            "plugins.feed.sources.file:read",
            suffixes=(".csv", ".tsv", ".dat", ".txt", ".log", ".nmea", ".jsonl", ".ndjson", ".lvm"),
            fits=fits,
            options=options.LINES,
        ),
        *instruments.READERS,
        recordings.READER,
        Reader(
            "feed",
            "MAVLink log",
            "plugins.feed.sources.mavlink_log:read",
            suffixes=(".tlog",),
            fits=lambda name, head: 0.9 * (name.lower().endswith(".tlog") and head[:1] == b"\0"),
            options=[options.MESSAGES],
        ),
    ],
    writers=[
        Writer("feed", "csv", ".csv", "plugins.feed.export:write_csv"),
        Writer.of_port("series", "csv", ".csv", "plugins.feed.export:write_csv"),
        *instruments.WRITERS,
    ],
    sources=[
        Source(
            "feed",
            "Serial port",
            "plugins.feed.sources.serial_port:open_port",
            example="serial:/dev/ttyUSB0",
            matches=options.names_serial_port,
            options=[options.BAUD, *options.LINES],
        ),
        *(
            Source(
                "feed",
                f"UDP, from {whom}",
                "plugins.feed.sources.udp:open_udp",
                example=example,
                matches=lambda spec: spec.startswith("udp:"),
                options=options.LINES,
            )
            for whom, example in (
                ("this laptop", "udp:9870"),
                ("anybody on the network", "udp:0.0.0.0:9870"),
            )
        ),
        Source(
            "feed",
            "MQTT",
            "plugins.feed.sources.mqtt:open_broker",
            example="mqtt://HOST/sensors/#",
            matches=lambda spec: spec.startswith(("mqtt:", "mqtts:")),
            options=options.LINES,
        ),
        Source(
            "feed",
            "TCP",
            "plugins.feed.sources.tcp:open_tcp",
            example="tcp:HOST:PORT",
            matches=lambda spec: spec.startswith("tcp:"),
            options=options.LINES,
        ),
        *(
            Source(
                "feed",
                f"MAVLink, {how}",
                "plugins.feed.sources.mavlink:open_vehicle",
                example=f"mavlink:{example}",
                matches=lambda spec: spec.startswith("mavlink:"),
                options=[options.MESSAGES, *more],
            )
            for how, example, more in (
                ("by UDP from this laptop", "udp:14550", []),
                ("by UDP from anybody on the network", "udp:0.0.0.0:14550", []),
                ("by TCP", "tcp:HOST:5760", [options.REQUEST_RATE]),
                ("by serial port", "serial:/dev/ttyUSB0", [options.BAUD, options.REQUEST_RATE]),
            )
        ),
        Source(
            "feed",
            "Modbus TCP",
            "plugins.feed.sources.modbus:open_device",
            example="modbus://HOST:502/1",
            matches=lambda spec: spec.startswith("modbus:"),
            options=[options.REGISTERS, options.WORD_ORDER, options.INTERVAL],
        ),
        Source(
            "feed",
            "Lab Streaming Layer",
            "plugins.feed.sources.lsl:open_stream",
            example="lsl:NAME",
            matches=lambda spec: spec.partition(":")[0] == "lsl",
        ),
        Source(
            "feed",
            "This laptop",
            "plugins.feed.sources.laptop:open_laptop",
            example="laptop",
            matches=lambda spec: spec == "laptop",
            options=[options.INTERVAL],
        ),
        Source(
            "feed",
            "Standard input",
            "plugins.feed.sources.pipe:open_standard_input",
            example="-",
            matches=lambda spec: spec == "-",
            options=options.LINES,
        ),
        instruments.SOURCE,
        recordings.SOURCE,
        Source(
            "feed",
            "MAVLink log",
            "plugins.feed.any_file:open_file",
            example="flight.tlog",
            matches=lambda spec: spec.lower().endswith(".tlog"),
            browse=True,
            options=[options.MESSAGES, options.AGAIN],
        ),
        Source(
            "feed",
            "Log file",
            "plugins.feed.any_file:open_file",
            example="log.csv",
            matches=lambda spec: True,
            browse=True,
            options=[options.PACE, options.SPEED, options.TAIL, options.AGAIN, *options.LINES],
        ),
    ],
)

__all__ = ["Feed", "plugin"]
