"""Takes off what terminals, loggers and firmware put around a line of readings.

A time or a tag found there is moved into the line, as one more cell or pair, so that every format
reads it as usual.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from plugins.feed.reading.cells import is_value
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.dates import latest_date
from plugins.feed.reading.line_kinds import format_of
from plugins.feed.reading.pairs import TAG

_TIME = "log time"
_MESSAGE = "#\0"  # opens a line of a log that holds no readings
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_GAP = re.compile(r"\x00{4,}")  # what a card holds where the power failed in mid-line

_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[T ]"
_CLOCK = rf"(?:{_DATE})?\d\d?:\d\d:\d\d(?:[.,]\d{{1,9}}(?:,\d{{3}}(?=\]))?)?(?:Z|[-+]\d\d:?\d\d)?"
_MONTH_DAY = r"[A-Z][a-z]{2} [ \d]\d"
_LEVELS = "TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|CRITICAL|FATAL"
_LEVEL = rf"(?:<(?:dbg|inf|wrn|err)>|\[ ?(?:{_LEVELS}|[DIWEV]) ?\]|(?:{_LEVELS})(?=[ :]))"
_TAG = r"(?:\[?(?P<tag>[^\W\d][\w./-]{0,63})\]?: +(?=[^\W\d]|\{))?"
_WORDS = re.compile(r"((?:[^\W\d][\w./-]{0,63}:? ){1,8})(?=[^\W\d][\w./-]{0,63}=)")
_NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"


def _prefixed(found: re.Match[str]) -> str:
    """The rest of the line, with the prefix's time as its first value."""
    said, rest = found.groupdict(""), found.string[found.end() :].strip().lstrip(",;")
    clock = _seconds(said["ms"]) if said.get("ms") else said.get("clock", "")
    clock = clock.replace(",", "") if "." in clock else clock.replace(",", ".")
    if "day" in said:
        clock = f"{latest_date(said['day'], datetime.now(UTC).date())} {clock}".lstrip()
    tag = said.get("tag", "")
    if "tag" in said and (words := _WORDS.match(rest)):
        tag, rest = f"{tag} {words[1].replace(':', '')}".strip(), rest[words.end() :]
    added = {name: value for name, value in ((_TIME, clock), (TAG, tag)) if value}
    rest = _unframed(rest)
    kind = format_of(rest)
    if kind == "nmea":
        return found.string
    if kind == "json":
        return f"{json.dumps(added)[:-1]}, {rest[1:]}" if added else rest
    if kind == "pairs":
        return ", ".join([*map("=".join, added.items()), rest])
    delimiter = next((mark for mark in "\t;," if mark in rest), "")
    values = list(map(is_value, rest.split(delimiter or None)))
    if "tag" in said and not (all(values) if not delimiter else any(values) or " " not in rest):
        return _MESSAGE + found.string
    if not clock:
        return rest
    if not any(values):  # names, or a message
        return f"{_TIME}{delimiter}{rest}" if delimiter else rest
    spaced = not delimiter and " " in rest
    return f'"{clock}" {rest}' if spaced else clock + (delimiter or ",") + rest


def _seconds(milliseconds: str) -> str:
    whole, _, fraction = milliseconds.partition(".")
    return f"{whole[:-3] or 0}.{whole[-3:]:0>3}{fraction}"


def _teleplot(found: re.Match[str]) -> str:
    unit = f" [{found['unit']}]" if found["unit"] else ""
    points = (point.rpartition(":") for point in found["points"].split(";"))
    return "\n".join(
        f"{_TIME}={_seconds(ms)}, " * bool(ms) + f"{found['name']}={value}{unit}"
        for ms, _, value in points
    )


def _listed(found: re.Match[str]) -> str:
    """As in "accel: 0.1, 0.2, 9.8", whose values are named as a JSON array's are."""
    values = re.split(r"[, ]+", found[2])
    return ", ".join(f"{found[1].strip()}/{n}={value}" for n, value in enumerate(values))


def _inside(found: re.Match[str]) -> str:
    return found[found.lastindex or 0].strip()


def _unframed(text: str) -> str:
    return _inside(found) if (found := _FRAME.match(text)) else text


class _Form(NamedTuple):
    pattern: re.Pattern[str]
    plain: Callable[[re.Match[str]], str]
    note: str = ""


def _log(pattern: str, more: str = "") -> _Form:
    note = f"Each line's log prefix is passed over, but for its time.{more}"
    return _Form(re.compile(pattern), _prefixed, note)


_FRAME = re.compile(
    r"\s*(?:\((?![1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?\))([^(),]+,[^()]*)\)"  # not a loss of (1,250)
    r"|\[([^\[\]{},\"]+,[^\[\]{}]*)\]|<([^<>\d,]*[\d,][^<>]*)>|/\*([^*\d,]*[\d,][^*]*)\*/"
    r"|\{([-+.\d][^{}:]*)\}|\$([-+.\d][^$;]*);|b'([^'\\]*)(?:\\r)?(?:\\n)?'"
    r"|([-+.\d]+(?:, ?[-+.\d]+){2,});)\s*$"
)
_FRAMED = "The marks around each line are passed over."
_LIST = rf"(?!\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?\s*$){_NUMBER}(?:, *{_NUMBER}){{2,}}"
_POINT = rf"(?:\d+(?:\.\d+)?:)?{_NUMBER}"
_FORMS = (
    _log(r"[DIWEV] \((?:(?P<ms>\d+)|(?P<clock>[\d:.]+))\) (?P<tag>[^:,=]{1,64}): "),  # ESP-IDF
    _log(r"\[ *(?P<ms>\d+)\]\[[DIWEV]\]\[[^\]]+\] (?P<tag>\w+)\(\): "),  # Arduino on an ESP32
    _log(rf"{_LEVEL} \[(?P<clock>\d+\.\d+)\]:? {_TAG}"),  # ROS
    _log(rf"(?:{_LEVELS}):(?P<tag>[\w.]+):"),  # Python
    _log(rf"(?P<clock>{_CLOCK}) - (?:(?P<tag>[\w.]+) - )?{_LEVEL} - "),
    _log(rf"(?:\[? *(?P<clock>{_CLOCK}|\d+\.\d+(?=\]))\]? +)?{_LEVEL}:? +(?=\D){_TAG}"),  # Zephyr
    _log(rf"\[ *(?P<clock>\d+\.\d+)\] +(?=\D){_TAG}"),  # Linux
    _log(  # syslog
        rf"(?P<day>{_MONTH_DAY}) (?P<clock>{_CLOCK}) (?P<tag>[\w.-]+ [\w./-]+)(?:\[\d+\])?: ",
        " Its dates name no year, so each is taken as the last such day there has been.",
    ),
    _Form(re.compile(rf"\[(?P<clock>{_CLOCK})\] ?"), _prefixed),  # serial terminals
    _Form(re.compile(rf"(?P<clock>{_CLOCK})(?: -> |:? (?=[^\W\d]\w{{0,63}}[:=]|\{{))"), _prefixed),
    _Form(
        re.compile(
            rf">(?P<name>[^:=,]{{1,64}}):(?P<points>{_POINT}(?:;{_POINT})*)"
            r"(?:§(?P<unit>[^|]{1,16}))?(?:\|(?:g|np))?\s*$"
        ),
        _teleplot,
    ),
    _Form(_FRAME, _inside, _FRAMED),
    _Form(re.compile(rf"([^\W\d][\w /-]{{0,63}})[:=] *({_LIST})\s*$"), _listed),
)
_MAY_BE_DRESSED = re.compile(
    r"\s*[\[(<>$]|/\*|b'|\{[^\"]|[A-Z]+[ :]|[-/.\dT ]{1,14}:[-+\d:.,Z]+ |[-+., \d]+;\s*$"
    rf"|{_MONTH_DAY} |[^\W\d][\w /-]*[:=][-+., \deE]+$"
).match


def plain_line(text: str, delimiter: str = "") -> str:
    """What a line holds, for judging a format. If it holds several rows, this is the last."""
    if not text.isprintable():
        text = _GAP.split(_COLOURS.sub("", text).rstrip("\0"))[-1]
    return _undressed(_stripped(text, delimiter))[0].rpartition("\n")[2]


def is_framed(text: str) -> bool:
    return bool(_FRAME.match(text))


def plain_lines(
    lines: Iterable[tuple[int, str]], context: ParseContext
) -> Iterator[tuple[int, str]]:
    """Each row that the numbered lines hold. What is left out is noted, or counted."""
    for line in lines:
        number, text = line
        stray = not text.isprintable() and _CONTROLS.search(text)
        if not stray and not _MAY_BE_DRESSED(text):
            yield line
            continue
        for part in _without_controls(number, text, context) if stray else (text,):
            plain, note = _undressed(part)
            if plain.startswith(_MESSAGE):
                context.count("log message{s} passed over", number, part, "no readings")
                continue
            if note:
                context.note(note)
                context.framed |= note == _FRAMED
            yield from ((number, row) for row in plain.split("\n"))


def _undressed(text: str) -> tuple[str, str]:
    for form in _FORMS if _MAY_BE_DRESSED(text) else ():
        if found := form.pattern.match(text):
            return form.plain(found), form.note
    return text, ""


def _stripped(text: str, delimiter: str) -> str:
    """Without control bytes, unless the user says that one is the separator."""
    return _CONTROLS.sub(lambda found: found[0] * (found[0] == delimiter), text)


def _without_controls(number: int, text: str, context: ParseContext) -> list[str]:
    """The line, or the two that a gap divides."""
    if _COLOURS.search(text):
        context.note("Colour codes are passed over.")
        text = _COLOURS.sub("", text)
    parts = [_stripped(part, context.option("delimiter")) for part in _GAP.split(text)]
    if parts != [text]:
        why = "the rest of the line is read"
        context.count("line{s} with stray control bytes", number, text, why)
    return [part for part in parts if part.strip()]
