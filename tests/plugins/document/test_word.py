import io
import os
import zipfile
from pathlib import Path

import docx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml
from PIL import Image

from live_objects import LimitExceeded, MusterError
from plugins.document.word.reader import read
from tests.plugins.editing import added, written

PLAN = """# Plan

Go **north**, *slowly*, ~~not~~ by `route 4`: [the map](https://maps.example/a?b=1#c).

- Water
  - Two litres
- Food

3. Walk
   1. Uphill
   2. Downhill
4. Rest

## Kit

1. Again from one

> Stay together

- [x] Radio
- [ ] Rope

```
x = 1

y = 2
```

---

End
"""
SPACES = nsdecls("w", "r", "m") + ' xmlns:mc="urn:mc"'


def run(text, looks=""):
    return f'<w:r><w:rPr>{looks}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def para(*parts):
    return f"<w:p>{''.join(each if each[0] == '<' else run(each) for each in parts)}</w:p>"


def saved(word, body="", **parts):
    for element in parse_xml(f"<w:body {SPACES}>{body}</w:body>"):
        word.element.body.sectPr.addprevious(element)
    for kind, xml in parts.items():
        data = f"<w:{kind} {SPACES}>{xml}</w:{kind}>".encode()
        part = Part(PackURI(f"/word/{kind}.xml"), "application/xml", data, word.part.package)
        word.part.relate_to(part, f"{docx.opc.constants.NAMESPACE.OFC_RELATIONSHIPS}/{kind}")
    word.save(out := io.BytesIO())
    return out.getvalue()


async def imported(crew, tmp_path, data):
    (path := tmp_path / "in.docx").write_bytes(data)
    notes = []
    return await crew[0].add(path, report=notes.append), "\n".join(notes)


async def test_a_document_goes_out_in_words_own_terms_and_comes_back(crew, tmp_path):
    plan = await added(crew, tmp_path / "plan.md", PLAN)
    data = await written(plan, "docx")
    first, second, third, *_ = docx.Document(io.BytesIO(data)).paragraphs
    assert (first.style.name, first.text) == ("Heading 1", "Plan")
    assert [link.url for link in second.hyperlinks] == ["https://maps.example/a?b=1#c"]
    assert (third.text, third._p.pPr.numPr.ilvl.val) == ("Water", 0)
    back, notes = await imported(crew, tmp_path, data)
    assert back.markdown == plan.markdown
    assert "\n" not in notes


async def test_tables_and_pictures_become_objects_and_go_out_again(crew, tmp_path):
    word = docx.Document()
    word.add_paragraph("Rope", "List Bullet")
    Image.new("RGB", (4000, 100), "red").save(picture := io.BytesIO(), "PNG")
    word.add_picture(picture)
    table = word.add_table(3, 2)
    for cell, text in zip(table._cells, ["Item", "Count", "007", "a\nb", "All", ""], strict=True):
        cell.text = text
    table.cell(2, 0).merge(table.cell(2, 1))
    document, notes = await imported(crew, tmp_path, saved(word))
    image, kit = [await crew[0].get(each.object) for each in document.embeds]
    assert document.lines()[0].style.kind == "bullet"
    assert await image.content.read() == picture.getvalue()
    assert (kit.titles, kit.rows) == (["Item", "Count"], [["007", "a\nb"], ["All", ""]])
    assert "Merged cells" in notes

    kit.set_cell(1, 1, "9\x01")
    document.embed(len(document.text), crew[0].create("note", "Note"))
    out = docx.Document(io.BytesIO(await written(document, "docx")))
    texts = [cell.text for cell in out.tables[0]._cells]
    assert texts == ["Item", "Count", "007", "a\nb", "All", "9 "]
    assert len(out.inline_shapes) == 2
    assert out.inline_shapes[0].width < out.sections[0].page_width


async def test_no_words_are_lost_in_silence(crew, tmp_path):
    word = docx.Document()
    word.sections[0].header.paragraphs[0].text = "Restricted"
    word.add_comment(word.add_paragraph("Go").runs, "Are you sure")
    box = f"<w:pict><w:txbxContent>{para('Danger')}</w:txbxContent></w:pict>"
    forms = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    field = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    link = r'<w:r><w:instrText> HYPERLINK "https://a.example" \l "c" </w:instrText></w:r>'
    body = [
        para(
            "<w:del><w:r><w:delText>south</w:delText></w:r></w:del>",
            f"<w:ins>{run('north')}</w:ins>",
        ),
        para("Ford", '<w:r><w:footnoteReference w:id="7"/></w:r>', run("shh", "<w:vanish/>")),
        para("Here", f"<w:r><mc:AlternateContent>{forms}</mc:AlternateContent></w:r>"),
        f"<w:sdt><w:sdtContent>{para('Filled in')}</w:sdtContent></w:sdt>",
        para("10", run("3", '<w:vertAlign w:val="superscript"/>')),
        para(field("begin"), link, field("separate"), "site", field("end"), "."),
        para("<m:oMath><m:r><m:t>x=1</m:t></m:r></m:oMath>", "<w:r><w:drawing/></w:r>"),
    ]
    footnotes = f'<w:footnote w:id="7">{para("Knee deep")}</w:footnote>'
    document, notes = await imported(
        crew, tmp_path, saved(word, "".join(body), footnotes=footnotes)
    )
    assert (
        document.text
        == "Go\nnorth\nFord[1]\nHere\nDanger\nFilled in\n10³\nsite.\nx=1\n\n[1] Knee deep"
    )
    assert "[site](https://a.example#c)." in document.markdown
    for said in ("south", "north", "shh", "Danger", "Restricted", "Are you sure", "x=1"):
        assert f"“{said}”" in notes
    assert "Footnotes" in notes
    assert "Charts" in notes


async def test_only_web_links_are_live_in_an_export(crew):
    document = crew[0].create("document", "Plan")
    document.insert(0, "share")
    document.set_style(0, 5, "link", "file://host/share")
    (paragraph,) = docx.Document(io.BytesIO(await written(document, "docx"))).paragraphs
    assert (paragraph.hyperlinks, paragraph.text) == ([], "share (file://host/share)")


async def test_a_real_file(crew):
    path = Path(os.environ.get("MUSTER_CORPUS", "")) / "office/tables.docx"
    if not path.exists():
        pytest.skip("MUSTER_CORPUS is not set")
    document = await crew[0].add(path)
    assert document.text == "Above\n\ufffc\nBelow"
    assert (await crew[0].get(document.embeds[0].object)).rows == [["Bottom left", "Bottom right"]]


def test_bad_files_are_refused(tmp_path):
    path = tmp_path / "a.docx"
    path.write_bytes(saved(docx.Document())[:-500])
    with pytest.raises(MusterError):
        read(path, {})
    wide = '<w:tc><w:tcPr><w:gridSpan w:val="999999999"/></w:tcPr></w:tc>'
    path.write_bytes(saved(docx.Document(), f"<w:tbl>{f'<w:tr>{wide}</w:tr>' * 2000}</w:tbl>"))
    with pytest.raises(LimitExceeded, match="100,000 cells"):
        read(path, {})
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("word/document.xml", "<a/>")
    with pytest.raises(MusterError, match="no Word document"):
        read(path, {})
