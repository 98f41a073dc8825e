"""What a user can change about how readings are taken in. Each is a flag and a dialog field."""

import re

from live_objects import ENCODING, SEPARATORS, Option

LINES = [
    Option(
        "delimiter",
        "Separator",
        help="What separates the cells of a line",
        choices=tuple(SEPARATORS),
    ),
    Option(
        "decimal", "Decimal mark", help="Whether a half is 0.5 or 0,5", choices=("point", "comma")
    ),
    Option("header", "Names on line", help="The line with the columns' names, or none"),
    Option("names", "Column names", help="Column names of your own, such as: time,thrust (N)"),
    Option(
        "time",
        "Time column",
        help="The time column's name or number; date+time for two; each; or none",
    ),
    Option(
        "time-unit",
        "Time unit",
        help="What a numeric time counts",
        choices=("s", "ms", "us", "ns", "min", "h", "days"),
    ),
    Option(
        "dates",
        "Date order",
        help="How to read 11/05/19",
        choices=("day-first", "month-first", "year-first"),
    ),
    Option("zone", "Time zone", help="For times that name none: UTC, local, +01:00, Europe/Prague"),
    Option(
        "missing",
        "Missing-value marks",
        help="What stands for no reading, such as -200,ERR; or none",
    ),
    Option(
        "numbers",
        "Read as numbers",
        help="Columns whose leading zeros mean nothing, such as heading,depth; or all",
    ),
    Option(
        "coordinates",
        "Coordinates",
        help="What lat and lon hold: 46.1055, 4606.33 (ddmm) or 461055000 (e7)",
        choices=("degrees", "ddmm", "e6", "e7", "semicircles", "radians"),
    ),
    Option("device", "Device column", help="The column that says whose row it is; or none"),
    ENCODING,
]
PACE = Option("pace", "At its recorded pace", help="Replay the file as if live", flag=True)
SPEED = Option("speed", "Replay speed", help="Replay this many times faster than recorded")
TAIL = Option("tail", "Keep reading as it grows", help="Follow a file being written", flag=True)
AGAIN = Option(
    "again",
    "Repeat rows that the feed already has",
    help="Publish rows that the feed already has",
    flag=True,
)
BAUD = Option(
    "baud",
    "Baud rate",
    help="Bits a second: 115200, or 57600 for MAVLink, unless set; most GPS use 4800 or 9600",
)
INTERVAL = Option(
    "interval",
    "Seconds between readings",
    help="Seconds between readings of the laptop or of a Modbus device; 1 unless set",
)
REGISTERS = Option(
    "registers",
    "Registers",
    help="What to read from a Modbus device, such as: temp (°C)=holding:0:int16*0.1, pump=coil:3",
    blank="temp (°C)=holding:0:int16*0.1, pump=coil:3",
)
WORD_ORDER = Option(
    "word-order",
    "Word order",
    help="Which word of a Modbus device's 32-bit and 64-bit values comes first",
    choices=("high-first", "low-first", "BADC", "DCBA"),
    blank="Show me both readings first",
)
MESSAGES = Option(
    "messages",
    "Messages",
    help="Only these MAVLink messages, such as ATTITUDE,GLOBAL_POSITION_INT",
    blank="All",
)
REQUEST_RATE = Option(
    "request-rate",
    "Readings a second to ask for",
    help="Ask a MAVLink vehicle to send this many times a second; else it is sent nothing",
    blank="Only listen",
)


def names_serial_port(spec: str) -> bool:
    return bool(re.match(r"serial:|COM\d+$|/dev/(?:tty.|cu\.|pts/|serial|rfcomm)", spec))
