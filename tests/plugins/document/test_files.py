from array import array
from random import Random

import pytest

from live_objects import LimitExceeded, MusterError
from plugins.document.limits import MAX_CHARACTERS
from tests.plugins.editing import added, shared, written

TEXT = "# not a heading\n\n  *Café* – 20 °C\t“north”  \n\nlast\n"


async def test_text_reads_the_same_however_it_was_saved(crew, tmp_path):
    for encoding, line_end in [
        ("utf-8", "\n"),
        ("utf-8-sig", "\r\n"),
        ("utf-16", "\r\n"),
        ("utf-16-be", "\r"),
        ("cp1252", "\r\n"),
    ]:
        saved = TEXT.replace("\n", line_end).encode(encoding)
        document = await added(crew, tmp_path / f"{encoding}.txt", saved)
        assert await written(document) == TEXT.encode(), encoding


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\n",
        "no line end",
        "a stray\0 in a line of some length",
        "a\u2028b\x0c\x1b[0m👩‍🚒\n\n\n",
    ],
)
async def test_text_keeps_its_exact_characters(crew, tmp_path, text):
    assert await written(await added(crew, tmp_path / "a.txt", text)) == text.encode()


async def test_markdown_in_and_out(crew, tmp_path):
    source = "# Plan\n\n- [x] **Fuel**\n- [ ] Igniter\n"
    document = await added(crew, tmp_path / "plan.md", source.encode("utf-16"))
    assert await written(document) == b"Plan\nFuel\nIgniter"
    assert await written(document, "markdown") == source.encode()


async def test_a_file_dropped_on_a_document_is_added_below(crew, tmp_path):
    mine, theirs = await shared(crew, "document")
    mine.add_line("Plan", "heading1")
    await added(crew, tmp_path / "more.txt", "more", into=mine)
    assert theirs.markdown == "# Plan\n\nmore\n"


async def test_following_prints_each_new_edition(crew):
    mine, theirs = await shared(crew, "document")
    editions = crew[1].write(theirs, follow=True)
    assert await anext(editions) == b""
    mine.insert(0, "go")
    assert (await anext(editions)).endswith(b"\ngo")
    await editions.aclose()


async def test_what_is_not_text_or_is_too_long_is_refused(crew, tmp_path):
    assert (await added(crew, tmp_path / "a.txt", bytes(range(256)) * 4)).type == "file"
    with pytest.raises(MusterError, match="not text"):
        await crew[0].add(tmp_path / "a.txt", type="document")
    with pytest.raises(LimitExceeded, match="as a file"):
        await added(crew, tmp_path / "long.txt", "x" * (MAX_CHARACTERS + 1))


async def test_a_pdf_has_pages_for_all_the_text_and_says_who_ticked(crew, qapp):
    plan = crew[0].create("document", "Plan")
    plan.add_line("<img src='/etc/hostname'> & fuel", "task")
    plan.tick(0)
    assert "☑ &lt;img" in (html := (await written(plan, "html")).decode())
    assert crew[0].me.name in html
    one_page = await written(plan, "pdf")
    plan.add_line("A line.\n" * 150)
    assert one_page.startswith(b"%PDF-")
    assert one_page.count(b"/Type /Page\n") == 1
    assert (await written(plan, "pdf")).count(b"/Type /Page\n") >= 3


@pytest.mark.parametrize("name", ["adc.raw", "adc.dat", "adc"])
@pytest.mark.parametrize(("low", "high"), [(40, 125), (65, 90), (0, 1024), (9, 60)])
async def test_small_16_bit_samples_are_not_taken_for_utf_16_text(crew, tmp_path, name, low, high):
    samples = array("h", Random(0).choices(range(low, high), k=5000)).tobytes()
    (tmp_path / name).write_bytes(samples)
    kept = await crew[0].add(tmp_path / name)
    assert (kept.type, await written(kept)) == ("file", samples)
