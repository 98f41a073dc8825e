"""A small zipped file that would fill the memory is refused, quickly and in few bytes."""

import struct
import subprocess
import sys
import zipfile
import zlib
from functools import cache

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")

_DATA_CAP_BYTES = 3 << 30  # reserved, which is far more than is ever touched
_PEAK_MB = 600
_CPU_S = 10

# Real commands, one after another in one capped process, since each start costs a second.
CAPPED = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, ({_DATA_CAP_BYTES},) * 2)
from app.__main__ import main

def used_s():
    own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return own.ru_utime + children.ru_utime

for path in sys.argv[1:]:
    sys.argv[1:], before = ["preview", path], used_s()
    try:
        main()
    except SystemExit as end:
        own = next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]
        peak = max(int(own), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) >> 10
        print("\\0", end.code, peak, used_s() - before, "\\0", file=sys.stderr)
"""

_XML = "http://schemas.openxmlformats.org"
_RELATION = f"{_XML}/officeDocument/2006/relationships"
_WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
_ENTITIES = "<!DOCTYPE x [<!ENTITY e0 'boom'>{}]>".format(
    "".join(f"<!ENTITY e{n} '{f'&e{n - 1};' * 10}'>" for n in range(1, 11))
)


def relations(kind, target):
    return (
        f'<Relationships xmlns="{_XML}/package/2006/relationships">'
        f'<Relationship Id="r1" Type="{_RELATION}/{kind}" Target="{target}"/></Relationships>'
    )


# Each format's main member, and what else makes it that format.
FORMATS = {
    "kmz": ("doc.kml", {}),
    "zip": ("a.shp", {"a.dbf": "", "a.shx": ""}),
    "xlsx": (
        "xl/worksheets/sheet1.xml",
        {
            "_rels/.rels": relations("officeDocument", "xl/workbook.xml"),
            "xl/_rels/workbook.xml.rels": relations("worksheet", "worksheets/sheet1.xml"),
            "xl/workbook.xml": f'<workbook xmlns="{_XML}/spreadsheetml/2006/main" '
            f'xmlns:r="{_RELATION}"><sheets><sheet name="A" sheetId="1" r:id="r1"/></sheets>'
            "</workbook>",
        },
    ),
    "ods": (
        "content.xml",
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
        },
    ),
    "docx": (
        "word/document.xml",
        {
            "_rels/.rels": relations("officeDocument", "word/document.xml"),
            "[Content_Types].xml": f'<Types xmlns="{_XML}/package/2006/content-types">'
            f'<Override PartName="/word/document.xml" ContentType="{_WORD}"/></Types>',
        },
    ),
}


def sheet(*cells):
    rows = (f'<row r="{r}"><c r="{c}{r}"><v>1</v></c></row>' for c, r in cells)
    return f"<worksheet><sheetData>{''.join(rows)}</sheetData></worksheet>"


def repeated(rows, columns):
    return (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="A">'
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell '
        f'table:number-columns-repeated="{columns}" office:value-type="float" office:value="1"/>'
        "</table:table-row></table:table></office:spreadsheet></office:body>"
        "</office:document-content>"
    )


def word(body):
    space = f"{_XML}/wordprocessingml/2006/main"
    return f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'


_WIDE_CELL = '<w:tc><w:tcPr><w:gridSpan w:val="2000000000"/></w:tcPr><w:p/></w:tc>'
_SHP_HEADER = struct.pack(">7i", 9994, 0, 0, 0, 0, 0, 76) + struct.pack("<2i64x", 1000, 3)

# Main members that are small even when unzipped, but ask for a great deal.
ASKING = {
    "kmz": [f"{_ENTITIES}<kml><Placemark><name>&e10;</name></Placemark></kml>"],
    "zip": [_SHP_HEADER + struct.pack(">2i", 1, 22) + struct.pack("<i32x2i", 3, 2**30, 2**30)],
    "xlsx": [sheet(("A", 1), ("XFD", 1048576)), sheet(("A", 1), ("CV", 1000000))],
    "ods": [repeated(1_000_000, 16_000), repeated(1_000_000, 40)],
    "docx": [word(f"<w:tbl><w:tr>{_WIDE_CELL}</w:tr></w:tbl>")],
}


@cache
def deflated_spaces(megabytes):
    """One flushed megabyte can be repeated, so making gigabytes takes no time."""
    packer = zlib.compressobj(9, wbits=-15)
    one = packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH)
    return one * megabytes + packer.flush()


def write(path, content, *, declared=None, extra=0):
    """With `declared`, the content is deflated already, and said to unzip to that size."""
    main, others = FORMATS[path.suffix[1:]]
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in {**others, main: content}.items():
            archive.writestr(name, data)
        for number in range(extra):
            archive.writestr(str(number), "")
        if declared is not None:
            member = archive.getinfo(main)
            member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, declared
    return path


@pytest.mark.parametrize("suffix", FORMATS)
def test_bombs_are_refused(tmp_path, suffix):
    paths = (tmp_path / f"{number}.{suffix}" for number in range(10))
    bombs = {
        write(next(paths), deflated_spaces(4000), declared=4000 << 20): "unzips to",
        write(next(paths), deflated_spaces(30), declared=30 << 20): "unzips to",
        write(next(paths), deflated_spaces(4000), declared=1000): "damaged",
        write(next(paths), "", extra=10_001): "more than 10,000 files",
        **{write(next(paths), content): "" for content in ASKING[suffix]},
    }
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *bombs],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        timeout=55,
    )
    parts = done.stderr.split("\0")
    assert (done.returncode, len(parts)) == (0, 2 * len(bombs) + 1), done.stderr
    for (path, why), said, figures in zip(bombs.items(), parts[::2], parts[1::2], strict=False):
        status, peak_mb, used_s = map(float, figures.split())
        refused = status == 1 and why in said and "plugin failed" not in said
        # A cell's span is cut down to size, which is as good as a refusal.
        assert refused or (suffix, why, status) == ("docx", "", 0), (path.name, said)
        assert peak_mb < _PEAK_MB, (path.name, figures)
        assert used_s < _CPU_S, (path.name, figures)
