"""XML as devices write it, parsed within bounds.

Tags lose their prefixes and case, since devices often leave namespaces undeclared. Entities are
refused. A file that stops early, as when a battery dies, gives all that is whole. An & or a < that
was left unescaped is text.
"""

import html
import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from live_objects import LimitExceeded, MusterError
from plugins.map import limits
from plugins.map.formats.result import ImportResult, check_points, xml_safe

# Programs write the two commonest declarations whatever the bytes are, so those say nothing.
_DECLARED = re.compile(rb"""(?i)\s*<\?xml[^>]{0,80}encoding=["'](?!utf|iso-8859-1["'])([\w-]+)""")
_UNESCAPED = re.compile(
    r"(?s)<!\[CDATA\[.*?(?:]]>|\Z)|<!--.*?(?:-->|\Z)"  # where anything goes
    r"|(&(?!#[0-9]+;|#x[0-9a-fA-F]+;|(?:amp|lt|gt|quot|apos);)(?:\w{2,8};)?|<(?=[\s\d=]))"
)
_ENDS_EARLY = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


def text_of(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def parse(data: bytes, result: ImportResult) -> Element:
    _check_elements(data.count(b"<") // 2)  # at once, before they are built
    declared = _DECLARED.match(data)
    text = result.decode(data, declared[1].decode() if declared else "")
    builder = TreeBuilder()
    unclosed: list[Element] = []
    count = points = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count, points
        count += 1
        if "lat" in attributes:  # a point of GPX, refused before the whole tree is built
            check_points(points := points + 1)
        if len(unclosed) == limits.XML_DEPTH:
            raise LimitExceeded(f"Its XML is nested more than {limits.XML_DEPTH} deep.")
        _check_elements(count)
        unclosed.append(builder.start(tag.rpartition(":")[2].lower(), attributes))

    def refuse_declaration(*_: object) -> None:
        raise MusterError("It declares XML entities or defaults, which are unsafe to expand.")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: builder.end(unclosed.pop().tag)
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse_declaration
    try:
        parser.Parse(_escaped(xml_safe(text).lstrip(), result), True)
    except expat.ExpatError as error:
        if error.code not in _ENDS_EARLY or not unclosed:
            raise MusterError(
                f"Its XML is broken at line {error.lineno}: {expat.ErrorString(error.code)}."
            ) from None
        result.remark(f"The file is cut short at line {error.lineno}; read up to there")
        return unclosed[0]  # text that was cut never reached its element
    return builder.close()


def _escaped(text: str, result: ImportResult) -> str:
    def escape(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        result.remark(f"An “{found[1][0]}” that XML does not allow there was read as text")
        return html.escape(html.unescape(found[1]))  # &eacute; is HTML's, and is what was meant

    return _UNESCAPED.sub(escape, text)


def _check_elements(count: int) -> None:
    if count > limits.XML_ELEMENTS:
        raise LimitExceeded(f"It has over {limits.XML_ELEMENTS:,} XML elements. Split it up.")
