"""Documents, tables, chat, notes, images and video."""

from benchmarks.limits.parts import blob_size
from benchmarks.limits.trial import Trial, add, file, sets, wide

PNG = b"\x89PNG\r\n\x1a\n"


def length(obj):
    return len(obj.text)


def styled(document):
    lines = document.lines()
    return sum(
        (line.style.kind != "text") + sum(len(r.styles) for r in line.runs) for line in lines
    )


def link(document, address):
    document.insert(0, "x")
    document.set_style(0, 1, "link", address)


def list_lines(document, text):
    document.insert(0, text)
    document.set_kind(0, len(text) - 1, "bullet")


def sheet(rows, columns, cell="x"):
    line = ",".join([cell] * columns) + "\n"
    return file("a.csv", ",".join(f"c{n}" for n in range(columns)), "\n", line * rows)


def cells(table):
    return sum(bool(cell) for row in table.rows for cell in row)


def rows(table):
    return len(table.rows)


def sorted_rows(table):
    return sum(int(row[0]) == at for at, row in enumerate(table.rows))


async def sort_backwards_file(table, path):
    await add(table, path)
    table.sort(0)


# fmt: off
TRIALS = [
    Trial("document.insert", "document", 4_000_000, "4,000,000", lambda n: "x" * n,
          lambda o, text: o.insert(0, text), length, far=40_000_000),
    Trial("document.file", "document", 4_000_000, "4,000,000",
          lambda n: file("a.txt", wide(min(n, 4_000_000)), size=4 * n), add, length),
    Trial("document.lines", "document", 4_000_000, "4,000,000",
          lambda n: file("a.txt", "x\n" * (n // 2)), add, length, far=16_000_000),
    Trial("document.markdown", "document", 4_000_000, "4,000,000",
          lambda n: file("a.md", ("word " * 39 + "ends.\n\n") * (n // 202), "x" * (n % 202)), add,
          lambda o: length(o) + o.text.count("\n"), far=16_000_000),
    Trial("document.styled-runs", "document", 20_000, "20,000",
          lambda n: file("a.md", "*a* b\n\n" * n), add, styled, far=50_000),
    Trial("document.styled-line", "document", 20_000, "20,000",
          lambda n: file("a.md", "*a* " * n), add, styled, far=1_000_000),
    Trial("document.styled-lines", "document", 20_000, "20,000",
          lambda n: file("a.md", "- a\n" * n), add, styled, far=100_000),
    Trial("document.markdown-lines", "document", 100_000, "100,000 lines",
          lambda n: file("a.md", "a wrapped line\n" * n), add, lambda o: o.text.count("line"),
          far=260_000),
    Trial("document.format", "document", 20_000, "20,000", lambda n: "a\n" * n, list_lines, styled,
          far=1_900_000, few=0),
    Trial("document.indent", "document", 8, "8 levels", int,
          lambda o, n: o.add_line("x", "bullet", n), lambda o: o.lines()[0].style.indent),
    Trial("document.nesting", "document", 57, "57 levels",
          lambda n: file("a.md", ">" * n, " ", "x" * n), add, length, far=1_000_000),
    Trial("document.link", "document", 2000, "2,000", lambda n: "http://" + wide(n - 7), link,
          lambda o: max(len(r.styles.get("link", "")) for r in o.lines()[0].runs), few=20),
    Trial("table.rows", "table", 20_000, "20,000 rows", lambda n: sheet(n, 1), add, rows,
          far=7_900_000),
    Trial("table.columns", "table", 256, "256 columns", lambda n: sheet(1, n), add, cells,
          far=1_500_000),
    Trial("table.cells", "table", 100_000, "100,000 cells", lambda n: sheet(n // 10, 10, "word"),
          add, cells, far=3_000_000, few=10),
    Trial("table.paste", "table", 3000, "3,000 rows", lambda n: [["x"]] * n,
          lambda o, block: o.paste(0, 0, block), rows, far=19_000),
    Trial("table.paste-wide", "table", 256, "256 columns", lambda n: [["x"] * n] * (1 + n // 300),
          lambda o, block: o.paste(0, 0, block), cells, far=100_000),
    Trial("table.sort", "table", 3000, "3,000 rows",
          lambda n: file("a.csv", *(f"{n - 1 - at}\n" for at in range(n))), sort_backwards_file,
          sorted_rows, far=6000, few=0),
    Trial("table.cell", "table", 32_767, "32,767", wide, lambda o, text: o.set_cell(0, 0, text),
          lambda o: len(o.cell(0, 0))),
    Trial("table.cell-in-file", "table", 32_767, "32,767",
          lambda n: sheet(1, 1, f'"{wide(n)}"'), add, lambda o: len(o.cell(0, 0))),
    Trial("table.file", "table", 16_000_000 - 30_000, "16 MB",
          lambda n: sheet(min(n // 10_000, 4000), 1, "x" * 10_000), add,
          lambda o: sum(len(row[0]) for row in o.rows), few=10_000),
    Trial("chat.message", "chat", 10_000, "10,000", wide, lambda o, text: o.say(text),
          lambda o: sum(len(message.text) for message in o.messages)),
    Trial("chat.attachments", "chat", 20, "20 attachments", lambda n: [file("a.txt", "x")] * n,
          lambda o, paths: o.send_files(paths),
          lambda o: sum(len(message.attachments) for message in o.messages)),
    Trial("note.text", "note", 5000, "5,000", wide, sets("text"), length),
    Trial("image.file", "image", 64_000_000, "64 MB", lambda n: file("a.png", PNG, size=n), add,
          blob_size, few=100),
    Trial("image.caption", "image", 500, "500", wide, sets("caption"), lambda o: len(o.caption)),
]
